"""The page faults that `counters` gives, and its set-up."""

import gc
import json
import mmap
import os
import random
import re
import sqlite3
import threading
import time

import papi
import pytest
from papi import _papi
from papi._pytest.counters import Counters
from workloads import FAULTS, run_python, touch_pages


@pytest.fixture
def count():
    return Counters(lambda: papi.Recorder(FAULTS, scope="process"), 2, 3)


def query(size):
    database = sqlite3.connect(":memory:")
    database.execute("create table t(a)")
    database.executemany("insert into t values(?)", (["x" * 500] for _ in range(size // 500)))
    database.close()


def cycles(size):
    rings = [[] for _ in range(size // 100)]
    for ring in rings:
        ring.append(ring)


def temporaries(size):
    for _ in range(20):
        b"x" * size


def in_a_thread(size):
    thread = threading.Thread(target=WORK["middle"], args=[size])
    thread.start()
    thread.join()
    # join() can return before the thread gives back its stack and its arena, and the next call's
    # faults would then depend on which thread ran first.
    while os.path.exists(f"/proc/self/task/{thread.native_id}"):
        time.sleep(0.001)


# Each takes about `size` bytes.
WORK = {
    "large": lambda size: b"x" * size,
    "middle": lambda size: [bytearray(1000) for _ in range(size // 1000)],
    "small": lambda size: [each + 0.5 for each in range(size // 40)],
    "json": lambda size: json.loads("[" + '{"a":[1.5]},' * (size // 320) + "0]"),
    "re": lambda size: re.findall(r"\w+", "some " * (size // 80)),
    "sqlite3": query,
    "cycles": cycles,
    "temporaries": temporaries,
    "thread": in_a_thread,
}


def fragment_the_heap():
    sizes = random.Random(1).choices([10, 50, 200, 400, 1000, 5000], k=20_000)
    blocks = [b"x" * size for size in sizes]
    bytearray(20_000_000)  # Freeing it raises glibc's thresholds.
    cycles(1_000_000)
    return blocks[::7]


@pytest.mark.parametrize("name", WORK)
def test_page_faults_follow_the_memory_taken_and_not_earlier_work(count, name):
    def faults(pages):
        count(WORK[name], pages * mmap.PAGESIZE)
        return count.counts[FAULTS]

    first = faults(300)
    assert 200 < first < 450
    assert 8.5 * first < faults(3000) < 11.5 * first
    kept = fragment_the_heap()
    assert faults(300) == pytest.approx(first, rel=0.02)
    assert faults(330) > 1.05 * first
    del kept


def test_its_own_work_causes_no_fault(count):
    count(int)
    assert count.counts[FAULTS] == 0
    count.pedantic(len, setup=lambda: (([b"x" * 1_000_000],), {}))
    assert count.counts[FAULTS] == 0


def test_memory_that_a_set_up_freed_is_not_reused(count):
    count.pedantic(WORK["middle"], [1_000_000], setup=lambda: WORK["middle"](5_000_000).clear())
    assert count.counts[FAULTS] >= 1_000_000 // mmap.PAGESIZE


@pytest.mark.parametrize("allocator", ["pymalloc_debug", "malloc"])
def test_other_allocators_of_python(allocator):
    program = (
        "import papi; from papi._pytest.counters import Counters\n"
        "kept = [each + 0.5 for each in range(300_000)][::9]\n"
        "count = Counters(lambda: papi.Recorder('page-faults'), 1, 1)\n"
        "count(lambda: [each + 0.5 for each in range(100_000)]); print(*count.counts.values())"
    )
    done = run_python("-c", program, PYTHONMALLOC=allocator)
    assert int(done.stdout) >= 4_000_000 // mmap.PAGESIZE * 0.95, done.stderr


@pytest.mark.covers("hold_free_memory", "has_glibc_malloc")
def test_what_is_held_is_not_given_out_until_the_hold_ends():
    assert _papi.has_glibc_malloc()
    kept = [b"x" * size for size in [400] * 20_000][::2]
    hold, taken = _papi.hold_free_memory(512)
    assert taken > 400 * len(kept)
    assert _papi.hold_free_memory(512)[1] < taken / 2
    del hold
    assert _papi.hold_free_memory(512)[1] > 400 * len(kept)


def test_a_failure_gives_the_heap_back(count):
    with pytest.raises(ZeroDivisionError):
        count(divmod, 1, 0)
    assert gc.get_freeze_count() == 0


def test_calls_that_leave_objects_behind_cannot_take_all_memory(count, monkeypatch):
    monkeypatch.setattr("papi._pytest.heap._MOST_STRANDED_BYTES", 5 << 20)
    kept = []
    with pytest.raises(MemoryError, match="Count fewer calls"):
        count.pedantic(lambda: kept.append(object()), rounds=100)


def test_each_call_has_an_uncounted_set_up_and_tear_down(count):
    steps = []

    def setup():
        touch_pages(500)
        return ([2, 1],), {"pages": 100}

    def sort(items, pages):
        steps.append(items[:])
        items.sort()
        touch_pages(pages)
        return items

    def teardown(items, pages):
        steps.append(items)
        touch_pages(500)

    assert count.pedantic(sort, setup=setup, teardown=teardown, rounds=4, warmup_rounds=1) == [1, 2]
    assert steps == [[2, 1], [1, 2]] * 5
    assert count.counts[FAULTS] == 100


def test_keywords_of_a_plain_call_stay_the_functions(count):
    assert count(dict, setup=1, rounds=2, target=3) == {"setup": 1, "rounds": 2, "target": 3}


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"setup": lambda: [3, 2]}, "as a pair"),
        ({"setup": lambda: ((), {}), "args": [1]}, "no args="),
        ({"setup": lambda: (yield)}, "generator"),
        ({"teardown": lambda: (yield)}, "generator"),
        ({"rounds": 0}, "whole numbers"),
        ({"iterations": 5}, "more rounds"),
    ],
)
def test_a_mistaken_set_up_is_an_error(count, options, complaint):
    with pytest.raises((TypeError, ValueError), match=complaint):
        count.pedantic(int, **options)
