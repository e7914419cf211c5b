"""Compare two reports, or two folders of repeated runs, and fail if a limit is broken."""

from __future__ import annotations

import argparse
import gc
import sys

from papi import _papi
from papi._cli import options
from papi._errors import PapiError
from papi._text import printable

_BAD_INPUT = 2


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's arguments."""
    parser.add_argument("before", metavar="BEFORE", help="a JSON report, or a folder of them")
    parser.add_argument("after", metavar="AFTER", help="likewise")
    parser.add_argument(
        "--fail-over",
        action="append",
        default=[],
        metavar="NAME=5%",
        help="exit with 1 if this rises by more in any region, or with -5%% falls by more, and "
        "with 3 if the data cannot tell",
    )
    parser.add_argument(
        "--allow-missing", action="store_true", help="let a limit pass although a region has gone"
    )
    options.add_metrics(parser)
    parser.add_argument("--html", metavar="FILE", help="also write a page")
    parser.add_argument("--json", action="store_true", help="print JSON instead of the table")


def run(arguments: argparse.Namespace) -> int:
    """Prints the comparison. No failure of its own may look like a regression."""
    from papi._cli.outputs import check_not_input
    from papi._compare import forms
    from papi._compare.change import Limit
    from papi._compare.comparison import Comparison
    from papi._compare.side import CompareError, Side

    gc.disable()  # Every row stays until its run is known, so collecting would only take time.
    try:
        if arguments.html is not None:
            if arguments.html.lower().endswith(".json"):
                raise CompareError(f"--html would write its page over {arguments.html}")
            inputs = [arguments.before, arguments.after]
            if problem := check_not_input("--html", arguments.html, inputs):
                raise CompareError(problem)
        limits = [Limit.parse(text) for text in arguments.fail_over]
        before = Side.read(arguments.before, arguments.metric)
        after = Side.read(arguments.after, arguments.metric)
        comparison = Comparison(before, after, limits, lambda _: arguments.allow_missing)
        print((forms.as_json if arguments.json else forms.as_table)(comparison), end="", flush=True)
        if arguments.html is not None:
            _papi._write_page(arguments.html, forms.as_page(comparison))
            print(printable(f"Wrote {arguments.html}"), file=sys.stderr)
    except BrokenPipeError:
        raise
    except Exception as error:
        cause = error.cause if isinstance(error, PapiError) else error
        print(printable(f"papi compare: {cause}"), file=sys.stderr)
        return _BAD_INPUT
    return comparison.status
