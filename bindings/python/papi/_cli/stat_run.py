"""One run of `papi stat`."""

from __future__ import annotations

import time

from papi._cli import stat_events
from papi._cli.launch import Command, Process
from papi._errors import PapiError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from papi._cli.stat_events import Event
    from papi._eventset import EventSet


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

    def count(
        self,
        arrangement: list[list[Event]],
        interval_ms: int | None,
        show_interval: Callable[[int, dict[Event, float | None]], None],
    ) -> None:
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
                    show_interval(self.wall_ns, latest)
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
