"""Measures each binding beside raw libpapi, and prints the ratios against their targets.

Run it as `./sconsw bench [rows=NAME,...]`. A missed target is not a failure; a benchmark that
cannot run is. docs/performance.md gives the method.
"""

import importlib
import os
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import papi

from harness import instructions, servers
from harness.calls import Calls
from harness.commands import Commands
from harness.drivers import SOURCES, Workshop
from harness.table import Results
from papibuild.commands import BuildError
from papibuild.layout import Layout

_QUIET_LOAD = 0.3


def _layout() -> Layout:
    if "PAPIGEN_TEST_BUILD" not in os.environ:
        sys.exit("Run this through ./sconsw bench, which builds what it measures.")
    build, tree = Path(os.environ["PAPIGEN_TEST_BUILD"]), Path(os.environ["PAPIGEN_TEST_TREE"])
    prefix = os.environ.get("PAPI_DIR")
    return Layout(build, Path(prefix) if prefix else None, None if tree == build / "tree" else tree)


def _rows(workshop: Workshop, results: Results) -> dict[str, Callable[[], None]]:
    calls, commands = Calls(workshop, results), Commands(workshop, results)
    return {
        "sde": calls.sde_read,
        "publish": calls.update,
        "read": calls.read,
        "start": calls.start_stop,
        "region": calls.region,
        "worst": calls.worst,
        "metrics": calls.metrics,
        "papiw": calls.papiw,
        "process": calls.process_read,
        "instructions": lambda: instructions.count_added(workshop.layout, results),
        "allocations": calls.allocations,
        "faults": calls.faults,
        "threads": calls.threads,
        "servers": lambda: servers.measure(workshop, results),
        "import": commands.start_up,
        "stat": commands.stat,
        "simulate": commands.simulate,
        "generate": commands.generate,
        "merge": lambda: commands.script("merge_reports.py"),
        "profiler": lambda: commands.script("profiler_overhead.py"),
        "perf": lambda: commands.script("profiler_against_perf.py"),
        # A language with a row of its own has it in LANGUAGE/row.py.
        **{
            name: partial(importlib.import_module(f"{name}.row").measure, workshop, results)
            for name in sorted(file.parent.name for file in SOURCES.glob("*/row.py"))
        },
    }


def main(chosen: list[str]) -> int:
    load = os.getloadavg()[0]
    results = Results()
    rows = _rows(Workshop(_layout()), results)
    if unknown := [name for name in chosen if name not in rows]:
        sys.exit(f"There is no row {unknown[0]!r}. The rows are {', '.join(rows)}.")
    hardware = papi.get_hardware_info()
    print(f"{hardware.model_string}, {hardware.totalcpus} CPUs, Linux {os.uname().release}")
    if load > _QUIET_LOAD:
        results.notes.append(f"The load was {load:.2f} at the start, which may blur the figures.")

    failed = []
    start = time.monotonic()
    for name in chosen or rows:
        print(f"==== {name} (after {time.monotonic() - start:.0f} s)", flush=True)
        try:
            rows[name]()
        except BuildError as error:
            print(error, flush=True)
            failed.append(name)
    if results.cells:
        print(f"\n{results}")
    if failed:
        print(f"These rows could not run: {', '.join(failed)}.")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
