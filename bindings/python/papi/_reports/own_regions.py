"""Reads the files that libpapi writes for its own regions, PAPI_hl_region_begin and the rest."""

from __future__ import annotations

import hashlib
import os
import re
import zlib
from collections.abc import Iterator
from typing import Any, Dict, List, Tuple

from papi._reports.model import DamageError

_NUMBER = re.compile(r"-?[0-9]{1,19}")
_SHARED = re.compile(r"(?!appio:|perf_event:)\w+:::|\w+_unc_")
_MOST_DEPTH = 1024
_NOT_EVENTS = ("name", "parent_region_id", "region_count", "cycles", "real_time_nsec")
_FROM_PAPI_6 = (
    "PAPI 6 records neither nesting nor which events were =instant, and its wall times are "
    "estimated from cycles"
)

# The region from the outermost inwards, its calls, its wall time, and libpapi's object for it.
_Entry = Tuple[List[str], int, int, Dict[str, Any]]


def is_one(document: object) -> bool:
    """Whether libpapi wrote the document."""
    return isinstance(document, dict) and "threads" in document and "format" not in document


def as_report(document: Any, path: str) -> dict[str, Any]:
    """Gives the same figures as a report's JSON, for its reader to check. Raises DamageError."""
    is_papi_6 = isinstance(document["threads"], list)
    definitions = _object(document.get("event_definitions", {}), '"event_definitions"')
    types = {name: _type(facts, name) for name, facts in definitions.items()}
    # Only a difference adds up over calls, whichever other types libpapi has or will have.
    levels = {name: kind for name, kind in types.items() if kind != "delta"}
    rank = _rank(path)
    events: list[str] | None = None
    rows: dict[tuple[object, ...], dict[str, Any]] = {}
    for thread, (region, calls, wall_ns, values) in _entries(document, is_papi_6):
        names = [key for key in values if key not in _NOT_EVENTS and key not in levels]
        events = names if events is None else events
        if set(names) != set(events):
            raise DamageError(f"the region {region[-1]!r} has other events than the first")
        place = {"rank": rank, "thread": thread, "region": region}
        empty = {**place, "calls": 0, "wall_ns": 0, "counts": dict.fromkeys(events, 0)}
        row = rows.setdefault((thread, *region), empty)
        row["calls"] += calls
        row["wall_ns"] += wall_ns
        for event in events:
            count = _number(values, event)
            if count < 0:
                raise DamageError(
                    f"{event} fell by {-count} in the region {region[-1]!r}, so it is no count. "
                    f"Record it as {event}=instant"
                )
            row["counts"][event] += count
    return {
        "format": 3,
        # The file names no host, so all its kin are taken to share such a counter.
        "kinds": {
            name: {"kind": "node" if _SHARED.match(name) else "thread"} for name in events or []
        },
        "events": events or [],
        "rows": list(rows.values()),
        "sources": [hashlib.sha256(ascii((rank, document)).encode()).hexdigest()[:32]],
        "skipped": [
            {
                "event": name,
                "reason": f"libpapi recorded it as {kind}, so its values cannot be added up",
            }
            for name, kind in levels.items()
        ],
        "notes": [{"code": "remark", "detail": f"{_FROM_PAPI_6}."}] if is_papi_6 else [],
    }


def _rank(path: str) -> int:
    """Only the name has it. With no launcher, libpapi picks a number or letters at random."""
    name = os.path.basename(os.fsdecode(path))
    found = re.match(r"rank_([0-9]{1,9})(\.|$)", name)
    return int(found[1]) if found else zlib.crc32(os.fsencode(name)) % 1_000_000


def _object(value: object, what: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise DamageError(f"{what} must be an object, as in the files of PAPI's own regions")
    return value


def _type(facts: object, event: str) -> str:
    kind = _object(facts, f"the definition of {event}").get("type")
    if not (isinstance(kind, str) and re.fullmatch(r"[\w-]{1,64}", kind)):
        raise DamageError(f'the "type" of {event} must be a word, such as "delta" or "instant"')
    return kind.lower()


def _number(holder: dict[str, Any], key: str) -> int:
    value = holder.get(key)
    if isinstance(value, dict):  # The region has reads within it too.
        value = value.get("region_value", value.get("total"))
    if type(value) not in (str, int) or not _NUMBER.fullmatch(str(value)):
        raise DamageError(f'a "{key}" in it is missing, or is not a whole number')
    return int(str(value))


def _entries(document: dict[str, Any], is_papi_6: bool) -> Iterator[tuple[int, _Entry]]:
    threads = document["threads"]
    if is_papi_6:
        megahertz = _number(document, "cpu in mhz")
        for number, thread in enumerate(threads):
            for entry in _totals(_object(thread, "a thread").get("regions"), megahertz):
                yield number, entry
        return
    for key, thread in _object(threads, '"threads"').items():
        number = _number({"thread": key}, "thread")
        for entry in _calls(_object(_object(thread, "a thread").get("regions"), '"regions"')):
            yield number, entry


def _calls(regions: dict[str, Any]) -> Iterator[_Entry]:
    """From PAPI 7, each call has an object, with a higher number than the call around it."""
    paths: dict[int, list[str]] = {-1: []}
    by_number = {_number({"region": key}, "region"): value for key, value in regions.items()}
    for number in sorted(by_number):
        values = _object(by_number[number], "a region")
        outer, name = paths.get(_number(values, "parent_region_id")), values.get("name")
        if outer is None or len(outer) >= _MOST_DEPTH or not isinstance(name, str):
            raise DamageError(f"region {number} lacks its name or its parent, or is too deep")
        paths[number] = [*outer, name or '""']
        yield paths[number], 1, _number(values, "real_time_nsec"), values


def _totals(regions: object, megahertz: int) -> Iterator[_Entry]:
    """In PAPI 6, each name has an object."""
    if not isinstance(regions, list):
        raise DamageError('"regions" must be a list, as in the files of PAPI 6')
    for region in regions:
        for name, given in _object(region, "a region").items():
            values = _object(given, "a region")
            wall_ns = _number(values, "cycles") * 1000 // megahertz if megahertz > 0 else 0
            yield [name or '""'], _number(values, "region_count"), wall_ns, values
