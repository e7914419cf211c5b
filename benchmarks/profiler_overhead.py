"""What sampling the task clock at 1 kHz costs: time in each binding, and memory in a JVM.

Each process alternates plain and sampled runs of the same work, starting and stopping included.
The memory is the difference in peak resident size between JVMs that do and do not load papi.
"""

import argparse
import math
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import papi

SOURCES = Path(__file__).resolve().with_name("profiler")
BUILD = Path(os.environ.get("PAPIGEN_TEST_BUILD", SOURCES.parents[1] / "build"))
TREE = Path(os.environ.get("PAPIGEN_TEST_TREE", BUILD / "tree"))
MOST_SLOWDOWN = 1.03
MOST_MEGABYTES = 20
MEMORY_PAIRS = 15

Command = Sequence[str | Path]
Pairs = list[list[int]]


def numbers(command: Command, cwd: Path | None = None) -> Pairs:
    """Runs a program, and gives the numbers on each line that it prints."""
    printed = subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout
    return [[int(word) for word in line.split()] for line in printed.splitlines()]


def python_times(pairs: int) -> Pairs:
    profiler = papi.Profiler("perf::TASK-CLOCK", period=1_000_000)

    def plain() -> None:
        sum(i * i for i in range(4_000_000))

    def sampled() -> None:
        with profiler:
            plain()

    times = [[0, 0] for _ in range(pairs)]
    for pair in range(pairs):
        for which in pair % 2, 1 - pair % 2:
            start = time.perf_counter_ns()
            (plain, sampled)[which]()
            times[pair][which] = time.perf_counter_ns() - start
    return times


def build_go(folder: Path) -> Command:
    numbers(["go", "build", "-o", folder / "go", SOURCES / "go/main.go"], cwd=TREE)
    return [folder / "go"]


def build_java(folder: Path) -> Command:
    tools = f"{home}/bin/" if (home := os.environ.get("JAVA_HOME")) else ""
    jar = BUILD / "java/papi.jar"
    numbers([f"{tools}javac", "-cp", jar, "-d", folder, SOURCES / "ProfilerOverhead.java"])
    # A fixed heap, touched in advance, keeps the collector out of the difference.
    heap = ["-Xms128m", "-Xmx128m", "-XX:+AlwaysPreTouch"]
    return [f"{tools}java", *heap, "-cp", f"{jar}:{folder}", "ProfilerOverhead"]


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
        f"{name:<26}{middle:8.3f} {unit:<3}(95% interval {low:.3f} to {high:.3f}), {verdict}",
        flush=True,
    )


def ratios(times: Pairs) -> list[float]:
    return [other / plain for plain, other in times[1:]]  # the first pair warms up


def report_slowdown(language: str, times: Pairs) -> None:
    report(f"{language}, sampled / plain", ratios(times), MOST_SLOWDOWN, "x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=100, help="timed pairs in each language")
    pairs = max(parser.parse_args().pairs, 2) + 1
    with tempfile.TemporaryDirectory() as folder:
        go, java = build_go(Path(folder)), build_java(Path(folder))
        report_slowdown("Go", numbers([*go, str(pairs)]))
        report("Go, only locked / plain", ratios(numbers([*go, str(pairs), "locked"])), None, "x")
        report_slowdown("Java", numbers([*java, str(pairs)]))
        report_slowdown("Python", python_times(pairs))
        added = []
        for _ in range(MEMORY_PAIRS):
            plain, sampled = (numbers([*java, mode])[0][0] for mode in ("plain", "sampled"))
            added.append((sampled - plain) * 1024 / 1e6)
        report("JVM, added memory", added, MOST_MEGABYTES, "MB")


if __name__ == "__main__":
    main()
