"""Counting one block of code."""

from __future__ import annotations

import sys

from papi import _papi
from papi._errors import PapiError
from papi._eventset import is_process_scope
from papi._imports import importing

# Importing typing would take longer than all the rest of a first count.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from papi._interleaving import Watch

    _Dict = dict[Any, int]
else:
    _Dict = dict


class Counts(_Dict):
    """A dict from each event's name to its count. Any spelling of an event finds its count.

    Printing it also shows `coverage`, which has a line for each thing that the counts leave out.
    """

    __slots__ = ("_coverage",)
    _coverage: str

    @property
    def coverage(self) -> str:
        """A line for each thing that the counts leave out."""
        return getattr(self, "_coverage", "")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(self),), (None, {"_coverage": self.coverage})

    def __str__(self) -> str:
        # As comments, the lines leave the text a dict that ast.literal_eval reads.
        return "\n# ".join([repr(self), *self.coverage.splitlines()])

    def to_pandas(self) -> Any:
        """Gives a data frame with one row, and a column for each event. It needs pandas."""
        with importing:
            from papi._pages.notebook import counts_frame

        return counts_frame(self)

    def _repr_html_(self) -> str:
        with importing:
            from papi._pages.notebook import counts_table

        return counts_table(self, self.coverage)

    def _key(self, event: Any) -> str | None:
        if super().__contains__(event):
            return str(event)
        names: list[str] = list(self)
        try:
            return names[_papi._find_count(event, names)]
        except (PapiError, TypeError):
            return None

    def __missing__(self, event: str | int) -> int:
        key = self._key(event)
        if key is not None:
            return self[key]
        if not self:
            raise KeyError(f"{event}: the counts are ready when the `with` block ends")
        raise KeyError(f"{event} is not among the counted events: {', '.join(self)}")

    def __contains__(self, event: object) -> bool:
        return self._key(event) is not None

    def get(self, event: str | int, default: Any = None, /) -> Any:
        """Gives the event's count, or the default if it was not counted."""
        key = self._key(event)
        return default if key is None else self[key]


def watch_block(call: str, what: str, *, can_wait: bool) -> Watch | None:
    """Guards the block that the caller's caller is entering, if other work could run inside it."""
    frame = sys._getframe(2)
    if _papi.is_plain_code(frame.f_code) and "greenlet" not in sys.modules:
        return None
    with importing:
        from papi._interleaving import Watch

    return Watch(call, what, frame, can_wait)


class measure:  # noqa: N801 (it reads as a function, like contextlib.closing)
    """Counts the calling thread, or with scope="process" the process, while a `with` block runs.

        with papi.measure("perf::PAGE-FAULTS") as counts:
            work()
        print(counts["perf::PAGE-FAULTS"])

    An event may be a list, such as "cycles,@os". With none it counts those in PAPI_EVENTS, or else
    default_events(). The process is all of its threads and descendants. The counts are filled in
    when the block ends, even by an exception. A thread's block is refused if other tasks could run
    in it, at an await or a yield.
    """

    __slots__ = ("_counts", "_events", "_is_process", "_set", "_watch")

    def __init__(self, *events: str | int, scope: str = "thread") -> None:
        self._is_process = is_process_scope(scope)
        self._events = events

    def __enter__(self) -> Counts:
        if hasattr(self, "_set"):
            raise RuntimeError("this measure is in use. Call papi.measure() for each block.")
        self._watch = (
            None if self._is_process else watch_block("measure", "the measure", can_wait=True)
        )
        self._set = _papi._new_measure(self._events, self._is_process)
        self._counts = Counts()
        try:
            self._set._begin_measure(True)
            self._set.start()
        except BaseException:
            self._close()
            raise
        return self._counts

    def __exit__(self, exception_type: object, exception: object, traceback: object) -> None:
        try:
            values = self._set.stop()
            error = self._end_watch()
            if error:
                raise error
            self._counts._coverage = self._set._end_measure('scope="process"')
            self._counts.update(zip(self._set.event_names(), values))
        except PapiError:
            # The body's own exception matters more, such as the SystemExit of a forked child.
            if exception is None:
                raise
        finally:
            self._close()

    def _end_watch(self) -> PapiError | None:
        watch, self._watch = self._watch, None
        return watch.end() if watch else None

    def _close(self) -> None:
        self._end_watch()
        self._set.close()
        del self._set
