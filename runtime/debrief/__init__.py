"""Looking back on an attempt: its story, what instructors add to it, and the report."""
