"""Counts, reports and profiles as tables for notebooks, and as data frames."""

from __future__ import annotations

import importlib
import json
from typing import TYPE_CHECKING, Any, Iterable, Sequence

from papi._pages import html
from papi._text import number

if TYPE_CHECKING:
    from papi._papi import Profiler, Report
    from papi._records import RegionRow, RegionTotal

_MOST_LINES = 200
_MOST_FUNCTIONS = 20


def _table(headings: Sequence[str], lines: Sequence[Sequence[str]], notes: Iterable[str]) -> str:
    """The first column has names. Dollar signs in them must not start mathematics."""
    shown = [
        f'<td style="text-align:left">{html.text(line[0])}</td>'
        + html.cells("td", map(html.text, line[1:]))
        for line in lines[:_MOST_LINES]
    ]
    rest = [f"There are {len(lines) - len(shown):,} more rows."] * (len(lines) > len(shown))
    table = html.table(html.cells("th", map(html.text, headings)), shown)
    return f'<div class="tex2jax_ignore mathjax_ignore">{table}{html.notes([*rest, *notes])}</div>'


def _frame(lines: Sequence[Sequence[object]], columns: Sequence[str]) -> Any:
    try:
        pandas = importlib.import_module("pandas")
    except ModuleNotFoundError as error:
        if error.name != "pandas":
            raise
        message = "to_pandas() needs pandas. Run `pip install pandas`."
        raise ModuleNotFoundError(message, name="pandas") from None
    return pandas.DataFrame(lines, columns=columns)


def counts_table(counts: dict[str, int], coverage: str) -> str:
    """A line for each event."""
    lines = [[event, f"{count:,}"] for event, count in counts.items()]
    return _table(["event", "count"], lines, coverage.splitlines())


def counts_frame(counts: dict[str, int]) -> Any:
    """One row."""
    return _frame([list(counts.values())], list(counts))


def report_table(report: Report) -> str:
    """A line for each region's total."""
    work = report.work()
    members = "processes" if report.counts_processes() else "threads"
    lines = [
        [
            " / ".join(total.region) + " (partial)" * total.is_partial,
            f"{total.threads.members:,}",
            f"{total.calls:,}",
            "-"
            if total.elapsed_ns < 0
            else f"{'~' * total.is_elapsed_estimate}{total.elapsed_ns / 1e6:,.3f}",
            f"{total.wall_ns / 1e6:,.3f}",
            *(f"{'~' * total.is_estimate}{count:,}" for count in total.counts),
            *(f"{report.count(name, total.region):,}" for name in work),
            *map(number, total.ratios),
        ]
        for total in report.totals()
    ]
    times = ["elapsed ms", f"summed {'process' if report.counts_processes() else 'thread'} ms"]
    headings = ["region", members, "calls", *times, *report.events(), *work, *report.ratios()]
    return _table(headings, lines, report._notes().splitlines())


def report_frame(report: Report, totals: bool) -> Any:
    """The columns of the CSV, and for totals the elapsed time."""
    records: Sequence[RegionRow | RegionTotal] = report.totals() if totals else report.rows()
    keys = [] if totals else ["rank", "thread"]
    work, is_multiplexed = report.work(), report.is_multiplexed()
    # The records have no field for work.
    items = json.loads(report.json())["totals" if totals else "rows"] if work else []
    lines = [
        [
            *(getattr(record, key) for key in keys),
            *("/".join(record.region), record.region[-1], len(record.region)),
            *(record.calls, record.wall_ns, *record.counts),
            *(items[index]["work"][name] for name in work),
            *(*record.ratios, record.is_partial, is_multiplexed),
        ]
        for index, record in enumerate(records)
    ]
    names = [*report.events(), *work, *report.ratios()]
    fixed = ["region", "name", "depth", "calls", "wall_ns"]
    frame = _frame(lines, [*keys, *fixed, *names, "partial", "multiplexed"])
    if any(record.counted_calls < record.calls for record in records):
        frame["counted_calls"] = [record.counted_calls for record in records]
        frame["estimated"] = [record.counted_calls < record.calls for record in records]
    if report.is_simulated():
        frame["simulated"] = json.loads(report.json())["model"]
    if totals and "elapsed_ns" not in names:
        elapsed = (total.elapsed_ns for total in report.totals())
        frame["elapsed_ns"] = [None if each < 0 else each for each in elapsed]
    return frame


def profile_table(profiler: Profiler) -> str:
    """Each event's top functions."""
    lines: dict[str, list[list[str]]] = {}
    for entry in profiler.functions():
        function = entry.function or ("[unknown]" if entry.module else "[unattributed]")
        lines.setdefault(entry.event, []).append(
            [function, f"{entry.samples:,}", f"{entry.share:.1%}", entry.module.rpartition("/")[2]]
        )
    tables = [
        _table(
            ["function", f"samples of {event}", "own", "module"],
            its[:_MOST_FUNCTIONS],
            [f"These are the top {_MOST_FUNCTIONS} of {len(its):,}."]
            * (len(its) > _MOST_FUNCTIONS),
        )
        for event, its in lines.items()
    ]
    return ("".join(tables) or "<p>There are no samples.</p>") + html.notes(profiler.warnings())


def profile_frame(profiler: Profiler) -> Any:
    """A row for each function."""
    entries = profiler.functions()
    events = list(dict.fromkeys(entry.event for entry in entries))
    amounts: dict[tuple[str, str], list[int]] = {}
    for entry in entries:
        own = amounts.setdefault((entry.module, entry.function), [0] * len(events))
        own[events.index(entry.event)] += entry.samples * entry.period
    return _frame([[*key, *own] for key, own in amounts.items()], ["module", "function", *events])
