"""Real counts through the real libpapi. These run against every PAPI release."""

import array
import ctypes
import json
import pickle
import sys

import papi
import pytest
from workloads import (
    CLOCK,
    FAULTS,
    INSTRUCTIONS,
    MINOR_FAULTS,
    assert_faults,
    count_faults,
    run_python,
    touch_pages,
)


def test_measure_counts_page_faults():
    assert_faults(count_faults(1000), 1000)


def test_an_empty_measure_counts_no_faults_after_the_first():
    def empty():
        with papi.measure(FAULTS) as counts:
            pass
        return counts[FAULTS]

    empty()
    assert [empty() for _ in range(100)] == [0] * 100


def test_measure_with_no_events_counts_the_defaults():
    with papi.measure() as counts:
        touch_pages(100)
    assert tuple(counts) == papi.default_events()
    assert max(counts.values()) > 0


@pytest.mark.covers("choose_events", "_new_measure", "_split_events")
def test_measures_and_sets_take_lists_and_groups(monkeypatch):
    with papi.measure("@os") as counts:
        touch_pages(1000)
    group = papi.find_group("os")
    assert tuple(counts) == group.events == papi.choose_events(["@os"], False, True).events
    assert_faults(counts[FAULTS], 1000)
    assert all(f"Left out {name}" in counts.coverage for name in group.left_out)
    assert papi.EventSet("page-faults, task-clock").event_names() == (FAULTS, CLOCK)
    assert papi._papi._split_events(["{a,b/name=c/}:u"]) == (("a:u", "b:u"), ("", "c"))
    monkeypatch.setenv("PAPI_EVENTS", "task-clock,page-faults")
    with papi.measure() as counts:
        pass
    assert tuple(counts) == (CLOCK, FAULTS)


def test_a_measure_names_what_its_group_left_out(tmp_path):
    (tmp_path / "a,b.group").write_text("format 1\nevent page-faults\nevent nonesuch\n")
    with papi.measure(f"@{tmp_path}/a,b.group") as counts:
        pass
    assert tuple(counts) == (FAULTS,)
    assert "Left out nonesuch: " in str(counts)


@pytest.mark.covers("_find_count")
def test_counts_are_found_by_any_spelling():
    with papi.measure(" page-faults ", CLOCK) as counts:
        touch_pages(200)
    code = papi.event_name_to_code(FAULTS)
    for spelling in (FAULTS, "page-faults", " page-faults ", "faults", code, int(code), hex(code)):
        assert spelling in counts
        assert_faults(counts[spelling], 200)
        assert counts.get(spelling) == counts[spelling]
    assert list(counts) == [FAULTS, CLOCK]
    assert json.loads(json.dumps(counts)) == counts
    assert pickle.loads(pickle.dumps(counts))["page-faults"] == counts[FAULTS]


@pytest.mark.parametrize(
    "other", [MINOR_FAULTS, "faults:k", "no such event", "a\0b", papi.TOT_CYC, None]
)
def test_counts_lack_other_events(other):
    with papi.measure(FAULTS) as counts, pytest.raises(KeyError, match="block ends"):
        counts[FAULTS]
    assert other not in counts
    assert counts.get(other, -1) == -1
    with pytest.raises(KeyError, match=FAULTS):
        counts[other]


def test_an_exception_stops_the_measure_and_keeps_its_counts():
    def fail():
        touch_pages(300)
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError), papi.measure(FAULTS) as counts:
        fail()
    assert_faults(counts[FAULTS], 300)
    assert_faults(count_faults(100), 100)


def test_a_measure_serves_one_block_at_a_time():
    measure = papi.measure(FAULTS)
    with measure as first:
        touch_pages(100)
        with pytest.raises(RuntimeError, match="in use"), measure:
            pass
    with measure as second:
        touch_pages(500)
    assert 100 <= first[FAULTS] < 500
    assert_faults(second[FAULTS], 500)


@pytest.mark.covers("_new_eventset", "EventSet.start", "EventSet.read", "EventSet.stop")
@pytest.mark.covers("EventSet.reset", "EventSet.accum", "EventSet.read_ts")
def test_counts_as_tuples():
    with papi.EventSet(FAULTS, CLOCK) as events:
        events.start()
        touch_pages(1000)
        counts = events.read()
        assert type(counts) is tuple
        assert_faults(counts[0], 1000)
        assert counts[1] > 0

        events.reset()
        touch_pages(200)
        assert_faults(events.accum()[0], 200)

        touch_pages(300)
        before = papi.get_real_cyc()
        counts, cycles = events.read_ts()
        assert before <= cycles <= papi.get_real_cyc()
        assert_faults(counts[0], 300)

        touch_pages(100)
        assert_faults(events.stop()[0], 400)


@pytest.mark.covers("EventSet.read_into", "EventSet.accum_into", "EventSet.stop_into")
@pytest.mark.covers("EventSet.read_ts_into")
def test_counts_into_a_buffer():
    values = array.array("q", [-1, -1])
    with papi.EventSet(FAULTS) as events:
        events.start()
        touch_pages(500)
        events.read_into(values)
        assert_faults(values[0], 500)

        events.accum_into(values)
        assert_faults(values[0], 1000)

        touch_pages(200)
        before = papi.get_real_cyc()
        assert before <= events.read_ts_into(values) <= papi.get_real_cyc()
        assert_faults(values[0], 200)

        touch_pages(100)
        events.stop_into(values)
        assert_faults(values[0], 300)
    assert values[1] == -1


def test_unit_masks_are_enumerated_with_this_release_s_modifier():
    masks = list(papi.enum_event("perf::PERF_COUNT_HW_CACHE_L1D", papi.NTV_ENUM_UMASKS))
    assert "MISS" in {mask.symbol.rpartition(":")[2] for mask in masks}


def test_event_info_has_this_release_s_layout():
    info = papi.get_event_info(papi.Event.TOT_CYC)
    assert (info.symbol, info.event_code) == ("PAPI_TOT_CYC", papi.Event.TOT_CYC)
    assert "cycles" in info.long_descr.lower()


def test_a_hardware_event_is_there_or_explains_itself():
    assert papi.Event.TOT_INS.counts_here == bool(INSTRUCTIONS.expects_pmu())
    if not papi.Event.TOT_INS.counts_here:
        with pytest.raises(papi.PapiError, match="TOT_INS") as caught:
            papi.EventSet(papi.Event.TOT_INS)
        assert caught.value.cause
        assert caught.value.cure


@pytest.mark.skipif(not INSTRUCTIONS.expects_pmu(), reason="this machine has no hardware counters")
def test_papi_stat_counts_the_instructions_of_a_command(tmp_path):
    def count_loop(length):
        loop = f"import ctypes; ctypes.CDLL({INSTRUCTIONS._name!r}).run_instructions({length})"
        options = ["-e", "instructions:u", "-o", tmp_path / "run.json"]
        run_python("-m", "papi", "stat", *options, sys.executable, "-Sc", loop, PYTHONHASHSEED="0")
        return papi.Report.read(tmp_path / "run.json").rows()[0].counts[0]

    assert count_loop(200_000_000) - count_loop(100_000_000) == pytest.approx(100_000_000, 0.01)


@pytest.mark.skipif(not INSTRUCTIONS.expects_pmu(), reason="this machine has no hardware counters")
def test_doubling_a_loop_adds_its_instructions():
    def count_loop(length):
        with papi.measure(papi.Event.TOT_INS) as counts:
            INSTRUCTIONS.run_instructions(ctypes.c_long(length))
        return counts["tot_ins"]

    loop = 2_000_000
    # The least of several, because a first call binds symbols and fills caches.
    once, twice = (min(map(count_loop, [length] * 5)) for length in (loop, 2 * loop))
    assert loop <= once <= loop + 100_000
    assert twice - once == pytest.approx(loop, abs=1000)


@pytest.mark.skipif(not INSTRUCTIONS.expects_pmu(), reason="this machine has no hardware counters")
def test_the_pytest_fixture_counts_a_loops_instructions(counters):
    loop = 10_000_000
    counters(INSTRUCTIONS.run_instructions, ctypes.c_long(loop))
    assert loop <= counters.counts["tot_ins"] <= 1.01 * loop
