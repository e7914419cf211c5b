"""Counts and levels that the program publishes."""

import ctypes
import re
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import papi
import pytest
from workloads import BUILD, run_python, touch_pages

TOOL = ctypes.CDLL(str(BUILD / "support/libother_tool.so"))
TOOL.other_tool_stop.restype = ctypes.c_longlong


def need_libsde():
    papi.init()
    if not TOOL.other_tool_has_sde():
        pytest.skip("this PAPI has no sde component or no libsde")


@pytest.mark.covers("publish", "PublishedCounter.add", "PublishedCounter.close")
def test_raw_libpapi_reads_four_threads_additions_exactly():
    need_libsde()
    counter, event = papi.publish("solver", "iterations"), "sde:::solver::iterations"
    recorder = papi.Recorder(event)

    together = threading.Barrier(4)

    def work(_):
        with recorder.region("work"):  # Each thread starts counters, which must not zero the tool.
            together.wait()
            for _ in range(20_000):
                counter.add(3)

    assert TOOL.other_tool_start(event.encode()) == 0
    counter.add(5)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert TOOL.other_tool_stop() == 240_005
    counts = [row.counts[0] for row in recorder.report().rows()]
    assert len(counts) == 4
    assert all(60_000 <= count <= 240_000 for count in counts)
    counter.close()
    with papi.measure(event) as counts:
        papi.publish("solver", "iterations").add(7)
    assert counts[event] == 7


@pytest.mark.covers("publish_level", "PublishedCounter.set")
def test_a_region_has_a_counts_change_and_a_levels_value():
    need_libsde()
    rows, queue = papi.publish("my-db", "rows.read"), papi.publish_level("my-db", "queue")
    events = "sde:::my-db::rows.read", "sde:::my-db::queue"
    rows.add(1000)
    queue.set(40)
    with papi.Recorder(*events) as recorder:  # While it is open, no tool can start on this thread.
        with recorder.region("query"):
            rows.add(12)
            queue.add(-45)
        report = recorder.report()
    assert [report.count(event, ["query"]) for event in events] == [12, -5]
    assert report.kinds() == ("process", "level")


@pytest.mark.parametrize("when", ["idle", "within a region", "after a measure"])
def test_a_closed_recorder_makes_way_for_a_tool_though_another_stays_open(when):
    need_libsde()
    event = "sde:::solver::steps"
    papi.publish("solver", "steps")
    with papi.Recorder("page-faults") as other:
        recorder = papi.Recorder(event)
        with other.region("outer"):
            with recorder.region("inner"):
                pass
            if when == "within a region":
                recorder.close()
            touch_pages(100)
        if when == "after a measure":  # which stops the thread's counters, and keeps them
            with papi.measure(event):
                pass
        recorder.close()
        with other.region("outer"):
            touch_pages(100)
        assert TOOL.other_tool_start(event.encode()) == 0
        assert TOOL.other_tool_stop() == 0
        outer = other.report().totals()[0]
        assert (outer.calls, outer.counts[0] >= 200) == (2, True)


def test_a_name_that_a_tool_only_asked_for_is_no_event_until_it_is_published():
    need_libsde()
    event = "sde:::early::queue"
    assert TOOL.other_tool_start(event.encode()) == 0
    TOOL.other_tool_stop()
    assert list(papi.events("sde:::early")) == []
    with pytest.raises(papi.ENOEVNTError):
        papi.EventSet(event)
    queue = papi.publish_level("early", "queue")
    queue.set(40)
    with papi.measure(event) as counts:
        queue.add(5)
    assert counts[event] == 45


def register(name, value, mode=0):
    """As a library that calls libsde itself does. Gives the function that takes it back."""
    libsde = ctypes.CDLL(None)
    libsde.papi_sde_init.restype = ctypes.c_void_p
    library = ctypes.c_void_p(libsde.papi_sde_init(b"other"))
    assert libsde.papi_sde_register_counter(library, name, mode, 0, ctypes.byref(value)) == 0
    return lambda: libsde.papi_sde_unregister_counter(library, name)


VALUES = [ctypes.c_longlong() for _ in range(4)]  # libsde keeps their addresses


def test_a_count_that_is_registered_again_is_still_safe_from_other_starts():
    need_libsde()
    if papi.get_lib_version() >> 16 < 0x0702:
        pytest.skip("this libsde may crash when a name is registered again")
    event, value = "sde:::other::again", VALUES[0]

    def count(amount):
        with papi.measure(event) as counts:
            value.value += amount
        return counts[event]

    unregister = register(b"again", value)
    assert count(3) == 3
    assert unregister() == 0
    register(b"filler", VALUES[1])  # so that the next record lies elsewhere
    register(b"again", value)
    with papi.measure(event) as counts, ThreadPoolExecutor(1) as pool:
        value.value += 100
        assert pool.submit(count, 5).result() == 5
    assert counts[event] == 105


def test_a_count_that_is_registered_again_as_a_level_is_refused():
    need_libsde()
    if papi.get_lib_version() >> 16 < 0x0702:
        pytest.skip("this libsde may crash when a name is registered again")
    instant, event = 0x10, "sde:::other::changed"
    unregister = register(b"changed", VALUES[0])
    papi.EventSet(event).close()
    assert unregister() == 0
    register(b"changed", VALUES[0], instant)
    with pytest.raises(papi.ENOEVNTError, match="changed its type"):
        papi.EventSet(event)


def test_a_measure_tells_apart_events_that_differ_only_in_case():
    need_libsde()
    register(b"rows", VALUES[2])
    register(b"ROWS", VALUES[3])
    with papi.measure("sde:::other::rows") as counts:
        VALUES[2].value += 7
    assert counts[" sde:::other::rows "] == 7
    assert "sde:::other::ROWS" not in counts


PUBLISH_AND_COUNT = """
import papi
papi.publish("solver", "iterations").add(1)
papi.publish_level("solver", "queue").set(1)
print("updated")
papi.EventSet("sde:::solver::iterations")
"""


def test_without_libsde_updates_do_nothing_and_counting_says_why(tmp_path):
    need_libsde()
    (tmp_path / "lib").mkdir()
    done = run_python("-c", PUBLISH_AND_COUNT, PAPI_DIR=str(tmp_path))
    assert (done.stdout, "found no PAPI" in done.stderr) == ("updated\n", True)
    libpapi = re.search(r"/\S+/libpapi\.so\S*", Path("/proc/self/maps").read_text())[0]
    shutil.copy(libpapi, tmp_path / "lib")
    for libpfm in Path(libpapi).parent.glob("libpfm.so.4"):
        shutil.copy(libpfm, tmp_path / "lib")
    done = run_python("-c", PUBLISH_AND_COUNT, PAPI_DIR=str(tmp_path))
    assert (done.stdout, "libsde is not beside" in done.stderr) == ("updated\n", True)


def test_a_count_from_before_papi_could_be_loaded_is_counted():
    need_libsde()
    program = """
import os, papi
real = os.environ.get("PAPI_DIR", "")
os.environ["PAPI_DIR"] = "/nowhere"
counter = papi.publish("early", "steps")
os.environ["PAPI_DIR"] = real
with papi.measure("sde:::early::steps") as counts:
    counter.add(7)
print(*counts.values())
"""
    done = run_python("-c", program)
    assert done.stdout == "7\n", done.stderr


def test_the_cures_for_published_events_can_work():
    need_libsde()
    done = run_python("-m", "papi", "stat", "-e", "sde:::solver::iterations", "true")
    assert "in the process that counts it" in done.stderr
    for number in range(100):
        papi.publish("many", f"n{number}")
    with pytest.raises(papi.ECNFLCTError) as failure:
        papi.EventSet(*(f"sde:::many::n{number}" for number in range(100)))
    assert "multiplex" not in failure.value.cure
