"""One run of `papi stat`."""

from __future__ import annotations

import time

from papi import _papi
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
        self.started_ns = self.elapsed_ns = 0  # the first by the calendar's clock
        # What the counts miss: programs that lost their counters, and children that ran on.
        self.dropped: tuple[str, ...] = ()
        self.has_survivors = False
        self.why_unwatched = ""
        self._is_watched = False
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
            self.started_ns, start = time.time_ns(), time.monotonic_ns()
            self._target.release()
            interval = (interval_ms or 0) * 1_000_000
            has_ended = False
            while not has_ended:
                due = start + (self.elapsed_ns // interval + 1) * interval if interval else 0
                has_ended = self._target.wait(due / 1e9 or None)
                self.elapsed_ns = time.monotonic_ns() - start
                if has_ended and not self._target.is_interrupted:
                    self._end_watch()  # first, as it waits for children that are just ending
                latest = self._read()
                if has_ended and self._target.simulation:
                    self.has_survivors = self._target.simulation.is_running()
                if interval:
                    show_interval(self.elapsed_ns, latest)
        finally:
            self._end_watch()
            for each, _ in self._sets:
                each.close()

    def _begin_watch(self) -> None:
        try:
            _papi._begin_watch(self.pid)
            self._is_watched = True
        except PapiError as error:
            self.why_unwatched = f"{error.cause}. {error.cure}"

    def _end_watch(self) -> None:
        if not self._is_watched:
            return
        self._is_watched = False
        self.dropped, has_gap, is_running = _papi._end_watch()
        # Ctrl-C is how the user chooses a running process's span of time.
        is_chosen = isinstance(self._target, Process) and self._target.is_interrupted
        self.has_survivors = is_running and not is_chosen
        if has_gap:
            self.why_unwatched = "the kernel's log of its programs overflowed. Count again."

    def _start(self, arrangement: list[list[Event]]) -> None:
        if arrangement[0][0].follows_process and not self._target.simulation:
            self._begin_watch()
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
