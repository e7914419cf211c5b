"""Keeps regions right where coroutines and generators take turns on one thread.

Counters follow the thread, so a region that stays open while its code is suspended counts whatever
runs next. A decorated function is therefore run step by step, with its regions paused in between.
Any other `with` block cannot be paused, so it is refused if it holds an await or a yield. asyncio
shows whether a task really was suspended, so there an await is refused only then.
Greenlets announce each switch, so their regions are paused there.
"""

from __future__ import annotations

import functools
import inspect
import sys
import threading
import types
import weakref
from contextlib import suppress
from typing import Any, Callable, Generator, NamedTuple

from papi import _greenlets, _papi, _suspension
from papi._errors import PapiError, refusal

_RESUMABLE = frozenset([types.CoroutineType, types.GeneratorType, types.AsyncGeneratorType])


def _current_task() -> Any:
    module = sys.modules.get("_asyncio")
    loop = module and module._get_running_loop()
    return sys.modules["asyncio"].current_task(loop) if loop else None


def _is_alone(task: Any) -> bool:
    """Whether all that can run while the task awaits is work that it has yet to start."""
    loop, this_thread = task.get_loop(), threading.current_thread()
    try:
        return not (
            any(not call.cancelled() for calls in (loop._ready, loop._scheduled) for call in calls)
            or len(loop._selector.get_map()) > 1  # One descriptor is the loop's own.
            or loop._signal_handlers
            # Another thread can submit work, unless it is the loop's own executor.
            or any(
                thread is not this_thread and not thread.name.startswith(("asyncio_", "Dummy-"))
                for thread in threading.enumerate()
            )
            or len(sys.modules["asyncio"].all_tasks()) > 1
        )
    except (AttributeError, RuntimeError):  # uvloop hides its queues, and a thread may change them.
        return False


def _refuse(call: str, what: str, suspension: str) -> PapiError:
    return refusal(
        "ENOSUPP",
        call,
        f"{what} is open across {suspension}, so it would count other work that runs meanwhile",
        "Decorate the function with @recorder.region(name), which counts it only while it runs.",
    )


class Watch:
    """Guards a block that is not a plain region, and so can be neither paused nor left out."""

    def __init__(self, call: str, what: str, frame: types.FrameType, can_wait: bool) -> None:
        """Refuses the block now, unless it can wait for end() to see whether it was suspended."""
        self._call, self._what, self._was_suspended = call, what, False
        self._followers: list[Any] = []
        task, suspension, greenlet = _current_task(), _suspension.find(frame), _greenlets.current()
        if suspension == _suspension.AWAIT and task is not None and _is_alone(task):
            return
        if suspension == _suspension.AWAIT and task is not None and can_wait:
            task.get_loop().call_soon(self.suspend)
        elif suspension:
            raise _refuse(call, what, suspension)
        elif greenlet is not None and greenlet.parent is not None:
            self._followers = _greenlets.follow(greenlet, self)

    def suspend(self) -> None:
        """Notes that something else ran."""
        self._was_suspended = True

    resume = suspend

    def end(self) -> PapiError | None:
        """Gives the error, if the block was suspended."""
        if self._followers:
            self._followers.remove(self)
        suspension = "an await or a switch of greenlets"
        return _refuse(self._call, self._what, suspension) if self._was_suspended else None


class _Block:
    """A `with` block in a task."""

    def __init__(self, name: str, frame: int) -> None:
        self.name = name
        self.frame = frame
        self.is_abandoned = False


class Turns(threading.local):
    """What one recorder has open on the current thread, and on whose behalf."""

    def __init__(self, busy: dict[int, None]) -> None:
        # The ID of each open step, span and block, on any thread. With none, regions stay in C.
        self.busy = busy
        # The regions of the decorated function that is taking a step, and the ID of its task.
        self.stepping: tuple[list[str], int] | None = None
        self._blocks: dict[int, list[_Block]] = {}
        # The blocks that must not see their task suspended, and the ID of that task.
        self._exposed: list[_Block] = []
        self._exposed_task = 0
        self._watching_loop: object = None

    def enter(self, recorder: _papi.Recorder, name: str, frame: types.FrameType) -> None:
        """Begins a `with` block."""
        task = self.settle(recorder)
        suspension = _suspension.find(frame, _step.__code__ if self.stepping else None)
        if suspension == _suspension.YIELD or (suspension and task is None):
            recorder.begin(name)
            recorder._abandon(name)
            raise _refuse("recorder_begin", f"the region {name!r}", suspension)
        if self.stepping and self.stepping[1] == id(task):
            recorder.begin(name)
            self.stepping[0].append(name)
        elif task is None:
            recorder.begin(name)
            # The main greenlet starts and awaits the others, so its blocks count the whole thread.
            greenlet = _greenlets.current()
            if greenlet is not None and greenlet.parent is not None:
                self.busy[id(_greenlets.Span(greenlet, recorder, self, [name]))] = None
        else:
            # Through a greenlet, even a plain function can suspend its task.
            can_suspend = suspension or "greenlet" in sys.modules
            block, is_exposed = _Block(name, id(frame)), can_suspend and not _is_alone(task)
            if is_exposed:
                self._watch(recorder, task)
            recorder.begin(name)
            self._blocks.setdefault(id(task), []).append(block)
            self.busy[id(block)] = None
            if is_exposed:
                self._exposed.append(block)

    def leave(self, recorder: _papi.Recorder, name: str, discarded: types.FrameType | None) -> None:
        """Ends a `with` block. A discarded coroutine leaves its blocks from outside its task."""
        task = id(self.settle(recorder))
        if self.stepping and self.stepping[1] == task and self.stepping[0][1:][-1:] == [name]:
            recorder.end(name)
            self.stepping[0].pop()
            return
        span = _greenlets.innermost(_greenlets.current(), recorder)
        if span and span.names == [name] and span.names is not (self.stepping or [None])[0]:
            self.busy.pop(id(span), None)
            span.release()
            span.end()
            return
        if discarded:
            frame = id(discarded)
            task = next((key for key, own in self._blocks.items() if own[-1].frame == frame), task)
        block = self._take_block(task, name)
        if block and block.is_abandoned:
            raise _refuse("recorder_end", f"the region {name!r}", _suspension.AWAIT)
        recorder.end(name)
        if self._exposed and self._exposed[-1] is block:
            self._exposed.pop()

    def settle(self, recorder: _papi.Recorder) -> Any:
        """Abandons the exposed blocks of a task that has stopped running. Gives the current one."""
        task = _current_task()
        while self._exposed and self._exposed_task != id(task):
            block = self._exposed.pop()
            block.is_abandoned = True
            with suppress(PapiError):  # Such as a closed recorder's, which is not this task's.
                recorder._abandon(block.name)
        return task

    def _take_block(self, task: int, name: str) -> _Block | None:
        blocks = self._blocks.get(task)
        if not blocks or blocks[-1].name != name:
            return None
        if len(blocks) == 1:
            del self._blocks[task]
        del self.busy[id(blocks[-1])]
        return blocks.pop()

    def _watch(self, recorder: _papi.Recorder, task: Any) -> None:
        """The loop runs its callbacks in order, so this one comes before the task resumes."""
        self._exposed_task = id(task)
        if self._watching_loop is not task.get_loop():
            self._watching_loop = task.get_loop()
            task.get_loop().call_soon(self._on_suspension, recorder)

    def _on_suspension(self, recorder: _papi.Recorder) -> None:
        self._watching_loop = None
        self.settle(recorder)


class Decorator(NamedTuple):
    """A region that decorates a function."""

    region: _papi.Region
    name: str
    recorder: _papi.Recorder
    turns: Turns
    # False for what a plain function returned, whose call is already counted.
    adds_call: bool = True


def _step(decorator: Decorator, names: list[str], advance: Callable[[Any], Any], value: Any) -> Any:
    """Runs a coroutine or a generator up to its next suspension, with its regions open."""
    recorder, turns = decorator.recorder, decorator.turns
    outer, turns.stepping = turns.stepping, (names, id(turns.settle(recorder)))
    greenlet = _greenlets.current() if _current_task() is None else None
    span = None if greenlet is None else _greenlets.Span(greenlet, recorder, turns, names)
    finish = recorder.end if decorator.adds_call else recorder._pause
    end = functools.partial(span.end, finish) if span else functools.partial(finish, names[0])
    turns.busy[id(names)] = None
    try:
        for name in names:
            recorder.begin(name)
        try:
            yielded = advance(value)
        except StopIteration:
            end()
            raise
        except BaseException:
            with suppress(PapiError):
                end()
            raise
        for name in reversed(names):
            recorder._pause(name)
        return yielded
    finally:
        turns.stepping = outer
        del turns.busy[id(names)]
        if span:
            span.release()


def _call_in_greenlet(decorator: Decorator, greenlet: Any, work: Callable[[], Any]) -> Any:
    """The `with` blocks inside the call are paused along with its region, as in a step."""
    recorder, turns, names = decorator.recorder, decorator.turns, [decorator.name]
    outer, turns.stepping = turns.stepping, (names, id(None))
    span = _greenlets.Span(greenlet, recorder, turns, names)
    turns.busy[id(names)] = None
    try:
        recorder.begin(names[0])
        try:
            result = work()
        except BaseException:
            with suppress(PapiError):
                span.end()
            raise
        span.end()
        return result
    finally:
        turns.stepping = outer
        del turns.busy[id(names)]
        span.release()


@types.coroutine
def _run_in_steps(
    decorator: Decorator, inner: Any, is_primed: bool = False
) -> Generator[Any, Any, Any]:
    names = [decorator.name]
    advance, value = inner.send, None
    try:
        while True:
            try:
                yielded = None if is_primed else _step(decorator, names, advance, value)
                is_primed = False
            except StopIteration as stop:
                return stop.value
            try:
                advance, value = inner.send, (yield yielded)
            except BaseException as thrown:
                advance, value = inner.throw, thrown
    finally:
        value = None
        inner.close()


def _follow(decorator: Decorator, inner: Any) -> Any:
    """Gives a coroutine or a generator that stands for the one that a plain function returned."""
    if inspect.isasyncgen(inner):
        raise TypeError(f"{decorator.region!r} cannot count {inner!r}. Decorate what it calls.")
    is_primed = inspect.isgenerator(inner) and inspect.getgeneratorstate(inner) == "GEN_SUSPENDED"
    steps = _run_in_steps(decorator._replace(adds_call=False), inner, is_primed)

    async def wait() -> Any:
        return await steps

    def generate() -> Any:
        return (yield from steps)

    outer: Any
    if inspect.iscoroutine(inner):
        outer = wait()
        weakref.finalize(outer, inner.close)  # Or one that is cancelled at once would warn.
    else:
        outer = steps if inspect.isawaitable(inner) else generate()
    outer.__name__, outer.__qualname__ = inner.__name__, inner.__qualname__
    if is_primed:
        next(outer)
    return outer


def decorate(decorator: Decorator, function: Any) -> Any:
    """Wraps a function, a coroutine function or a generator function in the region."""
    region = decorator.region

    def call(*args: Any, **kwargs: Any) -> Any:
        greenlet = _greenlets.current() if "greenlet" in sys.modules else None
        if greenlet is not None and _current_task() is None:
            work = functools.partial(function, *args, **kwargs)
            result = _call_in_greenlet(decorator, greenlet, work)
        else:
            with region:
                result = function(*args, **kwargs)
        if type(result) not in _RESUMABLE:
            return result
        # A generator that is kept elsewhere too is not this call's, and a wrapper would close it.
        unshared = object()
        is_shared = sys.getrefcount(result) > sys.getrefcount(unshared)
        return result if is_shared and inspect.isgenerator(result) else _follow(decorator, result)

    async def wait(*args: Any, **kwargs: Any) -> Any:
        return await _run_in_steps(decorator, function(*args, **kwargs))

    def generate(*args: Any, **kwargs: Any) -> Any:
        return (yield from _run_in_steps(decorator, function(*args, **kwargs)))

    if not callable(function) or inspect.isasyncgenfunction(function):
        raise TypeError(
            f"{region!r} can decorate a function, a coroutine function or a generator function, "
            f"but not {function!r}. Decorate what it calls, or use `with` inside it."
        )
    if inspect.iscoroutinefunction(function):
        return functools.wraps(function)(wait)
    return functools.wraps(function)(generate if inspect.isgeneratorfunction(function) else call)
