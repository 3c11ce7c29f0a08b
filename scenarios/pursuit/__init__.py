"""Small worlds for the explorer, after the experiments with Jean (Cohen and others, 2006)."""
