"""Running a school: how the server is doing, what is wrong with it, and its service unit."""
