"""Keeps regions right where coroutines and generators take turns on one thread.

Counters follow the thread, so a region that stays open while its code is suspended counts whatever
runs next. A decorated function is therefore run step by step, with its regions paused in between.
A `with` block cannot be paused, so it is abandoned if its task is suspended among other tasks.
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

from papi import _greenlets, _papi
from papi._errors import PapiError, refusal


def _current_task() -> Any:
    module = sys.modules.get("_asyncio")
    loop = module and module._get_running_loop()
    return sys.modules["asyncio"].current_task(loop) if loop else None


def _with_frame() -> int:
    """The ID of the frame whose `with` called a Region, which called the caller."""
    return id(sys._getframe(3))


class _Block:
    """A `with` block in a task."""

    def __init__(self, name: str, frame: int) -> None:
        self.name = name
        self.frame = frame
        self.is_abandoned = False


class Turns(threading.local):
    """What one recorder has open on the current thread, and on whose behalf."""

    def __init__(self) -> None:
        # The regions of the decorated function that is taking a step, and the ID of its task.
        self.stepping: tuple[list[str], int] | None = None
        self._blocks: dict[int, list[_Block]] = {}
        # The blocks that must not see their task suspended, and the ID of that task.
        self._exposed: list[_Block] = []
        self._exposed_task = 0
        self._watching_loop: object = None
        self._other_task: Callable[[], Any] = lambda: None

    def enter(self, recorder: _papi.Recorder, name: str) -> None:
        """Begins a `with` block."""
        task = self.settle(recorder)
        if self.stepping and self.stepping[1] == id(task):
            recorder.begin(name)
            self.stepping[0].append(name)
        elif task is None:
            recorder.begin(name)
            # The main greenlet starts and awaits the others, so its blocks count the whole thread.
            greenlet = _greenlets.current()
            if greenlet is not None and greenlet.parent is not None:
                _greenlets.Span(greenlet, recorder, self, [name])
        else:
            block, is_exposed = _Block(name, _with_frame()), self._has_company(task)
            if is_exposed:
                self._watch(recorder, task)
            recorder.begin(name)
            self._blocks.setdefault(id(task), []).append(block)
            if is_exposed:
                self._exposed.append(block)

    def leave(self, recorder: _papi.Recorder, name: str, is_discarded: bool) -> None:
        """Ends a `with` block. A discarded coroutine leaves its blocks from outside its task."""
        task = id(self.settle(recorder))
        if self.stepping and self.stepping[1] == task and self.stepping[0][1:][-1:] == [name]:
            recorder.end(name)
            self.stepping[0].pop()
            return
        span = _greenlets.innermost(_greenlets.current(), recorder)
        if span and span.names == [name] and span.names is not (self.stepping or [None])[0]:
            span.release()
            span.end()
            return
        if is_discarded:
            frame = _with_frame()
            task = next((key for key, own in self._blocks.items() if own[-1].frame == frame), task)
        block = self._take_block(task, name)
        if block and block.is_abandoned:
            raise refusal(
                "ENOSUPP",
                "recorder_end",
                f"the region {name!r} was open across an await, so it would count the work of "
                "other asyncio tasks, and this call is left out",
                "Decorate the async function with @recorder.region(name), which counts it only "
                "while it runs.",
            )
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
        return blocks.pop()

    def _has_company(self, task: Any) -> bool:
        """A task that is alone may await: all that runs meanwhile is work that it started."""
        other = self._other_task()
        if other is None or other is task or other.done() or other.get_loop() != task.get_loop():
            others = sys.modules["asyncio"].all_tasks() - {task}
            if not others:
                return False
            self._other_task = weakref.ref(others.pop())
        return True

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
    # Once a recorder has turns, its plain regions cost more. So they are made only when needed.
    get_turns: Callable[[], Turns]


def _step(decorator: Decorator, names: list[str], advance: Callable[[Any], Any], value: Any) -> Any:
    """Runs a coroutine or a generator up to its next suspension, with its regions open."""
    recorder, turns = decorator.recorder, decorator.get_turns()
    outer, turns.stepping = turns.stepping, (names, id(turns.settle(recorder)))
    greenlet = _greenlets.current() if _current_task() is None else None
    span = None if greenlet is None else _greenlets.Span(greenlet, recorder, turns, names)
    end = span.end if span else functools.partial(recorder.end, names[0])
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
        if span:
            span.release()


def _call_in_greenlet(decorator: Decorator, greenlet: Any, work: Callable[[], Any]) -> Any:
    """The `with` blocks inside the call are paused along with its region, as in a step."""
    recorder, turns, names = decorator.recorder, decorator.get_turns(), [decorator.name]
    outer, turns.stepping = turns.stepping, (names, id(None))
    span = _greenlets.Span(greenlet, recorder, turns, names)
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
        span.release()


@types.coroutine
def _run_in_steps(decorator: Decorator, inner: Any) -> Generator[Any, Any, Any]:
    names = [decorator.name]
    advance, value = inner.send, None
    try:
        while True:
            try:
                yielded = _step(decorator, names, advance, value)
            except StopIteration as stop:
                return stop.value
            try:
                advance, value = inner.send, (yield yielded)
            except BaseException as thrown:
                advance, value = inner.throw, thrown
    finally:
        value = None
        inner.close()


def decorate(decorator: Decorator, function: Any) -> Any:
    """Wraps a function, a coroutine function or a generator function in the region."""
    region = decorator.region

    def call(*args: Any, **kwargs: Any) -> Any:
        greenlet = _greenlets.current() if "greenlet" in sys.modules else None
        if greenlet is not None and _current_task() is None:
            work = functools.partial(function, *args, **kwargs)
            return _call_in_greenlet(decorator, greenlet, work)
        with region:
            return function(*args, **kwargs)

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
