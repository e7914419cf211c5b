"""What changed between two sides, and which changes break a limit."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from statistics import fmean, median, stdev
from typing import NamedTuple, Sequence

from papi._compare.noise import is_beyond_noise
from papi._compare.side import CompareError, Region, Side
from papi._text import number

_MOST_NAMED = 20


class Limit(NamedTuple):
    """The most that something may rise, or with a minus sign fall."""

    name: str
    percent: float

    @classmethod
    def parse(cls, text: str) -> Limit:
        """Reads NAME=5%."""
        found = re.fullmatch(r"\s*(\S.*?)\s*=\s*([+-]?(?:\d+\.?\d*|\.\d+))\s*%\s*", text)
        if not found:
            raise CompareError(f"a limit is like page-faults=5% or ipc=-5%, and not {text!r}")
        return cls(found[1], float(found[2]))

    @property
    def is_on_fall(self) -> bool:
        """It is true of -0% too."""
        return math.copysign(1, self.percent) < 0

    def is_exceeded_by(self, percent: float) -> bool:
        """Exactly the limit is within it, whatever the division rounded."""
        excess = round(percent, 9) - self.percent
        return excess < 0 if self.is_on_fall else excess > 0


def spread(values: Sequence[float]) -> str:
    """The runs' standard deviation, as a share of their mean."""
    if len(values) == 1:
        return ""
    mean = fmean(values)
    return f"+-{stdev(values) / abs(mean):.1%}" if mean else f"+-{number(stdev(values))}"


def _percent(old: float, new: float) -> float:
    return 100 * (new - old) / abs(old) if old else new and math.copysign(math.inf, new)


def _amount(percent: float) -> str:
    if math.isinf(percent):
        return "from 0"
    return f"{percent:+,.1f}%" if abs(percent) >= 0.1 else f"{percent:+.1g}%"


@dataclass
class Change:
    """One figure of one region, on both sides."""

    region: Region
    name: str
    before: list[float]
    after: list[float]
    limit: Limit | None = None  # that its medians exceed, or else its means

    def __post_init__(self) -> None:
        old, new = median(self.before), median(self.after)
        self.percent = _percent(old, new)
        self.mean_percent = _percent(fmean(self.before), fmean(self.after))
        is_repeated = len(self.before) + len(self.after) > 2
        self.verdict = (
            "same"
            if len({*self.before, *self.after}) == 1
            else "noise"
            if old == new
            or (is_repeated and not is_beyond_noise(self.before, self.after, new > old))
            else "rose"
            if new > old
            else "fell"
        )

    @property
    def fails(self) -> bool:
        """Whether it breaks a limit by more than noise."""
        return (
            bool(self.limit and self.limit.is_exceeded_by(self.percent)) and self.verdict != "noise"
        )

    @property
    def amount(self) -> str:
        """The difference of the medians, for people."""
        return _amount(self.percent)

    def against(self, limit: Limit) -> str:
        """A line on how it exceeds its limit."""
        subject = f"{self.name} in {'/'.join(self.region)}"
        past = f"past the limit of {limit.percent:g}%"
        if self.fails:
            return f"FAILED: {subject}: {self.amount}, {past}."
        if limit.is_exceeded_by(self.percent):
            return (
                f"Unsure: {subject}: {self.amount}, {past}, but within the noise. Take more runs."
            )
        mean = _amount(self.mean_percent)
        return f"Unsure: {subject}: the mean is {mean}, {past}, but not the median."


def _listed(names: Sequence[str]) -> str:
    rest = f" and {len(names) - _MOST_NAMED:,} more" * (len(names) > _MOST_NAMED)
    return ", ".join(names[:_MOST_NAMED]) + rest


class Comparison:
    """It raises CompareError where a limit cannot be judged."""

    def __init__(self, before: Side, after: Side, limits: Sequence[Limit]) -> None:
        if before.scope != after.scope:
            raise CompareError(
                f"{before.label} has {before.scope} scope, and {after.label} {after.scope} scope"
            )
        self.before, self.after, self.limits = before, after, limits
        self.regions = [region for region in after.values if region in before.values]
        shared = [name for name in after.formulas if name in before.formulas]
        self.names = [name for name in shared if before.formulas[name] == after.formulas[name]]
        self.redefined = [name for name in shared if name not in self.names]
        self.changes = [
            Change(region, name, before.values[region][name], after.values[region][name])
            for region in self.regions
            for name in self.names
            if name in before.values[region] and name in after.values[region]
        ]
        for limit in limits:
            self._apply(limit)
        self.failures = [change for change in self.changes if change.fails]

    def only_in(self, side: Side) -> tuple[list[Region], list[str]]:
        """The regions and the names that the other side lacks."""
        other = self.after if side is self.before else self.before
        return (
            [region for region in side.values if region not in other.values],
            [name for name in side.formulas if name not in other.formulas],
        )

    def _flaws(self) -> list[str]:
        flaws = [*self.before.flaws, *self.after.flaws]
        if self.before.counts_kernel != self.after.counts_kernel:
            side = self.before if self.before.counts_kernel else self.after
            flaws.append(f"only {side.label} counted the kernel's share")
        if self.before.rank_counts != self.after.rank_counts:
            flaws.append("the sides have different numbers of ranks")
        if self.after.uncounted_share > 0.5 and not self.before.uncounted_share:
            flaws.append(f"only {self.after.label} did most of its work where it was not counted")
        return flaws

    def _one_sided(self, name: str) -> list[str]:
        return [
            "/".join(region)
            for region in self.regions
            if (name in self.before.values[region]) != (name in self.after.values[region])
        ]

    def _obstacle(self, typed: str, name: str, changes: list[Change]) -> str:
        for side in self.before, self.after:
            if name not in side.formulas:
                skipped = "".join(
                    f". It skipped {each}: {why}" for each, why in side.skipped.items()
                )
                return f"{side.label} has no {typed}, only {_listed([*side.formulas])}{skipped}"
            if partial := [
                "/".join(each.region) for each in changes if each.region in side.partial
            ]:
                return f"{side.label} has only partial counts for {_listed(partial)}"
        if name in self.redefined:
            return "the two sides have different formulas for it"
        if regions := self._one_sided(name):
            return f"only one side has a value for {_listed(regions)}"
        if not changes:
            return "it has no value in any region that both sides have"
        return next(iter(self._flaws()), "")

    def _apply(self, limit: Limit) -> None:
        name = self.before.name_for(limit.name) or self.after.name_for(limit.name)
        changes = [change for change in self.changes if change.name == name]
        if obstacle := self._obstacle(limit.name, name, changes):
            raise CompareError(
                f"the limit on {limit.name} cannot be judged: {obstacle.rstrip('.')}"
            )
        for change in changes:
            if limit.is_exceeded_by(change.percent) or (
                not change.limit and limit.is_exceeded_by(change.mean_percent)
            ):
                change.limit = limit

    def notes(self) -> list[str]:
        """What a reader must know beside the figures."""
        notes = [f"Warning: {flaw}." for flaw in self._flaws()]
        for side in self.before, self.after:
            regions, names = self.only_in(side)
            partial = [region for region in self.regions if region in side.partial]
            for start, items in (
                (f"Regions only in {side.label}", [*map("/".join, regions)]),
                (f"Counted only in {side.label}", names),
                (f"Partial in {side.label}", [*map("/".join, partial)]),
                (f"Skipped in {side.label}", [*side.skipped]),
            ):
                notes += [f"{start}: {_listed(items)}"] * bool(items)
            if side.is_multiplexed:
                notes.append(f"The counts of {side.label} are estimates, from multiplexing.")
            notes += [f"Warning for {side.label}: {note}" for note in [*side.notes][:_MOST_NAMED]]
        notes += [f"Not compared, because its formula differs: {name}" for name in self.redefined]
        for name in self.names:
            if regions_named := self._one_sided(name):
                notes.append(f"Only one side has a value of {name} for {_listed(regions_named)}")
        if len(self.before.reports) == len(self.after.reports) == 1:
            notes.append("With one run on each side, noise cannot be told from a change.")
        return notes

    def verdicts(self) -> list[str]:
        """A line for each change that exceeds a limit."""
        return [change.against(change.limit) for change in self.changes if change.limit]

    def outcome(self) -> str:
        """One word on the limits."""
        is_unsure = any(change.limit for change in self.changes)
        return "Failed" if self.failures else "Unsure" if is_unsure else "Passed"
