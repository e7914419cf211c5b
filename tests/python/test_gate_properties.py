"""Seeded pairs of runs whose true change is known."""

import random
from collections import Counter

import pytest
from papi._compare.change import Limit
from papi._compare.comparison import Comparison
from papi._compare.repeats import Part
from papi._compare.side import Side
from papi._reports.reading import from_document
from workloads import FAULTS

NS_PER_FAULT = 2000


def rank_file(run, rank, shape, faults, elsewhere):
    """Each thread takes its share of each region's faults, and all of them run together."""
    rows, now = [], 0
    for region, count in faults.items():
        each = round(count / shape["threads"] / shape["ranks"])
        moved_ns = round(elsewhere.get(region, 0) / shape["ranks"] * NS_PER_FAULT)
        cpu_ns = each * NS_PER_FAULT + shape["compute_ns"] // shape["threads"] // shape["ranks"]
        wall_ns = cpu_ns + moved_ns + 1000
        rows += [
            {
                "rank": rank,
                "thread": thread,
                "region": [region],
                "calls": 1,
                "wall_ns": wall_ns,
                "counts": {FAULTS: each},
                "lost_calls": 0,
                "first_ns": now,
                "last_ns": now + wall_ns,
                "elapsed_share_ns": wall_ns // shape["threads"],
                "cpu_ns": cpu_ns,
                "other_cpu_ns": cpu_ns * (shape["threads"] - 1) + moved_ns,
            }
            for thread in range(shape["threads"])
        ]
        now += wall_ns
    start_us = (run + 1) * 100_000_000
    recording = {"process": 1 + rank, "host": "a", "run": f"{run}-{rank}"}
    document = {
        "format": 3,
        "events": [FAULTS],
        "kinds": {FAULTS: {"domain": "user"}},
        "rows": rows,
        "recordings": [{**recording, "run_start_us": start_us, "end_us": start_us + now // 1000}],
        "sources": [f"{rank}-1-0-{run}"],
        "launched_ranks": shape["ranks"],
    }
    return Part(f"{run}.rank{rank}.json", from_document(document))


def side(chance, shape, faults, *, elsewhere=None, disturbed=0, lacks_rank=False):
    """A disturbance only adds, as another program's work does."""
    files = []
    hit = chance.sample(range(shape["runs"]), disturbed)
    for run in range(shape["runs"]):
        extra = chance.uniform(1.2, 20) if run in hit else 1
        own = {name: count * extra * chance.gauss(1, 0.02) for name, count in faults.items()}
        ranks = range(shape["ranks"] - (lacks_rank and shape["ranks"] > 1))
        files += [rank_file(run, rank, shape, own, elsewhere or {}) for rank in ranks]
    return Side("a side", files, [])


def draw_shape(chance, runs):
    compute_ns = chance.choice([0, 0, 10**7, 3 * 10**8])
    return {
        "runs": runs,
        "compute_ns": compute_ns,
        "ranks": chance.choice([1, 1, 2, 4]),
        "threads": chance.choice([1, 2, 4]),
    }


def status(before, after, limit):
    return Comparison(before, after, [Limit.parse(limit)]).status


@pytest.mark.parametrize("how", ["plain", "renamed", "moved", "half moved", "rank lost", "threads"])
def test_no_doubling_passes(how):
    chance, seen = random.Random(how), Counter()
    for _ in range(60):
        shape = draw_shape(chance, chance.choice([1, 2, 3, 5, 8]))
        faults = {name: chance.choice([2000, 100_000]) for name in ("init", "solve", "write")}
        # At least one run of the baseline is sound, or nothing could tell its true value.
        before = side(chance, shape, faults, disturbed=chance.randrange(shape["runs"]))
        doubled = 2 * faults.pop("solve")
        here = {"moved": 0.02, "half moved": 0.25}.get(how, 1)
        faults["solver" if how == "renamed" else "solve"] = here * doubled
        after = side(
            chance,
            {**shape, "threads": 3} if how == "threads" else shape,
            faults,
            elsewhere={"solve": (1 - here) * doubled},
            disturbed=chance.randrange(shape["runs"] + 1) * (here == 1),
            lacks_rank=how == "rank lost",
        )
        seen[status(before, after, f"page-faults={chance.choice([1, 5, 20, 50])}%")] += 1
    assert seen[0] == 0


def test_unchanged_code_passes_and_a_tenth_more_does_not():
    chance, same, worse = random.Random(5), Counter(), Counter()
    for _ in range(500):
        shape, faults = draw_shape(chance, 5), {"solve": 100_000}
        before = side(chance, shape, faults)
        same[status(before, side(chance, shape, faults), "page-faults=5%")] += 1
        worse[status(before, side(chance, shape, {"solve": 110_000}), "page-faults=5%")] += 1
    assert (same[0] >= 495, same[1], worse[0]) == (True, 0, 0)
    assert worse[1] >= 475
