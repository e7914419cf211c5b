"""What a report's file holds. docs/reports.md has the format."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple, Sequence

UNKNOWN = -1


class DamageError(Exception):
    """Why a file is no report, as a clause that follows its name."""


class Times(NamedTuple):
    """When a row's calls were, and what else the process did meanwhile, in the core's order."""

    first_ns: int  # since the start of the recording's run
    last_ns: int
    elapsed_share_ns: int  # UNKNOWN if its file tells none of these
    lost_calls: int
    cpu_ns: int
    other_cpu_ns: int
    is_estimate: bool


class Row(NamedTuple):
    """What one region cost on one thread."""

    rank: int
    thread: int
    region: list[str]
    calls: int
    wall_ns: int
    counts: Sequence[int]
    is_partial: bool
    parts: dict[str, list[int]]  # of the events that have any
    recording: int  # an index
    work: Sequence[int]
    times: Times


class Column(NamedTuple):
    """How an event's values combine."""

    kind: str
    unit: str
    formula: str
    part_count: int


class Recording(NamedTuple):
    """The process that made some rows. The core takes the texts and the numbers in this order."""

    host: str = ""
    command: str = ""
    start: str = ""
    job: str = ""
    run: str = ""
    launcher: str = ""
    cpu: str = ""
    process: int = 0
    run_start_us: int = UNKNOWN
    end_us: int = UNKNOWN
    cpu_ns: int = UNKNOWN
    uncounted_cpu_ns: int = UNKNOWN


RECORDING_TEXTS = Recording._fields.index("process")


class Note(NamedTuple):
    """A warning or a remark. Decisions rest on its code, and the core makes its sentence."""

    code: str
    subject: str = ""
    number: int = 0
    detail: str = ""
    file: str = ""


@dataclass(frozen=True)
class ReportFile:
    """The contents of a report, but for what is computed from them."""

    events: list[str]
    columns: dict[str, Column]
    domains: dict[str, str]  # empty where it is unknown
    work: list[str]
    metrics: dict[str, str]
    recordings: list[Recording]
    rows: list[Row]
    sources: list[str]
    launched_ranks: int
    is_multiplexed: bool
    model: str  # of the simulator, or empty if the counts are real
    scope: str
    skipped: list[tuple[str, str]]
    notes: list[Note]


def origin_of_counts(model: str) -> str:
    """What a report's counts are, for a message."""
    return f"simulated counts ({model})" if model else "real counts"


def common_domain(domains: set[str]) -> str:
    """The domain of an event that files counted in these."""
    known = domains - {""}
    return "mixed" if len(known) > 1 else "" if len(domains) > 1 else next(iter(domains))
