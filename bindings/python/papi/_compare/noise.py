"""Tells a change from the noise of repeated runs. docs/comparing.md has the rule."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from statistics import fmean
from typing import NamedTuple, Sequence

# Student's t that chance exceeds, either way, once in 500 times, by degrees of freedom. With under
# four, hardly any change could show that, so those are for once in 50, 100 and 200.
_CRITICAL = {1: 31.82, 2: 9.92, 3: 7.45, 4: 7.17, 5: 5.89, 6: 5.21, 7: 4.79, 8: 4.50, 9: 4.30}
_CRITICAL.update({10: 4.14, 12: 3.93, 15: 3.73, 20: 3.55, 30: 3.39, 60: 3.23})
_CRITICAL_NORMAL = 3.09


class _Rise(NamedTuple):
    """The difference of two means."""

    size: float
    error: float  # its standard error
    freedom: int


def _rise(before: Sequence[float], after: Sequence[float], trims: bool, floor: float) -> _Rise:
    """With a pooled variance. Trimming leaves out the highest and lowest fifth, as Yuen does."""
    means, kept, squares = [], [], 0.0
    for values in before, after:
        cut = len(values) // 5 if trims else 0
        middle = sorted(values)[cut : len(values) - cut]
        clipped = [middle[0]] * cut + middle + [middle[-1]] * cut
        centre = fmean(clipped)
        squares += sum((value - centre) * (value - centre) for value in clipped)
        means.append(fmean(middle))
        kept.append(len(middle))
    freedom = sum(kept) - 2
    error = math.sqrt((squares / freedom + floor) * (1 / kept[0] + 1 / kept[1]))
    return _Rise(means[1] - means[0], error, freedom)


def _is_significant(rise: _Rise) -> bool:
    critical = _CRITICAL[max(known for known in _CRITICAL if known <= rise.freedom)]
    return rise.size > rise.error * critical


def likely_rise(before: Sequence[float], after: Sequence[float]) -> float:
    """The rise of the mean plus its standard error, with or without trimming, whichever is less.

    More errors would make five runs with 2% noise too few for a 5% limit. A side must have several.
    """
    return min(
        rise.size + rise.error
        for rise in (_rise(before, after, trims, 0) for trims in (False, True))
    )


def _ranks_differ(low: Sequence[float], high: Sequence[float]) -> bool:
    """Mann and Whitney's test, by the normal curve and with ties."""
    both = sorted([*low, *high])
    middle = len(both) / 2
    ranks = [
        (bisect_left(both, each) + bisect_right(both, each)) / 2 - middle for each in [*high, *low]
    ]
    variance = (
        sum(rank * rank for rank in ranks) * len(low) * len(high) / len(both) / (len(both) - 1)
    )
    return sum(ranks[: len(high)]) > _CRITICAL_NORMAL * math.sqrt(variance)


def is_beyond_noise(before: Sequence[float], after: Sequence[float], rises: bool) -> bool:
    """Whether the values moved that way by more than chance. A side must have several."""
    varies = len(set(before)) > 1 or len(set(after)) > 1
    # Small whole numbers that vary at all can look steady by luck. Rounding has this variance.
    floor = 1 / 12 if varies and all(value == int(value) for value in [*before, *after]) else 0
    low, high = (before, after) if rises else (after, before)
    trials = [(low, high)]
    # A change can bring noise of its own, so a steady side also faces the other's nearest run.
    trials += [(low, [min(high)])] * (len(low) > 2) + [([max(low)], high)] * (len(high) > 2)
    # The plain test is the keener, and the other two are not blinded by a few disturbed runs.
    return (
        any(_is_significant(_rise(*trial, False, floor)) for trial in trials)
        or _is_significant(_rise(low, high, True, floor))
        or _ranks_differ(low, high)
    )
