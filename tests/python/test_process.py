"""Process scope, and what a result says that it leaves out."""

import ast
import json
import multiprocessing
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import papi
import pytest
from workloads import CLOCK, FAULTS, kernel_task_clock, on_another_thread, touch_pages

covers = pytest.mark.covers
PAGES = 20_000


def assert_within_two_percent(counted, touched):
    assert touched <= counted <= touched * 1.02


def spin(seconds):
    start = time.thread_time()
    while time.thread_time() < start + seconds:
        pass
    return time.thread_time() - start


@pytest.mark.fresh
def test_old_threads_new_threads_and_children_add_up():
    with multiprocessing.get_context("fork").Pool(1) as children, ThreadPoolExecutor(1) as old:
        old.submit(touch_pages, 1).result()
        children.apply(touch_pages, [1])
        with papi.measure(FAULTS, scope="process") as counts:
            old.submit(touch_pages, PAGES).result()
            on_another_thread(touch_pages, PAGES)
            children.apply(touch_pages, [PAGES])
    assert_within_two_percent(counts[FAULTS], 3 * PAGES)
    assert "Other threads" not in str(counts)


@pytest.mark.fresh
def test_a_threads_measure_tells_of_a_warm_pools_work():
    with multiprocessing.get_context("fork").Pool(2) as pool:
        pool.map(spin, [0.1, 0.1])
        with papi.measure(FAULTS) as counts:
            used = sum(pool.map(spin, [0.05, 0.05]))
    words = counts.coverage.split()
    assert 900 * used <= float(words[words.index("used") + 1]) <= 1500 * used
    assert 'use scope="process"' in str(counts)
    assert "Only user code" in str(counts)
    assert ast.literal_eval(str(counts)) == counts


@covers("EventSet.attach_process", "EventSet.get_process")
def test_any_thread_reads_a_set_of_the_process():
    with papi.EventSet(FAULTS) as events:
        events.attach_process(0)
        assert events.get_process() == os.getpid()
        on_another_thread(events.start)
        touch_pages(PAGES)
        assert_within_two_percent(on_another_thread(events.stop)[0], PAGES)


@covers("EventSet._begin_measure", "EventSet._end_measure")
def test_a_measure_of_one_busy_thread_has_nothing_to_add():
    with papi.measure(CLOCK) as counts:
        spin(0.05)
    assert str(counts) == repr(counts)


@covers("Recorder._begin_for", "Recorder._end_for", "Recorder._counts_process")
def test_regions_of_the_process_nest_within_each_caller():
    recorder = papi.Recorder(FAULTS, scope="process")
    assert recorder._counts_process()
    for caller, name in (1, "a"), (2, "b"), (1, "c"):
        recorder._begin_for(caller, name)
    for caller, name in (2, "b"), (1, "c"), (1, "a"):
        recorder._end_for(caller, name)
    assert [row.region for row in recorder.report().rows()] == [("a",), ("a", "c"), ("b",)]


@covers("_recorder_new_process", "Report._cover", "Report.coverage", "Report.counts_processes")
def test_a_report_keeps_its_scope_and_coverage_through_a_file(tmp_path):
    recorder, both_in = papi.Recorder(FAULTS, scope="process"), threading.Barrier(2)

    def work(_):
        with recorder.region("work"):
            both_in.wait()
            touch_pages(PAGES)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(work, range(2)))
    path = recorder.report().write(tmp_path / "process.json")
    report = papi.Report.read(path)
    assert_within_two_percent(report.count(FAULTS, ["work"]), 2 * PAGES)
    assert report.counts_processes()
    assert report.coverage() == recorder.report().coverage() != ()
    assert "of the whole" not in report.html()
    other = papi.Recorder(FAULTS).report().write(tmp_path / "thread.json")
    with pytest.raises(papi.EINVALError, match="has thread scope, but"):
        papi.Report.read(path, other)
    (tmp_path / "odd.json").write_text(json.dumps({**json.loads(report.json()), "scope": "node"}))
    with pytest.raises(papi.EINVALError, match='"scope" is "node"'):
        papi.Report.read(tmp_path / "odd.json")


@pytest.mark.fresh
def test_the_reports_of_a_process_and_its_child_are_not_added_up(tmp_path):
    recorder = papi.Recorder(FAULTS, scope="process")
    for name in "ab":
        if (child := os.fork()) == 0:
            recorder.report().write(tmp_path / f"{name}.json")
            os._exit(0)
        os.waitpid(child, 0)
    parent = recorder.report().write(tmp_path / "parent.json")
    assert papi.Report.read(tmp_path / "a.json", tmp_path / "b.json").counts_processes()
    for pair in (parent, tmp_path / "a.json"), (tmp_path / "b.json", parent):
        with pytest.raises(papi.EINVALError, match="a process and its descendant"):
            papi.Report.read(*pair)


@pytest.mark.fresh
def test_the_task_clock_of_a_warm_pool_is_its_cpu_time():
    with multiprocessing.get_context("fork").Pool(2) as pool:
        with papi.measure(CLOCK, scope="process"):  # so that loading PAPI widens no bound
            pool.map(spin, [0, 0])
        workers = [worker.pid for worker in multiprocessing.active_children()]
        with kernel_task_clock([*os.listdir("/proc/self/task"), *workers]) as kernel_clock:
            with papi.measure(CLOCK, scope="process") as counts:
                start = kernel_clock()
                used = sum(pool.map(spin, [0.2, 0.2]))
                within = kernel_clock() - start
            around = kernel_clock()
    assert within <= counts[CLOCK] <= around
    assert counts[CLOCK] / 1e9 > 0.95 * used


@pytest.mark.parametrize("make", [papi.measure, papi.Recorder])
def test_an_unknown_scope_is_refused(make):
    with pytest.raises(ValueError, match="'all'"):
        make(CLOCK, scope="all")
