"""python -m papi"""

import sys

from papi._cli import main

if __name__ == "__main__":
    sys.exit(main())
