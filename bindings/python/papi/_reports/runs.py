"""Tells when the files of a merge come from more than one run."""

from __future__ import annotations

import contextlib
from datetime import datetime, timedelta

from papi._reports.model import ReportFile

# Ranks that began further apart are taken for two runs: one job can hold several.
_LONGEST_LAUNCH = timedelta(minutes=10)


class Runs:
    """Keeps the first file that shows each job, size of launch and start."""

    def __init__(self) -> None:
        self._jobs: dict[str, str] = {}
        self._sizes: dict[int, str] = {}
        self._starts: dict[datetime, str] = {}
        self._ranks: dict[int, tuple[tuple[str, str], str]] = {}
        self._repeat = ""

    def add(self, path: str, file: ReportFile) -> None:
        """Notes a file."""
        if file.launched_ranks:
            self._sizes.setdefault(file.launched_ranks, path)
        for recording in file.recordings:
            if recording.job not in ("", "none"):  # the second is torchrun's default
                self._jobs.setdefault(recording.job, path)
            with contextlib.suppress(ValueError):
                start = datetime.fromisoformat(recording.start.replace("Z", "+00:00"))
                self._starts.setdefault(start.replace(tzinfo=None), path)
        for rank, index in {(row.rank, row.recording) for row in file.rows if file.launched_ranks}:
            # A rank's forked workers keep its start.
            origin = file.recordings[index].host, file.recordings[index].start
            first, other = self._ranks.setdefault(rank, (origin, path))
            if first != origin and not self._repeat:
                self._repeat = f"{other} and {path} are both of rank {rank}"

    def warnings(self) -> list[str]:
        """At most one, with the best evidence."""
        evidence = self._repeat
        if len(self._jobs) > 1:
            (job, path), (other_job, other) = list(self._jobs.items())[:2]
            evidence = f"{path} is of job {job}, and {other} of job {other_job}"
        elif len(self._sizes) > 1:
            (size, path), (other_size, other) = list(self._sizes.items())[:2]
            evidence = f"{path} is one of {size} ranks, and {other} one of {other_size}"
        elif not evidence and self._starts and (self._sizes or not self._jobs):
            first, last = min(self._starts), max(self._starts)
            if last - first > _LONGEST_LAUNCH:
                evidence = f"{self._starts[last]} began {last - first} after {self._starts[first]}"
        return [f"these files are not of one run: {evidence}"] if evidence else []
