"""A report's rows, arranged for its page."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import TYPE_CHECKING, Dict, Iterator

from papi._pages.balance import Balance, Path, Thread, Times

if TYPE_CHECKING:
    from papi._papi import Report
    from papi._records import RegionRow

Rows = Dict[Thread, "RegionRow"]


def _rows_of(report: Report) -> dict[Path, Rows]:
    rows: dict[Path, Rows] = defaultdict(dict)
    for row in report.rows():
        rows[row.region][row.rank, row.thread] = row
    return dict(rows)


def is_one_thread(thread: Thread) -> bool:
    """A row with a negative ID is the sum of many threads, and is compared with no other."""
    return thread[1] >= 0


class Contents:
    """What every view shows."""

    def __init__(self, report: Report) -> None:
        self.ratios = report.ratios()
        self.counts_processes = report.counts_processes()
        self.kinds = report.kinds()
        self.totals = {total.region: total for total in report.totals()}
        self.has_estimates = any(total.is_estimate for total in self.totals.values())
        self.has_elapsed = all(total.elapsed_ns >= 0 for total in self.totals.values())
        self.time_name = "Elapsed time" if self.has_elapsed else "Longest thread's time"
        self.rows = _rows_of(report)
        named = report._by_name()
        rows_by_name = _rows_of(named)
        self.by_name = [(total, rows_by_name[total.region]) for total in named.totals()]
        members = {thread for rows in self.rows.values() for thread in rows}
        self.threads = sorted(filter(is_one_thread, members))
        self.rank_count = len({rank for rank, _ in members})
        # With one thread in each, the ranks' figures would repeat the threads'.
        self.has_ranks_of_threads = 1 < self.rank_count < len(self.threads)
        self.enclosed = [each for path in self.totals for each in self._enclosures(path)]
        # A team's region has one path on its master and another on the workers. `joined` gives the
        # master's for both, and `inner` the regions within each, by those paths.
        self.joined = self._join_teams()
        self.parts: dict[Path, list[Path]] = defaultdict(list)
        self.inner: dict[Path, list[Path]] = defaultdict(list)
        self.paths_by_name: dict[str, list[Path]] = defaultdict(list)
        for path in self.totals:
            self.paths_by_name[path[-1]].append(path)
            self.parts[self.joined[path]].append(path)
            if self.joined[path] == path:
                self.inner[self.joined.get(path[:-1], path[:-1])].append(path)
        times = {path: self._times(parts) for path, parts in self.parts.items()}
        calls = {path: self.totals[path].threads.calls.maximum for path in times}
        # A process's regions may overlap, so their times do not add up.
        # Simulated threads take turns, so their times show no waiting.
        has_no_waits = self.counts_processes or report.is_simulated()
        self.balance = Balance(times, calls, {} if has_no_waits else self.inner)
        # The regions that a master holds while its team works.
        self.held = {
            outer
            for outer, paths in self.inner.items()
            if outer in times and any(times[path].keys() - times[outer].keys() for path in paths)
        }

    def _enclosures(self, path: Path) -> Iterator[tuple[Path, Rows]]:
        """The region's rows, by the nearest region around them on their own thread, or else ()."""
        rest = self.rows[path]
        while rest and (path := path[:-1]):
            if outer := self.rows.get(path):
                yield path, {thread: row for thread, row in rest.items() if thread in outer}
                rest = {thread: row for thread, row in rest.items() if thread not in outer}
        yield (), rest

    def _join_teams(self) -> dict[Path, Path]:
        on_workers: dict[Path, Path] = {}
        on_master: dict[Path, Path] = {}
        masters = set()
        for path in self.totals:
            twin = (*on_workers.get(path[:-1], ()), path[-1])
            is_circular = path[:1] in on_master or twin[0] in masters
            rows = self.rows.get(twin)
            if rows and not is_circular and rows.keys().isdisjoint(self.rows[path]):
                on_workers[path] = twin
                on_master.setdefault(twin, path)
                masters.add(path[0])
        return {path: on_master.get(on_workers.get(path, path), path) for path in self.totals}

    def _times(self, paths: list[Path]) -> Times:
        times: Counter[Thread] = Counter()
        for path in paths:
            rows = self.rows[path]
            times.update({thread: rows[thread].wall_ns for thread in filter(is_one_thread, rows)})
        return times
