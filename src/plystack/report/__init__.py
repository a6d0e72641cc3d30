"""The report of a run, and every figure."""
