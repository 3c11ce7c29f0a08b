"""Delimited tables, as loggers and spreadsheets save them."""
