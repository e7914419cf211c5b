"""What benchmarks/run.py builds, runs and compares."""
