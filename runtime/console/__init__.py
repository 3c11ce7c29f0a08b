"""The console: the instructor's pages, the trainee's cockpit, and the HTTP API."""
