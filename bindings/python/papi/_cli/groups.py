"""List the groups of events and metrics, and how much of each counts here."""

from __future__ import annotations

import argparse

from papi import _papi
from papi._text import columns, printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's arguments."""
    parser.add_argument(
        "name", nargs="?", metavar="GROUP", help="show this one's events, formulas and gaps"
    )


def run(arguments: argparse.Namespace) -> int:
    """Prints the listing."""
    if arguments.name is None:
        rows = [
            [
                group.name,
                "no" if not group.events else "partly" if group.left_out else "yes",
                group.reasons[0] if group.left_out == (group.name,) else group.description,
            ]
            for group in _papi.list_groups()
        ]
        lines = columns([["group", "counts here", "about"], *rows], left=3)
    else:
        group = _papi.find_group(arguments.name)
        lines = [
            f"{group.name} ({group.path or 'built in'}): {group.description}",
            *(
                f"  event {label} = {event}" if label else f"  event {event}"
                for label, event in zip(group.labels, group.events)
            ),
            *(f"  metric {name} = {text}" for name, text in zip(group.metrics, group.formulas)),
            *(f"  left out {name}: {why}" for name, why in zip(group.left_out, group.reasons)),
        ]
    print("\n".join(map(printable, lines)))
    return 0
