"""Count loops whose answers are known, to show whether this machine's counts are right."""

import argparse

from papi import _papi


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's arguments."""
    parser.add_argument("--json", action="store_true", help="print a record for a bug report")


def run(arguments: argparse.Namespace) -> int:
    """Prints the results. The status is 1 if a check failed, or if none could run."""
    text, has_passed = _papi._selftest(arguments.json)
    print(text, end="")
    return 0 if has_passed else 1
