"""Count events for a command, or a running process, with all of its threads and children."""

from __future__ import annotations

import argparse
import os

from papi import _papi
from papi._cli import options, stat_events, stat_output
from papi._cli.launch import Command, LaunchError, Process
from papi._cli.stat_run import Run
from papi._errors import PapiError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's arguments."""
    parser.usage = (
        "%(prog)s [-e EVENTS] [-g GROUP] [-m NAME=FORMULA] [-r RUNS]\n"
        "       [--warmup RUNS] [-I MS] [-o REPORT] [--name REGION] [--json]\n"
        "       (-p PID | [--simulate] -- COMMAND...)"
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
        "--warmup",
        type=options.at_least(0),
        default=0,
        metavar="RUNS",
        help="first run the command this often, and leave those runs out",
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
        "--name", metavar="REGION", help="what the report calls the command (its file's name)"
    )
    parser.add_argument(
        "--json", action="store_true", help="print the report as JSON, in place of the table"
    )
    parser.add_argument(
        "-p", "--pid", type=options.at_least(1), help="count this process until it ends, or Ctrl-C"
    )
    parser.add_argument(
        "--simulate", action="store_true", help="count on a simulated CPU, which is slow but steady"
    )
    parser.add_argument("words", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    parser.set_defaults(refuse=parser.error)


def _check(arguments: argparse.Namespace) -> None:
    if arguments.pid and (arguments.repeat > 1 or arguments.warmup):
        arguments.refuse("-r and --warmup repeat a command, and cannot repeat a running process")
    if arguments.pid and arguments.simulate:
        arguments.refuse("--simulate needs a command, and cannot take over a running process")
    if arguments.json and arguments.interval:
        arguments.refuse("-I prints lines of text, so use it with -o and not with --json")
    if arguments.name == "":
        arguments.refuse("--name needs a name")
    if arguments.output is not None and (problem := options.check_output(arguments.output)):
        arguments.refuse(problem)
    if arguments.output is not None and _is_standard_input(arguments.output):
        arguments.refuse(f"-o would write over {arguments.output}, which is the command's input")


def _is_standard_input(path: str) -> bool:
    files = path, "/dev/stdin"
    return all(map(os.path.isfile, files)) and os.path.samefile(*files)


def _count(
    arguments: argparse.Namespace,
    words: list[str],
    arrangement: list[list[stat_events.Event]],
    new_command: Callable[[list[str]], Command],
) -> tuple[list[Run], Command | Process]:
    """Gives the runs up to the first that fails, with the warm-ups, and the last one's target."""
    planned = arguments.warmup + arguments.repeat
    inputs = []
    if planned > 1:
        from papi._cli.stat_input import inputs_of  # which would slow a single run's start

        inputs = inputs_of(words)
    runs: list[Run] = []
    while True:
        interval = arguments.interval if len(runs) >= arguments.warmup else None
        with new_command(words) if words else Process(arguments.pid) as target:
            runs.append(Run(target))
            runs[-1].count(arrangement, interval, stat_output.print_interval)
        is_last = bool(target.status or target.is_interrupted or len(runs) == planned)
        for each in inputs:
            each.after_run(is_last)
        if is_last:
            return runs, target


def run(arguments: argparse.Namespace) -> int:
    """Counts, prints to standard error, and gives the command's status."""
    words = options.command_words(arguments)
    _check(arguments)
    if not arguments.simulate or _papi.simulated_model():
        return _run(arguments, words, Command)
    from papi._cli.simulate import SimulatedCommand  # which would slow any other run's start
    from papi._simulation import Simulation

    with Simulation() as simulation:
        _papi._watch_simulation(simulation.folder)
        return _run(arguments, words, lambda words: SimulatedCommand(simulation, words))


def _run(
    arguments: argparse.Namespace, words: list[str], new_command: Callable[[list[str]], Command]
) -> int:
    if arguments.pid:
        options.allow_more_descriptors()
    domain = stat_events.default_domain()
    choice = stat_events.Choice(arguments.events, arguments.group, arguments.metric, domain)
    try:
        runs, target = _count(arguments, words, stat_events.arrange(choice.events), new_command)
    except LaunchError as error:
        stat_output.say(f"papi stat: {error}")
        return error.status

    warnings: list[Note] = []
    counted = runs[arguments.warmup :]
    # A command that failed did less than its work, which must not pass for a saving.
    if words and (target.status or target.is_interrupted):
        from papi._reports.model import Note  # which is too slow to import for every run

        which = "the command"
        if not counted:
            which = f"warm-up {len(runs)} of {arguments.warmup}"
        elif arguments.repeat > 1:
            which = f"run {len(counted)} of {arguments.repeat}"
        code = "run_interrupted" if target.is_interrupted else "run_failed"
        warnings.append(Note(code, which, target.status))
        if len(counted) > 1:
            warnings.append(Note("run_left_out", which))
        counted = counted[:-1] or runs[-1:]
    notes = stat_events.describe_domain(choice.events, domain)
    summary = stat_output.Summary(choice, counted, notes, warnings)
    region = arguments.name or os.path.basename(target.name) or "process"
    if arguments.json:
        summary.print_json(region)
    else:
        summary.print(" ".join(words) or f"process {target.pid} ({target.name})")
    if arguments.output is not None:
        try:
            path = summary.write(arguments.output, region)
        except PapiError as error:
            stat_output.say(f"papi stat: {error}")
            return target.status or 1
        if not arguments.json:
            stat_output.say(f"Wrote {path}")
    return target.status or int(summary.is_empty())
