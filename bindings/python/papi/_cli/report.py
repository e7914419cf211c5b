"""Merge reports or saved profiles, such as one from each MPI rank, and show or write the result."""

from __future__ import annotations

import argparse
import gc
import sys
import time
from collections.abc import Callable, Iterator

import papi
from papi._cli import options
from papi._cli.stat_output import say

_MOST_NAMED = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's arguments."""
    parser.add_argument(
        "files",
        nargs="+",
        metavar="FILE",
        help="a JSON report, a file of PAPI's own regions or a saved profile, or a folder of them",
    )
    parser.add_argument(
        "--html",
        nargs="?",
        const="report.html",
        metavar="PAGE",
        help="write a page with charts or flame graphs (report.html if no name follows)",
    )
    parser.add_argument(
        "-o",
        "--output",
        metavar="OUT",
        help="write a .json, .csv or .txt file, or for profiles what `papi profile -o` does",
    )
    options.add_metrics(parser)
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--csv", action="store_true", help="print CSV instead of the table")
    form.add_argument("--json", action="store_true", help="print JSON instead of the table")
    parser.add_argument("--skip-bad", action="store_true", help="merge the files that are fit")
    parser.add_argument(
        "--across-runs", action="store_true", help="add up files that are of different runs"
    )


def run(arguments: argparse.Namespace) -> int:
    """Merges the files, and prints or writes the result."""
    from papi._reports import profiles
    from papi._reports.reading import files_at

    paths = [
        path for given in arguments.files for path in files_at(given) or profiles.files_in(given)
    ]
    if not paths:
        return _complain([f"there is no .json or .profile file in {', '.join(arguments.files)}"])
    if problem := _check_outputs(arguments, paths):
        return _complain([problem])
    are_profiles = profiles.is_one(paths[0])
    return (_merge_profiles if are_profiles else _merge_reports)(arguments, paths)


def _merge_reports(arguments: argparse.Namespace, paths: list[str]) -> int:
    from papi._reports.merging import Merger
    from papi._reports.model import Note

    gc.disable()  # Rows hold no circles, so collecting would only take time.
    merger = Merger()
    if (unfit := _add_all(merger.add, paths, arguments.skip_bad)) is None:
        return 1
    left_out = [Note("file_left_out", detail=cause) for cause in unfit]
    report = merger.finish(*left_out, across_runs=arguments.across_runs)
    for metric in arguments.metric:
        report._define_metric(*metric)
    assert isinstance(report, papi.Report)
    _deliver(report, arguments)
    return 0


def _merge_profiles(arguments: argparse.Namespace, paths: list[str]) -> int:
    from papi._reports.profiles import Merger

    is_data = (arguments.output or "").lower().endswith((".json", ".csv"))
    if is_data or arguments.csv or arguments.json or arguments.metric:
        return _complain([f"{paths[0]} is a profile, and only reports have CSV, JSON and metrics"])
    merger = Merger()
    if (unfit := _add_all(merger.add, paths, arguments.skip_bad)) is None:
        return 1
    profiler = merger.finish(unfit, across_runs=arguments.across_runs)
    if arguments.html is not None:
        say(f"Wrote {profiler._write(arguments.html, profiler._flame_graph())}")
    if arguments.output is not None:
        say(f"Wrote {profiler._write_by_ending(arguments.output)}")
    if arguments.html is None and arguments.output is None:
        print(profiler.top(), end="")
    return 0


def _add_all(add: Callable[[str], None], paths: list[str], skips_bad: bool) -> list[str] | None:
    """Gives why files were left out, or None if there is to be no result."""
    unfit = []
    try:
        for path in _with_progress(paths):
            try:
                add(path)
            except papi.EINVALError as error:
                unfit.append(error.cause)
    except papi.PapiError as error:
        _complain([error.cause])
        return None
    if len(unfit) < len(paths) and (skips_bad or not unfit):
        _complain([f"left out {cause}" for cause in unfit])
        return unfit
    _complain(unfit)
    if len(unfit) < len(paths):
        _complain(["nothing was merged. Add --skip-bad to merge the other files."])
    return None


def _check_outputs(arguments: argparse.Namespace, paths: list[str]) -> str:
    from papi._cli.outputs import check_not_input

    if arguments.html and arguments.html.lower().endswith((".json", ".profile")):
        return f"--html would write its page over {arguments.html}. Put --html after the reports."
    outputs = {"--html": arguments.html, "-o": arguments.output}
    problems = (
        check_not_input(option, path, [*arguments.files, *paths])
        for option, path in outputs.items()
        if path
    )
    return next(filter(None, problems), "")


def _with_progress(paths: list[str]) -> Iterator[str]:
    is_shown = len(paths) > 1 and sys.stderr and sys.stderr.isatty()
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
    say(*(f"papi report: {problem}" for problem in problems))
    return 1


def _deliver(report: papi.Report, arguments: argparse.Namespace) -> None:
    written = []
    if arguments.html is not None:
        written.append(report._write_page(arguments.html, report.html()))
    if arguments.output is not None:
        written.append(report.write(arguments.output))
    say(*(f"Wrote {path}" for path in written))
    if arguments.csv or arguments.json:
        # These are UTF-8 whatever the locale.
        sys.stdout.buffer.write((report.csv() if arguments.csv else report.json()).encode())
    elif not written:
        print(report, end="")
