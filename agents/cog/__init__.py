"""CogAgent: the network that gives verdicts, and the events and scores that follow from them."""
