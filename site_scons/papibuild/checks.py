"""Runs a series of checks to the end, and sums them up."""

import time
from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest

from papibuild.commands import BuildError

Check = tuple[str, Callable[[], object]]
FAILED = "FAILED"


class SkippedError(Exception):
    """This machine cannot run a check. The message says why."""


def outcome(check: Callable[[], object]) -> str:
    try:
        check()
    except SkippedError as reason:
        return f"skipped: {reason}"
    except BuildError as error:
        print(error)
        return FAILED
    return "ok"


def run_checks(checks: Iterable[Check]) -> None:
    rows = []
    for name, check in checks:
        print(f"==== {name}")
        start = time.monotonic()
        result = outcome(check)
        rows.append([name, f"{time.monotonic() - start:4.0f} s", result])
    conclude(rows)


def conclude(rows: Sequence[Sequence[str]], notes: Iterable[str] = ()) -> None:
    """Prints a table, and fails if any cell of it did."""
    widths = [
        max(map(len, column)) for column in zip_longest(*(row[:-1] for row in rows), fillvalue="")
    ]
    print("==== summary")
    for row in rows:
        print(*map(str.ljust, row[:-1], widths), row[-1], sep="  ")
    for note in notes:
        print(note)
    if failed := [row[0] for row in rows if FAILED in row]:
        raise BuildError(f"failed: {'; '.join(failed)}")
