"""Profiler's idiom, and the cases that need a library to come and go or a stand-in PMU."""

import _ctypes
import ctypes
import gc
import gzip
import shutil
import sys
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote

import papi
import pytest
from papi._cli.launch import Command
from workloads import (
    BUILD,
    CLOCK,
    FAULTS,
    STAND_IN_PMU,
    STAND_IN_PRESETS,
    kernel_task_clock,
    load_software_events,
    open_descriptors,
)

PAGES = BUILD / "support/libpages.so"
TOO_OLD = "Python functions are named only in Python 3.11 to 3.15."
USUAL_WARNINGS = (TOO_OLD,) if sys.version_info < (3, 11) else ()


def load_touch_pages(path=PAGES):
    library = ctypes.CDLL(str(path))
    library.touch_pages.argtypes = [ctypes.c_long]
    return library


def samples_in(profiler, function):
    return sum(entry.samples for entry in profiler.functions() if entry.function == function)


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
    assert profile.warnings() == USUAL_WARNINGS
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


def test_a_library_that_comes_and_goes_is_named(tmp_path):
    """The second takes the addresses of the first."""
    paths = [str(shutil.copy(PAGES, tmp_path / name)) for name in ("first.so", "second.so")]
    with papi.Profiler(FAULTS, period=100) as profile:
        for path, pages in zip(paths, (5000, 2000)):
            library = load_touch_pages(path)
            library.touch_pages(pages)
            _ctypes.dlclose(library._handle)
    found = {e.module: e.samples for e in profile.functions() if e.function == "touch_pages"}
    assert found == pytest.approx(dict(zip(paths, (50, 20))), abs=2)


def test_a_library_that_another_thread_loads_is_named(tmp_path):
    with papi.Profiler(FAULTS, period=100) as profile, ThreadPoolExecutor(1) as pool:
        pool.submit(load_touch_pages, shutil.copy(PAGES, tmp_path)).result().touch_pages(5000)
    assert 48 <= samples_in(profile, "touch_pages") <= 52


@pytest.mark.covers("Profiler.attach_process")
def test_a_process_has_all_its_threads_sampled():
    library = load_touch_pages()
    with papi.Profiler(FAULTS, period=1, scope="process") as profile, ThreadPoolExecutor(4) as pool:
        list(pool.map(library.touch_pages, [100] * 8))
    assert 800 <= samples_in(profile, "touch_pages") <= 810
    with pytest.raises(ValueError, match="'machine'"):
        papi.Profiler(FAULTS, scope="machine")


@pytest.mark.covers("Profiler._attach_command")
def test_a_held_command_is_sampled_only_from_its_exec():
    profiler = papi.Profiler(FAULTS, period=1)
    with Command(["true"]) as command:
        profiler._attach_command(command.pid)
        with profiler:
            command.release()
            command.wait()
    names = [Path(entry.module).name for entry in profiler.modules()]
    assert any(name.startswith("ld-") for name in names)
    assert not any("python" in name for name in names)


def test_two_copies_of_the_core_sample_one_thread_with_no_loss(tmp_path):
    library, core = load_touch_pages(), ctypes.CDLL(str(BUILD / "lib/libpapigen.so"))
    other = ctypes.c_uint64()
    library.touch_pages(1)
    assert core.papigen_profiler_create(0, ctypes.byref(other), None) == 0
    assert core.papigen_profiler_add_event(other, FAULTS.encode(), ctypes.c_int64(1), 0, None) == 0
    with papi.Profiler(FAULTS, period=1) as profile:
        assert core.papigen_profiler_start(other, None) == 0
        library.touch_pages(2000)
        assert core.papigen_profiler_stop(other, None) == 0
    assert core.papigen_profiler_save(other, bytes(tmp_path / "other"), None) == 0
    assert core.papigen_profiler_close(other, None) == 0
    assert samples_in(profile, "touch_pages") == 2000
    profile.merge(tmp_path / "other")
    assert samples_in(profile, "touch_pages") == 4000


def test_a_thread_that_is_busy_and_idle_in_turns_gets_a_sample_for_each_period():
    """Its clock changes counters whenever it begins or ceases to keep the beat."""
    data = bytes(1 << 20)
    began = time.perf_counter(), time.thread_time()
    with papi.Profiler(CLOCK, period=500_000) as profile:
        for _ in range(10):
            end = time.thread_time() + 0.02
            while time.thread_time() < end:
                zlib.crc32(data)
            time.sleep(0.005)
    most, least = time.perf_counter() - began[0] - 0.05, time.thread_time() - began[1]
    sampled = sum(entry.samples * entry.period for entry in profile.modules() if entry.module) / 1e9
    assert 0.8 * least < sampled < 1.05 * most


@pytest.mark.skipif(sys.version_info < (3, 11), reason="older Pythons are not named")
@pytest.mark.parametrize("name", ["plain", "größe", "関数", "𠀀" * 100])
def test_python_functions_have_their_names_lines_and_callers(tmp_path, name):
    source = f"""
def {name}(end):
    while time.thread_time() < end:
        zlib.crc32(data)
def generator():
    yield {name}(time.thread_time() + 0.1)
class Holder:
    def method(self):
        return list(generator())
"""
    names = {"time": time, "zlib": zlib, "data": bytes(1 << 20)}
    exec(compile(source, f"/{name}.py", "exec"), names)
    with papi.Profiler(CLOCK) as profile:
        names["Holder"]().method()
    profile.write_collapsed(tmp_path / "run")
    assert f";Holder.method;generator;{name};" in (tmp_path / "run").read_text(encoding="utf-8")
    profile.save(tmp_path / "run")
    path = quote(f"/{name}.py")
    assert f"\tHolder.method\t{path}\t9\t8\t0\n" in (tmp_path / "run").read_text()


def test_a_replaced_library_keeps_its_names(tmp_path):
    path = tmp_path / "libpages.so"
    library = load_touch_pages(shutil.copy(PAGES, path))
    with papi.Profiler(FAULTS, period=100) as profile:
        library.touch_pages(5000)
    path.unlink()
    shutil.copy(BUILD / "lib/libpapigen.so", path)
    top = profile.functions()[0]
    assert (top.module, top.function) == (str(path), "touch_pages")
    assert profile.warnings() == USUAL_WARNINGS


def test_an_overwritten_library_gets_a_warning_and_no_wrong_names(tmp_path):
    path = tmp_path / "libpages.so"
    library = load_touch_pages(shutil.copy(PAGES, path))
    with papi.Profiler(FAULTS, period=100) as profile:
        library.touch_pages(5000)
    _ctypes.dlclose(library._handle)
    path.write_bytes(b"")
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
    with kernel_task_clock([0]) as kernel_clock:
        for _ in range(2):
            with profiler:
                end = time.thread_time() + 0.25
                while time.thread_time() < end:
                    sum(range(100_000))
        most = kernel_clock()
    counts = {"perf::CYCLES": 0, "perf::INSTRUCTIONS": 0}
    for entry in profiler.modules():
        counts[entry.event] += entry.samples * entry.period * bool(entry.module)
    assert all(0.35e9 < count <= most for count in counts.values()), (counts, most)


@pytest.mark.parametrize(("options", "period"), [({}, 1_000_000), ({"period": 500_000}, 500_000)])
def test_with_no_event_it_samples_the_task_clock(options, period):
    with papi.Profiler(**options) as profiler:
        end = time.thread_time() + 0.05
        while time.thread_time() < end:
            sum(range(10_000))
    assert {(each.event, each.period) for each in profiler.modules()} == {(CLOCK, period)}
