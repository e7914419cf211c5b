"""Sample a command or a running process, and show or write where its events happen."""

from __future__ import annotations

import argparse
import os
import shutil
import sys

import papi
from papi import _papi
from papi._cli import options
from papi._cli.launch import Command, LaunchError, Process
from papi._text import printable

_WRITERS = {
    ".html": "write_flame_graph",
    ".htm": "write_flame_graph",
    ".folded": "write_collapsed",
    ".collapsed": "write_collapsed",
    ".profile": "save",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's arguments."""
    parser.usage = "%(prog)s [-e EVENT] [-c PERIOD] [-o FILE] (-p PID | -- COMMAND...)"
    parser.add_argument(
        "-e",
        "--event",
        action="append",
        default=[],
        help="what to sample (task-clock); repeat it, or use commas, for several",
    )
    parser.add_argument(
        "-c",
        "--period",
        type=options.at_least(0),
        default=0,
        help="events to a sample (one that suits the event)",
    )
    parser.add_argument(
        "-o",
        "--output",
        action="append",
        default=[],
        metavar="FILE",
        help="write a flame graph (.html), collapsed stacks (.folded), the table (.txt), a saved "
        "profile (.profile) or else pprof; it can be repeated",
    )
    parser.add_argument(
        "-p", "--pid", type=options.at_least(1), help="sample this process until it ends or Ctrl-C"
    )
    parser.add_argument(
        "words", nargs=argparse.REMAINDER, metavar="COMMAND", help="a program or a Python script"
    )
    parser.set_defaults(refuse=parser.error)


def run(arguments: argparse.Namespace) -> int:
    """Samples until the end, and gives the command's status."""
    words = options.command_words(arguments)
    for path in arguments.output:
        if problem := options.check_output(path):
            arguments.refuse(problem)
    profiler = papi.Profiler(*arguments.event, period=arguments.period)
    try:
        with Command(_with_interpreter(words)) if words else Process(arguments.pid) as target:
            options.allow_more_descriptors()
            (profiler._attach_command if words else profiler.attach_process)(target.pid)
            with profiler:
                if not words:
                    _tell(f"sampling {target.name} until it ends. Ctrl-C stops sooner.")
                target.release()
                target.wait()
    except LaunchError as error:
        _tell(str(error))
        return error.status
    # Standard output is the command's.
    print(profiler.top(), end="", file=sys.stderr, flush=True)
    is_written = [_write(profiler, path) for path in arguments.output]
    return target.status or int(not all(is_written))


def _tell(message: str) -> None:
    print(printable(f"papi profile: {message}"), file=sys.stderr, flush=True)


def _with_interpreter(words: list[str]) -> list[str]:
    """A script that cannot be run by itself is run by this Python."""
    is_script = words[0].endswith(".py") and os.path.isfile(words[0])
    return [sys.executable, *words] if is_script and not shutil.which(words[0]) else words


def _write(profiler: papi.Profiler, path: str) -> bool:
    ending = os.path.splitext(path)[1].lower()
    try:
        if ending == ".txt":
            _papi._write_page(path, profiler.top(0))
        else:
            getattr(profiler, _WRITERS.get(ending, "write_pprof"))(path)
    except papi.PapiError as error:
        _tell(error.cause)
        return False
    print(printable(f"Wrote {path}"), file=sys.stderr)
    return True
