"""EventSet, as Python programs use it."""

from __future__ import annotations

from papi import _papi
from papi._errors import PapiError


def is_process_scope(scope: str) -> bool:
    """Checks the `scope` argument of a measure, a recorder or a profiler."""
    if scope not in ("thread", "process"):
        raise ValueError(f'scope must be "thread" or "process", not {scope!r}')
    return scope == "process"


@_papi.idiom
class EventSet(_papi.EventSet):
    """Events that are counted together, on the thread that starts them or for a whole process.

        with papi.EventSet("perf::PAGE-FAULTS", "perf::TASK-CLOCK") as events:
            events.start()
            work()
            faults, nanoseconds = events.stop()

    An event is a name, a code or a member of Event. read() and stop() give ints, and floats for
    floating-point events. The set is closed on leaving `with`, and when it is dropped.
    """

    __slots__ = ("__weakref__",)

    def __init__(self, *events: str | int) -> None:
        """Creates a stopped set of the events, or fails naming the one that cannot be counted."""
        self._take_handle(_papi._new_eventset(events))

    def add(self, *events: str | int) -> None:
        """Adds all of the events, or none and fails naming the one that cannot be counted."""
        self.add_events(events)

    def remove(self, *events: str | int) -> None:
        """Removes all of the events, or none and fails naming the one that is not in the set."""
        self.remove_events(events)

    def __repr__(self) -> str:
        try:
            return f"<papi.EventSet of {', '.join(self.event_names()) or 'no events'}>"
        except PapiError:
            return "<papi.EventSet, closed>"

    def _counts_refused(self, method: str, error: PapiError) -> tuple[float, ...]:
        """Answers read() and stop() for floating-point events, which the integer calls refuse.

        The extension calls this after a failure, so that other sets pay nothing for it.
        """
        instead = {"read": self.read_floats, "stop": self.stop_floats}.get(method)
        try:
            are_floats = self.float_events()
        except PapiError:
            are_floats = ()
        if instead is None or not any(are_floats):
            try:
                raise error
            finally:
                del error  # Its traceback holds this frame, and a cycle would keep the set open.
        return tuple(
            value if is_float else int(value) for value, is_float in zip(instead(), are_floats)
        )
