"""The rule language and its monitor."""
