"""What the glue accepts, and how it refuses the rest."""

import array
import ctypes
import pickle
import sys
import tracemalloc

import papi
import pytest
from workloads import CLOCK, FAULTS, assert_faults, run_python, touch_pages


@pytest.fixture
def running():
    with papi.EventSet(FAULTS, CLOCK) as events:
        events.start()
        yield events


def int64s(*values):
    return array.array("q", values)


@pytest.mark.parametrize("method", ["read_into", "accum_into", "stop_into", "read_ts_into"])
@pytest.mark.parametrize(
    ("make", "error"),
    [
        (lambda: int64s(7), papi.EBUFError),
        (int64s, papi.EBUFError),
        (lambda: memoryview(int64s(7, 7)).toreadonly(), TypeError),
        (lambda: memoryview(int64s(7, 7, 7, 7))[::2], TypeError),
        (lambda: memoryview(bytearray(b"7" * 17))[1:].cast("q"), TypeError),
        (lambda: b"7" * 16, TypeError),
        (lambda: bytearray(b"7" * 16), TypeError),
        (lambda: array.array("d", [7, 7]), TypeError),
        (lambda: array.array("Q", [7, 7]), TypeError),
        (lambda: array.array("i", [7] * 4), TypeError),
        (lambda: (ctypes.c_int64.__ctype_be__ * 2)(7, 7), TypeError),
        (lambda: [7, 7], TypeError),
    ],
)
def test_a_bad_buffer_is_refused_before_any_write(running, method, make, error):
    buffer = make()
    with pytest.raises(error):
        getattr(running, method)(buffer)
    assert list(buffer) == list(make())
    assert papi.State.RUNNING in running.state()


def test_none_is_no_buffer(running):
    with pytest.raises(TypeError, match=r"array\.array\('q'"):
        running.read_into(None)


@pytest.mark.parametrize(
    "buffer", [int64s(0, 0), (ctypes.c_int64 * 2)(), memoryview(bytearray(16)).cast("q")]
)
def test_any_buffer_of_int64_will_do(running, buffer):
    running.reset()
    touch_pages(100)
    running.read_into(buffer)
    assert_faults(buffer[0], 100)


def test_a_row_of_a_numpy_array_will_do(running):
    numpy = pytest.importorskip("numpy")
    table = numpy.zeros((2, 2), dtype=numpy.int64)
    running.reset()
    touch_pages(100)
    running.read_into(table[1])
    assert_faults(table[1, 0], 100)
    assert not table[0].any()
    with pytest.raises(TypeError, match="contiguous"):
        running.read_into(table[:, 0])


def test_a_buffer_is_given_back(running):
    good, wrong = int64s(0, 0), array.array("d", [0, 0])
    running.read_into(good)
    with pytest.raises(TypeError):
        running.read_into(wrong)
    for buffer in (good, wrong):
        buffer.extend(buffer)  # BufferError while it is borrowed
        assert len(buffer) == 4


def test_read_into_allocates_nothing(running):
    values = int64s(0, 0)

    def peak_of(call):
        rounds = iter([None] * 1000)
        tracemalloc.start()
        for _ in rounds:
            call()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    assert peak_of(lambda: running.read_into(values)) == 0
    assert peak_of(running.read) > 0


def test_an_event_is_a_name_a_code_or_a_member():
    class Code:
        def __index__(self):
            return int(papi.TOT_CYC)

    code = int(papi.TOT_CYC)
    for event in ("PAPI_TOT_CYC", "tot_cyc", papi.Event.TOT_CYC, code, code % 2**32, Code()):
        assert papi.event_code_to_name(event) == "PAPI_TOT_CYC"


@pytest.mark.parametrize("event", [None, 1.0, True, b"perf::PAGE-FAULTS", [FAULTS]])
def test_other_types_are_no_events(event):
    with pytest.raises(
        TypeError, match=f"name, its code or a papi.Event, not {type(event).__name__}"
    ):
        papi.EventSet(event)


@pytest.mark.parametrize("event", [f"{FAULTS}\0junk", "\udcff", 2**32 + 2**31, -(2**70), ""])
def test_malformed_events_are_refused(event):
    with pytest.raises(papi.PapiError):
        papi.EventSet(FAULTS, event)


def test_nul_is_named():
    with pytest.raises(ValueError, match="NUL") as caught:
        papi.get_component_index("perf_event\0")
    assert (caught.value.code, caught.value.call) == (papi.EINVAL, "get_component_index")


def test_a_list_is_any_iterable_but_text():
    with papi.EventSet() as events:
        with pytest.raises(TypeError, match="iterable"):
            events.add_events(FAULTS)
        events.add_events(name for name in (FAULTS, CLOCK))
        assert events.event_names() == (FAULTS, CLOCK)


def test_integers_are_never_cut_short():
    with pytest.raises(OverflowError, match="component"):
        papi.get_component_info(2**32)
    with pytest.raises(OverflowError, match="thread"):
        papi.EventSet().attach(2**64)
    with pytest.raises(TypeError, match="must be an int, not float"):
        papi.get_component_info(0.0)


def test_keywords():
    assert papi.get_component_info(component=0).name == "perf_event"
    for positional, named, message in [
        ((), {}, "missing required argument 'component'"),
        ((0, 0), {}, r"takes 1 argument \(2 given\)"),
        ((0,), {"component": 0}, "multiple values"),
        ((), {"index": 0}, "unexpected keyword argument 'index'"),
    ]:
        with pytest.raises(TypeError, match=message):
            papi.get_component_info(*positional, **named)
    with pytest.raises(TypeError, match="takes 0 arguments"):
        papi.get_real_cyc(1)


def test_an_error_explains_itself_in_another_process_too():
    with pytest.raises(papi.ENOEVNTError) as caught:
        papi.EventSet(CLOCK, "perf::PAGE-FALTS")
    error = caught.value
    assert (error.code, error.name, error.event) == (-7, "PAPI_ENOEVNT", "perf::PAGE-FALTS")
    assert error.code is papi.Errno.ENOEVNT
    assert error.call
    assert FAULTS in str(error)
    assert all(part and part in str(error) for part in (error.cause, error.cure))

    load = f"import pickle; e = pickle.loads({pickle.dumps(error)!r}); print(repr(e), vars(e))"
    assert run_python("-c", load).stdout == f"{error!r} {vars(error)}\n"


def test_an_unknown_error_code_keeps_its_number():
    from papi._errors import from_core

    error = pickle.loads(pickle.dumps(from_core(-999, ("message", "-999", "read", "", "", ""))))
    assert (type(error), error.code, error.name) == (papi.PapiError, -999, "-999")


def test_buffers_of_changing_classes_are_filled_and_given_back(running):
    for _ in range(3):
        values, backing = array.array("q", [-1, -1]), bytearray(b"\xff" * 16)
        view = memoryview(backing).cast("q")
        for buffer in (values, values, view, view, values):
            references = sys.getrefcount(buffer)
            buffer[0] = -1
            running.read_into(buffer)
            assert buffer[0] >= 0
            assert sys.getrefcount(buffer) == references
        with pytest.raises(TypeError):
            running.read_into(array.array("d", [0, 0]))
        # Each of these fails while a buffer is still lent.
        values.append(0)
        view.release()
        backing.append(0)
