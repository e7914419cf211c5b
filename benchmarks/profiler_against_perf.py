"""`papi profile` beside `perf record --call-graph dwarf`: their shares, and the time they take."""

import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import papi

from harness.sampling import time_commands
from profiler_overhead import report

MOST_GAP = 5
SQL = """
CREATE TABLE t(a, b);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1500000)
INSERT INTO t SELECT i * 7919 % 1000003, hex(i * i) FROM n;
CREATE INDEX by_b ON t(b);
SELECT count(*) FROM (SELECT a % 5000, max(b) FROM t GROUP BY 1);
"""
NUMPY = """
import numpy
generator = numpy.random.default_rng(1)
for _ in range(40):
    values = generator.normal(size=1_000_000)
    numpy.sort(numpy.sin(values)).cumsum()
"""
PAPI = [sys.executable, "-m", "papi", "profile"]
PERF = ["perf", "record", "-N", "-operf.data", "-etask-clock", "-c1000000", "--call-graph=dwarf"]

Function = tuple[str, str]  # its module's name and its own, which is empty if it is not known
Shares = dict[Function, float]


def run(folder: Path, *command: str) -> str:
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def cumulative(stacks: Iterator[tuple[set[Function], int]]) -> Shares:
    counts: Counter[Function] = Counter()
    total = 0
    for functions, samples in stacks:
        counts.update(dict.fromkeys(functions, samples))
        total += samples
    return {function: 100 * samples / total for function, samples in counts.items()}


def perf_stacks(folder: Path, command: Sequence[str]) -> Iterator[tuple[set[Function], int]]:
    run(folder, *PERF, "--", *command)
    script = run(folder, "perf", "script", "-iperf.data", "--no-inline", "-Fip,sym,dso")
    for sample in script.split("\n\n"):
        if frames := re.findall(r"^\s*\w+ (.*?)(?:@@\S+)? \((.*)\)$", sample, re.MULTILINE):
            yield {(Path(path).name, name.replace("[unknown]", "")) for name, path in frames}, 1


def papi_stacks(folder: Path, command: Sequence[str]) -> Iterator[tuple[set[Function], int]]:
    """Reads the saved profile, because only that has both modules and callers."""
    run(folder, *PAPI, "-o", "run.profile", "--", *command)
    modules: list[str] = []
    frames: list[set[Function]] = []
    calls: list[set[Function]] = []
    for line in (folder / "run.profile").read_text().splitlines():
        kind, *fields = line.split("\t")
        if kind == "module":
            modules.append(Path(fields[0]).name.replace("[kernel]", "[kernel.kallsyms]"))
        elif kind == "frame":
            is_native = fields[0] and fields[6] == "0" and not fields[3].endswith((".py", ">"))
            frames.append({(modules[int(fields[0])], fields[2])} if is_native else set())
        elif kind == "call":
            calls.append(frames[int(fields[2])] | (calls[int(fields[1])] if fields[1] else set()))
            yield calls[-1], int(fields[3])


def compare(folder: Path, name: str, command: Sequence[str]) -> None:
    ours, perfs = (cumulative(stacks(folder, command)) for stacks in (papi_stacks, perf_stacks))
    functions = ours.keys() | perfs.keys()
    if name == "NumPy":
        # Python's functions stand in place of the interpreter, and of what called it.
        functions = {each for each in functions if not re.search("^(lib)?python|_start", each[0])}
        functions = {each for each in functions if not each[1].startswith("__libc_start")}
    pairs = {each: (ours.get(each, 0), perfs.get(each, 0)) for each in functions}
    largest = sorted(pairs.items(), key=lambda item: max(item[1]), reverse=True)[:10]
    for (module, function), (our, its) in largest:
        print(f"  papi {our:5.1f}%  perf {its:5.1f}%  {function or '[unknown]'} in {module}")
    gap = max(abs(our - its) for _, (our, its) in largest)
    verdict = "met" if gap <= MOST_GAP else "MISSED"
    print(f"{name}: the largest gap is {gap:.1f} points, target {MOST_GAP}: {verdict}", flush=True)


def second_over_first(folder: Path, command: Sequence[str]) -> float:
    with subprocess.Popen(command, cwd=folder) as job:
        profiler = papi.Profiler()
        profiler.attach_process(job.pid)
        with profiler:
            job.wait()
    start = time.perf_counter()
    profiler.top()
    between = time.perf_counter()
    profiler.write_pprof(folder / "run.pprof")
    return (time.perf_counter() - between) / (between - start)


def main() -> None:
    programs = {
        "sqlite3": ["sqlite3", ":memory:", SQL],
        "xz": ["xz", "-T1", "-k", "-f", "text"],
        "NumPy": [sys.executable, "-c", NUMPY],
    }
    with tempfile.TemporaryDirectory() as path:
        folder, words = Path(path), random.Random(1)
        (folder / "text").write_text(" ".join(str(words.getrandbits(14)) for _ in range(700_000)))
        for name, command in programs.items():
            compare(folder, name, command)

        def perf() -> None:
            run(folder, *PERF, "--", *programs["sqlite3"])
            run(folder, "perf", "report", "-iperf.data", "--stdio", "-g", "none")

        ours = partial(run, folder, *PAPI, "--", *programs["sqlite3"])
        rounds = time_commands({"papi": ours, "perf": perf}, 5)
        report("papi profile / perf", [each["papi"] / each["perf"] for each in rounds], 1, "x")
        again = [second_over_first(folder, programs["NumPy"]) for _ in range(3)]
        report("Second output / first", again, 0.1, "x")


if __name__ == "__main__":
    main()
