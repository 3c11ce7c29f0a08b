"""The agents: plain objects that take messages in and give messages out."""
