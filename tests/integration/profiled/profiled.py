"""Keeps threads, the collector and a library busy, sampled at 5 kHz, and saves the profile."""

import ctypes
import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import papi

library = ctypes.CDLL(sys.argv[1])
library.library_work.argtypes = [ctypes.c_uint64, ctypes.c_int64]
profiler = papi.Profiler("perf::TASK-CLOCK", period=200_000)


def churn(_):
    with profiler:
        for _ in range(20):
            table = {f"key{i}": [i] for i in range(1000)}
            assert json.loads(json.dumps(table)) == table
            library.library_work(2, 500_000)
            time.sleep(0.001)


with ThreadPoolExecutor(6) as pool:
    list(pool.map(churn, range(6)))
profiler.save("run.profile")
profiler.write_pprof("run.pprof")
