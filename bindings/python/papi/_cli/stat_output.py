"""What `papi stat` prints and writes."""

from __future__ import annotations

import math
import re
import sys

from papi import _papi
from papi._cli.stat_events import FORMULA_WORDS
from papi._errors import PapiError
from papi._text import number, printable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from papi._cli.stat_events import Choice, Event
    from papi._cli.stat_run import Run
    from papi._report import Report
    from papi._reports.model import Note


def say(*lines: str) -> None:
    """Prints lines that may hold users' text."""
    _write("".join(f"{printable(line)}\n" for line in lines))


def _write(text: str) -> None:
    """Prints in one write, so that ranks do not mix. A closed standard error costs no report."""
    try:
        if sys.stderr:
            sys.stderr.write(text)
            sys.stderr.flush()
    except OSError:
        sys.stderr = None  # or Python would try again as it exits, and change the status


def _line(event: Event, count: float | None, remark: str = "") -> str:
    if count is None:
        shown = "not counted"
    elif event.is_clock:
        shown = f"{count / 1e6:,.2f}"
    else:
        is_whole = isinstance(count, int) or event.follows_process
        shown = f"{'~' * event.is_estimate}{count:{',.0f' if is_whole else ',.6g'}}"
    unit = "ms" if event.is_clock else ""
    return f"{shown:>18} {unit:2} {event.label:24} {remark}".rstrip()


def print_interval(elapsed_ns: int, counts: dict[Event, float | None]) -> None:
    """Estimates and other components' values may fall, so they are not given as differences."""
    mark = "simulated" * bool(_papi.simulated_model())
    say(
        *(
            f"{elapsed_ns / 1e9:10.3f} s"
            + _line(
                event, count, "so far" if event.is_estimate or not event.follows_process else mark
            )
            for event, count in counts.items()
        )
    )


def _mean(values: list[float]) -> float:
    return values[0] if len(values) == 1 else sum(values) / len(values)


def _spread(values: list[float]) -> str:
    """The runs' standard deviation, as a share of their mean."""
    mean = _mean(values)
    if len(values) == 1:
        return ""
    deviation: float = (sum((each - mean) ** 2 for each in values) / (len(values) - 1)) ** 0.5
    return f"+- {100 * deviation / abs(mean):.2f}%" if mean else f"+- {deviation:.3g}"


def _shortfalls(runs: list[Run]) -> list[Note]:
    """What the runs' counters missed."""
    dropped = dict.fromkeys(name for run in runs for name in run.dropped)
    reasons = dict.fromkeys(run.why_unwatched for run in runs if run.why_unwatched)
    has_survivors = any(run.has_survivors for run in runs)
    if not (dropped or reasons or has_survivors):
        return []
    from papi._reports.model import Note  # which is too slow to import for every run

    return [
        *(Note("counting_stopped", name) for name in dropped),
        *(Note("counting_unwatched", detail=why) for why in reasons),
        *[Note("child_outlived")] * has_survivors,
    ]


class Summary:
    """All runs together. An event that one of them failed to count has no figure."""

    def __init__(
        self, choice: Choice, runs: list[Run], notes: list[str], warnings: list[Note]
    ) -> None:
        events = choice.events
        self._choice, self._events, self._runs = choice, events, runs
        self._failures = {event: why for run in runs for event, why in run.failures.items()}
        self._notes = list(notes)
        self._warnings = [*warnings, *_shortfalls(runs)]  # each of which makes the counts partial
        if shared := [event.label for event in events if not event.follows_process]:
            self._notes.append(f"The whole machine was counted for {', '.join(shared)}.")

    def is_empty(self) -> bool:
        """Tells whether no event has a figure."""
        return all(event in self._failures for event in self._events)

    def _report(self, region: str, metrics: list[tuple[str, str]]) -> Report:
        from papi._reports.model import UNKNOWN, Times

        left_out = dict(self._failures)
        for event in self._events:
            if isinstance(self._runs[0].counts.get(event), float):
                left_out[event] = "its values are floating-point"
        counted = [event for event in self._events if event not in left_out]
        report = _papi._report_new([event.name for event in counted], _papi.simulated_model())
        rank, run_start_ns = report._adopt(any(event.is_estimate for event in counted))
        # A set gives no formula's terms, so over runs and ranks it is treated as a level is.
        kinds = [_papi.event_kind(event.plain).replace("formula", "level") for event in counted]
        for event, kind in zip(counted, kinds):
            report._describe(kind, _papi.event_unit(event.plain), "", 0)
        skipped = {**self._choice.left_out, **{event.name: why for event, why in left_out.items()}}
        for name, formula in metrics:
            try:
                report._define_metric(name, formula)
            except PapiError as error:
                skipped[name] = (
                    f"it needs {error.event}, which has no count." if error.event else error.cause
                )
        report._cover(True, [event.domain_name for event in counted])
        for warning in self._warnings:
            report._add_note(*warning)
        for note in self._notes:
            report._add_note("remark", "", 0, note, "")
        for run in self._runs:
            counts = [int(run.counts[event]) for event in counted]
            levels = [count for count, kind in zip(counts, kinds) if kind == "level"]
            figures = [
                1,
                run.elapsed_ns,
                *counts,
                *(part for level in levels for part in (level, level)),
            ]
            first_ns = run.started_ns - run_start_ns
            last_ns = first_ns + run.elapsed_ns
            times = Times(first_ns, last_ns, run.elapsed_ns, 0, UNKNOWN, UNKNOWN, False)
            report._add_row(rank, run.pid, [region], figures, times, bool(self._warnings))
        for name, why in skipped.items():
            report._add_skipped(name, why)
        return report

    def _of_mean_run(self, formula: str) -> str:
        """Turns a formula over a report's sums into one over the counts that are printed."""
        sums = {
            f"{{{event.name}}}"
            for event in self._events
            if _papi.event_kind(event.plain) not in ("level", "formula")
        }

        def for_one_run(term: re.Match[str]) -> str:
            is_sum = term[0] in sums or term[0].strip("{ }").lower() in FORMULA_WORDS
            return f"({term[0]}/{len(self._runs)})" if is_sum else term[0]

        return re.sub(r"(?i)\{[^}]*\}|" + "|".join(FORMULA_WORDS), for_one_run, formula)

    def _metric_lines(self) -> list[str]:
        metrics = self._choice.metrics
        report = self._report("all", metrics)
        means = report
        if len(self._runs) > 1:
            means = self._report("all", [(name, self._of_mean_run(text)) for name, text in metrics])
        values = dict(zip(means.ratios(), means.totals()[0].ratios))
        each_runs = dict(zip(report.ratios(), zip(*(row.ratios for row in report.rows()))))
        reasons = {skipped.event: skipped.reason for skipped in means.skipped()}
        lines = []
        for name in dict(metrics):
            if name in reasons:
                shown, remark = "not counted", reasons[name]
            elif math.isnan(values[name]):
                shown, remark = "no value", ""
            else:
                shown = "~" * report.is_multiplexed() + number(values[name])
                remark = (
                    "" if any(map(math.isnan, each_runs[name])) else _spread([*each_runs[name]])
                )
            lines.append(f"{shown:>18}    {name:24} {remark}".rstrip())
        return lines

    def print(self, subject: str) -> None:
        """Prints the table."""
        walls: list[float] = [run.elapsed_ns for run in self._runs]
        several = f" (mean of {len(walls)} runs, +- standard deviation)" * (len(walls) > 1)
        model = _papi.simulated_model()
        heading = f"{'Simulated counts' if model else 'Counts'} for {subject}"
        heading += ", with all threads and children"
        if self._warnings:
            heading = f"Partial {'simulated ' * bool(model)}counts for {subject}"
        lines = ["", f"{heading}{several}:", ""]
        for event in self._events:
            if event in self._failures:
                lines.append(_line(event, None, self._failures[event]))
                continue
            counts = [run.counts[event] for run in self._runs]
            busy = f"{sum(counts) / sum(walls):.2f} CPUs" * event.is_clock
            lines.append(_line(event, _mean(counts), f"{_spread(counts)}  {busy}".strip()))
        if not model:
            lines.append(f"{_mean(walls) / 1e6:18,.2f} ms {'elapsed':24} {_spread(walls)}".rstrip())
        if self._choice.metrics:
            lines += ["", *self._metric_lines()]
        if self._choice.left_out:
            lines += [
                "",
                *(f"Left out {name}: {why}" for name, why in self._choice.left_out.items()),
            ]
        if any(event.is_estimate for event in self._events):
            lines += ["", "~: an estimate, because the events did not fit the counters together."]
        warnings = self._report("all", []).warnings() if self._warnings else ()
        origin = [f"The model is {model}, and covers only user code."] * bool(model)
        say(*lines, "", *(f"Warning: {warning}" for warning in warnings), *self._notes, *origin)

    def _saved(self, region: str) -> Report:
        return self._report(printable(region), self._choice.saved_metrics())

    def print_json(self, region: str) -> None:
        """Prints the report that write() would save, in ASCII to suit any locale."""
        import json

        _write(f"{json.dumps(json.loads(self._saved(region).json()))}\n")

    def write(self, path: str, region: str) -> str:
        """Writes a report with one region and a row for each run, and gives its path."""
        return self._saved(region).write(path)
