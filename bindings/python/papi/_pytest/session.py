"""Gathers a pytest session's counts into one report, and shows, saves and compares it."""

from __future__ import annotations

import argparse
import json
import os
import re
from collections import Counter
from dataclasses import replace
from statistics import median
from typing import Any, Generator

import pytest

import papi
from papi import _papi
from papi._cli import options
from papi._compare import forms
from papi._compare.change import Limit, spread
from papi._compare.comparison import FAILED, PASSED, UNSURE, Comparison
from papi._compare.gate import Doubt, terms_of
from papi._compare.repeats import Part
from papi._compare.side import CompareError, Side
from papi._pytest import baseline, heap
from papi._pytest.counters import Counters, check_calls
from papi._pytest.selection import Selection
from papi._reports import reading
from papi._reports.model import ReportFile, Row
from papi._text import columns, many, number, printable

_COUNTERS = "_papi_counters"
_MISSING_CURE = "If a test is meant to be gone or skipped, add --papi-allow-missing."


def _check_calls(warmup: object, repeats: object) -> tuple[int, int]:
    try:
        return check_calls(warmup, repeats)
    except ValueError as error:
        raise pytest.UsageError(f"papi: {error}") from None


def _cause(error: Exception) -> str:
    if isinstance(error, papi.PapiError) and error.call == "report_read":
        return printable(error.cause)  # Its cure is for a merge.
    return printable(str(error))


class Session:
    """A plugin, in the main process and in each worker of xdist. Counts travel in test reports."""

    def __init__(self, config: pytest.Config) -> None:
        self._config, self._option = config, config.option
        self._files: list[tuple[str, ReportFile]] = []
        self._lines: list[str] = []
        self._selection = Selection(config)
        if self._option.papi_save or self._option.papi_compare:
            config.pluginmanager.register(self._selection)
        # A test may change the working folder.
        self._save = self._option.papi_save and str(
            config.invocation_params.dir / self._option.papi_save
        )
        try:
            self._read_options()
        except (CompareError, argparse.ArgumentTypeError, papi.PapiError, OSError) as error:
            raise pytest.UsageError(f"papi: {_cause(error)}") from None

    def _read_options(self) -> None:
        option = self._option
        _check_calls(option.papi_warmup, option.papi_repeats)
        self._limits = [Limit.parse(text) for text in option.papi_fail_over]
        if self._limits and not option.papi_compare:
            raise CompareError("--papi-fail-over needs a baseline from --papi-compare")
        if self._save and (problem := options.check_output(self._save, "--papi-save")):
            raise CompareError(problem)
        if self._save and self._save.lower().endswith((".csv", ".txt", ".html", ".htm")):
            raise CompareError("--papi-save writes JSON, so give its file another ending")
        self._metrics = [options.metric(text) for text in option.papi_metric]
        # Each test has a recorder of its own, and may change the working folder.
        lists = [option.papi_events] if (option.papi_events or "").strip(", ") else []
        self._events = [
            f"@{os.path.abspath(name[1:])}" if re.fullmatch(r"@.*(/.*|\.group)", name) else name
            for name in _papi._split_events(lists)[0]
        ]
        # Where some events count, one that was asked for by name must count too.
        self._skips = not (self._events and papi.available())
        self._baseline = None
        saved = self._save and baseline.read(self._save)
        if option.papi_compare:
            self._baseline = Side.read(option.papi_compare, self._metrics)
            if self._baseline.scope != "process":
                raise CompareError(f"{option.papi_compare} has thread scope, so it is no baseline")
            Comparison(self._baseline, self._baseline, self._limits)  # which checks the limits
            if not self._events:
                first = self._baseline.reports[0]
                self._events = list(first.events())
                self._metrics += zip(first.ratios(), first.formulas())
        elif saved and not self._events:
            self._events = saved.events
            self._metrics = [*{**saved.metrics, **dict(self._metrics)}.items()]
        self._new_recorder().close()

    def _new_recorder(self) -> papi.Recorder:
        recorder = papi.Recorder(*self._events, skip_unavailable=self._skips, scope="process")
        for metric in self._metrics:
            recorder.define_metric(*metric)
        return recorder

    def counters_for(self, item: pytest.Item) -> Counters:
        """The fixture's value."""
        calls = {"warmup": self._option.papi_warmup, "repeats": self._option.papi_repeats}
        for mark in reversed([*item.iter_markers("papi")]):
            if mark.args or mark.kwargs.keys() - calls.keys():
                raise pytest.UsageError("papi: its mark takes only warmup= and repeats=")
            calls.update(mark.kwargs)
        counters = Counters(self._new_recorder, *_check_calls(**calls))
        setattr(item, _COUNTERS, counters)
        return counters

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, None]:
        """Gives a test that passed its counts."""
        report = (yield).get_result()
        counters = getattr(item, _COUNTERS, None)
        if counters and report.when == "call":  # which each subtest has too
            taken, counters._reports = counters._reports, []
            if taken and report.passed:
                report.papi_reports = taken

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """Keeps them."""
        for use, text in getattr(report, "papi_reports", []):
            file = reading.from_document(json.loads(text))
            self._files.append((self._selection.name(report.nodeid) + f" #{use}" * (use > 1), file))

    def _as_one_file(self) -> ReportFile:
        """A region for each test, with a row for each counted call."""
        files = sorted(self._files, key=lambda each: each[0])
        first = files[0][1]
        rows: list[Row] = []
        calls: Counter[str] = Counter()
        for test, file in files:
            if file.events != first.events:
                raise CompareError(f"{test} and {files[0][0]} could not count the same events")
            for row in (row for row in file.rows if int(row.region[0]) > 0):
                calls[test] += 1
                rows.append(row._replace(rank=0, thread=calls[test], region=[test]))
        notes = [note._replace(file=test) for test, file in files for note in file.notes]
        return replace(first, rows=rows, notes=notes, launched_ranks=0)

    def _compare(self, before: Side, after: Side) -> int:
        """Gives the gate's status."""
        left_out = {each for each in before.regions if self._selection.was_left_out(each[0])}
        allowed = before.regions if self._option.papi_allow_missing else left_out
        has_files = any(self._selection.has_file(each[0]) for each in before.regions)
        cure = _MISSING_CURE if has_files else f"{baseline.ROOTDIR_CURE} {_MISSING_CURE}"
        new_tests = after.regions.keys() - before.regions.keys()  # which take no work from others
        comparison = Comparison(
            before, after, self._limits, {*allowed, *new_tests}.__contains__, cure
        )
        for name in filter(None, (after.name_for(limit.name) for limit in self._limits)):
            if heap.has_faults(terms_of(after, name)) and (why := heap.obstacle()):
                cure = "Use a Python with the GIL, and glibc's malloc."
                comparison.doubts.append((name, Doubt(f"{why}, so earlier tests affect it", cure)))
        self._lines += ["", *forms.as_table(comparison).splitlines()]
        self._lines.append(
            f"This covers {len(comparison.regions):,} of the {many(len(before.regions), 'test')} "
            f"in {before.label}" + f", with {len(left_out):,} not selected" * bool(left_out) + "."
        )
        return comparison.status or (UNSURE if comparison.doubts else PASSED)

    def _conclude(self, session: pytest.Session) -> None:
        """It changes the exit status only if every test passed."""
        if not self._files:
            nothing = "no test that uses `counters` passed, so nothing was counted"
            if self._limits:
                self._lines.append(f"Unsure: {nothing}. Select one that the baseline has.")
                session.exitstatus = session.exitstatus or UNSURE
            if self._save:
                raise CompareError(f"{self._option.papi_save} was not written: {nothing}")
            return
        file = self._as_one_file()
        side = Side("this run", [Part("this run", file)], [])
        self._lines = _summary(side, file)
        status = self._compare(self._baseline, side) if self._baseline else PASSED
        obstacles = {
            "a test failed": session.exitstatus != pytest.ExitCode.OK,
            "a limit is broken": status == FAILED,
            "a limit is not shown to hold": status == UNSURE,
            "no event was counted": not file.events,
        }
        session.exitstatus = session.exitstatus or status
        if self._save and (why := next(filter(obstacles.get, obstacles), None)):
            self._lines.append(f"{self._option.papi_save} was not written, because {why}.")
        elif self._save:
            allows_missing = self._option.papi_allow_missing
            self._lines += baseline.save(self._save, file, self._selection, allows_missing)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """Judges the counts, unless the run was cut short."""
        is_whole = session.exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED)
        if hasattr(self._config, "workerinput") or self._option.collectonly or not is_whole:
            return
        try:
            self._conclude(session)
        except (CompareError, papi.PapiError) as error:
            self._lines.append(f"ERROR: papi: {_cause(error)}")
            session.exitstatus = session.exitstatus or pytest.ExitCode.USAGE_ERROR

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        """Prints the tables."""
        if self._lines:
            terminalreporter.section("papi: counts for one call, in the whole process")
        for line in self._lines:
            is_bad = line.startswith(("FAILED", "ERROR", "Unsure"))
            terminalreporter.line(printable(line), red=is_bad, bold=is_bad)


def _summary(side: Side, file: ReportFile) -> list[str]:
    names = [name for name in side.formulas if name not in ("calls", "wall_ns")]
    rows = [
        [
            *(
                f"{number(median(values[name]))} {spread(values[name])}" if name in values else "-"
                for name in names
            ),
            str(len(values["calls"])),
            test,
        ]
        for [test], region in side.regions.items()
        for values in [region.values]
    ]
    why = heap.has_faults(file.events) and heap.obstacle()
    return [
        *columns([[*names, "calls", "test"], *rows]),
        *side.reports[0].coverage(),
        *(f"Skipped {name}: {why}" for name, why in file.skipped),
        *(f"Warning: {warning}" for warning in side.warnings),
        *[f"Warning: {why}, so page faults depend on which tests ran before."] * bool(why),
    ]
