"""Running the explorer in Gymnasium worlds: episodes, the transfer protocol, and drawings."""
