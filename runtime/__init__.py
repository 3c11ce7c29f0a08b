"""What runs the agents: commands, processes and the single loop."""
