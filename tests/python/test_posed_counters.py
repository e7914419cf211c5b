"""Topdown groups, precise samples and the self-test, on posed CPUs whose events are page faults."""

import ctypes
import json
import os
import re
import sys
from pathlib import Path

import papi
import pytest
from workloads import BUILD, FAULTS, assert_faults, need_posing, posed, run_python, touch_pages

SLOTS, RETIRING, FRONT_END = "cpu/slots/", "cpu/topdown-retiring/", "cpu/topdown-fe-bound/"
OF_P_CORES = "cpu_core/event=0xd1,umask=0x8/"
PAGES = BUILD / "support/libpages.so"


@pytest.fixture(autouse=True)
def _can_pose():
    need_posing("skylake")


def on(cpu, **settings):
    return pytest.mark.fresh(**posed(cpu, **settings))


@pytest.fixture
def requests(tmp_path, monkeypatch):
    """Gives a reader of the hardware requests that were opened since it was last called."""
    log = tmp_path / "requests"
    monkeypatch.setenv("POSED_REQUESTS", str(log))

    def take():
        lines = log.read_text().splitlines()
        log.unlink()
        return [line for line in lines if line.endswith("opened")]

    return take


@on("sapphire-rapids", POSED_RDPMC=1)
def test_topdown_events_count_in_any_order_and_scope():
    lists = [FAULTS, RETIRING, SLOTS], [RETIRING], [SLOTS], [FRONT_END, "instructions", RETIRING]
    options = (
        lambda events: None,
        lambda events: events.set_multiplex(),
        lambda events: events.set_inherit(True),
        lambda events: events.attach_process(0),
        lambda events: (events.set_inherit(True), events.attach(os.getpid())),
    )
    for names in lists:
        for option in options:
            events = papi.EventSet(*names)
            option(events)
            for _ in range(2):
                events.start()
                touch_pages(1000)
                for count in [*events.read(), *events.stop()]:
                    assert_faults(count, 1000)
            events.close()
        recorder = papi.Recorder(*names)
        for _ in range(2):
            with recorder.region("work"):
                touch_pages(500)
        for count in recorder.report().totals()[0].counts:
            assert_faults(count, 1000)
        recorder.close()
        assert "instructions" in names or ctypes.CDLL(None).posed_traps() == 0


@on("sapphire-rapids")
def test_each_start_clears_the_topdown_fractions(requests):
    events = papi.EventSet(RETIRING)
    events.start()
    events.stop()
    requests()
    events.start()
    assert [line.split()[1] for line in requests()] == ["config=0x400", "config=0x8000"]


@on("sapphire-rapids")
def test_topdown_events_share_a_domain_and_cannot_be_sampled():
    with pytest.raises(papi.PapiError, match="share a counter"):
        papi.EventSet(f"{SLOTS}u", f"{RETIRING}uk")
    with pytest.raises(papi.PapiError, match="cannot be sampled"):
        papi.Profiler(RETIRING)


@on("zen2")
def test_other_cpus_have_ordinary_events_with_the_topdown_numbers(requests):
    papi.EventSet("cpu/event=0,umask=0x80/")
    assert not [line for line in requests() if "config=0x400 " in line]


@on("sapphire-rapids")
def test_samples_are_precise_unless_the_name_says_otherwise(requests):
    levels = {
        "MEM_LOAD_RETIRED:L1_MISS": 2,
        "MEM_LOAD_RETIRED:L1_MISS:PRECISE=3:u": 3,
        "MEM_LOAD_RETIRED:precise=0:L1_MISS": 0,
        "PAPI_TOT_INS:p": 1,
        "cycles:upp": 2,
        "cpu/event=0xd1,umask=8/ppp": 3,
        "cpu/event=0xd1,umask=8/pu": 1,
    }
    for name, level in levels.items():
        with papi.Profiler(name) as profiler:
            assert f" precise={level} " in requests()[-1], name
            assert (f"precise at level {level}" in profiler.describe()) == (level > 0)
        profiler.close()
        with papi.measure(name) as counts:  # x86 refuses a precision that has no period
            touch_pages(1000)
        assert_faults(*counts.values(), 1000)
    for name in "cycles:pppp", "cycles:precise=4", "cycles:precise=":
        with pytest.raises(papi.PapiError, match="does not take"):
            papi.Profiler(name)


@on("zen4")
def test_a_cpu_with_no_precise_samples_gives_ordinary_ones_unless_they_are_asked_for(requests):
    with papi.Profiler("instructions"):
        assert " precise=0 " in requests()[-1]
    with pytest.raises(papi.PapiError, match="does not offer that precision"):
        papi.Profiler("instructions:pp")


@on("ice-lake", POSED_TAKEN=1)
def test_a_process_that_loses_its_counters_blames_a_hardware_event():
    need_posing("alder-lake")  # for its two CPUs
    os.sched_setaffinity(0, [0])
    events = papi.EventSet(FAULTS, "instructions")
    events.attach_process(0)
    events.start()
    os.sched_setaffinity(0, [1])
    with pytest.raises(papi.ECNFLCTError, match="a set or a recorder of their own") as failure:
        events.read()
    assert failure.value.event == "perf::INSTRUCTIONS"


# It loads its code on the E-core, and spends a third of its time on the P-core.
ON_BOTH_KINDS = f"""
import ctypes, os, time
def work_until(seconds):
    while time.thread_time() < seconds:
        library.touch_pages(ctypes.c_long(1000))
os.sched_setaffinity(0, [1])
library = ctypes.CDLL({str(PAGES)!r})
start = time.thread_time()
work_until(start + 0.4)
os.sched_setaffinity(0, [0])
work_until(start + 0.6)
"""


def share_elsewhere(printed):
    return int(re.search(r"no samples for (\d+)% .* another kind of core", printed)[1])


def test_a_profile_of_one_kind_of_core_accounts_for_the_other():
    need_posing("alder-lake")
    command = ["-m", "papi", "profile", "-e", OF_P_CORES, "-c", 1000, "--"]
    done = run_python(*command, sys.executable, "-IS", "-c", ON_BOTH_KINDS, **posed("alder-lake"))
    assert re.search(r" touch_pages +libpages", done.stderr), done.stderr
    assert 40 < share_elsewhere(done.stderr) < 90
    assert "had no counter" not in done.stderr


@on("alder-lake")
def test_a_threads_profile_accounts_for_the_other_kind_of_core():
    need_posing("alder-lake")
    os.sched_setaffinity(0, [0])
    with papi.Profiler(OF_P_CORES, period=1000) as profiler:
        touch_pages(5000)
    assert not [warning for warning in profiler.warnings() if "kind of core" in warning]
    with profiler:
        exec(ON_BOTH_KINDS, {})
    assert 40 < share_elsewhere("\n".join(profiler.warnings())) < 90


@pytest.mark.parametrize(
    ("cpu", "lacking", "reason"),
    [
        ("sapphire-rapids", [], ""),
        ("zen4", ["last level misses", "no last level misses"], "level 3 cache"),
        ("neoverse-v2", ["bytes from memory"], "memory controllers"),
    ],
)
def test_the_selftest_fails_on_a_pmu_that_miscounts(cpu, lacking, reason):
    done = run_python("-m", "papi", "selftest", "--json", **posed(cpu, POSED_RDPMC=1))
    record = json.loads(done.stdout)
    assert (done.returncode, record["passed"]) == (1, False)
    checks = {check["name"]: check for check in record["checks"]}
    assert checks["page faults"]["result"] == "pass"
    # These two depend on the real machine: its permissions, and its instructions.
    del checks["context switches"]
    if "fma" not in Path("/proc/cpuinfo").read_text().split():
        assert "multiply-add" in checks.pop("floating-point operations")["reason"]
    # A check that does not find its group's metric could never fail.
    assert [name for name, check in checks.items() if "reason" in check] == lacking
    assert all(reason in checks[name]["reason"] for name in lacking)
    wrong = {"instructions", "branches", "conditional mispredictions", "indirect mispredictions"}
    wrong |= {"level 1 misses", "level 2 misses", "last level misses", "bytes from memory"}
    wrong |= checks.keys() & {"floating-point operations"}
    for name in wrong - {*lacking}:
        assert checks[name]["result"] == "fail", name
