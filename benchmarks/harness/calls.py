"""The rows about what one call costs."""

import importlib.util
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from harness import drivers
from harness.sampling import Figure, Round, figure, medians, time_calls
from harness.table import Cell, Results

_READ_LIMITS = {"C": 0.05, "Go": 0.15, "Java": 0.08, "Python": 0.12}
_START_STOP_LIMITS = {"C": 0.72, "Go": 0.78, "Java": 0.75, "Python": 0.78}
_REGION_LIMITS = {"C": 0.08, "Go": 0.20, "Java": 0.12, "Python": 0.25}
_MOST_ABOVE_BARE = 0.10
_TALLIED_OPERATIONS = 1000
_READS_TO_SET_UP = 65  # the last of them opens the watcher, which has then saved nothing


@dataclass(frozen=True)
class _Timed:
    """One driver's rounds, ready to become cells."""

    results: Results
    column: str
    rounds: Sequence[Round]

    def ratio(
        self, measure: str, case: str, *base: str, limit: float | None = None, below: bool = False
    ) -> None:
        """Adds the case's time over the sum of the base cases' times."""
        if case in self.rounds[0]:
            value = figure(self.rounds, lambda each: each[case] / sum(each[name] for name in base))
            column = "pypapi" if case.startswith("pypapi") else self.column
            self.results.cells.append(Cell(measure, column, value, limit, below))

    def beside_bare(self, title: str, case: str, bare: str, raw: str) -> None:
        """Adds the ratio of the bare system calls, and how far the case's ratio lies above it."""
        ratio = figure(self.rounds, lambda each: each[bare] / each[raw])
        above = figure(self.rounds, lambda each: (each[case] - each[bare]) / each[raw])
        self.results.cells += [
            Cell(f"{title}: the bare system calls' ratio", self.column, ratio),
            Cell(f"{title}: above that", self.column, above, _MOST_ABOVE_BARE),
        ]


class Calls:
    def __init__(self, workshop: drivers.Workshop, results: Results) -> None:
        kinds = drivers.C, drivers.Go, drivers.Java, drivers.Python
        self.drivers = [kind(workshop) for kind in kinds]
        self.cpp = drivers.Cpp(workshop)
        self.process = drivers.Process(workshop)
        self.results = results

    def _time(
        self, driver: drivers.Driver, cases: Sequence[str], operations: int, rounds: int
    ) -> _Timed:
        timed = time_calls(driver, cases, operations, rounds)
        self.results.add_times(driver.name, "ns", medians(timed))
        return _Timed(self.results, driver.name, timed)

    def _pypapi(self, driver: drivers.Driver, case: str) -> list[str]:
        if driver.name != "Python":
            return []
        if importlib.util.find_spec("pypapi"):
            return [case]
        self.results.notes.append(f"No figure for {case}: python-papi is not installed.")
        return []

    def sde_read(self) -> None:
        measure = "Read, software-defined event / (raw read + empty call)"
        base = "raw_sde_read", "empty_call"
        for driver in self.drivers:
            cases = ["sde_read", *base, *self._pypapi(driver, "pypapi_sde_read")]
            timed = self._time(driver, cases, 20_000, 60)
            timed.ratio(measure, "sde_read", *base, limit=1.5)
            timed.ratio(measure, "pypapi_sde_read", *base)

    def update(self) -> None:
        for driver in self.drivers:
            timed = self._time(driver, ["update", "empty_call"], 100_000, 40)
            timed.ratio("Update a published count / empty call", "update", "empty_call", limit=2)

    def read(self) -> None:
        measure, listed = "Read, two perf events / raw read", "The same, giving a tuple or list"
        for driver in self.drivers:
            extra = ["read_tuple"] if driver.name == "Python" else []
            extra += self._pypapi(driver, "pypapi_read")
            cases = ["read", "raw_read", "bare_read", "empty_call", *extra]
            timed = self._time(driver, cases, 1000, 60)
            timed.ratio(measure, "read", "raw_read", limit=_READ_LIMITS[driver.name])
            timed.ratio("The bare system call / raw read", "bare_read", "raw_read")
            timed.ratio(listed, "read_tuple", "raw_read")
            timed.ratio(listed, "pypapi_read", "raw_read")

    def worst(self) -> None:
        """Only the core chooses how to read, so C stands for every language."""
        driver = self.drivers[0]
        timed = self._time(driver, ["read_by_kernel", "region_by_kernel", "raw_read"], 500, 40)
        timed.ratio("Read that needs the kernel / raw read", "read_by_kernel", "raw_read")
        measure = "Empty region that needs it / two raw reads"
        timed.ratio(measure, "region_by_kernel", "raw_read", "raw_read")
        timed = self._time(driver, ["first_reads", "raw_read"], _READS_TO_SET_UP, 40)
        timed.ratio(f"A set's first {_READS_TO_SET_UP} reads / raw", "first_reads", "raw_read")
        for faults, operations in (1, 2000), (10, 500), (1000, 10), (0, 100):
            cases = f"busy_{faults}", f"busy_{faults}_by_kernel"
            work = {0: "a sleep", 1: "a fault"}.get(faults, f"{faults:,} faults")
            timed = self._time(driver, cases, operations, 32)
            timed.ratio(f"Regions with {work} / with system calls only", *cases, limit=1.03)

    def start_stop(self) -> None:
        cases = "start_stop", "bare_start_stop", "raw_start_stop"
        for driver in self.drivers:
            timed = self._time(driver, cases, 500, 80)
            limit = _START_STOP_LIMITS[driver.name]
            timed.ratio("Start and stop / raw", "start_stop", "raw_start_stop", limit=limit)
            timed.beside_bare("Start and stop", *cases)

    def region(self) -> None:
        for driver in self.drivers:
            is_python = driver.name == "Python"
            cases = ["region", "raw_read", "raw_start_stop", "raw_hl_region"]
            timed = self._time(driver, [*cases, *(["begin_end"] if is_python else [])], 500, 80)
            ratio = partial(timed.ratio, limit=_REGION_LIMITS[driver.name])
            ratio("Empty region / two raw reads", "region", "raw_read", "raw_read")
            below = partial(timed.ratio, limit=1, below=True)
            below("Empty region / raw start plus stop", "region", "raw_start_stop")
            below("Empty region / PAPI_hl_region", "region", "raw_hl_region")
            ratio("begin() and end() / two raw reads", "begin_end", "raw_read", "raw_read")

    def metrics(self) -> None:
        """Only the core knows of metrics, so C stands for every language."""
        cases = "region_with_metrics", "region"
        timed = self._time(self.drivers[0], cases, 500, 160)
        timed.ratio("Empty region, with ten metrics / with none", *cases, limit=1.02)

    def papiw(self) -> None:
        timed = self._time(self.cpp, ["papiw", "raw_start_stop"], 500, 80)
        measure = "PAPIW START and STOP / raw start plus stop"
        timed.ratio(measure, "papiw", "raw_start_stop", limit=0.6)

    def process_read(self) -> None:
        cases = "process_read", "bare_reads"
        timed = self._time(self.process, cases, 50, 40)
        timed.ratio("Read, a process of 100 threads / 100 bare reads", *cases, limit=1.2)

    def threads(self) -> None:
        for driver in self.drivers:
            cases = ["read", "raw_read"] if driver.name == "C" else ["read"]
            # A sample must span several of the interpreter's turns, or it would hide the GIL.
            operations, rounds = (400_000, 8) if driver.name == "Python" else (5000, 32)
            rivalled = [f"{case}+rival" for case in cases]
            timed = self._time(driver, cases + rivalled, operations, rounds)
            timed.ratio("Two threads reading / one alone", "read+rival", "read", limit=1.1)
            timed.ratio("The same in raw libpapi", "raw_read+rival", "raw_read")

    def allocations(self) -> None:
        measures = {"read": "buffer reads", "start_stop": "starts and stops", "region": "regions"}
        self._tally(
            "allocations",
            "Allocations",
            measures,
            lambda driver: ["read"] if driver.name == "Python" else list(measures),
        )

    def faults(self) -> None:
        measures = {"measure": "empty measures", "region": "empty regions"}
        self._tally("faults", "Page faults", measures, lambda _: list(measures))

    def _tally(
        self,
        quantity: str,
        title: str,
        measures: dict[str, str],
        cases_of: Callable[[drivers.Driver], list[str]],
    ) -> None:
        for driver in self.drivers:
            cases = cases_of(driver)
            totals = driver.measure(quantity, _TALLIED_OPERATIONS, cases)
            for case, total in zip(cases, totals, strict=True):
                measure = f"{title} in {_TALLIED_OPERATIONS:,} {measures[case]}"
                exact = Figure(total, total, total)
                self.results.cells.append(Cell(measure, driver.name, exact, 0, decimals=0))
