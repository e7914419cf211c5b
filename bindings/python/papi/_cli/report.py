"""Merge region reports, such as one from each MPI rank, and show or write the result."""

from __future__ import annotations

import argparse
import gc
import sys
import time
from collections.abc import Iterator

import papi
from papi._cli import options
from papi._text import printable

_MOST_NAMED = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's arguments."""
    parser.add_argument(
        "files",
        nargs="+",
        metavar="FILE",
        help="a JSON report or a file of PAPI's own regions, or a folder of them",
    )
    parser.add_argument(
        "--html",
        nargs="?",
        const="report.html",
        metavar="PAGE",
        help="write a page with charts (report.html if no name follows)",
    )
    parser.add_argument("-o", "--output", metavar="OUT", help="write a .json, .csv or .txt file")
    options.add_metrics(parser)
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--csv", action="store_true", help="print CSV instead of the table")
    form.add_argument("--json", action="store_true", help="print JSON instead of the table")
    parser.add_argument("--skip-bad", action="store_true", help="merge the files that are fit")
    parser.add_argument(
        "--across-runs", action="store_true", help="add up files that are of different runs"
    )


def run(arguments: argparse.Namespace) -> int:
    """Merges the files, and prints or writes the report."""
    from papi._reports.merging import Merger
    from papi._reports.model import Note
    from papi._reports.reading import files_at

    paths = [path for given in arguments.files for path in files_at(given)]
    if problem := _check_outputs(arguments, paths):
        return _complain([problem])
    gc.disable()  # Rows hold no circles, so collecting would only take time.
    merger, unfit = Merger(), []
    try:
        for path in _with_progress(paths):
            try:
                merger.add(path)
            except papi.EINVALError as error:
                unfit.append(error.cause)
    except papi.PapiError as error:
        return _complain([error.cause])
    if len(unfit) == len(paths):
        return _complain(unfit or [f"there is no .json file in {', '.join(arguments.files)}"])
    if unfit and not arguments.skip_bad:
        _complain(unfit)
        return _complain(["nothing was merged. Add --skip-bad to merge the other files."])
    _complain([f"left out {cause}" for cause in unfit])
    left_out = [Note("file_left_out", detail=cause) for cause in unfit]
    report = merger.finish(*left_out, across_runs=arguments.across_runs)
    for metric in arguments.metric:
        report._define_metric(*metric)
    assert isinstance(report, papi.Report)
    _deliver(report, arguments)
    return 0


def _check_outputs(arguments: argparse.Namespace, paths: list[str]) -> str:
    from papi._cli.outputs import check_not_input

    if arguments.html and arguments.html.lower().endswith(".json"):
        return f"--html would write its page over {arguments.html}. Put --html after the reports."
    outputs = {"--html": arguments.html, "-o": arguments.output}
    problems = (
        check_not_input(option, path, [*arguments.files, *paths])
        for option, path in outputs.items()
        if path
    )
    return next(filter(None, problems), "")


def _with_progress(paths: list[str]) -> Iterator[str]:
    is_shown = sys.stderr.isatty() and len(paths) > 1
    due = 0.0
    try:
        for done, path in enumerate(paths):
            if is_shown and time.monotonic() >= due:
                print(f"\rReading {done + 1} of {len(paths)}", end="", file=sys.stderr, flush=True)
                due = time.monotonic() + 0.1
            yield path
    finally:
        if is_shown:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


def _complain(problems: list[str]) -> int:
    if len(problems) > _MOST_NAMED:
        problems = [*problems[:_MOST_NAMED], f"and {len(problems) - _MOST_NAMED} more"]
    for problem in problems:
        print(printable(f"papi report: {problem}"), file=sys.stderr)
    return 1


def _deliver(report: papi.Report, arguments: argparse.Namespace) -> None:
    written = []
    if arguments.html is not None:
        written.append(report._write_page(arguments.html, report.html()))
    if arguments.output is not None:
        written.append(report.write(arguments.output))
    for path in written:
        print(printable(f"Wrote {path}"), file=sys.stderr)
    if arguments.csv or arguments.json:
        # These are UTF-8 whatever the locale.
        sys.stdout.buffer.write((report.csv() if arguments.csv else report.json()).encode())
    elif not written:
        print(report, end="")
