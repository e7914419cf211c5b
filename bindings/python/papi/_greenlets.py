"""Pauses a greenlet's regions while other greenlets run on its thread, as under gevent."""

from __future__ import annotations

import sys
from contextlib import suppress
from typing import Any, Callable, Protocol

from papi import _papi
from papi._errors import PapiError

_SPANS = "_papi_spans"


class _Turns(Protocol):
    """Holds the regions of the decorated function that is running, which a switch swaps."""

    stepping: tuple[list[str], int] | None


def current() -> Any:
    """Gives the running greenlet, or None in a program that has not imported them."""
    getcurrent = getattr(sys.modules.get("greenlet"), "getcurrent", None)
    return getcurrent and getcurrent()


def follow(greenlet: Any, follower: Any) -> list[Any]:
    """Calls the follower's suspend and resume at each switch, until it leaves the returned list."""
    module = sys.modules["greenlet"]
    if not isinstance(module.gettrace(), _Tracer):
        module.settrace(_Tracer(module.gettrace()))
    followers: list[Any] = vars(greenlet).setdefault(_SPANS, [])
    followers.append(follower)
    return followers


class Span:
    """Regions that belong to one greenlet. The first is begun and ended by the span's owner."""

    __slots__ = ("_missed_a_pause", "_paused", "_spans", "_stepping", "_turns", "names", "recorder")

    def __init__(
        self, greenlet: Any, recorder: _papi.Recorder, turns: _Turns, names: list[str]
    ) -> None:
        self.recorder, self.names = recorder, names
        self._turns, self._stepping = turns, turns.stepping
        self._paused: list[str] | None = None
        self._missed_a_pause = False
        self._spans = follow(greenlet, self)

    def release(self) -> None:
        """Stops following the greenlet."""
        self._spans.remove(self)

    def end(self, finish: Callable[[str], None] | None = None) -> None:
        """Ends the first region, which is left out and marked if it ever could not be paused."""
        finish = self.recorder._abandon if self._missed_a_pause else finish or self.recorder.end
        finish(self.names[0])

    def suspend(self) -> None:
        """It must not raise, because that would be thrown into an unrelated greenlet."""
        if self._paused is None:
            self._paused = []
            self._turns.stepping = None
            try:
                for name in reversed(self.names):
                    self.recorder._pause(name)
                    self._paused.append(name)
            except PapiError:
                self._missed_a_pause = True

    def resume(self) -> None:
        """Undoes suspend."""
        if self._paused is not None:
            paused, self._paused = self._paused, None
            self._turns.stepping = self._stepping
            with suppress(PapiError):  # Then ending the region fails too.
                for name in reversed(paused):
                    self.recorder.begin(name)


def innermost(greenlet: Any, recorder: _papi.Recorder) -> Span | None:
    """Gives the greenlet's latest span of that recorder."""
    spans = [span for span in getattr(greenlet, _SPANS, ()) if isinstance(span, Span)]
    return next((span for span in reversed(spans) if span.recorder is recorder), None)


class _Tracer:
    """A thread has only one, so this calls the one that it replaced."""

    def __init__(self, earlier: Any) -> None:
        self._earlier = earlier

    def __call__(self, event: str, greenlets: tuple[Any, Any]) -> None:
        origin, target = greenlets
        for span in reversed(getattr(origin, _SPANS, ())):
            span.suspend()
        if self._earlier is not None:
            self._earlier(event, greenlets)
        for span in getattr(target, _SPANS, ()):
            span.resume()
