"""What pytest's `counters` fixture is."""

from __future__ import annotations

import types
from contextlib import closing
from statistics import median_low
from typing import TYPE_CHECKING, Any, Callable, Iterable, Mapping, TypeVar

from papi._measure import Counts
from papi._pytest.heap import Heap

if TYPE_CHECKING:
    from papi._recorder import Recorder

_Result = TypeVar("_Result")
_LAZY: tuple[type, ...] = types.CoroutineType, types.GeneratorType, types.AsyncGeneratorType
_MOST_CALLS = 100_000  # a recorder's regions


def check_calls(warmup: object, repeats: object) -> tuple[int, int]:
    """Gives both numbers, or raises ValueError."""
    if (
        type(warmup) is int
        and type(repeats) is int
        and 0 <= warmup < warmup + repeats <= _MOST_CALLS
    ):
        return warmup, repeats
    raise ValueError(
        f"{warmup!r} calls to warm up and {repeats!r} to count: they must be whole numbers from 0 "
        f"and from 1, and at most {_MOST_CALLS:,} together"
    )


class Counters:
    """Calls a function several times, and counts the whole process during each call."""

    def __init__(self, new_recorder: Callable[[], Recorder], warmup: int, repeats: int) -> None:
        self._new_recorder, self._warmup, self._repeats = new_recorder, warmup, repeats
        self._uses = 0
        self._reports: list[tuple[int, str]] = []  # until the plugin takes them
        self.counts = Counts()
        """Each event's median for the latest function. It is empty where nothing counts."""

    def __call__(self, function: Callable[..., _Result], /, *args: Any, **kwargs: Any) -> _Result:
        """Gives the result of the last call. Every keyword goes to the function."""
        __tracebackhide__ = True
        return self.pedantic(function, args, kwargs)

    def pedantic(
        self,
        target: Callable[..., _Result],
        args: Iterable[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
        setup: Callable[[], Any] | None = None,
        teardown: Callable[..., object] | None = None,
        rounds: int | None = None,
        warmup_rounds: int | None = None,
        iterations: int = 1,
    ) -> _Result:
        """As pytest-benchmark's. `setup` and `teardown` surround every call, and are not counted.

        `setup` may give the call's (args, kwargs), and `teardown` takes the call's arguments.
        """
        __tracebackhide__ = True
        if iterations != 1:
            raise ValueError("each call is counted by itself, so give more rounds, not iterations")
        warmup, repeats = check_calls(
            self._warmup if warmup_rounds is None else warmup_rounds,
            self._repeats if rounds is None else rounds,
        )
        given = tuple(args), dict(kwargs or {})
        with closing(self._new_recorder()) as recorder:
            begin, end = recorder.begin, recorder.end
            with Heap(recorder.report().events()) as heap:
                # Each call is a region of its own. The first, 0 or below, warm our own code too.
                for name in map(str, range(1 - warmup, repeats + 1)):
                    result: Any = None  # The last call's things go, but not while counting.
                    args, kwargs = given
                    heap.release()
                    if setup is not None:
                        heap.hold()  # The call may free or resize what the set-up makes.
                        args, kwargs = _arguments_from(setup, given)
                    heap.hold()
                    begin(name)
                    result = target(*args, **kwargs)
                    end(name)
                    _refuse_lazy(target, result)
                    if teardown is not None:
                        _refuse_lazy(teardown, teardown(*args, **kwargs))
            report = recorder.report()
        self._uses += 1
        self._reports.append((self._uses, report.json()))
        counted = [total.counts for total in report.totals() if int(total.region[0]) > 0]
        self.counts = Counts(zip(report.events(), map(median_low, zip(*counted))))
        self.counts._coverage = "".join(f"{line}\n" for line in report.coverage())
        return result  # type: ignore[no-any-return]


def _arguments_from(
    setup: Callable[[], Any], given: tuple[tuple[Any, ...], dict[str, Any]]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    __tracebackhide__ = True
    made = setup()
    _refuse_lazy(setup, made)
    if made is None:
        return given
    is_pair = isinstance(made, (tuple, list)) and len(made) == 2
    if not (is_pair and isinstance(made[0], (tuple, list)) and isinstance(made[1], Mapping)):
        raise TypeError(
            f"setup gave a {type(made).__name__}. It must give None, or the call's args and kwargs "
            "as a pair, such as ((data,), {})."
        )
    if any(given):
        raise TypeError("setup gave the call's arguments, so there can be no args= or kwargs=")
    return tuple(made[0]), dict(made[1])


def _refuse_lazy(function: object, result: Any) -> None:
    __tracebackhide__ = True
    if isinstance(result, _LAZY):
        getattr(result, "close", int)()  # which spares a coroutine's warning
        raise TypeError(
            f"{function!r} gave a {type(result).__name__}, so its work would not be done. Give "
            "a function that runs it, such as lambda: list(...) or lambda: asyncio.run(...)."
        )
