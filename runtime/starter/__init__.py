"""A starter task, from what a file or a live source turns out to hold."""
