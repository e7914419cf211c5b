"""Keeps a command from writing over a report that was meant as its input."""

from __future__ import annotations

import os
import re
import sys

from papi._reports import profiles, reading
from papi._reports.model import DamageError


def _without_numbers(path: str) -> str:
    """Files of one run differ in a rank, or in a host and a process."""
    return re.sub(r"\.[^./]*-\d+(?=\.[^./]*$)|\d+", "", os.path.abspath(path))


def _sources(path: str) -> list[str]:
    try:
        return [*profiles.origins_in(path)] if profiles.is_one(path) else reading.read(path).sources
    except DamageError:
        return []


def check_not_input(option: str, output: str, inputs: list[str]) -> str:
    """Gives the problem, or nothing."""
    if not os.path.isfile(output):
        return ""
    if any(os.path.isfile(path) and os.path.samefile(path, output) for path in inputs):
        return (
            f"{option} would write over {output}, one of the reports to read. Choose another file."
        )
    # In `-o run.*.json`, the shell has made the first of the inputs the option's value.
    if (output, inputs[0]) not in zip(sys.argv, sys.argv[1:]):
        return ""
    is_named_alike = _without_numbers(output) == _without_numbers(inputs[0])
    sources = _sources(output)
    if is_named_alike or (len(sources) == 1 and sources != _sources(inputs[0])):
        return (
            f"{option} would write over {output}, which looks like a report to read. Name the file "
            f"to write, and put {option} after the reports."
        )
    return ""
