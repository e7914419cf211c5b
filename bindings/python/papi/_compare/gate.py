"""Whether the data shows that a limit holds. docs/comparing.md has the rules."""

from __future__ import annotations

import re
from statistics import fmean, median
from typing import Iterator, NamedTuple, Sequence

from papi._compare.change import Change, Limit, amount, direction, percent_change
from papi._compare.noise import likely_rise
from papi._compare.side import Region, RegionRuns, Side
from papi._text import listed

_TERM = re.compile(r"\{([^{}]*)\}|(wall_ns|elapsed_ns)", re.IGNORECASE)
# These count the same on any CPU, where hardware events and times do not.
_PORTABLE = re.compile(r"^calls$|FAULTS|SWITCHES|MIGRATIONS|::CS\b|^sde:::", re.IGNORECASE)
_NOTABLE_SHARE = 0.1
_LEAST_NS, _LEAST_UNTESTED_NS = 50e3, 10e6
_MORE_RUNS = "Take more runs, on a quiet machine."
_PROCESS_SCOPE = "Record both sides with process scope."
_RECORD_AGAIN = "Record it again with this papigen."


class Doubt(NamedTuple):
    """Why a limit is not shown to hold, and what would settle it."""

    reason: str
    cure: str


def terms_of(side: Side, name: str) -> set[str]:
    """What a figure is made from."""
    words = _TERM.findall(side.formulas[name])
    return {braced or bare.lower() for braced, bare in words} if side.formulas[name] else {name}


def doubts_of_sides(before: Side, after: Side, name: str) -> Iterator[Doubt]:
    """What makes the sides unlike, in every region."""
    for side in before, after:
        yield from (Doubt(*flaw) for flaw in side.flaws.items())
    if before.rank_counts != after.rank_counts:
        yield Doubt("the sides have different numbers of ranks", "Launch both alike.")
    terms = terms_of(after, name)
    for event in sorted(terms & before.domains.keys() & after.domains.keys()):
        domains = {before.domains[event], after.domains[event]} - {""}
        if len(domains) > 1 or "mixed" in domains:
            reason = f"the kernel's share of {event} was counted in some runs or threads only"
            yield Doubt(reason, "Record both sides with the same privileges and domain.")
    work = {*after.reports[0].work()}
    is_portable = all(term in work or _PORTABLE.search(term) for term in terms)
    if before.cpus and after.cpus and before.cpus != after.cpus and not is_portable:
        cpus = " and then on ".join(listed(sorted(side.cpus)) for side in (before, after))
        yield Doubt(f"it was measured on {cpus}", "Record both sides on one machine.")


def doubt_of_threads(old: RegionRuns, new: RegionRuns, terms: set[str]) -> Doubt | None:
    """Four threads for a second take more summed time than one thread for three."""
    if "wall_ns" not in terms or {*old.threads} == {*new.threads}:
        return None
    counts = " and then ".join(listed([*map(str, sorted({*each.threads}))]) for each in (old, new))
    reason = f"wall_ns is summed over threads, of which there are {counts}"
    return Doubt(reason, "Put the limit on elapsed_ns.")


def doubt_of_overlap(
    old: RegionRuns, new: RegionRuns, terms: set[str], limit: Limit
) -> Doubt | None:
    """Processes are taken to run together, which would hide that they have begun to take turns."""
    if "elapsed_ns" not in terms or not new.is_elapsed_estimate:
        return None
    percent = percent_change(median(old.most_elapsed_ns), median(new.most_elapsed_ns))
    if percent <= abs(limit.percent):
        return None
    reason = f"its elapsed time is {amount(percent)} if its processes took turns, as they may have"
    return Doubt(reason, "Put the limit on a region that holds all of each process's calls.")


def doubt_of_new_regions(
    after: Side, change: Change, limit: Limit, regions: Sequence[Region]
) -> str:
    """Work that moves into a new region looks like a saving in the one that it left."""
    if after.formulas[change.name] or limit.is_on_fall or change.percent > -100 * _NOTABLE_SHARE:
        return ""
    around = {change.region, *regions}
    outermost = [
        region for region in regions if all(region[:n] not in around for n in range(len(region)))
    ]
    values = (after.regions[region].values.get(change.name, [0]) for region in outermost)
    percent = percent_change(median(change.before), median(change.after) + sum(map(median, values)))
    if not outermost or not limit.is_exceeded_by(percent):
        return ""
    names = listed([*map("/".join, outermost)])
    return f"its work may have moved to {names}, which is new. The sum is {amount(percent)}"


def doubt_of_noise(change: Change, limit: Limit) -> Doubt | None:
    """A limit holds if the median, the mean with its error, and the best runs all keep it."""
    if limit.is_exceeded_by(change.percent):
        return Doubt(f"{change.amount} is past the limit, but within the noise", _MORE_RUNS)
    if len(change.before) + len(change.after) == 2:
        return None
    sign = -1 if limit.is_on_fall else 1
    before, after = ([sign * value for value in each] for each in (change.before, change.after))
    old = fmean(before)
    # Where counts are small, one stray event in some run is not a rise.
    step = 1 if all(value == int(value) for value in [*before, *after]) else 0
    for rise, what in (
        (fmean(after) - old, "the mean is {}, past the limit, though the median is not"),
        (likely_rise(before, after), "the runs vary so much that it may be {}"),
    ):
        percent = sign * percent_change(old, old + rise)
        if rise >= step and limit.is_exceeded_by(percent):
            return Doubt(what.format(amount(percent)), _MORE_RUNS)
    # Disturbances only add. Where they hit most runs of the baseline, they would hide a rise.
    best = sign * percent_change(min(before), min(after))
    if min(after) - min(before) > step and limit.is_exceeded_by(best - sign * 10):
        return Doubt(f"the best run is {amount(best)}, though the median is not", _MORE_RUNS)
    return None


def _rise(before: Sequence[float], after: Sequence[float]) -> float:
    """A baseline that does not tell is taken as 0, which can only add doubt."""
    return median(after) - median(before or [0])


def doubt_of_coverage(before: Side, after: Side, change: Change, limit: Limit) -> Doubt | None:
    """Work that moves to the kernel, or to a thread that is not counted, looks like a saving."""
    terms = terms_of(after, change.name)
    old, new = before.regions[change.region], after.regions[change.region]
    # Its events may have fallen while a quotient of them did not.
    has_fallen = any(
        median(new.values[event]) < (1 - _NOTABLE_SHARE) * median(old.values[event])
        for event in terms & after.domains.keys() & old.values.keys() & new.values.keys()
    )
    events = terms & before.domains.keys() & after.domains.keys()
    if has_fallen and any(
        not before.domains[each] and after.domains[each] == "user" for each in events
    ):
        return Doubt(f"{before.label} does not say whether it counted the kernel", _RECORD_AGAIN)
    if after.scope != "thread" or not events:
        return None
    uncounted = _rise(before.uncounted_cpu_ns, after.uncounted_cpu_ns)
    if len(new.cpu_ns) < len(new.threads):
        if has_fallen or uncounted > median(before.uncounted_cpu_ns):
            reason = f"{after.label} does not say whether its work moved to other threads"
            return Doubt(reason, _RECORD_AGAIN)
        return None
    others = old.other_cpu_ns or [0]
    # Waiting shows what the process's clock misses: child processes, and a thread's current tick.
    # A simulation's CPU times are instructions, so it cannot tell which region waited.
    waited = uncounted if after.model else min(_rise(old.waiting_ns, new.waiting_ns), uncounted)
    moved = max(_rise(others, new.other_cpu_ns), waited)
    share = max(abs(limit.percent) / 100, _NOTABLE_SHARE)
    own = min(old.cpu_ns or new.cpu_ns)  # of the run that was least disturbed
    # Events need not follow CPU time, so where other threads were idle a small rise is enough.
    if has_fallen:
        least = min(share * own, median(others) / 2 + own / 200) + _LEAST_NS
    else:
        # It takes more to stand out from a run time's own threads, such as a collector's.
        has_risen = direction(others, new.other_cpu_ns) == "rose"
        moved = moved if has_risen else waited
        is_repeated = len(others) + len(new.other_cpu_ns) > 2
        is_sure = is_repeated and (
            has_risen or direction(before.uncounted_cpu_ns, after.uncounted_cpu_ns) == "rose"
        )
        was_alone = bool(old.cpu_ns) and max(before.uncounted_cpu_ns) < _LEAST_NS
        least = min(max(share, 0.5) * (own + median(others)), median(others) + own / 20)
        least += _LEAST_NS if is_sure or was_alone else _LEAST_UNTESTED_NS
    if moved <= least:
        return None
    more = "million more instructions" if after.model else "ms more CPU time"
    reason = (
        f"threads or processes that it does not count used {moved / 1e6:,.1f} {more} "
        f"meanwhile, so its work may have moved there"
    )
    return Doubt(reason, _PROCESS_SCOPE)
