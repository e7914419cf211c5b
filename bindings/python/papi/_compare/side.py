"""One side of a comparison: what each of its runs measured, and what qualifies that."""

from __future__ import annotations

import glob
import math
import os
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Sequence, Tuple

from papi import _papi
from papi._compare.repeats import Part, into_runs, ranks_of
from papi._errors import PapiError
from papi._records import RegionTotal
from papi._reports import merging
from papi._reports.model import common_domain, origin_of_counts
from papi._reports.reading import files_at

Region = Tuple[str, ...]
Metrics = Sequence[Tuple[str, str]]  # names and formulas

# The default events are these presets, and people know them by perf's names.
_PRESETS = {"instructions": "PAPI_TOT_INS", "cycles": "PAPI_TOT_CYC"}
_PRESETS.update({preset.lower(): name for name, preset in _PRESETS.items()})
# Any other note says that some work is missing. So does one with a code that is unknown here.
_HARMLESS_NOTES = {"remark", "regions_overlap", "several_runs", "runs_unknown"}


class CompareError(Exception):
    """Why there can be no comparison, as a clause."""


@dataclass
class RegionRuns:
    """One region, with a value for each run that has it."""

    values: dict[str, list[float]] = field(default_factory=dict)
    threads: list[int] = field(default_factory=list)
    # The CPU time of its threads, and of the others meanwhile. Runs that do not tell are left out.
    cpu_ns: list[float] = field(default_factory=list)
    other_cpu_ns: list[float] = field(default_factory=list)
    waiting_ns: list[float] = field(default_factory=list)
    most_elapsed_ns: list[float] = field(default_factory=list)
    is_partial: bool = False
    has_timed_calls: bool = False
    is_elapsed_estimate: bool = False
    is_elapsed_unknown: bool = False

    def add(self, total: RegionTotal, figures: dict[str, float]) -> None:
        """Adds a run."""
        for name, value in figures.items():
            if not math.isnan(value):
                self.values.setdefault(name, []).append(value)
        self.threads.append(total.threads.members)
        if total.cpu_ns >= 0:
            self.cpu_ns.append(total.cpu_ns)
            self.other_cpu_ns.append(total.other_cpu_ns)
            self.waiting_ns.append(total.wall_ns - total.cpu_ns)
        self.most_elapsed_ns.append(total.most_elapsed_ns)
        self.is_partial |= total.is_partial
        self.has_timed_calls |= total.counted_calls < total.calls
        self.is_elapsed_estimate |= total.is_elapsed_estimate
        self.is_elapsed_unknown |= total.elapsed_ns < 0


def require_one_model(label: str, model: str, other_label: str, other_model: str) -> None:
    """A simulator's counts can be set only against those of the same model."""
    if model != other_model:
        raise CompareError(
            f"{label} has {origin_of_counts(model)}, and {other_label} has "
            f"{origin_of_counts(other_model)}. Record both in the same way"
        )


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


class Side:
    """Each run's totals. The core adds up the ranks of a run."""

    def __init__(self, label: str, files: list[Part], metrics: Metrics) -> None:
        self._check_alike(files)
        self.label = label
        self.scope = files[0].file.scope
        self.model = files[0].file.model
        self.file_count = len(files)
        self.is_multiplexed = any(each.file.is_multiplexed for each in files)
        self.skipped = {name: why for each in files for name, why in each.file.skipped}
        self.domains = {
            event: common_domain({each.file.domains[event] for each in files})
            for event in files[0].file.events
        }
        self.cpus = {recording.cpu for each in files for recording in each.file.recordings} - {""}
        if self.model:
            self.cpus.clear()  # The model stands in for the CPU.
        self.regions: dict[Region, RegionRuns] = defaultdict(RegionRuns)
        self.rank_counts: set[int] = set()
        self.uncounted_cpu_ns: list[float] = []  # in each run, outside any region
        # Why all of its totals may be too low, and what would cure each.
        self.flaws: dict[str, str] = {}
        self.warnings: dict[str, None] = {}

        runs = into_runs(files)
        self.reports = [self._merge(run, metrics) for run in runs]
        self.process_counts = {len(run) for run in runs}
        if len(self.process_counts) > 1:
            flaw = f"the runs of {label} have different numbers of processes"
            self.flaws.setdefault(flaw, "Remove any files that an earlier run left there.")
        first = self.reports[0]
        times = [] if self.model else ["elapsed_ns", "wall_ns"]
        names = ["calls", *times, *first.events(), *first.work()]
        self.formulas = dict.fromkeys(names, "")
        for report in self.reports:
            self._take(report)
        self.regions = dict(self.regions)

    @classmethod
    def read(cls, path: str, metrics: Metrics) -> Side:
        """Reads a report, or a folder of them."""
        return cls(path, [Part(each, merging.read(each)) for each in _paths_at(path)], metrics)

    def name_for(self, typed: str) -> str:
        """Its own name for something in any spelling, or nothing."""
        names = (
            report._column_named(spelling)
            for spelling in (typed, _PRESETS.get(typed.lower(), typed))
            for report in self.reports
        )
        return next(filter(None, names), "")

    @staticmethod
    def _check_alike(files: list[Part]) -> None:
        first_path, first = files[0]
        paths: dict[str, str] = {}
        for path, file in files:
            require_one_model(first_path, first.model, path, file.model)
            if (
                file.scope != first.scope
                or {*file.events} != {*first.events}
                or {*file.work} != {*first.work}
            ):
                raise CompareError(f"{path} and {first_path} differ in their events, work or scope")
            for source in file.sources:
                if paths.setdefault(source, path) != path:
                    raise CompareError(
                        f"{path} holds the same recording as {paths[source]}, so it is no other run"
                    )

    def _merge(self, run: list[Part], metrics: Metrics) -> _papi.Report:
        merger = merging.Merger()
        for path, file in run:
            merger.add(path, file)
        report = merger.finish(across_runs=True)
        for name, formula in metrics:
            try:
                report._define_metric(name, formula)
            except PapiError as error:
                raise CompareError(f"for {self.label}, {error.cause}") from None
        ranks = len({rank for each in run for rank in ranks_of(each.file)})
        launched = max(each.file.launched_ranks for each in run)
        if ranks < launched:
            flaw = f"a run of {self.label} has {ranks} of its {launched} ranks"
            self.flaws[flaw] = "Record it again in an empty folder, to the end of every rank."
        if evidence := merger.why_several_runs():
            self.flaws[f"{self.label} mixes runs: {evidence}"] = "Give each run its own folder."
        if any(note.code not in _HARMLESS_NOTES for each in run for note in each.file.notes):
            flaw = f"{self.label} says that some of its work is missing"
            self.flaws[flaw] = "Mend what `papi report` says of it, and record it again."
        self.rank_counts.add(ranks)
        self.warnings.update(dict.fromkeys(report.warnings()))
        self.uncounted_cpu_ns.append(
            sum(max(each.file.recordings[0].uncounted_cpu_ns, 0) for each in run)
        )
        return report

    def _take(self, report: _papi.Report) -> None:
        events, work, ratios = report.events(), report.work(), report.ratios()
        for name, formula in zip(ratios, report.formulas()):
            if self.formulas.setdefault(name, bare := formula.replace(" ", "")) != bare:
                # A stored report may have a metric that is called elapsed_ns.
                if self.formulas[name]:
                    raise CompareError(
                        f"the runs of {self.label} have different formulas for {name}"
                    )
                self.formulas[name] = bare
        for total in report.totals():
            figures: dict[str, float] = {"calls": total.calls, "wall_ns": total.wall_ns}
            figures["elapsed_ns"] = total.elapsed_ns if total.elapsed_ns >= 0 else math.nan
            figures.update(zip(events, total.counts))
            figures.update({name: report.count(name, total.region) for name in work})
            figures.update(zip(ratios, total.ratios))
            self.regions[total.region].add(total, figures)
