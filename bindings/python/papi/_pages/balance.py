"""Tells the work that threads wait for from their waiting, by the regions' times alone.

Waiting evens threads out: who leaves the work early stays longer in the wait. That holds for a busy
spin as for a sleep, so CPU time is no guide, and neither is a region's name.
"""

from __future__ import annotations

from collections import defaultdict
from typing import Dict, List, NamedTuple, Sequence, Tuple

Path = Tuple[str, ...]
Thread = Tuple[int, int]  # the rank and the thread's ID
Times = Dict[Thread, int]
_Vector = List[float]

# Threads differ if their range is this share of the longest time in any region.
_NOTICEABLE = 0.05
# A wait is matched against at most this many uneven regions before it.
_MOST_CAUSES = 8
# In the place of a path's last name: the time outside the regions within its parent.
REST = ""


class Imbalance(NamedTuple):
    """The team's threads differ in `work`, and make up for it in `wait`."""

    work: Path
    wait: Path
    team: list[Thread]
    is_certain: bool  # otherwise the two may be the other way round


def _covariance(one: Sequence[float], other: Sequence[float]) -> float:
    mean = sum(one) / len(one)
    return sum((a - mean) * b for a, b in zip(one, other)) / len(one)


def correlation(one: Sequence[float], other: Sequence[float]) -> float:
    """From -1 to 1, or 0 if either does not vary."""
    product = _covariance(one, one) * _covariance(other, other)
    return _covariance(one, other) / product**0.5 if product > 0 else 0


def _added(vectors: list[_Vector]) -> _Vector:
    return [sum(each) for each in zip(*vectors)]


def _cancel(one: _Vector, other: _Vector) -> bool:
    """Whether together they are far more even than the less even of the two."""
    both = _added([one, other])
    return _covariance(both, both) < 0.3 * max(_covariance(one, one), _covariance(other, other))


def _later_waits(earlier: _Vector, later: _Vector, calls: int, *, is_ordered: bool) -> bool | None:
    """Of two that cancel, tells whether the later is the wait, or None if nothing shows it."""
    if is_ordered and calls == 1:
        return True  # Nothing waits for work that has yet to begin.
    # The last thread to arrive hardly waits, but all threads usually have some work.
    margin = 0.03 * (max(later) - min(later))
    if min(earlier) > 3 * min(later) + margin:
        return True
    if not is_ordered:
        return False if min(later) > 3 * min(earlier) + margin else None
    # In a loop that waits first, the last call's work is left over, since no wait follows it.
    calls_left_over = calls * _covariance(later, _added([earlier, later]))
    calls_left_over /= _covariance(later, later)
    has_call_left_over = 0.5 < calls_left_over < 2
    if min(later) > min(earlier) + margin:
        return False if has_call_left_over else True if abs(calls_left_over) < 0.25 else None
    return None if has_call_left_over else True


class Balance:
    """The imbalances among regions, which come in the order in which they were first begun."""

    def __init__(
        self, times: dict[Path, Times], calls: dict[Path, int], inner: dict[Path, list[Path]]
    ) -> None:
        self.imbalances: list[Imbalance] = []
        self.waits: set[Path] = set()
        self.doubtful: set[Path] = set()  # which may be work or waiting
        self._times, self._calls, self._inner = dict(times), calls, inner
        self._least = _NOTICEABLE * max(
            (time for each in times.values() for time in each.values()), default=0
        )
        for outer, siblings in inner.items():
            self._search(outer, siblings)

    def vector(self, path: Path, team: list[Thread]) -> _Vector:
        """Each thread's time in the region."""
        return [self._times[path].get(thread, 0) for thread in team]

    def _is_uneven(self, path: Path, team_size: int) -> bool:
        values = self._times[path].values() or [0]
        return max(values) - (min(values) if len(values) == team_size else 0) > self._least

    def _search(self, outer: Path, siblings: list[Path]) -> None:
        team_size = len(set().union(*(self._times[path] for path in siblings)))
        pending: list[Path] = []
        for path in siblings:
            if self._is_uneven(path, team_size):
                pending = [] if self._match(pending, path) else [*pending, path][-_MOST_CAUSES:]
        # The wait, or the work, may have no region of its own.
        if pending and len(self._times.get(outer, ())) == team_size:
            rest: Times = defaultdict(int, self._times[outer])
            for path in siblings:
                for thread, time in self._times[path].items():
                    rest[thread] = max(rest[thread] - time, 0)
            self._times[(*outer, REST)] = rest
            if self._is_uneven((*outer, REST), team_size):
                self._match(pending, (*outer, REST))

    def _match(self, pending: list[Path], last: Path) -> bool:
        """Looks for the fewest regions before `last` that it evens out."""
        near = [
            path for path in pending if not self._times[path].keys().isdisjoint(self._times[last])
        ]
        for start in reversed(range(len(near))):
            causes = near[start:]
            team = sorted(set().union(*(self._times[path] for path in [*causes, last])))
            vectors = {path: self.vector(path, team) for path in causes}
            earlier, later = _added([*vectors.values()]), self.vector(last, team)
            if not _cancel(earlier, later):
                continue
            first = min(causes, key=lambda path: _covariance(vectors[path], later))
            # Every thread of a team enters its wait, though an idle one may skip the work.
            has_all = [len(self._times[path]) == len(team) for path in (first, last)]
            holder, shared = (first, last) if has_all[1] else (last, first)
            if not any(has_all) or (not all(has_all) and self._holds(holder, shared[-1])):
                continue
            later_waits: bool | None = has_all[1]
            if all(has_all):
                is_ordered = last[-1] != REST
                later_waits = _later_waits(
                    earlier, later, self._calls[first], is_ordered=is_ordered
                )
            work, wait = (last, first) if later_waits is False else (first, last)
            self.imbalances.append(Imbalance(work, wait, team, later_waits is not None))
            if later_waits is None:
                self.doubtful.update(self.varying_with(work, team), self.varying_with(wait, team))
            else:
                self.waits.update(self.varying_with(wait, team))
            return True
        return False

    def _holds(self, outer: Path, name: str) -> bool:
        """Whether that name is within the region, as a master has its part of the team's work."""
        within = list(self._inner.get(outer, ()))
        for path in within:
            within += self._inner.get(path, ())
        return any(path[-1] == name for path in within)

    def near_longest(self, path: Path, team: list[Thread]) -> float:
        """The time in the region from which a thread counts as one of those that take longest."""
        times = self.vector(path, team)
        return max(times) - 0.05 * (max(times) - min(times))

    def excess(self, imbalance: Imbalance) -> float:
        """The time that even work would save."""
        times = self.vector(imbalance.work, imbalance.team)
        return max(times) - sum(times) / len(times)

    def varying_with(self, path: Path, team: list[Thread], share: float = 0.3) -> list[Path]:
        """The region, and then those within it that have that share of its unevenness."""
        whole, found = self.vector(path, team), [path]
        least = share * _covariance(whole, whole)
        for outer in found:
            found += [
                each
                for each in self._inner.get(outer, ())
                if _covariance(whole, self.vector(each, team)) > least
            ]
        return found
