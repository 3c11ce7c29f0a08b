"""Learning as a user runs it: reading rated attempts, keeping models, and printing them."""
