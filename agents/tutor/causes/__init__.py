"""Telling the causes of a mistake from what merely comes with it."""
