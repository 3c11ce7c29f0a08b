"""What the tutor needs from outside: its long-term memory, and processes for guest codelets."""
