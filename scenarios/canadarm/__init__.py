"""Canadarm2 on a made-up station: inspect it, grapple a payload, and move it to a berth."""
