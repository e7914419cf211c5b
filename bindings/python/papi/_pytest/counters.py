"""What pytest's `counters` fixture is."""

from __future__ import annotations

import types
from statistics import median_low
from typing import TYPE_CHECKING, Any, Callable, TypeVar

from papi._measure import Counts

if TYPE_CHECKING:
    from papi._recorder import Recorder

_Result = TypeVar("_Result")
_LAZY: tuple[type, ...] = types.CoroutineType, types.GeneratorType, types.AsyncGeneratorType


class Counters:
    """Calls a function several times, and counts the whole process during each call."""

    def __init__(self, new_recorder: Callable[[], Recorder], warmup: int, repeats: int) -> None:
        self._new_recorder, self._warmup, self._repeats = new_recorder, warmup, repeats
        self._uses = 0
        self._reports: list[tuple[int, str]] = []  # until the plugin takes them
        self.counts = Counts()
        """Each event's median for the latest function. It is empty where nothing counts."""

    def __call__(self, function: Callable[..., _Result], /, *args: Any, **kwargs: Any) -> _Result:
        """Gives the result of the last call."""
        __tracebackhide__ = True
        recorder = self._new_recorder()
        begin, end = recorder.begin, recorder.end
        try:
            # Each call is a region of its own. The first, 0 or below, warm our own code too.
            for name in map(str, range(1 - self._warmup, self._repeats + 1)):
                results = []  # The last one goes, but not while counting.
                begin(name)
                results.append(function(*args, **kwargs))
                end(name)
                _refuse_lazy(function, results[0])
            report = recorder.report()
        finally:
            recorder.close()
        self._uses += 1
        self._reports.append((self._uses, report.json()))
        counted = [total.counts for total in report.totals() if int(total.region[0]) > 0]
        self.counts = Counts(zip(report.events(), map(median_low, zip(*counted))))
        return results[0]


def _refuse_lazy(function: object, result: Any) -> None:
    __tracebackhide__ = True
    if isinstance(result, _LAZY):
        getattr(result, "close", int)()  # which spares a coroutine's warning
        raise TypeError(
            f"{function!r} gave a {type(result).__name__}, so its work would not be counted. Count "
            "a function that runs it, such as lambda: list(...) or lambda: asyncio.run(...)."
        )
