"""Codelets: small functions that each do one part of the cognitive cycle."""
