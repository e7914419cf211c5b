"""A report as one HTML page, with no script and nothing to fetch. The core computes its totals."""

from __future__ import annotations

import math
from collections import Counter
from typing import TYPE_CHECKING

from papi._pages.balance import REST, Imbalance, Path, Thread, correlation
from papi._pages.contents import Contents, Rows, is_one_thread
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


def _thread_name(thread: Thread) -> str:
    return f"rank {thread[0]}, thread {thread[1]}"


def _percent(part: float, whole: float) -> str:
    return f"{min(max(100 * part / whole, 0), 100) if whole > 0 else 0:.1f}%"


def _region_name(path: Path) -> str:
    if path[-1] == REST:
        return f"{_region_name(path[:-1])}, outside the regions within it"
    return text(" / ".join(path))


class _View:
    """The charts of one figure: the time (event -1), or an event."""

    def __init__(self, contents: Contents, event: int) -> None:
        self._contents, self._event = contents, event
        self._totals = {path: self._total(total) for path, total in contents.totals.items()}
        # A process's regions may overlap, and other kinds of event are not a thread's own work. So
        # their regions are neither added nor taken from each other.
        self._is_own = event < 0 or contents.kinds[event] == "thread"
        self._adds_up = self._is_own and not contents.counts_processes
        # For each region and thread, the part that is outside the regions within it.
        self._rest = {path: self._values(path) for path in contents.totals}
        for outer, rows in contents.enclosed if self._adds_up else ():
            for thread, row in rows.items() if outer else ():
                self._rest[outer][thread] = max(self._rest[outer][thread] - self._of(row), 0)
        self._waits = {path for path in contents.totals if self._is_waiting(path)}
        self._awaited = {
            path: contents.balance.near_longest(each.work, each.team)
            for each in contents.balance.imbalances
            if each.is_certain and event < 0
            for path in contents.parts.get(each.work, ())
        }
        self._own = {path: self._own_part(path) for path in contents.totals}
        self._loads: Counter[Thread] = Counter()
        for path, rest in self._rest.items() if self._adds_up else ():
            if not self._rests_idly(path) and contents.joined[path] not in contents.held:
                self._loads.update({thread: rest[thread] for thread in filter(is_one_thread, rest)})
        self._largest = max(self._totals.values())
        self._busiest = max(
            self._spread(total.threads).maximum for total in contents.totals.values()
        )

    def _values(self, path: Path) -> dict[Thread, int]:
        return {thread: self._of(row) for thread, row in self._contents.rows[path].items()}

    def _total(self, total: RegionTotal) -> int:
        if self._event >= 0:
            return total.counts[self._event]
        return total.elapsed_ns if self._contents.has_elapsed else total.threads.wall_ns.maximum

    def _follows_time(self, path: Path) -> bool:
        """A spin adds to some events, such as cycles, and leaves others to real work."""
        contents = self._contents
        rows = [row for part in contents.parts[path] for row in contents.rows[part].values()]
        return correlation([row.wall_ns for row in rows], [self._of(row) for row in rows]) > 0.8

    def _is_waiting(self, path: Path) -> bool:
        joined = self._contents.joined[path]
        is_wait = self._adds_up and joined in self._contents.balance.waits
        return is_wait and (self._event < 0 or self._follows_time(joined))

    def _rests_idly(self, path: Path) -> bool:
        """Whether the part outside the regions within it is waiting."""
        contents = self._contents
        if (*contents.joined[path], REST) not in contents.balance.waits:
            return path in self._waits
        return self._event < 0 or self._follows_time(contents.joined[path])

    def _time_taken(self, joined: Path) -> int:
        """How long a team's region holds up its master."""
        contents, parts = self._contents, self._contents.parts[joined]
        if joined in contents.balance.waits:
            return min(contents.totals[part].threads.wall_ns.minimum for part in parts)
        return max(self._totals[part] for part in parts)

    def _own_part(self, path: Path) -> float:
        """Its total, less the regions within it, and less what threads spend waiting there."""
        contents, rest = self._contents, self._rest[path]
        if not self._adds_up:
            return self._totals[path]
        joined = contents.joined[path]
        if self._rests_idly(path):
            least = min(min(self._rest[part].values()) for part in contents.parts[joined])
            return least * (1 if self._event < 0 else len(rest))
        if self._event >= 0:
            return sum(rest.values())
        if joined in contents.held:  # A master that finishes first waits there for its team.
            within = sum(map(self._time_taken, contents.inner[joined]))
            return max(min(self._totals[path] - within, max(rest.values())), 0)
        # Threads that ran one after another make the total longer than any one of them.
        longest = max(self._values(path).values())
        return max(rest.values()) * self._totals[path] / (longest or 1)

    def _of(self, holder: RegionRow | RegionTotal) -> int:
        return holder.wall_ns if self._event < 0 else holder.counts[self._event]

    def _spread(self, spreads: RegionSpread) -> Spread:
        return spreads.wall_ns if self._event < 0 else spreads.counts[self._event]

    def _show(self, value: float) -> str:
        is_time = self._event < 0
        mark = "~" if self._contents.has_estimates and not is_time else ""
        for unit, size in _TIME_UNITS if is_time else _COUNT_UNITS:
            if value >= size:
                return f"{mark}{value / size:,.{2 if value < 10 * size else 1}f} {unit}"
        return f"{mark}{value:,.0f}{' ns' if is_time else ''}"

    def _estimate_mark(self, path: Path) -> str:
        is_elapsed = self._event < 0 and self._contents.has_elapsed
        return "~" * (is_elapsed and self._contents.totals[path].is_elapsed_estimate)

    def _stands_out(self, value: float, mean: float) -> bool:
        return 0 < _OVERLOAD * mean <= value and value - mean >= _NOTICEABLE * self._busiest

    def _is_hot(self, path: Path, value: float, spread: Spread, *, is_rank: bool = False) -> bool:
        """With many busy threads, those that the idle ones wait for are hardly above the mean."""
        if path in self._awaited and not is_rank:
            return value >= self._awaited[path]
        return not self._is_doubtful(path) and self._stands_out(value, spread.mean)

    def _is_doubtful(self, path: Path) -> bool:
        """Whether the region is waiting, or may be."""
        return path in self._waits or self._contents.joined[path] in self._contents.balance.doubtful

    def _path_named(self, total: RegionTotal) -> Path:
        """A path that stands for the regions of one name: a wait, if any of them is."""
        paths = self._contents.paths_by_name[total.region[0]]
        return max(paths, key=lambda path: (self._is_doubtful(path), path in self._awaited))

    def render(self) -> str:
        """The view's section."""
        parts = self._cards(), self._regions(), self._names(), self._threads()
        return f"<section>{''.join(parts)}</section>"

    def _cards(self) -> str:
        path = max(self._own, key=self._own.__getitem__)
        detail = " outside the regions within it" * self._adds_up
        if self._adds_up and (self._event >= 0 or len(self._contents.threads) == 1):
            whole = sum(sum(rest.values()) for rest in self._rest.values())
            detail += f", {_percent(self._own[path], whole)} of the whole"
        cards = [
            f"{'Slowest' if self._event < 0 else 'Costliest' if self._is_own else 'Highest'} region"
            f"<b>{_region_name(path)}</b>{self._estimate_mark(path)}{self._show(self._own[path])}{detail}"
        ]
        if len(self._contents.threads) > 1 and self._is_own:
            cards.append(self._overload_card())
        return f'<div class="cards">{cells("div", cards)}</div>'

    def _longest(self, rows: Rows) -> Thread:
        return max(rows, key=lambda thread: (is_one_thread(thread), self._of(rows[thread])))

    def _wait_card(self, imbalance: Imbalance) -> str:
        balance, team = self._contents.balance, imbalance.team
        waits = balance.vector(imbalance.wait, team)
        # The innermost region that has most of the unevenness is the most useful one to name.
        work = balance.varying_with(imbalance.work, team, 0.8)[-1]
        times = balance.vector(work, team)
        most, mean = max(times), sum(times) / len(times)
        found = f"{self._show(most)} in {_region_name(work)}"
        wait = f"up to {self._show(max(waits))} in {_region_name(imbalance.wait)}"
        if not imbalance.is_certain:
            return (
                f"Overloaded thread<b>Cannot tell</b>Some threads spend up to {found}, and others "
                f"{wait}. Either may be waiting for the other."
            )
        limit = balance.near_longest(work, team)
        alike = sum(time >= limit for time in times) - 1
        return (
            f'Overloaded thread<b class="hot">{_thread_name(team[times.index(most)])}'
            f"{f', and {alike:,} more' * bool(alike)}</b>"
            f"{found}, {most / mean:.1f} times the mean. Others wait {wait}."
        )

    def _overload_card(self) -> str:
        contents = self._contents
        split = {total.region[0] for total, _ in contents.by_name}
        regions = [
            (total, contents.rows[path])
            for path, total in contents.totals.items()
            if path[-1] not in split
            and not self._is_doubtful(path)
            and any(map(is_one_thread, contents.rows[path]))
        ]
        regions += [
            each for each in contents.by_name if not self._is_doubtful(self._path_named(each[0]))
        ]
        uneven = [
            (spread, total.region, rows)
            for total, rows in regions
            for spread in [self._spread(total.threads)]
            if self._stands_out(spread.maximum, spread.mean)
        ]
        # A thread that is slow in one region, and not in all together, holds nobody up.
        mean = sum(self._loads.values()) / (len(self._loads) or 1)
        loaded = {thread for thread, load in self._loads.items() if self._stands_out(load, mean)}
        uneven = [each for each in uneven if self._longest(each[2]) in loaded] or uneven
        worst = max((spread.maximum - spread.mean for spread, _, _ in uneven), default=0)
        if self._event < 0 and contents.balance.imbalances:
            imbalance = max(contents.balance.imbalances, key=contents.balance.excess)
            if contents.balance.excess(imbalance) >= 0.8 * worst:
                return self._wait_card(imbalance)
        if not uneven:
            return f"Overloaded thread<b>None</b>No thread stands out at {_OVERLOAD} times the mean"
        # An outer region inherits the excess of those within it, so the ratio breaks near ties.
        near = [each for each in uneven if each[0].maximum - each[0].mean >= 0.8 * worst]
        spread, path, rows = max(near, key=lambda each: each[0].maximum / each[0].mean)
        thread = self._longest(rows)
        return (
            f'Overloaded thread<b class="hot">{_thread_name(thread)}</b>'
            f"{self._show(spread.maximum)} in {_region_name(path)}, "
            f"{spread.maximum / spread.mean:.1f} times the mean"
        )

    def _regions(self) -> str:
        contents = self._contents
        largest = set(sorted(self._totals, key=lambda path: -self._totals[path])[:_MOST_REGIONS])
        totals = ["Total"] if self._event >= 0 else [contents.time_name]
        if self._event < 0 and len(contents.threads) > 1:
            totals.append("Summed over threads")
        headings = ["Calls", *totals, *map(text, contents.ratios)]
        spread = ""
        if len(contents.threads) > 1:
            spread = _SPREAD_HEADINGS
        if contents.has_ranks_of_threads:
            spread += cells("th", ["Rank min", "mean", "max"])
        legend = (
            f"A bar is the region's {contents.time_name.lower() if self._event < 0 else 'total'}."
        )
        if self._adds_up:
            waiting = ", or waiting for other threads" * bool(
                contents.balance.waits or contents.held
            )
            legend += f" Its pale part is spent in the regions within it{waiting}."
        if self._event < 0 and contents.has_ranks_of_threads:
            legend += " A rank's time is summed over its threads."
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

    def _region(self, total: RegionTotal, shown: set[Path]) -> str:
        path, contents = total.region, self._contents
        is_placed = path[:-1] in shown
        name = text(path[-1] if is_placed else " / ".join(path))
        indent = 8 + 14 * min(len(path) - 1 if is_placed else 0, 12)
        ratios = [f"{ratio:.3g}" if abs(ratio) < 999.5 else number(ratio) for ratio in total.ratios]
        totals = [self._estimate_mark(path) + self._show(self._totals[path])]
        if self._event < 0 and len(contents.threads) > 1:
            totals.append(self._show(total.wall_ns))
        remarks = " <em>(partial)</em>" * total.is_partial + " <em>(waiting)</em>" * (
            path in self._waits
        )
        line = (
            f'<td class="name" style="padding-left:{indent}px" title="{text(" / ".join(path))}">'
            f'{name}{remarks}</td><td><div class="bar">'
            f'<i class="inner" style="width:{_percent(self._totals[path], self._largest)}"></i>'
            f'<i style="width:{_percent(self._own[path], self._largest)}"></i></div></td>'
            + cells("td", [f"{total.calls:,}", *totals, *ratios])
        )
        if len(contents.threads) > 1:
            strip = self._strip(path, total, contents.rows[path])
            line += f"{self._spread_cells(path, total.threads)}<td>{strip}</td>"
        if contents.has_ranks_of_threads:
            line += self._spread_cells(path, total.ranks, is_rank=True)
        return line

    def _spread_cells(self, path: Path, spreads: RegionSpread, *, is_rank: bool = False) -> str:
        spread = self._spread(spreads)
        mark = ' class="hot"' if self._is_hot(path, spread.maximum, spread, is_rank=is_rank) else ""
        usual = cells("td", [self._show(spread.minimum), self._show(spread.mean)])
        return f"{usual}<td{mark}>{self._show(spread.maximum)}</td>"

    def _strip(self, path: Path, total: RegionTotal, rows: Rows) -> str:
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
            mark = ' class="hot"' if self._is_hot(path, value, spread) else ""
            columns.append(
                f'<i{mark} style="height:{_percent(value, spread.maximum)}" '
                f'title="{_thread_name(thread)}: {self._show(value)}"></i>'
            )
        return f'<div class="strip">{"".join(columns)}</div>'

    def _names(self) -> str:
        largest = sorted(self._contents.by_name, key=lambda each: -self._of(each[0]))
        lines = [
            f'<td class="name">{text(total.region[0])}</td>'
            f"{self._spread_cells(path, total.threads)}<td>{self._strip(path, total, rows)}</td>"
            for total, rows in largest[:_MOST_REGIONS]
            for path in [self._path_named(total)]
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
        contents = self._contents
        left_out = ["waiting"] * bool(contents.balance.waits)
        left_out += ["what a master spends around its team's regions"] * bool(contents.held)
        less = f", less {' and '.join(left_out)}" * bool(left_out)
        legend = f"Each thread's regions together{less}. The line is the mean, {self._show(mean)}."
        if len(busiest) < len(self._loads):
            legend += f" These are the {len(busiest)} busiest of {len(self._loads):,} threads."
        headings = '<th class="left">Thread</th><th>Total</th><th></th>'
        return f"<h2>Threads</h2><p>{legend}</p>{table(headings, lines)}"


def render(report: Report) -> str:
    """The page."""
    contents = Contents(report)
    times = [] if report.is_simulated() and report.events() else [contents.time_name]
    figures = [*times, *report.events()] if contents.totals else []
    tabs = "".join(
        f'<input type="radio" name="figure" id="f{index}"{"" if index else " checked"}>'
        f'<label for="f{index}">{text(figure)}</label>'
        for index, figure in enumerate(figures)
    )
    switches = "".join(
        f"#f{index}:checked ~ section:nth-of-type({index + 1}) {{ display: block; }}\n"
        for index in range(len(figures))
    )
    views = "\n".join(_View(contents, index - len(times)).render() for index in range(len(figures)))
    summary = (
        f"<p>{many(len(contents.totals), 'region')} on {many(len(contents.threads), 'thread')} "
        f"of {many(contents.rank_count, 'rank')}</p>\n"
    )
    body = f"{summary}{notes(report._notes().splitlines())}{tabs}\n{views}"
    return page(f"Region report{', simulated' * report.is_simulated()}", STYLE + switches, body)
