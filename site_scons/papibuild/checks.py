"""Runs a series of checks to the end, and sums them up."""

import os
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import zip_longest

from papibuild.commands import BuildError

Check = tuple[str, Callable[[], object]]
FAILED = "FAILED"


class SkippedError(Exception):
    """This machine cannot run a check. The message says why."""


class NoTestError(BuildError):
    """A suite has no test of those that were asked for."""

    def __init__(self) -> None:
        super().__init__("found no test to run")


def outcome(check: Callable[[], object], show: Callable[[object], None] = print) -> str:
    try:
        check()
    except SkippedError as reason:
        return f"skipped: {reason}"
    except BuildError as error:
        show(error)
        return FAILED
    return "ok"


def run_checks(checks: Iterable[Check]) -> None:
    """The checks take turns, and print as they go."""
    rows = []
    for name, check in checks:
        print(f"==== {name}")
        rows.append([name, *_timed(partial(outcome, check))])
    conclude(rows)


def run_side_by_side(checks: Iterable[Check]) -> None:
    """The checks share the cores. Each returns its output, which is printed when it ends."""

    def row(named: Check) -> list[str]:
        name, check = named
        printed: list[object] = []
        cells = _timed(partial(outcome, lambda: printed.append(check()), printed.append))
        print("\n".join([f"==== {name}", *(str(text) for text in printed if text)]))
        return [name, *cells]

    # One more than there are cores, since tests often wait.
    pool = ThreadPoolExecutor((os.cpu_count() or 1) + 1)
    try:
        rows = list(pool.map(row, checks))
    finally:
        pool.shutdown(cancel_futures=True)
    conclude(rows)


def _timed(check: Callable[[], str]) -> list[str]:
    start = time.monotonic()
    result = check()
    return [f"{time.monotonic() - start:4.0f} s", result]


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
