"""Saves a run's counts into a baseline, and keeps the tests that the run did not count."""

from __future__ import annotations

import os
from dataclasses import replace

from papi._compare.side import CompareError
from papi._pytest.selection import Selection
from papi._reports import merging, reading
from papi._reports.model import DamageError, ReportFile, common_domain
from papi._text import listed, many

ROOTDIR_CURE = (
    "None of its tests' files is under pytest's rootdir. A file after an option can change that, "
    "so join the two with =, or give the --rootdir that it was saved with."
)


def read(path: str) -> ReportFile | None:
    """Gives the baseline that saving would update, if any. It refuses any other file."""
    if not os.path.isfile(path) or not os.path.getsize(path):
        return None
    try:
        file = reading.read(path)
        if file.scope != "process" or not all("::" in row.region[0] for row in file.rows):
            raise DamageError("it is a report that pytest did not save")
    except DamageError as error:
        raise CompareError(
            f"--papi-save would write over {path}: {error}. Remove it, or name another file."
        ) from None
    return file


def _tests(file: ReportFile) -> set[str]:
    return {row.region[0] for row in file.rows}


def _difference(old: ReportFile, new: ReportFile) -> str:
    """Why their rows cannot share a file, as a clause, or nothing."""
    if old.columns != new.columns:
        return f"counted {listed(old.events)}, and this run {listed(new.events)}"
    for event, domain in new.domains.items():
        if common_domain({old.domains[event], domain}) == "mixed":
            return f"counted {event} in the domain {old.domains[event]}, and this run in {domain}"
    return ""


def _with_kept(new: ReportFile, old: ReportFile, kept: set[str]) -> ReportFile:
    """Kept rows stay with their own recordings, which say where and when they were counted."""
    rows = [row for row in old.rows if row.region[0] in kept]
    used = sorted({row.recording for row in rows})
    places = {index: place for place, index in enumerate(used, len(new.recordings))}
    order = [old.events.index(event) for event in new.events]
    rows = [
        row._replace(recording=places[row.recording], counts=[row.counts[at] for at in order])
        for row in rows
    ]
    has_own_source = len(old.sources) == len(old.recordings)
    others = _tests(old) - kept
    return replace(
        new,
        rows=new.rows + rows,
        recordings=new.recordings + [old.recordings[index] for index in used],
        sources=new.sources + ([old.sources[at] for at in used] if has_own_source else old.sources),
        notes=new.notes + [note for note in old.notes if note.file not in others],
        metrics={**old.metrics, **new.metrics},
        domains={
            name: common_domain({old.domains[name], new.domains[name]}) for name in new.events
        },
    )


def save(path: str, new: ReportFile, selection: Selection, allows_missing: bool) -> list[str]:
    """Gives the lines that say what it did. If that would lose counts, it raises CompareError."""
    counted = _tests(new)
    changes = []
    if old := read(path):  # again, because another run may have saved meanwhile
        if old.rows and not allows_missing and not any(map(selection.has_file, _tests(old))):
            raise CompareError(
                f"{path} was not written. {ROOTDIR_CURE} If they have all gone, add "
                "--papi-allow-missing."
            )
        gone = {test for test in _tests(old) - counted if selection.is_gone(test)}
        kept = _tests(old) - counted - gone
        difference = _difference(old, new)
        if difference and kept:
            raise CompareError(
                f"{path} was not written, because it {difference}, and it would lose "
                f"{listed(sorted(kept))}. Count the same events, run every test, or remove it."
            )
        if difference:
            changes.append(f"Replaced all of it: it {difference}.")
        if kept:
            new = _with_kept(new, old, kept)
            changes.append(f"Kept the counts of {many(len(kept), 'other test')}.")
        if gone:
            changes.append(f"Removed what has gone: {listed(sorted(gone))}")
    merger = merging.Merger()
    merger.add("this run", new)
    written = merger.finish().write(path)
    return [f"Wrote {many(len(counted), 'test')} to {written}.", *changes]
