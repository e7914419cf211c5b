"""List the events that really count here."""

from __future__ import annotations

import argparse
import sys

from papi import _papi


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's arguments."""
    parser.add_argument(
        "pattern",
        nargs="?",
        default="",
        metavar="PATTERN",
        help="part of a name, or a whole name with * and ?, in any case",
    )
    parser.add_argument("--all", action="store_true", help="also list those that do not count")
    parser.add_argument("--json", action="store_true", help="print a JSON list of objects")


def run(arguments: argparse.Namespace) -> int:
    """Prints the listing."""
    text, remark = _papi._events_listing(arguments.pattern, arguments.all, arguments.json)
    sys.stdout.buffer.write(text.encode())
    print(remark, end="", file=sys.stderr)
    return 0
