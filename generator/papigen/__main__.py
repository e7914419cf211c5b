"""Runs the papigen command as `python -m papigen`."""

import gc
import sys

from papigen.cli import main

status = main()
gc.freeze()  # Spares the interpreter a last collection.
sys.exit(status)
