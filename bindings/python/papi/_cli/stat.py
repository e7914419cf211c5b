"""Count events for a command, or a running process, with all of its threads and children."""

from __future__ import annotations

import argparse
import os

from papi._cli import options, stat_events, stat_output
from papi._cli.launch import Command, LaunchError, Process
from papi._cli.stat_run import Run
from papi._errors import PapiError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's arguments."""
    parser.usage = (
        "%(prog)s [-e EVENTS] [-g GROUP] [-m NAME=FORMULA] [-r RUNS] [-I MS]\n"
        "       [-o REPORT] (-p PID | -- COMMAND...)"
    )
    parser.add_argument(
        "-e",
        "--events",
        action="append",
        default=[],
        help="names with commas between them; :u counts only user code, and :k only the kernel",
    )
    parser.add_argument(
        "-g",
        "--group",
        action="append",
        default=[],
        help="add the events and metrics of a group; `papi groups` lists them",
    )
    options.add_metrics(parser)
    parser.add_argument(
        "-r",
        "--repeat",
        type=options.at_least(1),
        default=1,
        metavar="RUNS",
        help="give mean and spread",
    )
    parser.add_argument(
        "-I",
        "--interval",
        type=options.at_least(1),
        metavar="MS",
        help="also print counts this often",
    )
    parser.add_argument(
        "-o", "--output", metavar="REPORT", help="also write a .json, .csv, .txt or .html report"
    )
    parser.add_argument(
        "-p", "--pid", type=options.at_least(1), help="count this process until it ends, or Ctrl-C"
    )
    parser.add_argument("words", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    parser.set_defaults(refuse=parser.error)


def run(arguments: argparse.Namespace) -> int:
    """Counts, prints to standard error, and gives the command's status."""
    words = options.command_words(arguments)
    if arguments.pid and arguments.repeat > 1:
        arguments.refuse("-r repeats a command, and cannot repeat a running process")
    if arguments.output is not None and (problem := options.check_output(arguments.output)):
        arguments.refuse(problem)
    if arguments.pid:
        options.allow_more_descriptors()
    domain = stat_events.default_domain()
    choice = stat_events.Choice(arguments.events, arguments.group, arguments.metric, domain)
    events = choice.events
    arrangement = stat_events.arrange(events)

    runs: list[Run] = []
    notes = stat_events.describe_domain(events, domain)
    while True:
        try:
            with Command(words) if words else Process(arguments.pid) as target:
                runs.append(Run(target))
                runs[-1].count(arrangement, arguments.interval, stat_output.print_interval)
        except LaunchError as error:
            stat_output.say(f"papi stat: {error}")
            return error.status
        if target.status or target.is_interrupted or len(runs) == arguments.repeat:
            break
    # A command that failed did less than its work, which must not pass for a saving.
    runs[-1].is_cut_short = bool(words and (target.status or target.is_interrupted))
    if arguments.repeat > 1 and (target.status or target.is_interrupted):
        how = "was interrupted" if target.is_interrupted else f"ended with status {target.status}"
        left_out = ", and is left out" * (len(runs) > 1)
        notes.append(f"Run {len(runs)} of {arguments.repeat} {how}{left_out}.")
        runs = runs[:-1] or runs
    notes += dict.fromkeys(note for each in runs for note in each.explain_shortfall())
    summary = stat_output.Summary(choice, runs, notes)
    summary.print(" ".join(words) or f"process {target.pid} ({target.name})")
    if arguments.output is not None:
        try:
            summary.write(arguments.output, os.path.basename(target.name) or "process")
        except PapiError as error:
            stat_output.say(f"papi stat: {error}")
            return target.status or 1
    return target.status
