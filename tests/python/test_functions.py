"""The module's functions, and the check that no bound function goes untested."""

import dataclasses
import importlib
import json
import os
import pickle
import sys
import time
from pathlib import Path

import papi
import pytest
from papi import _papi
from workloads import (
    FAULTS,
    STAND_IN_PRESETS,
    assert_faults,
    need_kernel_domain,
    on_another_thread,
    run_python,
    touch_pages,
)

covers = pytest.mark.covers


def test_every_bound_function_is_covered():
    bound = {name for name, value in vars(_papi).items() if isinstance(value, type(len))}
    for handle in _papi.Handle.__subclasses__():
        methods = [name for name, value in vars(handle).items() if callable(value)]
        bound |= {f"{handle.__name__}.{name}" for name in methods}
    covered = {
        name
        for path in Path(__file__).parent.glob("test_*.py")
        for test in vars(importlib.import_module(path.stem)).values()
        if isinstance(test, type(touch_pages))
        for mark in getattr(test, "pytestmark", ())
        if mark.name == "covers"
        for name in mark.args
    }
    assert bound - {"idiom", "read_constant"} == covered


@pytest.mark.fresh
@covers("init", "is_initialized", "disable_component", "disable_component_by_name")
def test_before_initialising():
    assert papi.is_initialized() == papi.InitLevel.NOT_INITED
    papi.disable_component_by_name("perf_event_uncore")
    papi.disable_component(0)
    papi.init()
    assert papi.InitLevel.LOW_LEVEL_INITED in papi.is_initialized()
    for index in (0, papi.get_component_index("perf_event_uncore")):
        assert papi.get_component_info(index).disabled
    with pytest.raises(papi.PapiError):
        papi.disable_component(0)


@covers("get_lib_version", "doctor")
def test_version():
    version = papi.get_lib_version()
    assert version >> 16 == papi.VER_CURRENT >> 16
    assert f"{version >> 24}.{version >> 16 & 0xFF}" in papi.doctor()


@covers("strerror", "perror", "set_debug", "get_debug")
def test_messages(capfd):
    assert "event" in papi.strerror(papi.ENOEVNT).lower()
    assert "-999" in papi.strerror(-999)
    papi.perror("100%s mine")
    assert "100%s mine" in capfd.readouterr().err
    papi.set_debug(papi.VERB_ECONT)
    assert papi.get_debug() is papi.Verbosity.VERB_ECONT
    papi.set_debug(papi.QUIET)
    assert papi.get_debug() is papi.Verbosity.QUIET


@covers("get_real_cyc", "get_real_nsec", "get_real_usec")
@covers("get_virt_cyc", "get_virt_nsec", "get_virt_usec")
def test_timers():
    def read():
        return [
            [papi.get_real_cyc(), papi.get_real_nsec(), papi.get_real_usec() * 1000],
            [papi.get_virt_cyc(), papi.get_virt_nsec(), papi.get_virt_usec() * 1000],
        ]

    before = read()
    deadline = time.thread_time() + 0.05
    while time.thread_time() < deadline:
        pass
    for start, end in zip(before, read()):
        cycles, *nanoseconds = (b - a for a, b in zip(start, end))
        assert cycles > 0 or papi.get_clockrate() <= 0
        assert min(nanoseconds) >= 30_000_000


@covers("thread_id", "list_threads", "lock", "unlock")
def test_threads():
    assert papi.thread_id() == papi.thread_id() != on_another_thread(papi.thread_id)
    assert papi.thread_id() in papi.list_threads()
    papi.lock(papi.USR2_LOCK)
    papi.unlock(papi.USR2_LOCK)
    with pytest.raises(papi.PapiError):
        papi.unlock(papi.USR2_LOCK)


@covers("get_executable_info", "get_shared_lib_info", "get_dmem_info", "get_preload")
def test_the_process():
    assert os.path.samefile(papi.get_executable_info().fullname, sys.executable)
    libraries = papi.get_shared_lib_info()
    assert libraries.count == len(libraries.map)
    assert any("libpapi" in each.name and each.text_start < each.text_end for each in libraries.map)
    memory = papi.get_dmem_info()
    assert memory.pagesize == os.sysconf("SC_PAGE_SIZE")
    assert 0 < memory.resident <= memory.size
    assert papi.get_preload().lib_preload_env == "LD_PRELOAD"


@covers("get_hardware_info", "get_clockrate", "get_max_cpus")
def test_records_are_immutable_values():
    hardware = papi.get_hardware_info()
    assert (papi.get_clockrate(), papi.get_max_cpus()) == (hardware.cpu_max_mhz, hardware.ncpu)
    assert type(hardware) is papi.HardwareInfo
    assert type(hardware.virtualized) is bool
    assert len(hardware.mem_hierarchy.level) == hardware.mem_hierarchy.levels
    assert {hardware} == {papi.get_hardware_info(), pickle.loads(pickle.dumps(hardware))}
    with pytest.raises(dataclasses.FrozenInstanceError):
        hardware.ncpu = 0


@covers("num_components", "get_component_info", "get_component_index", "get_event_component")
@covers("num_hwctrs", "num_cmp_hwctrs")
def test_components():
    for index in range(papi.num_components()):
        assert papi.get_component_index(papi.get_component_info(index).name) == index
    with pytest.raises(papi.ENOCMPError):
        papi.get_component_info(papi.num_components())
    assert papi.get_event_component(FAULTS) == papi.get_component_index("perf_event")
    assert papi.num_hwctrs() == papi.num_cmp_hwctrs(0) == papi.get_component_info(0).num_cntrs


@pytest.mark.fresh
@covers("set_granularity", "set_cmp_granularity", "get_cmp_granularity")
@covers("set_domain", "set_cmp_domain", "get_cmp_domain")
def test_defaults_for_new_sets():
    papi.set_granularity(papi.Granularity.THR)
    papi.set_cmp_granularity(papi.Granularity.THR, 0)
    assert papi.get_cmp_granularity(0) is papi.Granularity.THR
    with pytest.raises(papi.PapiError):
        papi.set_granularity(0)
    both = papi.Domain.USER | papi.Domain.KERNEL
    need_kernel_domain()
    papi.set_domain(both)
    assert papi.get_cmp_domain(0) == both
    papi.set_cmp_domain(papi.Domain.USER, 0)
    assert papi.get_cmp_domain(0) is papi.Domain.USER


@covers("event_name_to_code", "event_code_to_name", "get_event_info", "counts_here")
@covers("query_event", "query_named_event")
def test_looking_up_events():
    assert papi.event_name_to_code("papi_tot_cyc") is papi.Event.TOT_CYC
    native = papi.event_name_to_code("page-faults")
    assert papi.event_code_to_name(int(native)) == str(native) == FAULTS
    assert native.description == papi.get_event_info(FAULTS).long_descr != ""
    assert papi.counts_here(native) is True
    for query in (papi.query_event, papi.query_named_event):
        assert query(FAULTS) is None
        with pytest.raises(papi.ENOEVNTError):
            query("nonsense")


def test_a_native_event_is_pickled_by_name():
    pickled = pickle.dumps(papi.event_name_to_code(FAULTS))
    shuffle = "import papi, pickle; papi.event_name_to_code('perf::MAJOR-FAULTS')"
    assert run_python("-c", f"{shuffle}; print(pickle.loads({pickled!r}))").stdout == f"{FAULTS}\n"


@covers("events", "default_events", "enum_event", "enum_cmp_event")
def test_listing_events():
    assert {event.name for event in papi.events()} >= {FAULTS}
    assert all(papi.counts_here(name) for name in papi.default_events())
    [preset] = papi.events("papi_tot_cyc", all=True)
    assert (preset.is_preset, preset.counts_here) == (True, papi.Event.TOT_CYC.counts_here)

    presets = papi.enum_event(papi.PRESET_MASK, papi.ENUM_EVENTS)
    assert next(presets) is papi.Event.L1_DCM
    assert papi.Event.TOT_CYC in presets
    assert FAULTS in map(str, papi.enum_cmp_event(papi.NATIVE_MASK, papi.ENUM_EVENTS, 0))


@pytest.mark.fresh(**STAND_IN_PRESETS)
@covers("ipc", "epc", "flips_rate", "flops_rate", "rate_stop")
def test_rates():
    for rate, field in [
        (papi.ipc, "instructions"),
        (lambda: papi.epc(papi.TOT_INS), "count"),
        (lambda: papi.flips_rate(papi.FP_INS), "instructions"),
        (lambda: papi.flops_rate(papi.FP_OPS), "operations"),
    ]:
        assert getattr(rate(), field) == 0
        touch_pages(1000)
        result = rate()
        assert_faults(getattr(result, field), 1000)
        assert result.real_time > 0
        assert result[-1] > 0
        papi.rate_stop()


@pytest.mark.fresh
@covers("hl_region_begin", "hl_read", "hl_region_end", "hl_stop", "hl_finish")
def test_papi_s_own_regions(tmp_path, monkeypatch):
    monkeypatch.setenv("PAPI_EVENTS", FAULTS)
    monkeypatch.setenv("PAPI_OUTPUT_DIRECTORY", str(tmp_path))
    papi.hl_region_begin("load")
    touch_pages(1000)
    papi.hl_read("load")
    papi.hl_region_end("load")
    papi.hl_stop()
    papi.hl_finish()

    [output] = [path for path in tmp_path.rglob("*") if path.is_file()]
    objects = []
    json.loads(output.read_text(), object_hook=lambda each: objects.append(each) or each)
    [counts] = [each[FAULTS] for each in objects if "read_1" in each.get(FAULTS, ())]
    assert_faults(int(counts["read_1"]), 1000)
    assert_faults(int(counts["region_value"]), 1000)


@covers("enum_dev_type", "get_dev_type_attr", "get_dev_attr")
def test_devices():
    try:
        papi.get_component_index("sysdetect")
    except papi.ENOCMPError:
        pytest.skip("this PAPI has no sysdetect component")
    cpu = papi.DeviceType.CPU
    assert list(papi.enum_dev_type(papi.DeviceFilter.CPU)) == [cpu]
    assert papi.get_dev_type_attr(cpu, papi.DeviceTypeAttribute.INT_COUNT).number >= 1
    name = papi.get_dev_attr(cpu, 0, papi.DeviceAttribute.CPU_CHAR_NAME)
    assert (name.is_text, name.text) == (True, papi.get_hardware_info().model_string)
