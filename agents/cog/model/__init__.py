"""A learned model: what it holds, its file, and how it is laid over a task."""
