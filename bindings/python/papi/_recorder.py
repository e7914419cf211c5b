"""Named regions, as Python programs use them."""

from __future__ import annotations

import sys

from papi import _papi
from papi._errors import PapiError
from papi._eventset import is_process_scope
from papi._imports import importing
from papi._measure import watch_block

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Iterable, Mapping, TypeVar

    from papi._interleaving import Turns

    _Function = TypeVar("_Function", bound=Callable[..., Any])

_MOST_KEPT_REGIONS = 4096


def _listed(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


@_papi.idiom
class Recorder(_papi.Recorder):
    """Adds up calls, wall time and events for named regions, on any number of threads.

        recorder = papi.Recorder("perf::PAGE-FAULTS")
        with recorder.region("load"):
            work()
        print(recorder.report())

    With no events it counts those in PAPI_EVENTS, or else default_events(). An event that cannot
    be counted is an error, or with skip_unavailable is left out and named in the report. With
    multiplex it takes more events than there are counters, and its counts are estimates. With
    scope="process" a region counts every thread of the process and of its descendants, and calls
    that overlap count once.

    `group` adds one or more of list_groups(). `work` names counts for add(), such as "items", and
    `metrics` has formulas by name, such as "{page-faults} / {items}".
    """

    __slots__ = ("__weakref__", "_busy", "_regions", "_turns")

    def __init__(
        self,
        *events: str | int,
        skip_unavailable: bool = False,
        multiplex: bool = False,
        scope: str = "thread",
        group: str | Iterable[str] = (),
        work: str | Iterable[str] = (),
        metrics: Mapping[str, str] | None = None,
    ) -> None:
        """Creates a recorder, or fails naming the event that cannot be counted."""
        create = _papi._recorder_new_process if is_process_scope(scope) else _papi._recorder_new
        groups = [name if str(name)[:1] == "@" else f"@{name}" for name in _listed(group)]
        self._take_handle(create([*events, *groups], skip_unavailable, multiplex))
        for name in _listed(work):
            self.define_work(name)
        for name, formula in dict(metrics or {}).items():
            self.define_metric(name, formula)
        self._regions: dict[str, Region] = {}
        # Empty until a coroutine or a generator has a region. setdefault makes that thread-safe.
        self._turns: dict[None, Turns] = {}
        self._busy: dict[int, None] = {}

    def region(self, name: str) -> Region:
        """Gives a region to use in `with`, or to decorate a function."""
        try:
            return self._regions[name]
        except KeyError:
            pass
        if len(self._regions) >= _MOST_KEPT_REGIONS:
            self._regions.clear()
        return self._regions.setdefault(name, Region(self, name))

    def region_under(self, parent: str | Iterable[str], name: str) -> _RegionUnder:
        """Gives begin_under() and end() for `with`. The block cannot await among other tasks."""
        return _RegionUnder(self, _listed(parent), name)

    def _get_turns(self) -> Turns:
        if not self._turns:
            with importing:
                from papi._interleaving import Turns

            self._turns.setdefault(None, Turns(self._busy))
        return self._turns[None]


class _RegionUnder:
    def __init__(self, recorder: Recorder, parent: list[str], name: str) -> None:
        self._recorder, self._parent, self._name = recorder, parent, name

    def __enter__(self) -> None:
        self._watch = watch_block("recorder_begin", f"the region {self._name!r}", can_wait=False)
        self._recorder.begin_under(self._parent, self._name)

    def __exit__(self, exception_type: object, *_: object) -> None:
        error = self._watch.end() if self._watch else None
        try:
            if error:
                self._recorder._abandon(self._name)
                raise error
            self._recorder.end(self._name)
        except PapiError:
            if exception_type is None:
                raise


class Region(_papi.Region):
    """A recorder's region: a context manager and a decorator, reusable on any thread.

    A decorated coroutine or generator is counted only while it runs, and so is a greenlet.
    Elsewhere, a `with` block across an await or a yield is an error if it could count other work.
    """

    __slots__ = ("_name", "_recorder")
    _name: str
    _recorder: Recorder

    def __new__(cls, recorder: Recorder, name: str) -> Region:
        """As recorder.region(name)."""
        if not isinstance(name, str):
            raise TypeError(f'a region needs a name, as in recorder.region("load"), not {name!r}')
        self = super().__new__(cls, recorder, name, recorder._busy)
        self._recorder, self._name = recorder, name
        return self

    # The extension calls these two where coroutines, generators or greenlets may take turns.

    def _enter_in_turn(self) -> None:
        self._recorder._get_turns().enter(self._recorder, self._name, sys._getframe(1))

    def _leave_in_turn(self, exception_type: object) -> None:
        turns = self._recorder._get_turns()
        try:
            discarded = sys._getframe(1) if exception_type is GeneratorExit else None
            turns.leave(self._recorder, self._name, discarded)
        except PapiError:
            if exception_type is None:
                raise

    def __call__(self, function: _Function) -> _Function:
        """Makes each call of the function a call of this region."""
        with importing:
            from papi._interleaving import Decorator, decorate

        decorator = Decorator(self, self._name, self._recorder, self._recorder._get_turns())
        decorated: _Function = decorate(decorator, function)
        return decorated

    def __repr__(self) -> str:
        return f"<papi.Region {self._name!r}>"
