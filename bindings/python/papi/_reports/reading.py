"""Reads one JSON report, and checks all of it. docs/reports.md has the format."""

from __future__ import annotations

import hashlib
import json
import os
import re
from typing import Any, BinaryIO, Sequence

from papi._reports import older, own_regions
from papi._reports.model import (
    RECORDING_TEXTS,
    UNKNOWN,
    Column,
    DamageError,
    Note,
    Recording,
    ReportFile,
    Row,
    Times,
)

FORMATS = (1, 2, 3)
_MOST_BYTES = 1_000_000_000
_MOST_EVENTS = 64
_MOST_DEPTH = 1024
_INT32, _INT64, _EXACT_FLOAT = 2**31, 2**63, 2**53
_MOST_NS = 2**60  # so that the core can add a few times together
_DOMAINS = ("", "user", "kernel", "all", "mixed")
_WHEN = ("first_ns", "last_ns", "elapsed_share_ns", "lost_calls")
_KINDS = {list: "a list", dict: "an object", str: "a string", bool: "true or false"}


def read(path: str) -> ReportFile:
    """Gives the file's report, or raises DamageError."""
    document = _load(path)
    return from_document(
        own_regions.as_report(document, path) if own_regions.is_one(document) else document
    )


def files_at(path: str) -> list[str]:
    """Gives the reports in a folder, or else the path itself."""
    if not os.path.isdir(path):
        return [path]
    # PAPI 6 gives the files of its own regions no ending.
    names = (name for name in os.listdir(path) if re.fullmatch(r"(?is).*\.json|rank_\w+", name))
    return [os.path.join(path, name) for name in sorted(names)]


def from_document(document: object) -> ReportFile:
    """The same as read, for JSON that has been parsed."""
    if not isinstance(document, dict) or "format" not in document:
        raise DamageError('it is JSON, but has no "format", so it is not a region report')
    version = _integer(document["format"], '"format"', 0, _INT32)
    if version not in FORMATS:
        raise DamageError(f"it has format {version}, and this papi reads formats 1 to 3")
    events = _texts(_member(document, "events", list), '"events"')
    if len(set(events)) != len(events) or len(events) > _MOST_EVENTS:
        raise DamageError(f'"events" must hold at most {_MOST_EVENTS} names, each once')
    kinds = _member(document, "kinds", dict, {} if version == 1 else None)
    columns = {event: _column(kinds.get(event, {} if version == 1 else None)) for event in events}
    recordings = [*map(_recording, _member(document, "recordings", list, []))] or [Recording()]
    work = _texts(_member(document, "work", list, []), '"work"')
    metrics = _member(document, "metrics", dict, {})
    _texts([*metrics, *metrics.values()], '"metrics"')
    rows = _rows(_member(document, "rows", list), columns, work, len(recordings))
    sources = _texts(_member(document, "sources", list, []), '"sources"')
    scope = _member(document, "scope", str, "thread")
    if scope not in ("thread", "process"):
        raise DamageError(f'"scope" is {_shown(scope)}, and must be "thread" or "process"')
    file = ReportFile(
        events=events,
        columns=columns,
        domains={event: _domain(kinds.get(event, {})) for event in events},
        work=work,
        metrics=metrics,
        recordings=recordings,
        rows=rows,
        sources=sources or [hashlib.sha256(repr(rows).encode()).hexdigest()[:32]],
        launched_ranks=_integer(document.get("launched_ranks", 0), '"launched_ranks"', 0, _INT32),
        is_multiplexed=_member(document, "multiplexed", bool, False),
        scope=scope,
        skipped=[_skipped(item) for item in _member(document, "skipped", list, [])],
        notes=[*map(_note, _member(document, "notes", list, []))] if version > 2 else [],
    )
    if version > 2:
        return file
    sentences = (
        _texts(_member(document, key, list, []), f'"{key}"') for key in ("coverage", "warnings")
    )
    return older.migrate(file, *sentences)


def _read_rest(file: BinaryIO, start: bytes) -> bytearray:
    """A pipe does not tell its size, so this also counts."""
    data, size = bytearray(start), os.fstat(file.fileno()).st_size
    while max(size, len(data)) <= _MOST_BYTES:
        if not (more := file.read(1 << 20)):
            return data
        data += more
    raise DamageError("it is larger than the limit of 1 GB")


def _load(path: str) -> object:
    try:
        with open(path, "rb") as file:
            start = file.read(4096)
            # This spares reading all of a core dump or a trace that a wildcard swept up.
            if not start.lstrip(b"\0\xef\xbb\xbf\xfe\xff \t\r\n").startswith(b"{"):
                raise DamageError(_describe_other(start))
            return json.loads(_read_rest(file, start), object_pairs_hook=_object)
    except OSError as error:
        raise DamageError(f"it cannot be read: {error.strerror}") from None
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        if not error.doc.rstrip().endswith("}"):
            raise DamageError(f"it is cut short, or is not JSON at {place}") from None
        raise DamageError(f"it is not JSON at {place}: {error.msg}") from None
    except MemoryError:
        raise DamageError("there is not enough memory to read it") from None
    except UnicodeDecodeError as error:
        raise DamageError(f"it is not UTF-8 at byte {error.start}") from None
    except (RecursionError, ValueError):
        raise DamageError("a value in it is too long or too deep") from None


def _describe_other(start: bytes) -> str:
    if not start.strip():
        return "it is empty"
    if b"rank,thread," in start[:16]:
        return "it is a report's CSV, and only its JSON can be merged"
    return "it does not start with {, so it is not a JSON report"


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) != len(pairs):
        keys = sorted(key for key, _ in pairs)
        twice = next(key for key, following in zip(keys, keys[1:]) if key == following)
        raise DamageError(f"an object in it has the key {_shown(twice)} twice")
    return members


def _shown(value: object) -> str:
    if isinstance(value, (list, dict)):
        return _KINDS[type(value)]
    text = json.dumps(value)
    return text if len(text) <= 60 else f"{text[:57]}..."


def _member(holder: dict[str, Any], key: str, kind: type, default: object = None) -> Any:
    value = holder.get(key, default)
    if type(value) is not kind:
        found = _shown(value) if key in holder else "missing"
        raise DamageError(f'"{key}" is {found}, and must be {_KINDS[kind]}')
    return value


def _integer(value: object, what: str, least: int, limit: int) -> int:
    # Tools such as pandas write 3 as 3.0.
    if type(value) is float and value.is_integer() and abs(value) <= _EXACT_FLOAT:
        value = int(value)
    if type(value) is not int or not least <= value < limit:
        found = "missing or null" if value is None else _shown(value)
        span = f"{'from 0 up ' if least == 0 else ''}that fits in {limit.bit_length()} bits"
        raise DamageError(f"{what} is {found}, and must be a whole number {span}")
    return value


def _integers(
    holder: dict[str, Any], keys: Sequence[str], least: int, limit: int, what: str = "{}"
) -> list[int]:
    """As _integer for several members. A merge checks millions, so they are first tried at once."""
    values: list[Any] = [*map(holder.get, keys)]
    for value in values:
        if type(value) is not int or not least <= value < limit:
            named = zip(values, keys)
            return [_integer(each, what.format(_shown(key)), least, limit) for each, key in named]
    return values


def _texts(values: list[Any], what: str) -> list[str]:
    try:
        if b"\0" not in "".join(values).encode():
            return values
    except TypeError:
        raise DamageError(f"{what} must hold only strings") from None
    except UnicodeEncodeError:
        pass
    raise DamageError(f"{what} holds a NUL, or half of a surrogate pair")


def _skipped(item: object) -> tuple[str, str]:
    if not isinstance(item, dict):
        raise DamageError('"skipped" must hold only objects')
    event, reason = _texts([_member(item, "event", str), _member(item, "reason", str)], '"skipped"')
    return event, reason


def _column(item: object) -> Column:
    if not isinstance(item, dict):
        raise DamageError('"kinds" must hold an object for each event')
    defaults = {"kind": "thread", "unit": "", "formula": ""}
    kind, unit, formula = _texts([_member(item, k, str, v) for k, v in defaults.items()], '"kinds"')
    if kind not in ("thread", "process", "node", "level", "formula"):
        raise DamageError(f"{_shown(kind)} is no kind of event")
    terms = _integer(item.get("terms"), '"terms"', 0, _INT32) if kind == "formula" else 0
    return Column(kind, unit, formula, 2 if kind == "level" else terms)


def _domain(item: dict[str, Any]) -> str:
    domain: str = _member(item, "domain", str, "")
    if domain not in _DOMAINS:
        raise DamageError(f"{_shown(domain)} is no domain")
    return domain


def _recording(item: object) -> Recording:
    if not isinstance(item, dict):
        raise DamageError('"recordings" must hold only objects')
    texts = {key: _member(item, key, str, "") for key in Recording._fields[:RECORDING_TEXTS]}
    _texts([*texts.values()], '"recordings"')
    numbers: dict[str, Any] = {
        key: _integer(item[key], f'"{key}"', 0, _MOST_NS // 512 if key.endswith("_us") else _INT64)
        for key in Recording._fields[RECORDING_TEXTS:]
        if key in item
    }
    return Recording(**texts, **numbers)


def _note(item: object) -> Note:
    if not isinstance(item, dict):
        raise DamageError('"notes" must hold only objects')
    optional = (_member(item, key, str, "") for key in ("subject", "detail", "file"))
    code, subject, detail, file = _texts([_member(item, "code", str), *optional], '"notes"')
    return Note(code, subject, _integer(item.get("number", 0), '"number"', 0, _INT64), detail, file)


def _times(item: dict[str, Any]) -> Times:
    first_ns, last_ns, share_ns, lost_calls = _integers(item, _WHEN, 1 - _MOST_NS, _MOST_NS)
    if last_ns < first_ns or share_ns < 0 or lost_calls < 0:
        raise DamageError("its times run backwards")
    cpu_ns = other_cpu_ns = UNKNOWN
    if "cpu_ns" in item:
        cpu_ns, other_cpu_ns = _integers(item, ("cpu_ns", "other_cpu_ns"), 0, _MOST_NS)
    is_estimate = "elapsed_estimated" in item and _member(item, "elapsed_estimated", bool)
    return Times(first_ns, last_ns, share_ns, lost_calls, cpu_ns, other_cpu_ns, is_estimate)


def _parts(item: dict[str, Any], counts: dict[str, int]) -> dict[str, list[int]]:
    parts = {event: _member(_member(item, "parts", dict), event, list) for event in counts}
    if any(len(parts[event]) != count for event, count in counts.items()):
        raise DamageError('a list in "parts" has the wrong length')
    return {
        event: [_integer(each, "a part", 1 - _INT64, _INT64) for each in its]
        for event, its in parts.items()
    }


def _rows(
    items: list[Any], columns: dict[str, Column], work: list[str], recording_count: int
) -> list[Row]:
    rows: list[Row] = []
    seen: dict[tuple[object, ...], int] = {}
    events = [*columns]
    part_counts = {event: its.part_count for event, its in columns.items() if its.part_count}
    for number, item in enumerate(items, 1):
        try:
            row = _row(item, events, part_counts, work)
            if row.recording >= recording_count:
                raise DamageError('its "recording" is not in "recordings"')
            first = seen.setdefault((row.rank, row.thread, row.recording, *row.region), number)
            if first != number:
                raise DamageError(f"its rank, thread and region are those of row {first}")
        except DamageError as error:
            raise DamageError(f"in row {number}, {error}") from None
        rows.append(row)
    return rows


def _row(item: object, events: list[str], part_counts: dict[str, int], work: list[str]) -> Row:
    if not isinstance(item, dict):
        raise DamageError(f"{_shown(item)} stands in place of an object")
    region = _texts(_member(item, "region", list), '"region"')
    if not 0 < len(region) <= _MOST_DEPTH or not all(region):
        raise DamageError(f'"region" must hold 1 to {_MOST_DEPTH} names, none of them empty')
    given = _member(item, "counts", dict)
    counts = _integers(given, events, 1 - _INT64, _INT64, "the count of {}")
    if len(given) != len(counts):
        raise DamageError('"counts" has an event that is not in "events"')
    thread, calls, wall_ns = _integers(item, ("thread", "calls", "wall_ns"), 0, _INT64)
    return Row(
        _integer(item.get("rank"), '"rank"', 0, _INT32),
        thread,
        region,
        calls,
        wall_ns,
        counts,
        _member(item, "partial", bool, False),
        _parts(item, part_counts) if part_counts else {},
        _integer(item["recording"], '"recording"', 0, _INT32) if "recording" in item else 0,
        _integers(_member(item, "work", dict), work, 0, _INT64, "the work {}") if work else (),
        _times(item) if "first_ns" in item else None,
    )
