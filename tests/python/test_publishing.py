"""Counts and levels that the program publishes."""

import ctypes
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import papi
import pytest
from workloads import BUILD, run_python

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

    def work(_):
        with recorder.region("work"):  # Each thread starts counters, which must not zero the tool.
            for _ in range(20_000):
                counter.add(3)

    assert TOOL.other_tool_start(event.encode()) == 0
    counter.add(5)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert TOOL.other_tool_stop() == 240_005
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
    recorder = papi.Recorder(*events)
    with recorder.region("query"):
        rows.add(12)
        queue.add(-45)
    report = recorder.report()
    assert [report.count(event, ["query"]) for event in events] == [12, -5]
    assert report.kinds() == ("process", "level")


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
