"""Profiler, as Python programs use it."""

from __future__ import annotations

import os

from papi import _papi
from papi._errors import PapiError
from papi._eventset import is_process_scope
from papi._imports import importing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


@_papi.idiom
class Profiler(_papi.Profiler):
    """Samples where events happen, with call stacks, and adds up the results.

        with papi.Profiler("perf::TASK-CLOCK", period=1_000_000) as profile:
            work()
        print(profile.top())
        profile.write_flame_graph("run.html")

    `with` samples the calling thread, and any number of threads may use it at once. With
    scope="process" it samples all threads and child processes. The results stay until the profiler
    is closed or dropped. From Python 3.11 it names Python functions as well as native ones.
    """

    __slots__ = ("__weakref__",)

    def __init__(
        self,
        *events: str | int,
        period: int = 0,
        flags: int | str = 0,
        bucket_bytes: int = 1,
        scope: str = "thread",
    ) -> None:
        """Creates a stopped profiler, or fails saying why an event cannot be sampled.

        With no event it samples the task clock. The period and flags apply to each event, as in
        add_event. A histogram bucket covers bucket_bytes of code, which is a power of two up to
        65536. The scope is "thread" or "process".
        """
        is_process = is_process_scope(scope)
        self._take_handle(_papi._profiler_create(bucket_bytes))
        if is_process:
            self.attach_process(0)
        # The core chooses the task clock at the start, which is too late for a period or flags.
        for event in events or (["task-clock"] if period or flags else []):
            self.add_event(event, period, flags)

    def add_event(self, event: str | int, period: int = 0, flags: int | str = 0) -> None:
        """Adds an event, to be sampled once in every period. A period of 0 picks one that suits it.

        The flags are members of ProfileFlag, or the name of one.
        """
        super().add_event(
            event, period, _papi.profile_flag_named(flags) if isinstance(flags, str) else flags
        )

    def top(self, limit: int = 20) -> str:
        """Gives a table of each event's top functions. A limit of 0 lists them all."""
        return super().top(limit)

    def write_pprof(self, path: str | os.PathLike[str]) -> None:
        """Writes the results for go tool pprof, whole or not at all."""
        super().write_pprof(os.fspath(path))

    def write_collapsed(self, path: str | os.PathLike[str]) -> None:
        """Writes a line for each stack, as flame graph tools read them, whole or not at all."""
        super().write_collapsed(os.fspath(path))

    def write_flame_graph(self, path: str | os.PathLike[str]) -> None:
        """Writes one self-contained HTML page with each event's flame graph."""
        self._write(os.fspath(path), self._flame_graph())

    def _flame_graph(self) -> str:
        with importing:
            from papi._pages.flame_graph import render

        return render(self._call_tree(), self.warnings())

    def _write_by_ending(self, path: str) -> str:
        is_page = path.lower().endswith((".html", ".htm"))
        return self._write(path, self._flame_graph() if is_page else "")

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the results, whole or not at all, to a file that a later run can merge."""
        super().save(os.fspath(path))

    def merge(self, path: str | os.PathLike[str]) -> None:
        """Adds a saved profile to the results, whole or not at all."""
        super().merge(os.fspath(path))

    def to_pandas(self) -> Any:
        """Gives a data frame with a row for each function. It needs pandas.

        Each event's column has the function's own samples times the period.
        """
        with importing:
            from papi._pages.notebook import profile_frame

        return profile_frame(self)

    def _repr_html_(self) -> str | None:
        with importing:
            from papi._pages.notebook import profile_table

        try:
            return profile_table(self)
        except PapiError:  # It is running or closed, so the notebook shows its repr.
            return None

    def __enter__(self) -> Profiler:
        self.start()
        return self

    def __exit__(self, /, *exception: object) -> None:
        try:
            self.stop()
        except PapiError:
            if exception[0] is None:  # Otherwise the block's own exception matters more.
                raise
