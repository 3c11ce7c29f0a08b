"""The rule bench's slow work, which runs in a process of its own and needs none of the console."""
