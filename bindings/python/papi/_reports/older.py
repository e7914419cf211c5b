"""Brings a report of format 1 or 2 up to date.

They gave some facts only as sentences. Those formats no longer change, so here, and nowhere else,
the sentences are turned into fields. What they do not say stays unknown.
"""

from __future__ import annotations

import re
from dataclasses import replace

from papi._reports.model import Note, ReportFile

_UNCOUNTED = re.compile(
    r"Other threads and child processes were not counted, and used (\d{1,12})\.(\d) ms of the "
    r"(\d{1,12})\.(\d) ms of CPU time\..*"
)
_USER_ONLY = re.compile(r"Only user code was counted for (.*)\. To count the kernel's share too.*")
_STAT_DOMAINS = {"User and kernel code were counted": "all", "Only user code was counted:": "user"}
_SHORTFALL = re.compile(r"Most of the CPU time was not counted|Run \d+ of \d+ ")
_CLOCK = re.compile(r"(TASK|CPU)[-_]CLOCK")
# Ratios that were built in, and so were not stored as formulas. Each side takes its first event.
_RATIOS = {
    "branch_mispredict_rate": (
        "PAPI_BR_MSP perf::BRANCH-MISSES perf::PERF_COUNT_HW_BRANCH_MISSES",
        "PAPI_BR_CN PAPI_BR_INS perf::BRANCHES perf::BRANCH-INSTRUCTIONS "
        "perf::PERF_COUNT_HW_BRANCH_INSTRUCTIONS",
    ),
    "cache_miss_rate": (
        "perf::CACHE-MISSES perf::PERF_COUNT_HW_CACHE_MISSES",
        "perf::CACHE-REFERENCES perf::PERF_COUNT_HW_CACHE_REFERENCES",
    ),
    "l1_load_miss_rate": ("perf::L1-DCACHE-LOAD-MISSES", "perf::L1-DCACHE-LOADS"),
}
_MOST_METRICS = 64


def migrate(file: ReportFile, coverage: list[str], warnings: list[str]) -> ReportFile:
    """Gives the file with what its sentences say."""
    domains = dict(file.domains)
    notes = [Note("older_warning", detail=warning) for warning in warnings]
    uncounted_ns = cpu_ns = 0
    for line in coverage:
        if found := _UNCOUNTED.fullmatch(line):
            uncounted_ns += 100_000 * int(found[1] + found[2])
            cpu_ns += 100_000 * int(found[3] + found[4])
        elif found := _USER_ONLY.fullmatch(line):
            domains.update({each: "user" for each in found[1].split(", ") if each in domains})
        else:
            domains.update(_domains_of_stat(file, line))
            notes.append(
                Note("older_shortfall" if _SHORTFALL.match(line) else "remark", detail=line)
            )
    recordings = file.recordings
    if cpu_ns:
        first = recordings[0]._replace(cpu_ns=cpu_ns, uncounted_cpu_ns=uncounted_ns)
        recordings = [first, *recordings[1:]]
    return replace(
        file, domains=domains, notes=notes, recordings=recordings, metrics=_metrics(file)
    )


def _metrics(file: ReportFile) -> dict[str, str]:
    """Gives the file's metrics, after the ratios that it was written with."""
    taken = {name.lower() for name in [*file.metrics, *file.work]}
    ratios: dict[str, str] = {}
    for name, sides in _RATIOS.items():
        part, whole = ([each for each in side.split() if each in file.events] for side in sides)
        has_room = len(ratios) + len(file.metrics) < _MOST_METRICS
        if part and whole and name not in taken and has_room:
            ratios[name] = f"{{{part[0]}}} / {{{whole[0]}}}"
    return {**ratios, **file.metrics}


def _domains_of_stat(file: ReportFile, line: str) -> dict[str, str]:
    """`papi stat` told the domain of the CPU events that had no modifier."""
    return {
        event: "all" if _CLOCK.search(event) else domain
        for start, domain in _STAT_DOMAINS.items()
        if line.startswith(start)
        for event in file.events
        if ":u=" not in event and file.columns[event].kind == "thread"
    }
