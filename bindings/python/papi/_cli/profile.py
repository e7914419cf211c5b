"""Sample a command or a running process, and show or write where its events happen."""

from __future__ import annotations

import argparse
import os
import shutil
import sys

import papi
from papi._cli import jvm, options
from papi._cli.launch import Command, LaunchError, Process, outlast_signals
from papi._cli.stat_output import say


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
        _sample(profiler, target := _target(words, arguments.pid))
        # The files come first, because standard error may block.
        outcomes = [_write(profiler, path) for path in arguments.output]
        table = profiler.top()
    except LaunchError as error:
        say(f"papi profile: {error}")
        return error.status
    finally:
        profiler.close()  # which removes the JVMs' maps
    say(*table.split("\n")[:-1], *(message for _, message in outcomes))
    return target.status or int(not all(is_written for is_written, _ in outcomes))


def _target(words: list[str], pid: int) -> Command | Process:
    if not words:
        return Process(pid)
    return Command(jvm.with_checked_options(_with_interpreter(words)), jvm.with_names)


def _sample(profiler: papi.Profiler, target: Command | Process) -> None:
    is_command = isinstance(target, Command)
    with target:
        options.allow_more_descriptors()
        (profiler._attach_command if is_command else profiler.attach_process)(target.pid)
        with profiler:
            if not is_command:
                say(f"papi profile: sampling {target.name} until it ends. Ctrl-C stops sooner.")
            target.release()
            target.wait()
            outlast_signals()


def _with_interpreter(words: list[str]) -> list[str]:
    """A script that cannot be run by itself is run by this Python."""
    is_script = words[0].endswith(".py") and os.path.isfile(words[0])
    return [sys.executable, *words] if is_script and not shutil.which(words[0]) else words


def _write(profiler: papi.Profiler, path: str) -> tuple[bool, str]:
    try:
        return True, f"Wrote {profiler._write_by_ending(path)}"
    except papi.PapiError as error:
        return False, f"papi profile: {error.cause}"
