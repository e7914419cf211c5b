"""Tells which recordings belong to one run. docs/reports.md has the rules."""

from __future__ import annotations

import contextlib
from datetime import datetime, timedelta
from typing import Iterator, NamedTuple, Sequence

from papi._reports.model import Recording, ReportFile

# The ranks of a run are all alive at some moment. This allows for a slow launcher, and between
# hosts also for their clocks.
_GAP_ON_A_HOST_US, _GAP_BETWEEN_HOSTS_US = 1_000_000, 10_000_000
# Older files tell only when they began.
_LONGEST_LAUNCH = timedelta(minutes=10)


class Origin(NamedTuple):
    """Where a recording's rows came from."""

    path: str
    recording: Recording
    ranks: frozenset[int]  # of its rows
    launched_ranks: int

    @property
    def is_launched(self) -> bool:
        """Whether a launcher started it. Some give a rank, and no number of ranks."""
        return self.launched_ranks > 1 or any(self.ranks)

    @property
    def is_timed(self) -> bool:
        """Whether it tells when its program started, and when its report was taken."""
        return min(self.recording.run_start_us, self.recording.end_us) > 0

    @property
    def program(self) -> object:
        """The same for a program and its workers. In older files, forks keep its start."""
        return self.recording.run or (self.recording.host, self.recording.start)


def origins_of(path: str, file: ReportFile) -> list[Origin]:
    """One for each recording."""
    ranks: list[set[int]] = [set() for _ in file.recordings]
    for index, rank in {(row.recording, row.rank) for row in file.rows}:
        ranks[index].add(rank)
    return [
        Origin(path, recording, frozenset(own), file.launched_ranks)
        for recording, own in zip(file.recordings, ranks)
    ]


def by_lifetime(origins: Sequence[Origin]) -> list[list[Origin]]:
    """Splits them wherever all the earlier ones had ended before the next began.

    Those that do not tell their times go with the first.
    """
    timed = [each for each in origins if each.is_timed]
    gap_us = 0
    if any(each.is_launched for each in timed):
        hosts = {each.recording.host for each in timed}
        gap_us = _GAP_ON_A_HOST_US if len(hosts) == 1 else _GAP_BETWEEN_HOSTS_US
    groups: list[list[Origin]] = []
    end_us = 0
    for each in sorted(timed, key=lambda each: each.recording.run_start_us):
        if not groups or each.recording.run_start_us > end_us + gap_us:
            groups.append([])
        groups[-1].append(each)
        end_us = max(end_us, each.recording.end_us)
    groups = groups or [[]]
    groups[0] += [each for each in origins if not each.is_timed]
    return groups


def why_several_runs(origins: Sequence[Origin]) -> str:
    """The best evidence that they are not of one run, as a clause, or else nothing."""
    return next(_evidence(origins), "")


def _evidence(origins: Sequence[Origin]) -> Iterator[str]:
    # "none" is torchrun's default.
    jobs = {each.recording.job: each.path for each in reversed(origins)}
    jobs = {job: path for job, path in jobs.items() if job not in ("", "none")}
    if len(jobs) > 1:
        (job, path), (other_job, other) = sorted(jobs.items())[:2]
        yield f"{path} is of job {job}, and {other} of job {other_job}"
    sizes = {each.launched_ranks: each.path for each in reversed(origins) if each.launched_ranks}
    if len(sizes) > 1:
        (size, path), (other_size, other) = sorted(sizes.items())[:2]
        yield f"{path} is one of {size} ranks, and {other} one of {other_size}"
    of_rank: dict[int, Origin] = {}
    of_host: dict[str, Origin] = {}
    for each in origins:
        for rank in each.ranks if each.launched_ranks else ():
            if (first := of_rank.setdefault(rank, each)).program != each.program:
                yield f"{first.path} and {each.path} are both of rank {rank}"
        if each.recording.launcher:
            first = of_host.setdefault(each.recording.host, each)
            if first.recording.launcher != each.recording.launcher:
                yield f"{first.path} and {each.path} come from different launches"
    earlier, *later = by_lifetime(origins)
    if later:
        yield f"{earlier[0].path} had ended before {later[0][0].path} began"
    starts: dict[datetime, str] = {}
    for each in origins if sizes or not jobs else ():
        with contextlib.suppress(ValueError):
            start = datetime.fromisoformat(each.recording.start.replace("Z", "+00:00"))
            starts.setdefault(start.replace(tzinfo=None), each.path)
    is_older = not all(each.recording.run for each in origins)
    if is_older and starts and (apart := max(starts) - min(starts)) > _LONGEST_LAUNCH:
        yield f"{starts[max(starts)]} began {apart} after {starts[min(starts)]}"


def unrelated(origins: Sequence[Origin]) -> list[str]:
    """Two files of separate programs that no launcher ties together, if there are such."""
    paths = {
        each.recording.run: each.path
        for each in origins
        if each.recording.run and not each.is_launched
    }
    is_tied = any(each.is_launched for each in origins)
    return [*paths.values()][:2] if len(paths) > 1 and not is_tied else []
