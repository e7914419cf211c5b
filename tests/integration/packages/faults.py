"""Prints the page faults counted while touching 1,000 fresh pages."""

import mmap

import papi

memory = mmap.mmap(-1, 1000 * mmap.PAGESIZE, flags=mmap.MAP_PRIVATE)
memory.madvise(mmap.MADV_NOHUGEPAGE)
with papi.measure("perf::PAGE-FAULTS") as counts:
    for at in range(0, len(memory), mmap.PAGESIZE):
        memory[at] = 1
print(counts["perf::PAGE-FAULTS"])
