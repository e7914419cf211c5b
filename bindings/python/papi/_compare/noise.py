"""Tells a change from the noise of repeated runs. docs/comparing.md has the rule."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from statistics import fmean
from typing import Sequence

# Student's t that chance exceeds, either way, once in 500 times, by degrees of freedom. With under
# four, hardly any change could show that, so those are for once in 50, 100 and 200.
_CRITICAL = {1: 31.82, 2: 9.92, 3: 7.45, 4: 7.17, 5: 5.89, 6: 5.21, 7: 4.79, 8: 4.50, 9: 4.30}
_CRITICAL.update({10: 4.14, 12: 3.93, 15: 3.73, 20: 3.55, 30: 3.39, 60: 3.23})
_CRITICAL_NORMAL = 3.09


def _t_value(before: Sequence[float], after: Sequence[float], trims: bool, floor: float) -> float:
    """The rise over the critical one. Trimming makes it Yuen's test, with a pooled variance."""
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
    rise = means[1] - means[0]
    critical = _CRITICAL[max(known for known in _CRITICAL if known <= freedom)]
    return rise / (error * critical) if error else rise and math.copysign(math.inf, rise)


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
        any(_t_value(*trial, False, floor) > 1 for trial in trials)
        or _t_value(low, high, True, floor) > 1
        or _ranks_differ(low, high)
    )
