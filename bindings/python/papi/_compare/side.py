"""One side of a comparison: which of its files make up each run, and what the runs measured."""

from __future__ import annotations

import glob
import math
import os
import re
from collections import Counter, defaultdict
from dataclasses import replace
from typing import Iterable, Iterator, NamedTuple, Sequence, Tuple

from papi import _papi
from papi._errors import PapiError
from papi._reports import merging
from papi._reports.model import ReportFile, Row
from papi._reports.reading import files_at

Region = Tuple[str, ...]
Metrics = Sequence[Tuple[str, str]]  # names and formulas
_Part = Tuple[str, ReportFile]  # a file's path, and some or all of its rows


class CompareError(Exception):
    """Why there is no verdict, as a clause."""


class _Source(NamedTuple):
    """What the core's name for a recording tells."""

    rank: int = 0
    begun_ns: int = 0  # at its creation, fork or reset

    @classmethod
    def of(cls, file: ReportFile) -> _Source:
        found = re.search(r"(\d{1,10})-\d+-\d+-(\d{1,20})$", file.sources[0][-100:])
        return cls(*map(int, found.groups())) if found else cls()


def _ranks(file: ReportFile) -> set[int]:
    """A rank that entered no region has no rows."""
    return {row.rank for row in file.rows} or {_Source.of(file).rank}


def _split(path: str, file: ReportFile) -> Iterator[tuple[int, _Part]]:
    """A merged file has several recordings. In one of a process, a region's rows are repeats."""
    if len(file.recordings) == 1 and file.scope == "thread":
        yield 0, (path, file)
        return
    seen: Counter[tuple[object, ...]] = Counter()
    rows: dict[tuple[int, int], list[Row]] = {
        (index, 0): [] for index in range(len(file.recordings))
    }
    for row in file.rows:
        key = (row.rank, row.recording, *row.region)
        rows.setdefault((row.recording, seen[key]), []).append(row._replace(recording=0))
        seen[key] += file.scope == "process" and file.recordings[row.recording].process != 0
    has_own_source = len(file.sources) == len(file.recordings)
    for (index, repeat), own in rows.items():
        source = file.sources[index] if has_own_source else f"{path} {index}"
        part = replace(file, rows=own, recordings=[file.recordings[index]], sources=[source])
        yield repeat, (path, part)


def _into_runs(files: Iterable[_Part]) -> list[list[_Part]]:
    """A rank's second launch or reset begins the second run, and its forked workers go with it."""
    parts = [each for path, file in files for each in _split(path, file)]
    parts.sort(key=lambda each: (each[1][1].recordings[0].start, _Source.of(each[1][1]).begun_ns))
    runs: dict[tuple[object, ...], list[_Part]] = defaultdict(list)
    launches: dict[tuple[object, ...], list[tuple[object, set[int]]]] = defaultdict(list)
    for repeat, (path, file) in parts:
        [recording] = file.recordings
        series = os.path.dirname(path), recording.job if file.launched_ranks > 1 else "", repeat
        earlier = launches[(*series, min(_ranks(file)))]
        # Two runs can begin in the same second, so only a finer time shows a fork.
        origin = (recording.host, recording.start) if "." in recording.start else object()
        if not earlier or earlier[-1][0] != origin or recording.process in earlier[-1][1]:
            earlier.append((origin, set()))
        earlier[-1][1].add(recording.process)
        runs[(*series, len(earlier))].append((path, file))
    return list(runs.values())


def _paths_at(path: str) -> list[str]:
    """A folder holds reports, or else a folder of them for each run."""
    own = files_at(path)
    folders = sorted(glob.glob(os.path.join(glob.escape(path), "*", "")))
    inner = {folder: files_at(folder) for folder in folders}
    if own and (other := next(filter(inner.get, inner), None)):
        raise CompareError(f"{path} has reports both of its own and in {other}. Keep only one kind")
    for folder, found in () if own else (inner or {path: own}).items():
        if not found:
            raise CompareError(f"there is no .json file in {folder}")
    return own or [each for found in inner.values() for each in found]


def _uncounted(coverage: str) -> float:
    """The share of the CPU time that such a line says was not counted."""
    found = re.search(r"not counted, and used (\d+\.\d) ms of the (\d+\.\d) ms", coverage)
    if found and float(found[2]):
        return float(found[1]) / float(found[2])
    return float(coverage.startswith("Most of the CPU time was not counted"))


class Side:
    """Each run's total for each region and name. The core adds up the ranks of a run."""

    def __init__(self, label: str, files: list[_Part], metrics: Metrics) -> None:
        self.label = label
        self.values: dict[Region, dict[str, list[float]]] = {}
        self.partial: set[Region] = set()
        self.notes: dict[str, None] = {}
        self.flaws: dict[str, None] = {}  # which make all of its totals too low
        self.is_multiplexed = any(file.is_multiplexed for _, file in files)
        self.skipped = {name: why for _, file in files for name, why in file.skipped}
        self.scope = files[0][1].scope
        # `papi stat` counts the kernel's share where it may, under the same names.
        self.counts_kernel = any(
            line.startswith("User and kernel") for _, file in files for line in file.coverage
        )
        coverage = [line for _, file in files for line in file.coverage]
        worst = max(coverage, key=_uncounted, default="")
        self.uncounted_share = _uncounted(worst)
        if self.uncounted_share:
            self.notes[worst] = None
        self.rank_counts: set[int] = set()
        self._check_alike(files)
        self.reports = [self._merge(run, metrics) for run in _into_runs(files)]
        first = self.reports[0]
        self.formulas = dict.fromkeys(["calls", "wall_ns", *first.events(), *first.work()], "")
        for report in self.reports:
            self._take(report)

    @classmethod
    def read(cls, path: str, metrics: Metrics) -> Side:
        """Reads a report, or a folder of them."""
        return cls(path, [(each, merging.read(each)) for each in _paths_at(path)], metrics)

    def name_for(self, typed: str) -> str:
        """Its own name for something in any spelling, or nothing."""
        return next(filter(None, (report._column_named(typed) for report in self.reports)), "")

    def _check_alike(self, files: list[_Part]) -> None:
        first_path, first = files[0]
        paths: dict[str, str] = {}
        for path, file in files:
            if (file.scope, {*file.events, *file.work}) != (
                self.scope,
                {*first.events, *first.work},
            ):
                raise CompareError(f"{path} and {first_path} differ in their events, work or scope")
            for source in file.sources:
                if paths.setdefault(source, path) != path:
                    raise CompareError(
                        f"{path} holds the same recording as {paths[source]}, so it is no other run"
                    )

    def _merge(self, run: list[_Part], metrics: Metrics) -> _papi.Report:
        merger = merging.Merger()
        for path, file in run:
            merger.add(path, file)
        report = merger.finish()
        for name, formula in metrics:
            try:
                report._define_metric(name, formula)
            except PapiError as error:
                raise CompareError(f"for {self.label}, {error.cause}") from None
        ranks = len({rank for _, file in run for rank in _ranks(file)})
        launched = max(file.launched_ranks for _, file in run)
        if ranks < launched:
            self.flaws[f"a run of {self.label} has {ranks} of its {launched} ranks"] = None
        self.rank_counts.add(ranks)
        for warning in report.warnings():
            self.notes[warning] = None
            if re.search("a region failed|left out", warning):
                self.flaws[f"{self.label} warns that some of its work is missing"] = None
        return report

    def _take(self, report: _papi.Report) -> None:
        events, work, ratios = report.events(), report.work(), report.ratios()
        for name, formula in zip(ratios, report.formulas()):
            if self.formulas.setdefault(name, bare := formula.replace(" ", "")) != bare:
                raise CompareError(f"the runs of {self.label} have different formulas for {name}")
        for total in report.totals():
            figures: dict[str, float] = {"calls": total.calls, "wall_ns": total.wall_ns}
            figures.update(zip(events, total.counts))
            figures.update({name: report.count(name, total.region) for name in work})
            figures.update(zip(ratios, total.ratios))
            values = self.values.setdefault(total.region, {})
            for name, value in figures.items():
                if not math.isnan(value):
                    values.setdefault(name, []).append(value)
            if total.is_partial:
                self.partial.add(total.region)
