"""What threads share in the extension. A free-threaded Python runs these truly at once."""

import array
import os
import subprocess
import sys
import sysconfig
import threading
from concurrent.futures import ThreadPoolExecutor

import papi
import pytest
from workloads import FAULTS, assert_faults, touch_pages

THREADS = 4


def at_once(work):
    start = threading.Barrier(THREADS)

    def begin(number):
        start.wait()
        return work(number)

    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(begin, range(THREADS)))


@pytest.mark.skipif(
    not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="this Python always has the GIL"
)
def test_the_gil_stays_off():
    program = f"import papi, sys\nwith papi.measure({FAULTS!r}): print(sys._is_gil_enabled())"
    env = {name: value for name, value in os.environ.items() if name != "PYTHON_GIL"}
    printed = subprocess.check_output([sys.executable, "-Werror", "-c", program], env=env)
    assert printed == b"False\n"


def test_threads_enter_one_region_from_different_functions():
    """The region remembers the code that entered it last, and must hold it exactly once."""
    calls, recorder = 20_000, papi.Recorder(FAULTS)
    names = [{"region": recorder.region("shared")} for _ in range(THREADS)]
    for each in names:
        exec("def enter():\n    with region:\n        pass", each)
    codes = [each["enter"].__code__ for each in names]

    def references():
        return sum(map(sys.getrefcount, codes))

    def work(number):
        for _ in range(calls):
            names[number]["enter"]()

    names[0]["enter"]()
    before = references()
    at_once(work)
    assert references() == before
    assert [total.calls for total in recorder.report().totals()] == [THREADS * calls + 1]


@pytest.mark.fresh
def test_threads_that_first_use_a_class_together_get_the_same_one():
    def work(_):
        with pytest.raises(papi.PapiError) as failure:
            papi.EventSet("no-such-event")
        return type(papi.get_event_info(FAULTS)), failure.type

    assert len(set(at_once(work))) == 1


def test_threads_read_into_buffers_of_different_classes():
    def work(number):
        values = array.array("q", [0])
        buffer = memoryview(values) if number % 2 else values
        with papi.EventSet(FAULTS) as events:
            events.start()
            for _ in range(20_000):
                events.read_into(buffer)
            before = values[0]
            touch_pages(500 * (number + 1))
            events.read_into(buffer)
        return values[0] - before

    for number, counted in enumerate(at_once(work)):
        assert_faults(counted, 500 * (number + 1))
