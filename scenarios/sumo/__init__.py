"""The crossing, driven in SUMO instead of the embedded world."""
