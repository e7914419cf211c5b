"""How one figure of one region differs between two sides."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from statistics import fmean, median, stdev
from typing import NamedTuple, Sequence

from papi._compare.noise import is_beyond_noise
from papi._compare.side import CompareError, Region
from papi._text import number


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


def percent_change(old: float, new: float) -> float:
    """A change from 0 is infinite."""
    return 100 * (new - old) / abs(old) if old else new and math.copysign(math.inf, new)


def amount(percent: float) -> str:
    """A change, for people."""
    if math.isinf(percent):
        return "from 0"
    return f"{percent:+,.1f}%" if abs(percent) >= 0.1 else f"{percent:+.1g}%"


def direction(before: Sequence[float], after: Sequence[float]) -> str:
    """One of same, noise, rose and fell. With one run on each side, nothing is noise."""
    old, new = median(before), median(after)
    if len({*before, *after}) == 1:
        return "same"
    is_repeated = len(before) + len(after) > 2
    if old == new or (is_repeated and not is_beyond_noise(before, after, new > old)):
        return "noise"
    return "rose" if new > old else "fell"


@dataclass
class Change:
    """One figure of one region, on both sides. The gate fills in the last three fields."""

    region: Region
    name: str
    before: list[float]
    after: list[float]
    limit: Limit | None = None  # that its medians exceed, or that it may exceed
    fails: bool = False
    is_unsure: bool = False

    def __post_init__(self) -> None:
        self.percent = percent_change(median(self.before), median(self.after))
        self.verdict = direction(self.before, self.after)

    @property
    def amount(self) -> str:
        """The difference of the medians, for people."""
        return amount(self.percent)
