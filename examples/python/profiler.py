"""Shows where a job spends its time, and writes a flame graph and a profile for go tool pprof."""

import difflib
import json
import random
import zlib

import papi


def make_records(count: int) -> list[dict[str, int]]:
    """Gives rows of random numbers."""
    source = random.Random(1)
    return [{"id": number, "size": source.randrange(10**6)} for number in range(count)]


def archive(records: list[dict[str, int]]) -> bytes:
    """Gives them as compressed JSON."""
    return zlib.compress(json.dumps(records).encode(), 9)


def find_similar(records: list[dict[str, int]]) -> list[str]:
    """Gives the sizes that look most like one."""
    return difflib.get_close_matches("123456", [str(record["size"]) for record in records])


with papi.Profiler("perf::TASK-CLOCK", period=1_000_000) as profile:
    rows = make_records(100_000)
    archive(rows)
    find_similar(rows)
print(profile.top(10), end="")
profile.write_flame_graph("run.html")
profile.write_pprof("run.pprof")
