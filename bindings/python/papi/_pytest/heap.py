"""Makes a call's page faults depend on the memory that it takes, and not on what ran before.

Memory that an allocator kept from earlier work causes no fault. So all of it is taken and held
while a call runs, and the call gets new pages.
"""

from __future__ import annotations

import gc
import os
import re
import sys
import sysconfig
from typing import Iterable

from papi import _papi

_LARGEST_SMALL_OBJECT = 512
_DEBUG_HOOK_BYTES = 24  # added to each block
_MOST_STRANDED_BYTES = 1 << 30


def _python_allocator() -> str:
    """Its name in PYTHONMALLOC. Python has no public call that tells it."""
    chosen = "" if sys.flags.ignore_environment else os.environ.get("PYTHONMALLOC", "")
    if chosen not in ("", "default", "debug"):
        return chosen
    built = "pymalloc" if sysconfig.get_config_var("WITH_PYMALLOC") else "malloc"
    if sysconfig.get_config_var("Py_GIL_DISABLED"):
        built = "mimalloc"
    is_debug = chosen == "debug" or (sys.flags.dev_mode and not chosen)
    return built + "_debug" * bool(is_debug or sysconfig.get_config_var("Py_DEBUG"))


_ALLOCATOR = _python_allocator()
_LARGEST_POOLED = {
    "pymalloc": _LARGEST_SMALL_OBJECT,
    "pymalloc_debug": _LARGEST_SMALL_OBJECT - _DEBUG_HOOK_BYTES,
}.get(_ALLOCATOR, 0)


def has_faults(events: Iterable[str]) -> bool:
    """Whether any counts page faults, in any spelling: perf::FAULTS, minor-faults and so on."""
    return any(re.search(r"(?<![a-z])faults", event.lower()) for event in events)


def obstacle() -> str:
    """Why page faults still depend on earlier tests in this process, or nothing."""
    if _ALLOCATOR.startswith("mimalloc"):
        return "Python allocates with mimalloc"
    return "" if _papi.has_glibc_malloc() else "malloc is not glibc's"


class Heap:
    """A context for one function's calls. It acts only for page faults and in a simulation."""

    def __init__(self, events: Iterable[str]) -> None:
        # A simulation's counts are steady enough to show what earlier code left in the heap.
        self._is_needed = has_faults(events) or bool(_papi.simulated_model())
        self._holds: list[object] = []

    def __enter__(self) -> Heap:
        """Deals once with what earlier tests left, which may be much."""
        if self._is_needed:
            gc.collect()
            gc.freeze()  # so that later collections skip these objects
            self._holds.append(_papi.hold_free_memory(_LARGEST_POOLED)[0])
        return self

    def __exit__(self, *_: object) -> None:
        if self._is_needed:
            self._holds.clear()
            gc.unfreeze()
            # Python caches names that the calls made, and each would keep a whole arena in use.
            (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()

    def hold(self) -> None:
        """Takes what has been freed since. Call it last thing before a call."""
        if not self._is_needed:
            return
        gc.collect()  # It also empties the free lists of floats, tuples and so on.
        self._holds.append(None)  # If the list must grow, it does so first.
        self._holds[-1], stranded = _papi.hold_free_memory(_LARGEST_POOLED)
        if stranded > _MOST_STRANDED_BYTES:
            raise MemoryError(
                "Each call leaves objects behind, and giving the next one new pages has now taken "
                "1 GB. Count fewer calls, or free those objects in a set-up or a tear-down."
            )

    def release(self) -> None:
        """Gives back what hold() took, so that the memory of many calls does not add up."""
        del self._holds[1:]
