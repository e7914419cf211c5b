"""Listings agree with PAPI's own tools on the same machine."""

import os
import platform
import re
import shutil
import subprocess

import papi
import pytest
from workloads import INSTRUCTIONS

# These stand on the kernel's generic events, even on a CPU for which PAPI has no table.
GENERIC_PRESETS = {"PAPI_TOT_CYC", "PAPI_TOT_INS", "PAPI_BR_INS", "PAPI_BR_MSP"}


def tool(name):
    prefix = os.environ.get("PAPI_DIR")
    path = shutil.which(name, path=f"{prefix}/bin" if prefix else None)
    if path is None:
        pytest.skip(f"this PAPI came without {name}")
    return subprocess.run(
        [path], capture_output=True, text=True, errors="replace", check=True
    ).stdout


def pmu_lacks(preset):
    """PAPI's tools look neither for a PMU, nor at the events that an Arm PMU lists."""
    if not INSTRUCTIONS.expects_pmu():
        return True
    try:
        papi.query_event(preset)
    except papi.PapiError as error:
        return platform.machine() == "aarch64" and "PMU does not have that event" in str(error)
    return False


@pytest.fixture
def known_cpu():
    if re.search(r"^Name: +perf_event .*\n.*Disabled", tool("papi_component_avail"), re.M):
        pytest.skip("libpfm does not know this CPU, so PAPI's tools list no events")


def test_hardware():
    facts = dict(re.findall(r"^(\w.*?) *: (.*)$", tool("papi_component_avail"), re.M))
    hardware = papi.get_hardware_info()
    assert facts["Vendor string and code"].startswith(
        f"{hardware.vendor_string} ({hardware.vendor},"
    )
    assert facts["Model string and code"].startswith(f"{hardware.model_string} ({hardware.model},")
    assert facts["Running in a VM"] == ("yes" if hardware.virtualized else "no")
    for label, value in [
        ("Total cores", hardware.totalcpus),
        ("SMT threads per core", hardware.threads),
        ("Cores per socket", hardware.cores),
        ("Sockets", hardware.sockets),
    ]:
        assert int(facts.get(label, 0)) == max(value, 0), label


@pytest.mark.usefixtures("known_cpu")
def test_presets():
    rows = re.findall(r"^(PAPI_\w+) +(0x\w+) +(Yes|No) ", tool("papi_avail"), re.M)
    presets = papi.enum_event(papi.PRESET_MASK, papi.ENUM_EVENTS)
    assert [(each.symbol, each % 2**32) for each in presets] == [
        (name, int(code, 16)) for name, code, _ in rows
    ]
    defined = [name for name, _, said in rows if said == "Yes" or name in GENERIC_PRESETS]
    available = papi.enum_event(papi.PRESET_MASK, papi.PRESET_ENUM_AVAIL)
    assert list(map(str, available)) == [name for name in defined if not pmu_lacks(name)]


@pytest.mark.usefixtures("known_cpu")
def test_native_events():
    listing = tool("papi_native_avail").split("Native Events in Component: ")[1]
    names = re.findall(r"^\| (\S+) *\|$", listing, re.M)
    assert names
    assert list(map(str, papi.enum_cmp_event(papi.NATIVE_MASK, papi.ENUM_EVENTS, 0))) == names
    assert set(names) <= {event.name for event in papi.events(all=True)}


@pytest.mark.usefixtures("known_cpu")
def test_components():
    compiled, active = tool("papi_component_avail").split("Active components:")
    components = [papi.get_component_info(index) for index in range(papi.num_components())]
    assert [each.name for each in components] == re.findall(r"^Name: +(\S+)", compiled, re.M)
    cpu = components[0]
    assert (
        f"Native: {cpu.num_native_events}, Preset: {cpu.num_preset_events}, "
        f"Counters: {cpu.num_cntrs}"
    ) in active
    assert f"PMUs supported: {cpu.pmu_names[0]}" in active


def test_memory_hierarchy():
    listing = tool("papi_mem_info")
    levels = papi.get_hardware_info().mem_hierarchy.level
    caches = re.findall(
        r"Total size: +(\d+) KB\s+Line size: +(\d+) B\s+Number of Lines: +(\d+)", listing
    )
    assert [tuple(map(int, cache)) for cache in caches] == [
        (cache.size >> 10, cache.line_size, cache.num_lines)
        for level in levels
        for cache in level.cache
    ]
    entries = re.findall(r"Number of Entries: +(\d+)", listing)
    assert list(map(int, entries)) == [tlb.num_entries for level in levels for tlb in level.tlb]
