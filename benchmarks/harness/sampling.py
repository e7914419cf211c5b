"""Interleaved rounds, and the statistic taken over them."""

import random
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from harness.drivers import Driver

Round = dict[str, float]

_WARM_UP_SHARE = 4  # a quarter as many rounds again come first, for Java's compilers
_order = random.Random(1)


@dataclass(frozen=True)
class Figure:
    median: float
    low: float  # the quartiles
    high: float


def figure(rounds: Sequence[Round], formula: Callable[[Round], float]) -> Figure:
    """Applies the formula within each round, so that a machine's drift cancels out."""
    low, median, high = statistics.quantiles(map(formula, rounds), n=4, method="inclusive")
    return Figure(median, low, high)


def medians(rounds: Sequence[Round]) -> dict[str, float]:
    return {case: statistics.median(each[case] for each in rounds) for case in sorted(rounds[0])}


def _shuffled(cases: Sequence[str]) -> list[str]:
    return _order.sample(cases, len(cases))


def time_calls(
    driver: Driver, cases: Sequence[str], operations: int, rounds: int, processes: int = 3
) -> list[Round]:
    """Nanoseconds for each case. Several processes even out the luck of one memory layout."""
    warm_up = rounds // _WARM_UP_SHARE
    kept: list[Round] = []
    for _ in range(processes):
        orders = [_shuffled(cases) for _ in range(warm_up + rounds)]
        times = iter(driver.measure("time", operations, [c for order in orders for c in order]))
        kept += [{case: next(times) for case in order} for order in orders][warm_up:]
    return kept


def time_commands(commands: Mapping[str, Callable[[], object]], rounds: int) -> list[Round]:
    """Milliseconds for each, after one round that fills the caches."""

    def milliseconds(name: str) -> float:
        start = time.perf_counter()
        commands[name]()
        return (time.perf_counter() - start) * 1e3

    orders = [_shuffled(list(commands)) for _ in range(1 + rounds)]
    return [{name: milliseconds(name) for name in order} for order in orders][1:]
