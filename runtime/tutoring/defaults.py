"""What a review assumes unless it is told, apart from `review` so that `--help` stays quick."""

WINDOW = 10  # s
SUPPORT, CONFIDENCE = 0.01, 0.5  # of a pattern
