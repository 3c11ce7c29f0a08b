"""Learning a model from rated attempts."""
