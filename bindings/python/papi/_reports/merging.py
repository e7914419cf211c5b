"""Feeds report files to the core, which adds them up."""

from __future__ import annotations

from dataclasses import replace

from papi import _papi
from papi._errors import PapiError, refusal
from papi._reports import reading
from papi._reports.model import Column, DamageError, ReportFile, Row
from papi._reports.runs import Runs

_MOST_LINES = 20


def _first(lines: list[str], noun: str) -> list[str]:
    rest = len(lines) - _MOST_LINES
    return [*lines[:_MOST_LINES], f"there are {rest} more {noun}"] if rest > 0 else lines


def _ancestors(source: str) -> list[str]:
    return [source[:at] for at, letter in enumerate(source[:512]) if letter == "/"]


def read(path: str) -> ReportFile:
    """Gives the file's contents, or raises EINVALError."""
    try:
        return reading.read(path)
    except DamageError as error:
        raise _unfit(path, error) from None


def _unfit(path: str, error: DamageError) -> PapiError:
    return refusal("EINVAL", "report_read", f"{path}: {error}", "Leave it out.")


def _describe(file: ReportFile, path: str) -> _papi.Report:
    report = _papi._report_new(file.events)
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
        self._runs = Runs()
        self._first_path = self._scope = ""
        self._coverage: dict[str, None] = {}
        self._paths_by_source: dict[str, str] = {}
        self._descendants: dict[str, str] = {}
        self._skipped: dict[str, str] = {}
        self._warnings: list[str] = []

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
        self._coverage.update(dict.fromkeys(file.coverage))
        self._runs.add(path, file)
        self._skipped.update(file.skipped)
        self._warnings += (f"{path}: {warning}" for warning in file.warnings)

    def finish(self, *warnings: str) -> _papi.Report:
        """Gives the report, with these warnings before those of the files."""
        if self._report is None:
            raise refusal("EINVAL", "report_read", "there is no report to read", "Name a file.")
        for event, reason in self._skipped.items():
            self._report._add_skipped(event, reason)
        self._report._cover(self._scope == "process", _first([*self._coverage], "such lines"))
        for warning in _first([*warnings, *self._runs.warnings(), *self._warnings], "warnings"):
            self._report._add_warning(warning)
        return self._report

    def _check_fit(self, file: ReportFile) -> None:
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
            report._add_recording(*recording)
            for row in its_rows:
                figures = [row.calls, row.wall_ns]
                figures += row.counts if is_in_order else [row.counts[index] for index in order]
                if row.parts:
                    figures += (part for event in self._events for part in row.parts.get(event, ()))
                if row.work:
                    figures += (row.work[index] for index in work_order)
                report._add_row(row.rank, row.thread, row.region, figures, row.is_partial)
