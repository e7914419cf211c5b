"""Shows where a compression job spends its time, and writes the profile for go tool pprof."""

import random
import zlib

import papi

text = " ".join(map(str, random.Random(1).sample(range(10**6), 300_000))).encode()
with papi.Profiler("perf::TASK-CLOCK", period=1_000_000) as profile:
    zlib.decompress(zlib.compress(text, 9))
print(profile.top(10), end="")
profile.write_pprof("run.pprof")
