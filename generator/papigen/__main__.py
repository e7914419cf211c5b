"""Runs the papigen command as `python -m papigen`."""

import sys

from papigen.cli import main

sys.exit(main())
