"""The task file as typed objects, shared by all the agents."""
