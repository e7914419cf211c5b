"""List the events that really count here."""

from __future__ import annotations

import argparse
import dataclasses
import json
import sys

import papi
from papi._terminal import printable

# One long name should not push every description across the screen.
_WIDEST_COLUMN = 48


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
    events = papi.events(arguments.pattern, all=arguments.all)
    if arguments.json:
        print(json.dumps([dataclasses.asdict(event) for event in events], indent=2))
    elif events:
        width = min(max(len(event.name) for event in events), _WIDEST_COLUMN)
        for event in events:
            print(printable(f"{event.name:{width}}  {_describe(event)}").rstrip())
    else:
        print(_explain_nothing(arguments.pattern, arguments.all), file=sys.stderr)
    return 0


def _describe(event: papi.EventSummary) -> str:
    caveat = "" if event.counts_here else f" [does not count here: {event.reason}]"
    return " ".join(f"{event.description}{caveat}".split())


def _explain_nothing(pattern: str, lists_all: bool) -> str:
    matching = f" that matches {pattern!r}" if pattern else ""
    if lists_all:
        return f"PAPI knows no event{matching}."
    return f"No event{matching} counts here. Add --all to see why, or run `python -m papi doctor`."
