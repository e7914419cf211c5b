"""Reads one JSON report, and checks all of it. docs/reports.md has the format."""

from __future__ import annotations

import hashlib
import json
import os
import re
from typing import Any, BinaryIO

from papi._reports import older, own_regions
from papi._reports.checks import INT32, INT64, MOST_NS, integer, member, shown, texts
from papi._reports.model import RECORDING_TEXTS, Column, DamageError, Note, Recording, ReportFile
from papi._reports.rows import read_rows

FORMATS = (1, 2, 3)
_MOST_BYTES = 1_000_000_000
_MOST_EVENTS = 64
_SPACE_BEFORE_COLON = re.compile(rb'"\s+:')
_DOMAINS = ("", "user", "kernel", "all", "mixed")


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
    version = integer(document["format"], '"format"', 0, INT32)
    if version not in FORMATS:
        raise DamageError(f"it has format {version}, and this papi reads formats 1 to 3")
    events = texts(member(document, "events", list), '"events"')
    if len(set(events)) != len(events) or len(events) > _MOST_EVENTS:
        raise DamageError(f'"events" must hold at most {_MOST_EVENTS} names, each once')
    kinds = member(document, "kinds", dict, {} if version == 1 else None)
    columns = {event: _column(kinds.get(event, {} if version == 1 else None)) for event in events}
    recordings = [*map(_recording, member(document, "recordings", list, []))] or [Recording()]
    work = texts(member(document, "work", list, []), '"work"')
    metrics = member(document, "metrics", dict, {})
    texts([*metrics, *metrics.values()], '"metrics"')
    rows = read_rows(member(document, "rows", list), columns, work, len(recordings))
    sources = texts(member(document, "sources", list, []), '"sources"')
    scope = member(document, "scope", str, "thread")
    if scope not in ("thread", "process"):
        raise DamageError(f'"scope" is {shown(scope)}, and must be "thread" or "process"')
    file = ReportFile(
        events=events,
        columns=columns,
        domains={event: _domain(kinds.get(event, {})) for event in events},
        work=work,
        metrics=metrics,
        recordings=recordings,
        rows=rows,
        sources=sources or [hashlib.sha256(repr(rows).encode()).hexdigest()[:32]],
        launched_ranks=integer(document.get("launched_ranks", 0), '"launched_ranks"', 0, INT32),
        is_multiplexed=member(document, "multiplexed", bool, False),
        model=_model(document),
        scope=scope,
        skipped=[_skipped(item) for item in member(document, "skipped", list, [])],
        notes=[*map(_note, member(document, "notes", list, []))] if version > 2 else [],
    )
    if version > 2:
        return file
    sentences = (
        texts(member(document, key, list, []), f'"{key}"') for key in ("coverage", "warnings")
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
            return _parse(_read_rest(file, start))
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


def _parse(data: bytearray) -> object:
    """Refuses a key that comes twice. Counting the keys shows quickly that most files have none."""
    kept = 0

    def count_keys(members: dict[str, Any]) -> dict[str, Any]:
        nonlocal kept
        kept += len(members)
        return members

    document = json.loads(data, object_hook=count_keys)
    if kept == data.count(b'":') and not _SPACE_BEFORE_COLON.search(data):
        return document
    return json.loads(data, object_pairs_hook=_object)


def _describe_other(start: bytes) -> str:
    if not start.strip():
        return "it is empty"
    if b"rank,thread," in start[:16]:
        return "it is a report's CSV, and only its JSON can be merged"
    if b"papigen-profile" in start[:20]:
        return "it is a saved profile, which merges only with other profiles"
    return "it does not start with {, so it is not a JSON report"


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) != len(pairs):
        keys = sorted(key for key, _ in pairs)
        twice = next(key for key, following in zip(keys, keys[1:]) if key == following)
        raise DamageError(f"an object in it has the key {shown(twice)} twice")
    return members


def _skipped(item: object) -> tuple[str, str]:
    if not isinstance(item, dict):
        raise DamageError('"skipped" must hold only objects')
    event, reason = texts([member(item, "event", str), member(item, "reason", str)], '"skipped"')
    return event, reason


def _column(item: object) -> Column:
    if not isinstance(item, dict):
        raise DamageError('"kinds" must hold an object for each event')
    defaults = {"kind": "thread", "unit": "", "formula": ""}
    kind, unit, formula = texts([member(item, k, str, v) for k, v in defaults.items()], '"kinds"')
    if kind not in ("thread", "process", "node", "level", "formula"):
        raise DamageError(f"{shown(kind)} is no kind of event")
    terms = integer(item.get("terms"), '"terms"', 0, INT32) if kind == "formula" else 0
    return Column(kind, unit, formula, 2 if kind == "level" else terms)


def _domain(item: dict[str, Any]) -> str:
    domain: str = member(item, "domain", str, "")
    if domain not in _DOMAINS:
        raise DamageError(f"{shown(domain)} is no domain")
    return domain


def _model(document: dict[str, Any]) -> str:
    [model] = texts([member(document, "model", str, "")], '"model"')
    if member(document, "simulated", bool, False) != bool(model) or len(model.encode()) > 255:
        raise DamageError('a "model" of 1 to 255 bytes must come with "simulated", and only then')
    return model


def _recording(item: object) -> Recording:
    if not isinstance(item, dict):
        raise DamageError('"recordings" must hold only objects')
    named = {key: member(item, key, str, "") for key in Recording._fields[:RECORDING_TEXTS]}
    texts([*named.values()], '"recordings"')
    numbers: dict[str, Any] = {
        key: integer(item[key], f'"{key}"', 0, MOST_NS // 512 if key.endswith("_us") else INT64)
        for key in Recording._fields[RECORDING_TEXTS:]
        if key in item
    }
    return Recording(**named, **numbers)


def _note(item: object) -> Note:
    if not isinstance(item, dict):
        raise DamageError('"notes" must hold only objects')
    optional = (member(item, key, str, "") for key in ("subject", "detail", "file"))
    code, subject, detail, file = texts([member(item, "code", str), *optional], '"notes"')
    return Note(code, subject, integer(item.get("number", 0), '"number"', 0, INT64), detail, file)
