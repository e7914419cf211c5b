"""Reads a report's rows.

A merge checks millions of values. So each member is checked for all rows at once, and row by row
only to find the one at fault.
"""

from __future__ import annotations

from itertools import chain, repeat
from typing import Any, Callable, Iterable, Sequence, TypeVar

from papi._reports.checks import INT32, INT64, MOST_NS, integer, member, shown, texts
from papi._reports.model import UNKNOWN, Column, DamageError, Row, Times

_MOST_DEPTH = 1024
_ENDED_THREADS = -2  # the lowest of the IDs that stand for many threads
_Checked = TypeVar("_Checked")


def _by_row(values: Iterable[Any], check: Callable[[Any], _Checked]) -> list[_Checked]:
    checked = []
    for number, value in enumerate(values, 1):
        try:
            checked.append(check(value))
        except DamageError as error:
            raise DamageError(f"in row {number}, {error}") from None
    return checked


def _require(are_sound: Sequence[bool], complaint: str) -> None:
    if not all(are_sound):
        raise DamageError(f"in row {are_sound.index(False) + 1}, {complaint}")


def _members(items: list[Any], key: str, kind: type, default: object = None) -> list[Any]:
    values = [item.get(key, default) for item in items]
    if {*map(type, values)} == {kind}:
        return values
    return _by_row(items, lambda item: member(item, key, kind, default))


def _integers(
    items: list[Any], key: str, least: int, limit: int, *, default: object = None, what: str = ""
) -> list[int]:
    values = [item.get(key, default) for item in items]
    if {*map(type, values)} == {int} and least <= min(values) and max(values) < limit:
        return values
    return _by_row(values, lambda value: integer(value, what + shown(key), least, limit))


def _named_integers(holders: list[Any], names: list[str], least: int, what: str) -> Iterable[Any]:
    """For each row, a number for each name."""
    columns = [_integers(holders, name, least, INT64, what=what) for name in names]
    return zip(*columns) if names else repeat(())


def _named(kind: Any, *fields: Iterable[Any]) -> Iterable[Any]:
    """A named tuple for each row. This is what their _make does, without a Python call for each."""
    return map(tuple.__new__, repeat(kind), zip(*fields))


def _regions(items: list[Any]) -> list[list[str]]:
    regions = _members(items, "region", list)
    try:
        texts([*chain.from_iterable(regions)], '"region"')
    except DamageError:
        _by_row(regions, lambda region: texts(region, '"region"'))
    _require(
        [0 < len(region) <= _MOST_DEPTH and all(region) for region in regions],
        f'"region" must hold 1 to {_MOST_DEPTH} names, none of them empty',
    )
    return regions


def _require_distinct(places: list[Any]) -> None:
    if len({*places}) < len(places):
        seen: dict[object, int] = {}
        for number, place in enumerate(places, 1):
            if (first := seen.setdefault(place, number)) != number:
                complaint = f"its rank, thread and region are those of row {first}"
                raise DamageError(f"in row {number}, {complaint}")


def _parts(item: dict[str, Any], counts: dict[str, int]) -> dict[str, list[int]]:
    parts = {event: member(member(item, "parts", dict), event, list) for event in counts}
    if any(len(parts[event]) != count for event, count in counts.items()):
        raise DamageError('a list in "parts" has the wrong length')
    return {
        event: [integer(each, "a part", 1 - INT64, INT64) for each in its]
        for event, its in parts.items()
    }


def _times(items: list[Any]) -> Iterable[Times]:
    firsts, lasts = (
        _integers(items, key, 1 - MOST_NS, MOST_NS, default=0) for key in ("first_ns", "last_ns")
    )
    _require([first <= last for first, last in zip(firsts, lasts)], "its times run backwards")
    shares, cpus, others = (
        _integers(items, key, UNKNOWN, MOST_NS, default=UNKNOWN)
        for key in ("elapsed_share_ns", "cpu_ns", "other_cpu_ns")
    )
    lost_calls = _integers(items, "lost_calls", 0, MOST_NS, default=0)
    are_estimates = _members(items, "elapsed_estimated", bool, False)
    return _named(Times, firsts, lasts, shares, lost_calls, cpus, others, are_estimates)


def read_rows(
    items: list[Any], columns: dict[str, Column], work: list[str], recording_count: int
) -> list[Row]:
    """Gives the rows, or raises DamageError."""
    _require([type(item) is dict for item in items], "something stands in place of an object")
    regions = _regions(items)
    given = _members(items, "counts", dict)
    counts = _named_integers(given, [*columns], 1 - INT64, "the count of ")
    _require(
        [len(each) == len(columns) for each in given],
        '"counts" has an event that is not in "events"',
    )
    ranks = _integers(items, "rank", 0, INT32)
    threads = _integers(items, "thread", _ENDED_THREADS, INT64)
    calls, walls = (_integers(items, key, 0, INT64) for key in ("calls", "wall_ns"))
    recordings = _integers(items, "recording", 0, INT32, default=0)
    _require(
        [each < recording_count for each in recordings], 'its "recording" is not in "recordings"'
    )
    _require_distinct([*zip(ranks, threads, recordings, map(tuple, regions))])
    part_counts = {event: its.part_count for event, its in columns.items() if its.part_count}
    parts = _by_row(items, lambda item: _parts(item, part_counts)) if part_counts else repeat({})
    amounts = _named_integers(_members(items, "work", dict) if work else [], work, 0, "the work ")
    are_partial = _members(items, "partial", bool, False)
    fields = ranks, threads, regions, calls, walls, counts, are_partial, parts, recordings, amounts
    return [*_named(Row, *fields, _times(items))]
