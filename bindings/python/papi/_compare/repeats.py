"""Sorts the files of one side into its repeated runs. docs/comparing.md has the rules."""

from __future__ import annotations

import os
import re
from collections import Counter, defaultdict
from dataclasses import replace
from typing import Iterable, Iterator, NamedTuple

from papi._reports.model import ReportFile, Row
from papi._reports.runs import Origin, by_lifetime


class Part(NamedTuple):
    """A file's path, and some or all of its rows."""

    path: str
    file: ReportFile


class _Source(NamedTuple):
    """What the core's name for a recording tells."""

    rank: int = 0
    begun_ns: int = 0  # at its creation, fork or reset

    @classmethod
    def of(cls, file: ReportFile) -> _Source:
        found = re.search(r"(\d{1,10})-\d+-\d+-(\d{1,20})$", file.sources[0][-100:])
        return cls(*map(int, found.groups())) if found else cls()


def ranks_of(file: ReportFile) -> set[int]:
    """A rank that entered no region has no rows."""
    return {row.rank for row in file.rows} or {_Source.of(file).rank}


def _split(path: str, file: ReportFile) -> Iterator[tuple[int, Part]]:
    """A part for each recording and repeat. With process scope, a region's rows are repeats."""
    if len(file.recordings) == 1 and file.scope == "thread":
        yield 0, Part(path, file)
        return
    seen: Counter[tuple[object, ...]] = Counter()
    rows: dict[tuple[int, int], list[Row]] = {
        (index, 0): [] for index in range(len(file.recordings))
    }
    for row in file.rows:
        key = (row.rank, row.recording, *row.region)
        rows.setdefault((row.recording, seen[key]), []).append(row._replace(recording=0))
        seen[key] += file.scope == "process" and file.recordings[row.recording].process != 0
    has_own_source = len(file.sources) == len(file.recordings)
    for (index, repeat), own in rows.items():
        source = file.sources[index] if has_own_source else f"{path} {index}"
        part = replace(file, rows=own, recordings=[file.recordings[index]], sources=[source])
        yield repeat, Part(path, part)


def into_runs(files: Iterable[Part]) -> list[list[Part]]:
    """A rank's second launch or reset begins the second run, and its workers go with it."""
    parts = [each for path, file in files for each in _split(path, file)]
    parts.sort(
        key=lambda each: (_Source.of(each[1].file).begun_ns, each[1].file.recordings[0].start)
    )
    origins = [
        Origin(path, file.recordings[0], frozenset(ranks_of(file)), file.launched_ranks)
        for _, (path, file) in parts
    ]
    # What a crashed rerun did not replace must not make up its missing ranks.
    groups = by_lifetime([each for each in origins if each.is_launched])
    launch_of = {each: index for index, group in enumerate(groups) for each in group}

    runs: dict[tuple[object, ...], list[Part]] = defaultdict(list)
    # For each series and rank, its programs in turn: which run each is in, and its processes there.
    programs: dict[tuple[object, ...], dict[object, tuple[int, set[int]]]] = defaultdict(dict)
    run_counts: Counter[tuple[object, ...]] = Counter()
    for (repeat, part), origin in zip(parts, origins):
        recording = origin.recording
        job = recording.job if origin.launched_ranks > 1 else ""
        launch = launch_of[origin] if origin.launched_ranks > 1 else 0
        series = os.path.dirname(part.path), job, launch, repeat
        rank = (*series, min(origin.ranks))
        # In the oldest files two runs can begin in the same second, so a start proves nothing.
        program = origin.program if recording.run or "." in recording.start else object()
        own = programs[rank]
        if program not in own or recording.process in own[program][1]:
            run_counts[rank] += 1
            own[program] = run_counts[rank], set()
        number, processes = own[program]
        processes.add(recording.process)
        runs[(*series, number)].append(part)
    return list(runs.values())
