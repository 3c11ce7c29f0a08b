"""SimAgent, and the sources that turn a simulator's output into ticks."""
