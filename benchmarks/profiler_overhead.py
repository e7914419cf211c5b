"""What sampling stacks at 1 kHz costs in time and memory, and how exact Python's stacks are.

Each process alternates plain and sampled runs of the same work, starting and stopping included.
The runs are short, so that a change in the machine's speed seldom falls within a pair.
The memory is the difference in peak resident size between JVMs that do and do not load papi.
"""

import argparse
import contextlib
import ctypes
import math
import os
import random
import statistics
import subprocess
import tempfile
import time
import timeit
import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import papi

SOURCES = Path(__file__).resolve().with_name("profiler")
BUILD = Path(os.environ.get("PAPIGEN_TEST_BUILD", SOURCES.parents[1] / "build"))
TREE = Path(os.environ.get("PAPIGEN_TEST_TREE", BUILD / "tree"))
MOST_POINTS = 1
PYTHON_DEPTH = 20
MOST_GROWTH = 1.05
MOST_MEGABYTES = 20
MEMORY_PAIRS = 7

Command = Sequence[str | Path]
Pairs = list[list[int]]
Way = Callable[[], contextlib.AbstractContextManager[object]]


def numbers(command: Command, cwd: Path | None = None) -> Pairs:
    """Runs a program, and gives the numbers on each line that it prints."""
    printed = subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout
    return [[int(word) for word in line.split()] for line in printed.splitlines()]


def python_work(depth: int = PYTHON_DEPTH) -> int:
    return python_work(depth - 1) if depth else sum(i * i for i in range(400_000))


def times_within(rounds: int, work: Callable[[], object], *ways: Way) -> list[Pairs]:
    """For each way, the work's time by itself and inside the `with` block of way().

    They share their rounds, because a virtual machine's host changes from minute to minute.
    """
    cases: list[Way] = [contextlib.nullcontext, *ways]
    times = [[0] * len(cases) for _ in range(rounds)]
    for each in times:
        for which in random.sample(range(len(cases)), len(cases)):
            start = time.perf_counter_ns()
            with cases[which]():
                work()
            each[which] = time.perf_counter_ns() - start
    return [[[each[0], each[which]] for each in times] for which in range(1, len(cases))]


@contextlib.contextmanager
def switched_on(*switches: Callable[[bool], object]) -> Iterator[None]:
    for switch in switches:
        switch(True)
    yield
    for switch in switches:
        switch(False)


def load_floor(folder: Path) -> ctypes.CDLL:
    numbers(["cc", "-O2", "-shared", "-fPIC", "-pthread", SOURCES / "floor.c", "-o", folder / "so"])
    floor = ctypes.CDLL(str(folder / "so"))
    floor.floor_open.restype = ctypes.c_bool
    if not floor.floor_open():
        raise SystemExit("The kernel does not sample the task clock for this user.")
    return floor


def repeat_for(seconds: float, *steps: Callable[[], object]) -> None:
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for step in steps:
            step()


def python_exactness(microseconds: int, folder: Path) -> float:
    """The part of the samples that lie under the right one of two functions that take turns.

    Each calls a native function of its own, which the kernel records exactly.
    """

    def sized_for(checksum: Callable[[bytes], int]) -> bytes:
        trial = bytes(1 << 20)
        seconds = min(timeit.repeat(lambda: checksum(trial), number=1, repeat=20))
        return bytes(int(len(trial) * microseconds / 1e6 / seconds))

    first, second = sized_for(zlib.crc32), sized_for(zlib.adler32)

    def calls_crc32() -> int:
        return zlib.crc32(first)

    def calls_adler32() -> int:
        return zlib.adler32(second)

    with papi.Profiler("perf::TASK-CLOCK") as profiler:
        repeat_for(3, calls_crc32, calls_adler32)
    profiler.write_collapsed(folder / "stacks")
    right = known = 0
    for line in (folder / "stacks").read_text().splitlines():
        stack, _, samples = line.rpartition(" ")
        for name in "crc32", "adler32":
            if stack.rpartition(";")[2].startswith(name):
                known += int(samples)
                right += int(samples) * (f"calls_{name};" in stack)
    return right / known if known else math.nan


def python_growth() -> float:
    """The resident size after 100,000 samples of the same work, over that after 10,000."""
    profiler, sizes = papi.Profiler("perf::TASK-CLOCK", period=100_000), []
    for seconds in 1, 9:
        with profiler:
            repeat_for(seconds, lambda: sorted(str(number) for number in range(1000)))
        sizes.append(int(Path("/proc/self/statm").read_text().split()[1]))
    return sizes[1] / sizes[0]


def build_go(folder: Path) -> Command:
    numbers(["go", "build", "-o", folder / "go", SOURCES / "go/main.go"], cwd=TREE)
    return [folder / "go"]


def build_java(folder: Path) -> Command:
    tools = f"{home}/bin/" if (home := os.environ.get("JAVA_HOME")) else ""
    jar = BUILD / "java/papi.jar"
    numbers([f"{tools}javac", "-cp", jar, "-d", folder, SOURCES / "ProfilerOverhead.java"])
    # A fixed heap, touched in advance, keeps the collector out of the difference.
    heap = ["-Xms128m", "-Xmx128m", "-XX:+AlwaysPreTouch"]
    return [
        f"{tools}java",
        *heap,
        "-XX:+PreserveFramePointer",
        "-cp",
        f"{jar}:{folder}",
        "ProfilerOverhead",
    ]


def median_interval(values: list[float]) -> tuple[float, float]:
    """A 95% confidence interval for the median, from ranks. With few values, their range."""
    ordered = sorted(values)
    outside = max(math.floor((len(values) - 1.96 * math.sqrt(len(values))) / 2) - 1, 0)
    return ordered[outside], ordered[-1 - outside]


def report(name: str, values: list[float], limit: float | None, unit: str) -> None:
    middle = statistics.median(values)
    low, high = median_interval(values)
    verdict = "no target"
    if limit is not None:
        verdict = f"target under {limit}: {'met' if middle < limit else 'MISSED'}"
    print(
        f"{name:<40}{middle:8.3f} {unit:<3}(95% interval {low:.3f} to {high:.3f}), {verdict}",
        flush=True,
    )


def ratios(times: Pairs) -> list[float]:
    return [other / plain for plain, other in times[1:]]  # the first pair warms up


def report_beyond(name: str, times: Pairs, floor: Pairs) -> None:
    """The slowdown less that of the floor, in percentage points."""
    least = statistics.median(ratios(floor))
    points = [100 * (ratio - least) for ratio in ratios(times)]
    report(f"{name}, beyond that", points, MOST_POINTS, "pt")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=300, help="timed pairs in each language")
    pairs = max(parser.parse_args().pairs, 2) + 1
    with tempfile.TemporaryDirectory() as folder:
        go, java = build_go(Path(folder)), build_java(Path(folder))
        floor = load_floor(Path(folder))
        [bare] = times_within(pairs, floor.floor_work, lambda: switched_on(floor.floor_sample))
        report("C, only the kernel's samples / plain", ratios(bare), None, "x")
        report_beyond("Go", numbers([*go, str(pairs)]), bare)
        report_beyond("Java", numbers([*java, str(pairs)]), bare)
        report("Go, only locked / plain", ratios(numbers([*go, str(pairs), "locked"])), None, "x")
        thread, process = (
            papi.Profiler("task-clock", period=1_000_000, scope=scope)
            for scope in ("thread", "process")
        )
        bare, of_thread, of_process = times_within(
            pairs,
            python_work,
            lambda: switched_on(floor.floor_sample, floor.floor_wake),
            lambda: thread,
            lambda: process,
        )
        thread.close()
        process.close()
        report("Python, those and a waking thread", ratios(bare), None, "x")
        report_beyond("Python", of_thread, bare)
        report_beyond("Python as a process", of_process, bare)
        added = []
        for _ in range(MEMORY_PAIRS):
            plain, sampled = (numbers([*java, mode])[0][0] for mode in ("plain", "sampled"))
            added.append((sampled - plain) * 1024 / 1e6)
        report("JVM, added memory", added, MOST_MEGABYTES, "MB")
        report("Memory, 10 s / 1 s", [python_growth()], MOST_GROWTH, "x")
        for microseconds in 10_000, 1000, 100:
            exactness = python_exactness(microseconds, Path(folder))
            print(f"Python, calls of {microseconds} us: {exactness:.1%} under the right function")


if __name__ == "__main__":
    main()
