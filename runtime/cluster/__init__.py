"""A school across machines: the head talks to seats and keeps the record, and shards grade."""
