"""Count events for a command, or a running process, with all of its threads and children."""

from __future__ import annotations

import argparse
import os
import time

from papi._cli import options, stat_events, stat_output
from papi._cli.launch import Command, LaunchError, Process
from papi._errors import PapiError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from papi._cli.stat_events import Event
    from papi._eventset import EventSet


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


class Run:
    """The counts of one run, and the reason for each event that has none."""

    def __init__(self, target: Command | Process) -> None:
        self.pid = target.pid
        self.wall_ns = 0
        self.is_cut_short = False
        self.counts: dict[Event, float] = {}
        self.failures: dict[Event, str] = {}
        self._target = target
        self._sets: list[tuple[EventSet, list[Event]]] = []

    def count(self, arrangement: list[list[Event]], interval_ms: int | None) -> None:
        """Lets the target run to its end."""
        try:
            self._start(arrangement)
            start = time.monotonic_ns()
            self._target.release()
            interval = (interval_ms or 0) * 1_000_000
            has_ended = False
            while not has_ended:
                due = start + (self.wall_ns // interval + 1) * interval if interval else 0
                has_ended = self._target.wait(due / 1e9 or None)
                self.wall_ns = time.monotonic_ns() - start
                latest = self._read()
                if interval:
                    stat_output.print_interval(self.wall_ns, latest)
        finally:
            for each, _ in self._sets:
                each.close()

    def explain_shortfall(self) -> list[str]:
        """Says so if the command used far more CPU time than was counted."""
        counted = [count for event, count in self.counts.items() if event.is_clock]
        if not counted or self._target.cpu_ns < 2 * counted[0] + 20e6:
            return []
        return ["Most of the CPU time was not counted, as when a child runs a set-user-ID program."]

    def _start(self, arrangement: list[list[Event]]) -> None:
        for events in arrangement:
            made = stat_events.make_set(events)
            self._sets.append((made, events))
            if events[0].follows_process and isinstance(self._target, Command):
                made._attach_command(self.pid)
            elif events[0].follows_process:
                made.attach_process(self.pid)
            made.start()

    def _read(self) -> dict[Event, float | None]:
        """Gives what each event has counted since the last read, where that is known."""
        latest: dict[Event, float | None] = {}
        for each, events in self._sets:
            earlier = {event: self.counts.pop(event, None) for event in events}
            try:
                self.counts.update(zip(events, each.read()))
            except PapiError as error:
                self.failures.update(dict.fromkeys(events, f"{error.cause}. {error.cure}"))
            for event, before in earlier.items():
                now = self.counts.get(event)
                has_gap = now is None or event in self.failures
                is_running_total = event.is_estimate or not event.follows_process
                latest[event] = (
                    now
                    if now is None or is_running_total
                    else None
                    if has_gap
                    else now - (before or 0)
                )
                if now is not None:
                    self.failures.pop(event, None)
        return latest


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
                runs[-1].count(arrangement, arguments.interval)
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
