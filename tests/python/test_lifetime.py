"""Closing, dropping, threads and processes."""

import array
import copy
import gc
import multiprocessing
import os
import pickle
import subprocess
import sys
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import papi
import pytest
from workloads import (
    CLOCK,
    FAULTS,
    assert_faults,
    count_faults,
    on_another_thread,
    open_descriptors,
    touch_pages,
)


def resident_kib():
    return papi.get_dmem_info().resident


def test_with_closes_the_set():
    with papi.EventSet(FAULTS) as events:
        events.start()
        assert repr(events) == f"<papi.EventSet of {FAULTS}>"
    with pytest.raises(papi.ENOEVSTError) as caught:
        events.read()
    assert caught.value.call == "read"
    assert "closed" in repr(events)
    events.close()


def test_a_dropped_set_is_reclaimed_at_once_even_after_an_error():
    papi.init()
    before = open_descriptors()
    gc.disable()
    try:
        events = papi.EventSet(FAULTS, CLOCK)
        try:  # noqa: SIM105 (pytest.raises would keep the traceback, and so the set)
            events.read()
        except papi.ENOTRUNError:
            pass
        events.start()
        assert open_descriptors() > before
        watcher = weakref.ref(events)
        del events
        assert watcher() is None
    finally:
        gc.enable()
    assert open_descriptors() == before
    assert_faults(count_faults(100), 100)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, pickle.dumps])
def test_a_set_cannot_be_duplicated(duplicate):
    with papi.EventSet(FAULTS) as events, pytest.raises(TypeError, match="cannot copy or pickle"):
        duplicate(events)


def test_a_set_can_be_subclassed():
    class Faults(papi.EventSet):
        def __init__(self):
            super().__init__(FAULTS)

        def stop(self):
            return super().stop()[0]

    with Faults() as faults:
        faults.start()
        touch_pages(100)
        assert_faults(faults.stop(), 100)
        with pytest.raises(TypeError, match="once"):
            faults.__init__()


def test_a_set_that_was_never_initialised_is_an_error():
    with pytest.raises(papi.ENOEVSTError):
        papi.EventSet.__new__(papi.EventSet).start()


def test_only_hot_calls_keep_the_gil():
    """Taking the lock would block this thread, and with the GIL every other, for ever."""
    is_asking = threading.Event()

    def take_turn():
        is_asking.set()
        papi.lock(papi.USR1_LOCK)
        papi.unlock(papi.USR1_LOCK)

    with ThreadPoolExecutor(1) as pool:
        papi.lock(papi.USR1_LOCK)
        turn = pool.submit(take_turn)
        is_asking.wait()
        time.sleep(0.05)
        assert not turn.done()
        papi.unlock(papi.USR1_LOCK)
        assert turn.result() is None


def test_eight_threads_that_sleep_and_block_never_miscount():
    contended = threading.Lock()

    def pause():
        with contended:
            time.sleep(0.0001)

    def count(pages):
        results = []
        for _ in range(200):
            with papi.EventSet(FAULTS) as events:
                pause()
                events.start()
                pause()
                touch_pages(pages)
                pause()
                results.append(events.stop()[0])
        return [counted for counted in results if not pages <= counted <= pages + 50]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(count, range(60, 540, 60))) == [[]] * 8


def test_a_set_can_be_closed_while_another_thread_reads():
    events = papi.EventSet(FAULTS)
    is_reading = threading.Event()

    def read_for_ever():
        events.start()
        while True:
            events.read()
            is_reading.set()

    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(read_for_ever)
        assert is_reading.wait(60)
        events.close()
        assert isinstance(reading.exception(), papi.ENOEVSTError)


def assert_flat(work, rounds):
    def settled():
        gc.collect()
        time.sleep(0.1)  # A joined thread may still be running its destructors.
        return resident_kib(), open_descriptors()

    for _ in range(rounds // 10):
        work()
    memory, descriptors = settled()
    for _ in range(rounds):
        work()
    memory_after, descriptors_after = settled()
    assert descriptors_after == descriptors
    assert memory_after - memory < 512


def test_a_million_reads_leave_memory_flat():
    values = array.array("q", [0])
    with papi.EventSet(FAULTS) as events:
        events.start()
        assert_flat(lambda: (events.read(), events.read_into(values)), 500_000)


def test_ten_thousand_sets_leave_memory_flat():
    def cycle():
        with papi.EventSet(FAULTS) as events:
            events.start()
            events.event_names()

    assert_flat(cycle, 10_000)


def test_a_thousand_threads_leave_memory_flat():
    assert_flat(lambda: on_another_thread(count_faults, 1), 1000)


def test_results_and_errors_leave_memory_flat():
    def call():
        papi.get_hardware_info()
        papi.strerror(papi.EINVAL)
        with pytest.raises(papi.PapiError):
            papi.EventSet(papi.TOT_CYC, "\0")

    assert_flat(call, 5000)


def test_a_forked_child_counts_and_leaves_its_parent_alone():
    with papi.EventSet(FAULTS) as events:
        events.start()
        touch_pages(5000)
        child = os.fork()
        if child == 0:
            status = 1
            try:
                with pytest.raises(papi.ENOEVSTError):
                    events.stop()
                events.close()
                count_faults(1)  # The first use of each inherited page is a fault too.
                status = 0 if 1000 <= count_faults(1000) <= 1050 else 2
            finally:
                os._exit(status)
        assert os.waitpid(child, 0)[1] == 0
        (so_far,) = events.read()
        assert so_far >= 5000
        events.reset()
        touch_pages(1000)
        assert_faults(events.stop()[0], 1000)


FORK_DURING_FIRST_USE = """
import os, signal, sys, threading, time
import papi

module, use = sys.argv[1:]
is_importing = threading.Event()

def linger(frame, event, argument):
    if frame.f_code.co_name == "<module>" and frame.f_globals["__name__"] == module:
        is_importing.set()
        time.sleep(0.2)

def first_use():
    try:
        eval(use)
    except papi.PapiError:
        if module != "papi._errors":
            raise

threading.settrace(linger)
threading.Thread(target=first_use).start()
assert is_importing.wait(60)
if os.fork() == 0:
    signal.alarm(20)
    first_use()
    os._exit(0)
sys.exit(os.wait()[1] != 0)
"""


@pytest.mark.parametrize(
    ("module", "use"),
    [
        ("papi._measure", "papi.measure"),
        ("papi._constants", "papi.TOT_CYC"),
        ("papi._records", "papi.get_hardware_info()"),
        ("papi._errors", "papi.query_event('')"),
    ],
)
def test_a_fork_during_another_threads_first_use_leaves_the_child_working(module, use):
    subprocess.run([sys.executable, "-c", FORK_DURING_FIRST_USE, module, use], check=True)


def count_in_worker(event):
    count_faults(1)
    with papi.measure(event) as counts:
        touch_pages(1000)
    return counts


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_multiprocessing(method):
    native = papi.event_name_to_code(FAULTS)
    with papi.measure(CLOCK) as parent, multiprocessing.get_context(method).Pool(2) as pool:
        results = pool.map(count_in_worker, [FAULTS, native, "page-faults"])
        with pytest.raises(papi.ENOEVNTError, match="no-such-event"):
            pool.apply(count_in_worker, ["no-such-event"])
    for counts in results:
        assert_faults(counts[native], 1000)
    assert parent[CLOCK] > 0
