"""Feeds report files to the core, which adds them up."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import replace

from papi import _papi
from papi._errors import PapiError, refusal
from papi._reports import reading, runs
from papi._reports.model import (
    RECORDING_TEXTS,
    Column,
    DamageError,
    Note,
    ReportFile,
    Row,
    common_domain,
    origin_of_counts,
)

# These would be the same for every rank, so they do not name their file.
_SAID_ONCE = {"remark", "regions_overlap", "older_shortfall"}


def _ancestors(source: str) -> list[str]:
    return [source[: slash.start()] for slash in re.finditer("/", source[:512])]


def read(path: str) -> ReportFile:
    """Gives the file's contents, or raises EINVALError."""
    try:
        return reading.read(path)
    except DamageError as error:
        raise _unfit(path, error) from None


def _unfit(path: str, error: DamageError) -> PapiError:
    return refusal("EINVAL", "report_read", f"{path}: {error}", "Leave it out.")


def _describe(file: ReportFile, path: str) -> _papi.Report:
    report = _papi._report_new(file.events, file.model)
    try:
        for column in file.columns.values():
            report._describe(*column)
        for name in file.work:
            report._define_work(name)
        for metric in file.metrics.items():
            report._define_metric(*metric)
    except PapiError as error:
        raise refusal("EINVAL", "report_read", f"{path}: {error.cause}", error.cure) from None
    return report


class Merger:
    """Builds one report from many files."""

    def __init__(self) -> None:
        self._report: _papi.Report | None = None
        self._events: list[str] = []
        self._columns: dict[str, Column] = {}
        self._work: list[str] = []
        self._metrics: dict[str, str] = {}
        self._origins: list[runs.Origin] = []
        self._first_path = self._scope = self._model = ""
        self._domains: dict[str, set[str]] = defaultdict(set)
        self._paths_by_source: dict[str, str] = {}
        self._descendants: dict[str, str] = {}
        self._skipped: dict[str, str] = {}
        self._notes: dict[Note, None] = {}

    def add(self, path: str, file: ReportFile | None = None) -> None:
        """Adds a file, unless given its contents. An unfit one raises EINVALError to no effect."""
        file = file or read(path)
        try:
            self._check_fit(file)
        except DamageError as error:
            raise _unfit(path, error) from None
        if self._report is None:
            self._report, self._columns, self._work = _describe(file, path), file.columns, file.work
            self._events, self._scope, self._first_path = file.events, file.scope, path
            self._model = file.model
        elif file.metrics.keys() - self._metrics.keys():
            _describe(replace(file, metrics={**self._metrics, **file.metrics}), path)  # as a trial
            for name in [name for name in file.metrics if name not in self._metrics]:
                self._report._define_metric(name, file.metrics[name])
        self._metrics.update(file.metrics)
        try:
            self._copy(file, self._report)
        except PapiError as error:
            # Some of its rows are in, so this is not an error that a caller can skip.
            raise refusal("EBUF", "report_read", f"{path}: {error.cause}", error.cure) from None
        self._paths_by_source.update(dict.fromkeys(file.sources, path))
        self._descendants.update({each: path for own in file.sources for each in _ancestors(own)})
        self._origins += runs.origins_of(path, file)
        self._skipped.update(file.skipped)
        for event, domain in file.domains.items():
            self._domains[event].add(domain)
        for note in file.notes:
            is_shared = note.code in _SAID_ONCE or note.file
            self._notes[note if is_shared else note._replace(file=path)] = None

    def why_several_runs(self) -> str:
        """The best evidence that the files are not of one run, as a clause, or else nothing."""
        is_one_file = len({origin.path for origin in self._origins}) == 1
        return "" if is_one_file else runs.why_several_runs(self._origins)

    def finish(self, *notes: Note, across_runs: bool = False) -> _papi.Report:
        """Gives the report, with these notes before those of the files."""
        if self._report is None:
            raise refusal("EINVAL", "report_read", "there is no report to read", "Name a file.")
        if evidence := self.why_several_runs():
            # Older files do not name their runs, so they still open together, with the warning.
            if not across_runs and any(origin.recording.run for origin in self._origins):
                cure = (
                    "Remove those of the other run. To add up several runs on purpose, use "
                    "--across-runs, or across_runs=True."
                )
                cause = f"these files are not of one run: {evidence}"
                raise refusal("EINVAL", "report_read", cause, cure)
            notes += (Note("several_runs", detail=evidence),)
        elif len({*(paths := runs.unrelated(self._origins))}) > 1:
            notes += (Note("runs_unknown", detail=" and ".join(paths)),)
        for event, reason in self._skipped.items():
            self._report._add_skipped(event, reason)
        domains = [common_domain(self._domains[event]) for event in self._events]
        self._report._cover(self._scope == "process", domains)
        for note in [*notes, *self._notes]:
            self._report._add_note(*note)
        return self._report

    def _check_fit(self, file: ReportFile) -> None:
        if self._report is not None and file.model != self._model:
            raise DamageError(
                f"it has {origin_of_counts(file.model)}, but {self._first_path} has "
                f"{origin_of_counts(self._model)}"
            )
        if self._report is not None and set(file.events) != set(self._events):
            raise DamageError(
                f"it counts {', '.join(file.events) or 'no events'}, but {self._first_path} counts "
                f"{', '.join(self._events) or 'no events'}"
            )
        if self._report is not None and set(file.work) != set(self._work):
            raise DamageError(
                f"its work counts are {', '.join(file.work) or 'none'}, but those of "
                f"{self._first_path} are {', '.join(self._work) or 'none'}"
            )
        for name, formula in file.metrics.items():
            if self._metrics.get(name, formula).replace(" ", "") != formula.replace(" ", ""):
                raise DamageError(
                    f"its {name} is {formula}, but an earlier file's is {self._metrics[name]}"
                )
        if self._report is not None and file.scope != self._scope:
            raise DamageError(
                f"it has {file.scope} scope, but {self._first_path} has {self._scope} scope"
            )
        for event, first in self._columns.items():
            own = file.columns[event]
            if (
                own._replace(unit="") != first._replace(unit="")
                or "" != own.unit != first.unit != ""
            ):
                raise DamageError(
                    f"{event} has another kind or unit in it than in {self._first_path}"
                )
        for source in file.sources:
            if source in self._paths_by_source:
                raise DamageError(
                    f"it holds the same recording as {self._paths_by_source[source]}, which would "
                    "count twice"
                )
            relatives = [self._paths_by_source.get(each) for each in _ancestors(source)]
            if relative := next(filter(None, [*relatives, self._descendants.get(source)]), None):
                raise DamageError(
                    f"it and {relative} count a process and its descendant, whose work would "
                    "count twice"
                )

    def _copy(self, file: ReportFile, report: _papi.Report) -> None:
        for source in file.sources:
            report._add_source(source, file.launched_ranks, file.is_multiplexed)
        order = [file.events.index(event) for event in self._events]
        work_order = [file.work.index(name) for name in self._work]
        is_in_order = file.events == self._events
        rows: list[list[Row]] = [[] for _ in file.recordings]
        for row in file.rows:
            rows[row.recording].append(row)
        for recording, its_rows in zip(file.recordings, rows):
            texts, numbers = recording[:RECORDING_TEXTS], recording[RECORDING_TEXTS:]
            report._add_recording(texts, numbers)  # type: ignore[arg-type]
            for row in its_rows:
                figures = [row.calls, row.wall_ns]
                figures += row.counts if is_in_order else [row.counts[index] for index in order]
                if row.parts:
                    figures += (part for event in self._events for part in row.parts.get(event, ()))
                if row.work:
                    figures += (row.work[index] for index in work_order)
                report._add_row(
                    row.rank, row.thread, row.region, figures, row.times, row.is_partial
                )
