"""Comparing two sets of runs, for `papi compare` and the pytest plugin."""
