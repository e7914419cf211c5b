"""A set's events and options."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor

import papi
import pytest
from workloads import (
    CLOCK,
    FAULTS,
    MINOR_FAULTS,
    assert_faults,
    load_software_events,
    need_kernel_domain,
    need_whole_cpu,
    on_another_thread,
    touch_pages,
)

covers = pytest.mark.covers


def count(events, work, *arguments):
    events.start()
    work(*arguments)
    return events.stop()


@covers("create_eventset", "EventSet.add_event", "EventSet.add_named_event", "EventSet.add_events")
@covers("EventSet.num_events", "EventSet.list_events", "EventSet.event_names")
def test_adding():
    with papi.create_eventset() as events:
        assert type(events) is papi.EventSet
        events.add_event(papi.event_name_to_code(CLOCK))
        events.add_named_event(FAULTS)
        with pytest.raises(papi.ENOEVNTError, match="nonsense"):
            events.add(MINOR_FAULTS, "nonsense")
        assert events.num_events() == 2
        events.add(MINOR_FAULTS)
        assert events.event_names() == (CLOCK, FAULTS, MINOR_FAULTS)
        assert tuple(event.symbol for event in events.list_events()) == events.event_names()
        assert_faults(count(events, touch_pages, 100)[2], 100)


@covers("EventSet.remove_event", "EventSet.remove_named_event", "EventSet.remove_events")
def test_removing():
    with papi.EventSet(CLOCK, MINOR_FAULTS, "perf::MAJOR-FAULTS", FAULTS) as events:
        events.remove_event(papi.event_name_to_code(CLOCK))
        events.remove_named_event(MINOR_FAULTS)
        with pytest.raises(papi.EINVALError, match=CLOCK):
            events.remove(FAULTS, CLOCK)
        events.remove("major-faults")
        assert events.event_names() == (FAULTS,)
        assert_faults(count(events, touch_pages, 100)[0], 100)


@covers("EventSet.state", "EventSet.cleanup_eventset", "EventSet.destroy_eventset")
@covers("EventSet.close")
def test_states():
    events, other = papi.EventSet(FAULTS), papi.EventSet()
    assert events.state() is papi.State.STOPPED
    events.start()
    assert events.state() is papi.State.RUNNING
    events.stop()
    events.cleanup_eventset()
    assert events.num_events() == 0
    events.destroy_eventset()
    other.close()
    for closed in (events, other):
        with pytest.raises(papi.ENOEVSTError):
            closed.state()


@covers("EventSet.assign_eventset_component", "EventSet.get_eventset_component")
def test_component():
    with papi.EventSet() as events:
        with pytest.raises(papi.ENOCMPError):
            events.assign_eventset_component(999)
        events.assign_eventset_component(0)
        assert events.get_eventset_component() == 0


@covers("EventSet.write")
def test_the_kernel_s_counters_cannot_be_written():
    with papi.EventSet(FAULTS) as events:
        events.start()
        with pytest.raises(papi.PapiError) as caught:
            events.write([5])
        assert caught.value.code in (papi.ENOSUPP, papi.ECMP)


@pytest.mark.fresh
@covers("EventSet.float_events", "EventSet.read_floats", "EventSet.stop_floats")
def test_floating_point_events_come_back_as_floats():
    library = load_software_events()
    names = ("sde:::papigen::COUNT", "sde:::papigen::LEVEL")
    with papi.EventSet(*names) as events:
        assert events.float_events() == (False, True)
        events.start()
        library.sde_events_add(3)
        library.sde_events_set_level(2.5)
        assert repr(events.read_floats()) == "(3.0, 2.5)"
        assert repr(events.read()) == "(3, 2.5)"
        with pytest.raises(papi.EINVALError, match="floating"):
            events.accum()
        assert repr(events.stop()) == "(3, 2.5)"
        with pytest.raises(papi.ENOTRUNError):
            events.read()
    with papi.measure(*names) as counts:
        library.sde_events_set_level(0.25)
    assert counts[names[1]] == 0.25


@covers("multiplex_init", "EventSet.set_multiplex", "EventSet.get_multiplex")
def test_multiplex():
    assert papi.multiplex_init() is None
    with papi.EventSet(FAULTS, MINOR_FAULTS) as events:
        assert events.get_multiplex() is False
        events.set_multiplex()
        assert events.get_multiplex() is True
        for counted in count(events, touch_pages, 1000):
            assert_faults(counted, 1000)


@covers("EventSet.set_inherit", "EventSet.get_inherit")
@pytest.mark.parametrize("inherit", [False, True])
def test_inherit(inherit):
    on_another_thread(touch_pages, 1)  # The first thread's stack and heap are faults too.
    with papi.EventSet(FAULTS) as events:
        events.set_inherit(inherit)
        assert events.get_inherit() is inherit
        (counted,) = count(events, on_another_thread, touch_pages, 1000)
    assert_faults(counted, 1000 if inherit else 0)


@covers("EventSet.attach", "EventSet.get_attach", "EventSet.detach")
def test_attach():
    with ThreadPoolExecutor(1) as pool, papi.EventSet(FAULTS) as events:

        def work():
            pool.submit(touch_pages, 1000).result()
            touch_pages(300)

        worker = pool.submit(threading.get_native_id).result()
        events.attach(worker)
        assert events.get_attach() == worker
        assert_faults(count(events, work)[0], 1000)
        events.detach()
        assert events.get_attach() == 0
        assert_faults(count(events, work)[0], 300)


@pytest.mark.fresh
@covers("EventSet.attach_cpu", "EventSet.get_cpu")
def test_attach_cpu():
    cpu = min(os.sched_getaffinity(0))
    os.sched_setaffinity(0, {cpu})
    with papi.EventSet(FAULTS) as events:
        assert events.get_cpu() == -1
        need_whole_cpu()
        events.attach_cpu(cpu)
        assert events.get_cpu() == cpu
        assert count(events, touch_pages, 1000)[0] >= 1000


@covers("EventSet.set_domain", "EventSet.get_domain")
def test_domain():
    with papi.EventSet(FAULTS) as events:
        assert events.get_domain() is papi.Domain.USER
        need_kernel_domain()
        events.set_domain(papi.Domain.KERNEL)
        assert events.get_domain() is papi.Domain.KERNEL
        assert_faults(count(events, touch_pages, 1000)[0], 0)


@covers("EventSet.set_granularity", "EventSet.get_granularity")
def test_granularity():
    with papi.EventSet(FAULTS) as events:
        events.set_granularity(papi.Granularity.THR)
        assert events.get_granularity() is papi.Granularity.THR
        with pytest.raises(papi.PapiError):
            events.set_granularity(papi.Granularity.PROCG)
        assert_faults(count(events, touch_pages, 100)[0], 100)
