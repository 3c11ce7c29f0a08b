"""The shells that run agents, as processes or in one loop."""
