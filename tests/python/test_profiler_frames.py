"""Which Python functions a sample is given, and how the table shows them."""

import inspect
import os
import signal
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import papi
import pytest
from workloads import CLOCK, FAULTS, MINOR_FAULTS, open_descriptors, touch_pages

pytestmark = pytest.mark.skipif(sys.version_info < (3, 11), reason="older Pythons are not named")

UNREAD = "[Python not read in time]"


def innocent():
    total = 0
    for number in range(2000):
        total ^= number


def touching_caller(pages):
    touch_pages(pages)


def other_caller():
    touch_pages(1)


def take_turns(turns=200, pages=50):
    for _ in range(turns):
        touching_caller(pages)
        innocent()


def stacks_of(profile, folder):
    profile.write_collapsed(folder / "stacks")
    lines = (line.rpartition(" ") for line in (folder / "stacks").read_text().splitlines())
    return Counter({stack: int(samples) for stack, _, samples in lines})


def under(stacks, frames):
    return sum(samples for stack, samples in stacks.items() if f";{frames};" in f";{stack};")


def line_of(function, text):
    lines, first = inspect.getsourcelines(function)
    return first + next(number for number, line in enumerate(lines) if text in line)


def saved_lines(profile, folder, function):
    profile.save(folder / "saved")
    records = (line.split("\t") for line in (folder / "saved").read_text().splitlines())
    return {int(fields[5]) for fields in records if fields[0] == "frame" and fields[3] == function}


@pytest.fixture
def sampler_apart():
    """Gives the sampler a CPU of its own, so that the program runs on while a sample is read."""
    cpus = sorted(os.sched_getaffinity(0))

    def move():
        for thread in map(int, os.listdir("/proc/self/task")):
            with open(f"/proc/self/task/{thread}/comm") as name:
                if name.read().strip() == "papigen-sampler":
                    os.sched_setaffinity(thread, {cpus[-1]})
        os.sched_setaffinity(0, {cpus[0]})

    yield move
    os.sched_setaffinity(0, cpus)


@pytest.mark.parametrize(("event", "period"), [(FAULTS, 100), (FAULTS, 7), (MINOR_FAULTS, 10)])
def test_faults_go_to_the_function_that_took_them(tmp_path, sampler_apart, event, period):
    take_turns(20)
    with papi.Profiler(event, period=period) as profile:
        sampler_apart()
        take_turns()
    stacks = stacks_of(profile, tmp_path)
    right = under(stacks, "take_turns;touching_caller;touch_pages") + under(stacks, "[lost]")
    assert 10_000 // period - 2 <= right <= 10_050 // period + 1, stacks
    assert under(stacks, "innocent") <= 1, stacks
    assert line_of(touch_pages, "= 1") in saved_lines(profile, tmp_path, "touch_pages")


def test_each_fault_has_its_own_caller(tmp_path):
    def work():
        for _ in range(100):
            touching_caller(3)
            other_caller()

    work()
    with papi.Profiler(FAULTS, period=1) as profile:
        work()
    stacks = stacks_of(profile, tmp_path)
    assert 300 <= under(stacks, "touching_caller;touch_pages") <= 305, stacks
    assert 100 <= under(stacks, "other_caller;touch_pages") <= 105, stacks
    assert not profile.warnings()


def test_two_events_and_two_profilers_share_the_signal(tmp_path):
    both, one = papi.Profiler(FAULTS, MINOR_FAULTS, period=20), papi.Profiler(FAULTS, period=20)
    with both, one:
        take_turns(20)
    for profile, expected in (both, 100), (one, 50):
        stacks = stacks_of(profile, tmp_path)
        assert under(stacks, "touching_caller") == pytest.approx(expected, abs=6), stacks


def test_the_signal_adds_no_faults_to_a_count():
    with papi.Profiler(FAULTS, period=1):
        touch_pages(10)
        with papi.measure(FAULTS) as counts:
            touch_pages(1000)
    assert 1000 <= counts[FAULTS] <= 1010


def test_with_no_signal_no_python_function_is_guessed(tmp_path, sampler_apart):
    take_turns(20)
    with papi.Profiler(FAULTS, period=50, scope="process") as profile:
        sampler_apart()
        take_turns()
    stacks = stacks_of(profile, tmp_path)
    assert under(stacks, UNREAD) >= 190, stacks
    assert under(stacks, "innocent") == under(stacks, "take_turns") == 0, stacks
    assert any("Only a clock's samples" in warning for warning in profile.warnings())


def test_a_program_keeps_its_own_handler(tmp_path):
    received = []
    usual = signal.signal(signal.SIGURG, lambda *_: received.append(1))
    try:
        with papi.Profiler(FAULTS, period=50) as profile:
            take_turns(20)
        assert not received
        signal.raise_signal(signal.SIGURG)
        assert received == [1]
    finally:
        signal.signal(signal.SIGURG, usual)
    assert under(stacks_of(profile, tmp_path), UNREAD) >= 18
    assert any("SIGURG" in warning for warning in profile.warnings())


@pytest.mark.fresh
@pytest.mark.parametrize("is_running", [True, False])
def test_a_handler_that_comes_later_gets_a_warning_and_no_later_signals(is_running):
    received, profile = [], papi.Profiler(FAULTS, period=50)
    profile.start()
    if not is_running:
        profile.stop()
    usual = signal.signal(signal.SIGURG, lambda *_: received.append(1))
    try:
        if is_running:
            touch_pages(100)
            profile.stop()
            assert any("SIGURG" in warning for warning in profile.warnings())
            received.clear()
        with profile:
            take_turns(20)
    finally:
        signal.signal(signal.SIGURG, usual)
    assert not received
    assert any("SIGURG" in warning for warning in profile.warnings())


def test_names_return_after_a_run_with_the_signal_blocked(tmp_path):
    profile = papi.Profiler(FAULTS, period=50)
    for how in signal.SIG_UNBLOCK, signal.SIG_BLOCK, signal.SIG_UNBLOCK:
        signal.pthread_sigmask(how, [signal.SIGURG])
        with profile:
            touching_caller(1000)
    assert under(stacks_of(profile, tmp_path), "touching_caller") >= 36


def test_samples_under_a_blocked_signal_are_not_given_to_later_functions(tmp_path):
    def unblock():
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGURG])

    with papi.Profiler(FAULTS, period=50) as profile:
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGURG])
        try:
            touching_caller(1000)
        finally:
            unblock()
    stacks = stacks_of(profile, tmp_path)
    assert under(stacks, UNREAD) >= 19, stacks
    assert not any("unblock" in stack for stack in stacks), stacks
    assert any("SIGURG" in warning for warning in profile.warnings())


@pytest.mark.fresh
def test_closing_gives_back_the_signal_and_the_descriptors():
    def is_caught():
        with open("/proc/self/status") as status:
            mask = next(line.split()[1] for line in status if line.startswith("SigCgt"))
        return bool(int(mask, 16) >> signal.SIGURG - 1 & 1)

    papi.init()
    before = open_descriptors()
    with papi.Profiler(CLOCK):
        assert not is_caught()
    with papi.Profiler(FAULTS, period=1) as profile:
        assert is_caught()
    profile.close()
    assert not is_caught()
    del profile
    assert open_descriptors() == before


def test_a_profiler_can_be_closed_under_threads_that_take_signals():
    for _ in range(5):
        profiler, begun = papi.Profiler(FAULTS, period=1), threading.Barrier(3)

        def work(profiler=profiler, begun=begun):
            profiler.start()
            begun.wait()
            touch_pages(2000)

        with ThreadPoolExecutor(2) as pool:
            jobs = [pool.submit(work) for _ in range(2)]
            begun.wait(timeout=60)
            profiler.close()
        assert [job.result() for job in jobs] == [None, None]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_takes_its_own_signals(tmp_path):
    with papi.Profiler(FAULTS, period=10):
        child = os.fork()
        if child == 0:
            try:
                with papi.Profiler(FAULTS, period=10) as profile:
                    touching_caller(1000)
                profile.save(tmp_path / "child")
            finally:
                os._exit(0)
    assert os.waitpid(child, 0)[1] == 0
    profile = papi.Profiler()
    profile.merge(tmp_path / "child")
    assert 99 <= under(stacks_of(profile, tmp_path), "touching_caller;touch_pages") <= 110


def test_worker_threads_get_their_lines(tmp_path):
    """In a free-threaded Python each runs a copy of the instructions."""
    profiler = papi.Profiler(FAULTS, period=10)

    def work(_):
        with profiler:
            touching_caller(1000)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(work, range(6)))
    assert under(stacks_of(profiler, tmp_path), "touching_caller;touch_pages") >= 590
    assert line_of(touch_pages, "= 1") in saved_lines(profiler, tmp_path, "touch_pages")
    assert line_of(touching_caller, "touch_pages") in saved_lines(
        profiler, tmp_path, "touching_caller"
    )


def descend(depth):
    return descend(depth - 1) if depth else touch_pages(500)


@pytest.mark.parametrize(("depth", "is_whole"), [(150, True), (400, False)])
def test_a_stack_that_is_too_deep_hangs_under_truncated(tmp_path, depth, is_whole):
    with papi.Profiler(FAULTS, period=10) as profile:
        descend(depth)
        touching_caller(100)  # for all that the profile shows, it is in the deep stacks too
    stacks = {s: n for s, n in stacks_of(profile, tmp_path).items() if "descend;touch_pages" in s}
    assert sum(stacks.values()) >= 49
    for stack in stacks:
        assert stack.startswith("[truncated];descend;") != is_whole
        assert (";test_a_stack_that_is_too_deep_hangs_under_truncated;" in stack) == is_whole
    row = next(row for row in profile.top(0).splitlines() if " touching_caller " in row)
    assert is_whole or ">=" in row


def test_the_table_begins_with_the_users_own_functions():
    with papi.Profiler(FAULTS, period=10) as profile:
        take_turns(20)
    rows = profile.top(10).splitlines()[2:]
    assert {row.split()[-2] for row in rows[:4]} == {
        "test_the_table_begins_with_the_users_own_functions",
        "take_turns",
        "touching_caller",
        "touch_pages",
    }, rows
    native = profile.functions()[0]
    assert any(row.endswith(os.path.basename(native.module)) for row in rows[4:5]), rows


def test_no_limit_gives_the_same_order_as_a_large_one():
    with papi.Profiler(FAULTS, period=10) as profile:
        take_turns(20)
    assert profile.top(0) == profile.top(100_000)
