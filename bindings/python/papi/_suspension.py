"""Tells from its bytecode whether a `with` block can be suspended, under any event loop or none."""

from __future__ import annotations

import dis
import functools
import inspect
from types import CodeType, FrameType
from typing import Any, Callable

AWAIT, YIELD = "an await", "a yield"

_AWAITS = inspect.CO_COROUTINE | inspect.CO_ITERABLE_COROUTINE | inspect.CO_ASYNC_GENERATOR
_SUSPENDS = _AWAITS | inspect.CO_GENERATOR
# These run a generator up to its yield in order to wrap their caller's block, or a test.
_WRAPPERS = ("__enter__", "__aenter__", "call_fixture_func")


def _is_in_block(bytecode: Any, start: dis.Instruction, body: int, offset: int) -> bool:
    """Whether an exception at the offset would reach the handler of the block."""
    if start.opname == "SETUP_WITH":  # Before Python 3.11
        return bool(body <= offset < start.argval)

    def handler(at: int | None) -> int | None:
        entries = () if at is None else bytecode.exception_entries
        return next((entry.target for entry in entries if entry.start <= at < entry.end), None)

    own, found = handler(body), handler(offset)
    while found not in (own, None):
        found = handler(found)
    return found == own


def _scan(code: CodeType, offset: int) -> tuple[frozenset[str], bool]:
    """Gives the suspensions in the block that begins there, and whether it is a `yield from`."""
    bytecode = dis.Bytecode(code)
    steps = list(bytecode)
    at = max(index for index, step in enumerate(steps) if step.offset <= offset)
    # Otherwise, as with an ExitStack, the block may be any part of the function.
    is_with = steps[at].opname.endswith("_WITH") or steps[at - 1].opname == "LOAD_SPECIAL"
    found = set()
    for before, step in zip(steps, steps[1:]):
        if step.opname in ("YIELD_VALUE", "YIELD_FROM") and (
            not is_with or _is_in_block(bytecode, steps[at], steps[at + 1].offset, step.offset)
        ):
            delegates = step.opname == "YIELD_FROM" or before.opname == "SEND"
            is_item = not delegates and not code.co_flags & inspect.CO_ITERABLE_COROUTINE
            found.add(AWAIT if code.co_flags & _AWAITS and not is_item else YIELD)
    is_yield_from = steps[at].opname in ("SEND", "YIELD_FROM") and not code.co_flags & _AWAITS
    return frozenset(found), is_yield_from


_read: Callable[[CodeType, int], tuple[frozenset[str], bool]] = functools.lru_cache(1024)(_scan)


def _driver(frame: FrameType, kind: str) -> FrameType | None:
    """Gives the frame that goes on running when this one is suspended."""
    caller = frame.f_back
    while caller and caller.f_code.co_flags & _SUSPENDS:
        if kind == YIELD and not _read(caller.f_code, caller.f_lasti)[1]:
            break
        caller = caller.f_back
    return caller


def find(frame: FrameType | None, stepper: CodeType | None = None) -> str | None:
    """Gives YIELD or AWAIT if one can suspend the block that the frame is entering.

    A suspension that returns to the stepper's code does not count, since that pauses the block.
    """
    result = None
    while frame:
        code = frame.f_code
        # A context manager that enters another one does so for its own caller's block.
        is_wrapper = any(name in _WRAPPERS for name in (code.co_name, *code.co_names))
        caller = frame.f_back
        for kind in _read(code, frame.f_lasti)[0] if code.co_flags & _SUSPENDS else ():
            driver = _driver(frame, kind)
            if driver and driver.f_code is stepper:
                continue
            if kind == AWAIT:
                result = AWAIT
            elif driver and driver.f_code.co_name in _WRAPPERS:
                is_wrapper, caller = True, driver
            else:
                return YIELD
        frame = caller if is_wrapper else None
    return result
