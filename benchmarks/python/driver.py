"""The Python driver. benchmarks/harness/drivers.py says what a driver does."""

from __future__ import annotations

import array
import contextlib
import ctypes
import importlib
import sys
import threading
import time
import timeit
from typing import Any, Callable, Iterator

import papi
import pyperf

SDE_EVENT = "sde:::papigen::COUNT"
PERF_EVENTS = ("perf::PAGE-FAULTS", "perf::TASK-CLOCK")
UNROLLED = 20
WARM_UP_LOOPS = 16  # enough for the interpreter to specialise the new code
RIVAL_BATCH = 100

Loop = Callable[[int], object]

# This makes libpapi's symbols global, so that pypapi calls it in place of its own older copy.
baseline = ctypes.CDLL("libbaseline.so", ctypes.RTLD_GLOBAL)
baseline.baseline_run.argtypes = [ctypes.c_long]


def loop(statement: str, **names: object) -> Loop:
    """Unrolls the statement and makes its names local, so that the loop adds almost nothing."""
    setup = "\n".join(f"{name} = names[{name!r}]" for name in names)
    timer = timeit.Timer("\n".join([statement] * UNROLLED), setup, globals={"names": names})
    timer.timeit(WARM_UP_LOOPS)
    return lambda operations: timer.timeit(operations // UNROLLED)


@contextlib.contextmanager
def pypapi_read(events: tuple[str, ...]) -> Iterator[Loop]:
    low = importlib.import_module("pypapi").papi_low
    number = low.create_eventset()
    for event in events:
        low.add_named_event(number, event)
    low.start(number)
    yield loop("read(number)", read=low.read, number=number)
    low.stop(number)
    low.cleanup_eventset(number)
    low.destroy_eventset(number)


@contextlib.contextmanager
def opened(name: str) -> Iterator[Loop]:
    """Opens a case on the calling thread."""
    events = (SDE_EVENT,) if "sde" in name else PERF_EVENTS
    if name.startswith("raw_"):
        baseline.baseline_open(name.encode())
        yield baseline.baseline_run
        baseline.baseline_close()
    elif name.startswith("pypapi_"):
        with pypapi_read(events) as run:
            yield run
    elif name.startswith("bare_"):
        baseline.baseline_open(name.encode())
        native = importlib.import_module("native")
        calls = {verb: getattr(native, f"bare_{verb}") for verb in name.split("_")[1:]}
        statement = "; ".join(f"{verb}(leader)" for verb in calls)
        yield loop(statement, leader=baseline.baseline_leader(), **calls)
        baseline.baseline_close()
    elif name == "start_stop":
        with papi.EventSet(*events) as stopped:
            yield loop("events.start(); events.stop()", events=stopped)
    elif name == "empty_call":
        yield loop("nothing()", nothing=importlib.import_module("native").nothing)
    elif name == "update":
        yield loop("counter.add(1)", counter=papi.publish("bench", "updates"))
    elif name in ("region", "begin_end"):
        statement = {
            "region": 'with recorder.region("empty"): pass',
            "begin_end": 'recorder.begin("empty"); recorder.end("empty")',
        }[name]
        with papi.Recorder(*events) as recorder:
            yield loop(statement, recorder=recorder)
    else:
        statement = "events.read()" if name == "read_tuple" else "events.read_into(values)"
        with papi.EventSet(*events) as running:
            running.start()
            yield loop(statement, events=running, values=array.array("q", [0] * len(events)))


@contextlib.contextmanager
def rival(name: str) -> Iterator[None]:
    """Runs the case on another thread meanwhile."""
    ready, done = threading.Barrier(2), threading.Event()

    def work() -> None:
        with opened(name) as run:
            ready.wait()
            while not done.is_set():
                run(RIVAL_BATCH)

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    ready.wait(timeout=60)
    yield
    done.set()
    thread.join()


def seconds(entry: str, operations: int) -> float:
    name, _, has_rival = entry.partition("+")
    with opened(name) as run, rival(name) if has_rival else contextlib.nullcontext():
        start = time.perf_counter()
        run(operations)
        return time.perf_counter() - start


def allocations(name: str, operations: int) -> int:
    """Needs PYTHONMALLOC=malloc. The loop's own set-up cancels out between two lengths."""

    def count(run: Loop, length: int) -> int:
        before: int = baseline.baseline_allocations()
        run(length)
        after: int = baseline.baseline_allocations()
        return after - before

    with opened(name) as run:
        count(run, operations)
        return count(run, 2 * operations) - count(run, operations)


def faults(name: str, operations: int) -> int:
    total = 0
    if name == "measure":
        for index in range(operations + 1):
            with papi.measure(*PERF_EVENTS) as counts:
                pass
            total += counts[PERF_EVENTS[0]] if index else 0
        return total
    with papi.Recorder(*PERF_EVENTS) as recorder:
        for index in range(operations + 1):
            with recorder.region("empty"):
                pass
            if not index:
                recorder.reset()
        return recorder.report().count(PERF_EVENTS[0], ["empty"])


def main() -> None:
    quantity, operations, cases, *options = sys.argv[1:]
    schedule = iter(cases.split(","))
    papi.init()
    if quantity == "time":
        # pyperf runs one benchmark after another, so to interleave the cases each is one value.
        runner: Any = pyperf.Runner()
        runner.parse_args([*options, f"--loops={operations}"])
        runner.bench_time_func("cases", lambda loops: seconds(next(schedule), loops))
    else:
        tally = {"allocations": allocations, "faults": faults}[quantity]
        print(*(tally(name, int(operations)) for name in schedule), sep="\n")


if __name__ == "__main__":
    main()
