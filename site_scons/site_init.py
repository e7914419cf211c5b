"""SCons runs this first. The build finds PAPI with the generator's own code."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path("generator").absolute()))
