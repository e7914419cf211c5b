"""Profiler's idiom, and the cases that need a library to come and go or a stand-in PMU."""

import _ctypes
import ctypes
import gc
import gzip
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import papi
import pytest
from workloads import (
    BUILD,
    CLOCK,
    FAULTS,
    STAND_IN_PMU,
    STAND_IN_PRESETS,
    load_software_events,
    open_descriptors,
)

PAGES = BUILD / "support/libpages.so"


def load_touch_pages(path=PAGES):
    library = ctypes.CDLL(str(path))
    library.touch_pages.argtypes = [ctypes.c_long]
    return library


def samples_in(profiler, function):
    return sum(entry.samples for entry in profiler.functions() if entry.function == function)


def unattributed(profiler):
    return sum(entry.samples for entry in profiler.modules() if not entry.module)


@pytest.mark.covers(
    "_profiler_create",
    *(f"Profiler.{name}" for name in ("add_event", "start", "stop", "top", "close", "warnings")),
    *(f"Profiler.{name}" for name in ("modules", "functions", "lines", "write_pprof")),
)
def test_with_samples_a_block_and_keeps_the_results(tmp_path):
    library = load_touch_pages()
    with papi.Profiler(FAULTS, period=100) as profile:
        library.touch_pages(20_000)
    assert 198 <= samples_in(profile, "touch_pages") <= 202
    assert profile.modules()[0].module == str(PAGES)
    assert profile.lines()[0].file.endswith("pages.c")
    assert sum(entry.share for entry in profile.functions()) == pytest.approx(1)
    assert "touch_pages" in profile.top()
    assert not profile.warnings()
    profile.write_pprof(tmp_path / "run.pprof")
    assert b"touch_pages" in gzip.decompress((tmp_path / "run.pprof").read_bytes())
    profile.close()
    with pytest.raises(papi.PapiError, match="closed"):
        profile.top()


def test_threads_share_one_profiler():
    library, profiler = load_touch_pages(), papi.Profiler(FAULTS, period=10)

    def work(_):
        with profiler:
            library.touch_pages(1000)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(8)))
    assert 792 <= samples_in(profiler, "touch_pages") <= 808


def test_an_exception_stops_sampling():
    library, profiler = load_touch_pages(), papi.Profiler(FAULTS, period=10)
    with pytest.raises(KeyError), profiler:
        raise KeyError(library.touch_pages(1000))
    assert 98 <= samples_in(profiler, "touch_pages") <= 102


def test_a_dropped_profiler_stops():
    papi.init()
    gc.collect()  # an earlier test's profiler may still hold a descriptor
    before = open_descriptors()
    papi.Profiler(FAULTS).start()
    assert open_descriptors() == before


@pytest.mark.covers("Profiler.save", "Profiler.merge")
def test_runs_with_different_events_merge(tmp_path):
    library, merged = load_touch_pages(), papi.Profiler()
    for event, period in (FAULTS, 10), ("perf::MINOR-FAULTS", 20):
        with papi.Profiler(event, period=period) as profile:
            library.touch_pages(1000)
        profile.save(tmp_path / "run")
        merged.merge(tmp_path / "run")
    found = [entry for entry in merged.functions() if entry.function == "touch_pages"]
    assert [entry.event for entry in found] == [FAULTS, "perf::MINOR-FAULTS"]
    assert [entry.samples for entry in found] == pytest.approx([100, 50], abs=2)


@pytest.mark.covers("profile_flag_named", "Profiler.describe")
def test_flags_are_constants_or_names():
    assert papi.profile_flag_named("PAPI_PROFIL_WEIGHTED") is papi.ProfileFlag.WEIGHTED
    for flags in papi.ProfileFlag.WEIGHTED, "PAPI_PROFIL_WEIGHTED":
        assert "PAPI_PROFIL_WEIGHTED" in papi.Profiler(CLOCK, flags=flags).describe()
    with pytest.raises(papi.PapiError, match="crashes Go"):
        papi.Profiler(CLOCK, flags="force_sw")


def test_each_of_several_events_gets_its_default_period():
    library = load_touch_pages()
    with papi.Profiler(CLOCK, FAULTS) as profile:
        library.touch_pages(20_000)
    entries = profile.functions()
    assert {entry.event: entry.period for entry in entries} == {CLOCK: 1_000_000, FAULTS: 100}
    top = next(entry for entry in entries if entry.event == FAULTS)
    assert (top.function, top.samples) == ("touch_pages", pytest.approx(200, abs=2))


def test_a_library_loaded_later_is_unattributed_until_the_next_start(tmp_path):
    with papi.Profiler(FAULTS, period=100) as profile:
        library = load_touch_pages(shutil.copy(PAGES, tmp_path))
        library.touch_pages(5000)
    assert 48 <= unattributed(profile) <= 52
    assert samples_in(profile, "touch_pages") == 0
    with profile:
        library.touch_pages(5000)
    assert 48 <= samples_in(profile, "touch_pages") <= 52


def test_a_library_unloaded_meanwhile_is_unattributed(tmp_path):
    library = load_touch_pages(shutil.copy(PAGES, tmp_path))
    with papi.Profiler(FAULTS, period=100) as profile:
        library.touch_pages(5000)
        _ctypes.dlclose(library._handle)
    assert 48 <= unattributed(profile) <= 52


def test_a_replaced_library_gets_a_warning_and_no_wrong_names(tmp_path):
    path = tmp_path / "libpages.so"
    library = load_touch_pages(shutil.copy(PAGES, path))
    with papi.Profiler(FAULTS, period=100) as profile:
        library.touch_pages(5000)
    path.unlink()
    shutil.copy(BUILD / "lib/libpapigen.so", path)
    top = profile.functions()[0]
    assert (top.module, top.function) == (str(path), "")
    assert any(f"{path} has no names" in warning for warning in profile.warnings())


@pytest.mark.fresh(**STAND_IN_PRESETS)
def test_a_preset_follows_the_rules_of_the_event_behind_it():
    with pytest.raises(papi.PapiError, match="nanoseconds"):
        papi.Profiler(papi.Event.TOT_CYC, period=1000)
    library = load_touch_pages()
    with papi.Profiler(papi.Event.TOT_INS, period=10) as profile:
        library.touch_pages(1000)
    assert profile.functions()[0].event == "PAPI_TOT_INS"
    assert 98 <= samples_in(profile, "touch_pages") <= 102


@pytest.mark.fresh
def test_an_event_without_interrupts_is_refused():
    load_software_events()
    with pytest.raises(papi.PapiError, match="raises no interrupts"):
        papi.Profiler("sde:::papigen::COUNT")


@pytest.mark.fresh(**STAND_IN_PMU)
def test_hardware_events_are_sampled_together():
    """The stand-in makes both the task clock, so their samples go by their periods."""
    profiler = papi.Profiler("perf::CYCLES", period=500_000)
    profiler.add_event("perf::INSTRUCTIONS", period=1_300_000)
    for _ in range(2):
        with profiler:
            end = time.thread_time() + 0.25
            while time.thread_time() < end:
                sum(range(100_000))
    counts = {"perf::CYCLES": 0, "perf::INSTRUCTIONS": 0}
    for entry in profiler.modules():
        counts[entry.event] += entry.samples * entry.period * bool(entry.module)
    assert list(counts.values()) == pytest.approx([0.5e9, 0.5e9], rel=0.3)
