"""The largest task that is accepted. Each limit is far above real use."""

FILE_BYTES = 4_000_000
VARIABLES = 2_000
RULES = 2_000
CORNERS = 100  # of one outline
INCLUDES = 200
STEPS = 500  # of all procedures
VALUES = 100  # of one variable or construct
FORMULA_CHARACTERS = 20_000
FORMULA_DEPTH = 100
TERMS = 30_000  # distinct subformulas in the whole task
EVIDENCE = 1_000  # signals that explain one event, the nearest first
