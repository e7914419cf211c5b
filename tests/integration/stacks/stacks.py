"""Samples the event that it is given, while a caller works 3:1 in two functions or has a third
touch pages. With no event it only works, and needs no papi."""

import mmap
import sys

STEPS = 50_000


def heavy():
    value = 2
    for _ in range(3 * STEPS):
        value = (value * value + 1) % 1009


def light():
    value = 2
    for _ in range(STEPS):
        value = (value * value + 1) % 1009


def toucher(memory):
    for at in range(0, len(memory), mmap.PAGESIZE):
        memory[at] = 1


def caller(touches):
    if touches:
        with mmap.mmap(-1, 20_000 * mmap.PAGESIZE, flags=mmap.MAP_PRIVATE) as memory:
            memory.madvise(mmap.MADV_NOHUGEPAGE)
            toucher(memory)
        return
    for _ in range(60):
        heavy()
        light()


if sys.argv[1:]:
    import papi

    touches = sys.argv[1] == "page-faults"
    with papi.Profiler(sys.argv[1], period=50 if touches else 500_000) as profiler:
        caller(touches)
    profiler.save("run.profile")
    profiler.write_pprof("run.pprof")
else:
    caller(touches=False)
