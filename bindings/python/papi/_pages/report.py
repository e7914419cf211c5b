"""A report as one HTML page, with no script and nothing to fetch. The core computes its totals."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from typing import TYPE_CHECKING, Dict, Iterator, Tuple

from papi._pages.html import cells, notes, page, table, text
from papi._pages.style import STYLE
from papi._text import many, number

if TYPE_CHECKING:
    from papi._papi import Report
    from papi._records import RegionRow, RegionSpread, RegionTotal, Spread

_MOST_REGIONS = 150
_MOST_COLUMNS = 48
_MOST_THREADS = 12
# A thread stands out at this multiple of the mean, if its excess is this share of the busiest.
_OVERLOAD = 1.25
_NOTICEABLE = 0.02
_TIME_UNITS = (("s", 1e9), ("ms", 1e6), ("µs", 1e3))
_COUNT_UNITS = (("T", 1e12), ("G", 1e9), ("M", 1e6))
_SPREAD_HEADINGS = cells("th", ["Thread min", "mean", "max"]) + '<th class="wide">By thread</th>'

_Path = Tuple[str, ...]
_Thread = Tuple[int, int]  # the rank and the thread's ID
_Rows = Dict[_Thread, "RegionRow"]


def _thread_name(thread: _Thread) -> str:
    return f"rank {thread[0]}, thread {thread[1]}"


def _percent(part: float, whole: float) -> str:
    return f"{min(max(100 * part / whole, 0), 100) if whole > 0 else 0:.1f}%"


def _rows_of(report: Report) -> dict[_Path, _Rows]:
    rows: dict[_Path, _Rows] = defaultdict(dict)
    for row in report.rows():
        rows[row.region][row.rank, row.thread] = row
    return rows


class _Contents:
    """What every view shows."""

    def __init__(self, report: Report) -> None:
        self.ratios = report.ratios()
        self.is_multiplexed = report.is_multiplexed()
        self.counts_processes = report.counts_processes()
        self.kinds = report.kinds()
        self.totals = {total.region: total for total in report.totals()}
        self.rows = _rows_of(report)
        named = report._by_name()
        rows_by_name = _rows_of(named)
        self.by_name = [(total, rows_by_name[total.region]) for total in named.totals()]
        self.threads = sorted({thread for rows in self.rows.values() for thread in rows})
        self.rank_count = len({rank for rank, _ in self.threads})
        self.enclosed = [each for path in self.totals for each in self._enclosures(path)]

    def _enclosures(self, path: _Path) -> Iterator[tuple[_Path, _Rows]]:
        """The region's rows, by the nearest region around them on their own thread, or else ()."""
        rest = self.rows[path]
        while rest and (path := path[:-1]):
            if outer := self.rows.get(path):
                yield path, {thread: row for thread, row in rest.items() if thread in outer}
                rest = {thread: row for thread, row in rest.items() if thread not in outer}
        yield (), rest


class _View:
    """The charts of one figure: the wall time (event -1), or an event."""

    def __init__(self, contents: _Contents, event: int) -> None:
        self._contents, self._event = contents, event
        self._totals = {path: self._of(total) for path, total in contents.totals.items()}
        self._own = dict(self._totals)
        self._loads: Counter[_Thread] = Counter()
        # A process's regions may overlap, and other kinds of event are not a thread's own work. So
        # their regions are neither added nor taken from each other.
        self._is_own = event < 0 or contents.kinds[event] == "thread"
        adds_up = self._is_own and not contents.counts_processes
        for outer, rows in contents.enclosed if adds_up else ():
            if outer:
                self._own[outer] = max(self._own[outer] - sum(map(self._of, rows.values())), 0)
            else:
                self._loads.update({thread: self._of(row) for thread, row in rows.items()})
        self._largest = max(self._totals.values())
        self._costliest = max(self._own, key=self._own.__getitem__)
        self._busiest = max(
            self._spread(total.threads).maximum for total in contents.totals.values()
        )

    def _of(self, holder: RegionRow | RegionTotal) -> int:
        return holder.wall_ns if self._event < 0 else holder.counts[self._event]

    def _spread(self, spreads: RegionSpread) -> Spread:
        return spreads.wall_ns if self._event < 0 else spreads.counts[self._event]

    def _show(self, value: float) -> str:
        is_time = self._event < 0
        mark = "~" if self._contents.is_multiplexed and not is_time else ""
        for unit, size in _TIME_UNITS if is_time else _COUNT_UNITS:
            if value >= size:
                return f"{mark}{value / size:,.{2 if value < 10 * size else 1}f} {unit}"
        return f"{mark}{value:,.0f}{' ns' if is_time else ''}"

    def _stands_out(self, value: float, mean: float) -> bool:
        return 0 < _OVERLOAD * mean <= value and value - mean >= _NOTICEABLE * self._busiest

    def render(self) -> str:
        """The view's section."""
        parts = self._cards(), self._regions(), self._names(), self._threads()
        return f"<section>{''.join(parts)}</section>"

    def _cards(self) -> str:
        own = self._own[self._costliest]
        share = _percent(own, sum(self._loads.values()))
        detail = f" outside the regions within it, {share} of the whole" if self._loads else ""
        cards = [
            f"{'Slowest' if self._event < 0 else 'Costliest' if self._is_own else 'Highest'} region"
            f"<b>{text(' / '.join(self._costliest))}</b>"
            f"{self._show(own)}{detail}"
        ]
        if len(self._contents.threads) > 1 and self._is_own:
            cards.append(self._overload_card())
        return f'<div class="cards">{cells("div", cards)}</div>'

    def _overload_card(self) -> str:
        contents = self._contents
        split = {total.region[0] for total, _ in contents.by_name}
        regions = [
            (total, contents.rows[path])
            for path, total in contents.totals.items()
            if path[-1] not in split
        ]
        uneven = [
            (spread, total.region, rows)
            for total, rows in [*regions, *contents.by_name]
            for spread in [self._spread(total.threads)]
            if self._stands_out(spread.maximum, spread.mean)
        ]
        if not uneven:
            return f"Overloaded thread<b>None</b>No thread stands out at {_OVERLOAD} times the mean"
        # An outer region inherits the excess of those within it, so the ratio breaks near ties.
        worst = max(spread.maximum - spread.mean for spread, _, _ in uneven)
        near = [each for each in uneven if each[0].maximum - each[0].mean >= 0.8 * worst]
        spread, path, rows = max(near, key=lambda each: each[0].maximum / each[0].mean)
        thread = max(rows, key=lambda thread: self._of(rows[thread]))
        return (
            f'Overloaded thread<b class="hot">{_thread_name(thread)}</b>'
            f"{self._show(spread.maximum)} in {text(' / '.join(path))}, "
            f"{spread.maximum / spread.mean:.1f} times the mean"
        )

    def _regions(self) -> str:
        contents = self._contents
        largest = set(sorted(self._totals, key=lambda path: -self._totals[path])[:_MOST_REGIONS])
        headings = ["Calls", "Total", *map(text, contents.ratios)]
        spread = ""
        if len(contents.threads) > 1:
            spread = _SPREAD_HEADINGS
        if contents.rank_count > 1:
            spread += cells("th", ["Rank min", "mean", "max"])
        legend = "A bar is the region's total."
        if self._loads:
            legend += " Its pale part is spent in the regions within it."
        if len(contents.threads) > _MOST_COLUMNS:
            legend += " A column by thread is the busiest of several neighbouring threads."
        if len(largest) < len(self._totals):
            legend += f" These are the {len(largest)} largest of {len(self._totals):,} regions."
        return f"<h2>Regions</h2><p>{legend}</p>" + table(
            f'<th class="left">Region</th><th class="wide"></th>{cells("th", headings)}{spread}',
            [
                self._region(total, largest)
                for path, total in contents.totals.items()
                if path in largest
            ],
        )

    def _region(self, total: RegionTotal, shown: set[_Path]) -> str:
        path, contents = total.region, self._contents
        is_placed = path[:-1] in shown
        name = text(path[-1] if is_placed else " / ".join(path))
        indent = 8 + 14 * min(len(path) - 1 if is_placed else 0, 12)
        ratios = [f"{ratio:.3g}" if abs(ratio) < 999.5 else number(ratio) for ratio in total.ratios]
        line = (
            f'<td class="name" style="padding-left:{indent}px" title="{text(" / ".join(path))}">'
            f'{name}{" <em>(partial)</em>" if total.is_partial else ""}</td><td><div class="bar">'
            f'<i class="inner" style="width:{_percent(self._totals[path], self._largest)}"></i>'
            f'<i style="width:{_percent(self._own[path], self._largest)}"></i></div></td>'
            + cells("td", [f"{total.calls:,}", self._show(self._totals[path]), *ratios])
        )
        if len(contents.threads) > 1:
            strip = self._strip(total, contents.rows[path])
            line += f"{self._spread_cells(total.threads)}<td>{strip}</td>"
        if contents.rank_count > 1:
            line += self._spread_cells(total.ranks)
        return line

    def _spread_cells(self, spreads: RegionSpread) -> str:
        spread = self._spread(spreads)
        mark = ' class="hot"' if self._stands_out(spread.maximum, spread.mean) else ""
        usual = cells("td", [self._show(spread.minimum), self._show(spread.mean)])
        return f"{usual}<td{mark}>{self._show(spread.maximum)}</td>"

    def _strip(self, total: RegionTotal, rows: _Rows) -> str:
        threads = self._contents.threads
        spread, group = self._spread(total.threads), math.ceil(len(threads) / _MOST_COLUMNS)
        columns = []
        for start in range(0, len(threads), group):
            present = [
                (self._of(rows[key]), key) for key in threads[start : start + group] if key in rows
            ]
            if not present:
                columns.append("<i></i>")
                continue
            value, thread = max(present)
            mark = ' class="hot"' if self._stands_out(value, spread.mean) else ""
            columns.append(
                f'<i{mark} style="height:{_percent(value, spread.maximum)}" '
                f'title="{_thread_name(thread)}: {self._show(value)}"></i>'
            )
        return f'<div class="strip">{"".join(columns)}</div>'

    def _names(self) -> str:
        largest = sorted(self._contents.by_name, key=lambda each: -self._of(each[0]))
        lines = [
            f'<td class="name">{text(total.region[0])}</td>{self._spread_cells(total.threads)}'
            f"<td>{self._strip(total, rows)}</td>"
            for total, rows in largest[:_MOST_REGIONS]
        ]
        headings = f'<th class="left">Name</th>{_SPREAD_HEADINGS}'
        legend = "Different threads began these within different regions."
        return f"<h2>By name</h2><p>{legend}</p>{table(headings, lines)}" if lines else ""

    def _threads(self) -> str:
        if len(self._loads) < 2:
            return ""
        busiest = self._loads.most_common(_MOST_THREADS)
        mean, most = sum(self._loads.values()) / len(self._loads), busiest[0][1]
        lines = [
            f'<td class="left">{_thread_name(thread)}</td><td>{self._show(load)}</td>'
            f'<td style="width:75%"><div class="bar">'
            f'<i class="{"hot" if self._stands_out(load, mean) else ""}" '
            f'style="width:{_percent(load, most)}"></i>'
            f'<i class="mean" style="left:{_percent(mean, most)}"></i></div></td>'
            for thread, load in busiest
        ]
        legend = (
            f"Each thread's outermost regions together. The line is the mean, {self._show(mean)}."
        )
        if len(busiest) < len(self._loads):
            legend += f" These are the {len(busiest)} busiest of {len(self._loads):,} threads."
        headings = '<th class="left">Thread</th><th>Total</th><th></th>'
        return f"<h2>Threads</h2><p>{legend}</p>{table(headings, lines)}"


def render(report: Report) -> str:
    """The page."""
    contents = _Contents(report)
    figures = ["Wall time", *report.events()] if contents.totals else []
    tabs = "".join(
        f'<input type="radio" name="figure" id="f{index}"{"" if index else " checked"}>'
        f'<label for="f{index}">{text(figure)}</label>'
        for index, figure in enumerate(figures)
    )
    switches = "".join(
        f"#f{index}:checked ~ section:nth-of-type({index + 1}) {{ display: block; }}\n"
        for index in range(len(figures))
    )
    views = "\n".join(_View(contents, index - 1).render() for index in range(len(figures)))
    summary = (
        f"<p>{many(len(contents.totals), 'region')} on {many(len(contents.threads), 'thread')} "
        f"of {many(contents.rank_count, 'rank')}</p>\n"
    )
    body = f"{summary}{notes(report._notes().splitlines())}{tabs}\n{views}"
    return page("Region report", STYLE + switches, body)
