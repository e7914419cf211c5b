"""What a report's file holds. docs/reports.md has the format."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple


class Row(NamedTuple):
    """What one region cost on one thread."""

    rank: int
    thread: int
    region: list[str]
    calls: int
    wall_ns: int
    counts: list[int]
    is_partial: bool
    parts: dict[str, list[int]]  # of the events that have any
    recording: int  # an index
    work: list[int]


class Column(NamedTuple):
    """What a file says of an event."""

    kind: str
    unit: str
    formula: str
    part_count: int


class Recording(NamedTuple):
    """The process that made some rows. An older file's has nothing in it."""

    process: int = 0
    host: str = ""
    command: str = ""
    start: str = ""
    job: str = ""


class DamageError(Exception):
    """Why a file is no report, as a clause that follows its name."""


@dataclass(frozen=True)
class ReportFile:
    """The contents of a report, but for what is computed from its rows."""

    events: list[str]
    columns: dict[str, Column]
    work: list[str]
    metrics: dict[str, str]
    recordings: list[Recording]
    rows: list[Row]
    sources: list[str]
    launched_ranks: int
    is_multiplexed: bool
    scope: str
    coverage: list[str]
    skipped: list[tuple[str, str]]
    warnings: list[str]
