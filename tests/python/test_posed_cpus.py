"""What events and groups mean on real CPUs, as the real libpapi and libpfm see posed ones.

Every posed event counts page faults. `./sconsw matrix` runs this on each release of PAPI.
"""

import functools
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import papi
import pytest
from posed_table import GENERIC, ON_LITTLE_CORES, TABLE
from workloads import need_posing, posed, touch_pages

GROUPS = ["defaults", "ipc", "branches", "caches", "tlb", "flops", "topdown", "memory", "energy"]
LITTLE, FIRST_OF_SOCKET = 10, 20


def run_as(cpu, *arguments, **settings):
    need_posing(cpu)
    own = ("PAPI_EVENTS", "PAPIGEN_ENGINE", "PAPIGEN_GROUPS", "LIBPFM_DISABLED_PMUS")
    variables = {name: value for name, value in os.environ.items() if name not in own}
    with tempfile.TemporaryDirectory() as folder:
        variables.update(posed(cpu, POSED_REQUESTS=f"{folder}/log", **settings))
        return subprocess.run(
            [sys.executable, *arguments],
            env={**variables, "XDG_CONFIG_HOME": folder},
            cwd=Path(__file__).parent,
            capture_output=True,
            text=True,
            check=False,
        )


def on(*cpus, **settings):
    """Makes a test of a function, which runs in a new process on each of those CPUs."""

    def make(function):
        @pytest.mark.parametrize("cpu", cpus)
        def test(cpu):
            call_as(cpu, f"{function.__name__}.body", **settings)

        test.body = function
        return test

    return make


def call_as(cpu, function, **settings):
    code = f"import json, test_posed_cpus as t; print(json.dumps(t.{function}()))"
    done = run_as(cpu, "-c", code, **settings)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def take_requests():
    """Gives each counter that was opened since the last call, as its type and raw number."""
    cpu, log = os.environ["POSED_CPU"], Path(os.environ["POSED_REQUESTS"])
    vendor = (
        "amd"
        if re.match("zen|mi", cpu)
        else "arm"
        if re.match("neoverse|big|cortex", cpu)
        else "intel"
    )
    log.touch()
    # A request that could not be read only asks what the kernel supports.
    found = re.findall(r"type=(\d+) config=(\w+) .*format=[1-9].* opened", log.read_text())
    log.unlink()
    numbers = [(int(kind), int(config, 16)) for kind, config in found]
    return [
        (kind, f"{config:x}") if kind else (config >> 32, f"{GENERIC[vendor][config & 0xFF]:x}")
        for kind, config in numbers
    ]


def requests_for(*events):
    with papi.Recorder(*events) as recorder:
        take_requests()
        with recorder.region("work"):
            return take_requests()


def survey():
    """For each group its requests, each event's number and its formulas, or else the refusal."""
    found = {}
    if os.environ["POSED_CPU"] in ON_LITTLE_CORES:
        os.sched_setaffinity(0, {0})
    for name in GROUPS:
        asked = [] if name == "defaults" else [f"@{name}"]
        try:
            choice = papi.choose_events(asked, False, True)
        except papi.PapiError as error:
            found[name] = error.cause
            continue
        numbers = [requests_for(event)[-1][1] for event in choice.events]
        found[name] = {
            "requests": requests_for(*asked),
            "numbers": dict(zip(choice.events, numbers)),
            "formulas": dict(zip(choice.metrics, choice.formulas)),
        }
    return found


@functools.cache
def surveyed(cpu):
    return call_as(cpu, "survey")


def made_up_counts(numbers):
    counts = {number: 1000 + int(number, 16) * 7919 % 10007 for number in numbers}
    if "400" in counts:
        counts["400"] = sum(counts[share] for share in ("8000", "8100", "8200", "8300"))
    return counts


@pytest.mark.parametrize("name", GROUPS)
@pytest.mark.parametrize("cpu", TABLE)
def test_a_group_asks_and_computes_what_the_table_says(cpu, name):
    found = surveyed(cpu)[name]
    if not TABLE[cpu].get(name):
        assert f"nothing in the group {name} counts here" in found
        return
    requests, formulas = TABLE[cpu][name]
    boxes = Counter(number for kind, number in found["requests"] if kind >= FIRST_OF_SOCKET)
    little = [number for kind, number in found["requests"] if kind == LITTLE]
    others = [number for kind, number in found["requests"] if kind < LITTLE]
    assert sorted([*others, *(f"{number}*{count}" for number, count in boxes.items())]) == requests
    assert sorted(little) == [each for each in requests if each in ON_LITTLE_CORES.get(cpu, ())]

    counts, elapsed = made_up_counts(found["numbers"].values()), 1234
    values = [counts[number] for number in found["numbers"].values()]
    terms = {"ns": elapsed, **{f"x{number}": count for number, count in counts.items()}}
    assert {
        metric: papi.metric_per_call(formula, [*found["numbers"]], values, 1, elapsed)[0]
        for metric, formula in found["formulas"].items()
    } == pytest.approx({metric: eval(formula, terms) for metric, formula in formulas.items()})


def test_papi_stat_multiplexes_a_group_that_does_not_fit():
    said = run_as("skylake", "-m", "papi", "stat", "-g", "flops", "--", "true").stderr
    assert re.search(r"~[\d,]+ +single_x16\n", said), said
    assert re.search(r"~[\d,.]+ +mflops\n", said), said


def test_papi_stat_counts_all_mispredicted_branches_by_default():
    said = run_as("ice-lake", "-m", "papi", "stat", "--", "true").stderr
    labels = re.findall(r"^ +[\d,.]+ (?:ms|  ) (\S+)", said, re.MULTILINE)
    assert labels[-5:] == ["PAPI_TOT_CYC", "PAPI_TOT_INS", "branches", "branch-misses", "elapsed"]
    assert len(labels) == len(set(labels))


@on("neoverse-n1", "big-little")
def test_arm_counts_completed_branches_under_the_usual_names():
    for name, number in ("branches", "21"), ("branch-misses:u", "22"), ("PAPI_BR_MSP", "22"):
        assert {each for _, each in requests_for(name)} == {number}, name
    with pytest.raises(papi.PapiError, match="nothing to count"):
        papi.EventSet("branch-misses:u=0:k=0")
    assert papi.get_event_info("PAPI_BR_MSP").long_descr == (
        "Branches of every kind that were predicted wrongly (here it is perf::BRANCH-MISSES)"
    )
    with papi.Recorder() as recorder:
        assert "branch_mispredict_rate" in recorder.report().ratios()


@on("neoverse-n1", PAPIGEN_ENGINE="libpapi")
def test_libpapis_engine_counts_completed_branches_on_arm_too():
    assert {number for _, number in requests_for("branch-misses")} == {"22"}


@on("cortex-a72")
def test_the_defaults_leave_out_branches_that_would_mean_something_else():
    assert papi.default_events() == ("PAPI_TOT_CYC", "PAPI_TOT_INS")
    assert "with those that never completed" in papi.get_event_info("PAPI_BR_MSP").long_descr


@on("zen4")
def test_a_group_says_why_it_leaves_a_metric_out():
    group = papi.find_group("caches")
    reasons = dict(zip(group.left_out, group.reasons))
    assert reasons["llc_misses"] == "this CPU does not count its level 3 cache for a thread."
    assert reasons["llc_mpki"] == "it needs llc_misses, which was left out."


@pytest.mark.parametrize(
    ("cpu", "level"), [("skylake", "last level"), ("zen4", "level 2"), ("neoverse-n1", "level 1")]
)
def test_the_listing_says_which_cache_is_meant(cpu, level):
    listing = run_as(cpu, "-m", "papi", "events", "cache-misses").stdout
    assert f"Misses in the {level}" in listing


@on("unknown")
def test_a_preset_says_what_stands_in_for_it():
    assert papi.get_event_info("PAPI_BR_MSP").long_descr == (
        "Branches of every kind that were predicted wrongly (here it is perf::BRANCH-MISSES)"
    )


def is_known(name):
    """An older libpfm lacks some CPUs."""
    try:
        return bool(papi.event_name_to_code(name))
    except papi.PapiError:
        return False


def topdown_requests():
    masks = ["SLOTS", "BACKEND_BOUND_SLOTS", "BAD_SPEC_SLOTS", "BR_MISPREDICT_SLOTS"]
    names = [f"TOPDOWN:{mask}" for mask in [*masks, "MEMORY_BOUND_SLOTS"]]
    return [requests_for(name)[-1][1] for name in names if is_known(name)]


def test_libpfms_topdown_events_get_the_numbers_in_perfs_table():
    numbers = call_as("sapphire-rapids", "topdown_requests")
    if not numbers:
        pytest.skip("this libpfm does not know Sapphire Rapids")
    assert numbers == ["400", "2a4", "4a4", "8a4", "10a4"]
    code = "import papi; papi.query_event('TOPDOWN:BACKEND_BOUND_SLOTS')"
    refused = run_as("sapphire-rapids", "-c", code, PAPIGEN_ENGINE="libpapi")
    assert "libpfm encodes it as another event" in refused.stderr


def count_on(made, *cpus):
    """Touches 1,000 pages on each of the CPUs."""
    os.sched_setaffinity(0, {cpus[0]})
    made.start()
    for cpu in cpus:
        os.sched_setaffinity(0, {cpu})
        touch_pages(1000)
    return made.stop()[0]


@on("alder-lake")
def test_an_event_that_the_little_cores_lack_counts_on_the_big_ones():
    made = papi.EventSet("L1-dcache-load-misses")
    assert 1000 <= count_on(made, 0) <= 1050
    with pytest.raises(papi.ECNFLCTError, match="only on the cpu_core cores"):
        count_on(made, 0, 1)


@on("big-little")
def test_a_raw_arm_event_is_added_up_over_the_kinds_or_refused():
    exact, multiplexed = papi.EventSet("r3"), papi.EventSet()
    multiplexed.set_multiplex()
    multiplexed.add("r3")
    assert 2000 <= count_on(exact, 0, 1) <= 2050
    assert 2000 <= count_on(multiplexed, 1, 0) <= 2400  # moving takes time that neither kind sees
    with pytest.raises(papi.ENOSUPPError, match="something else on each"):
        papi.EventSet("rc0")
    assert 1000 <= count_on(papi.EventSet("armv8_cortex_a55/event=0xc0/"), 1) <= 1050


@on("big-little", POSED_OLD_KERNEL=1)
def test_a_kernel_that_chooses_the_kind_gives_no_estimate():
    made = papi.EventSet()
    made.set_multiplex()
    with pytest.raises(papi.ECNFLCTError, match="would inflate"):
        made.add("instructions")


READS, BYTES_A_FAULT = "uncore_imc/cas_count_read/", 2 * 6 * 64  # sockets, boxes, and a line


def assert_reads(counted, pages):
    assert pages <= counted / BYTES_A_FAULT <= pages + 50


@on("skylake")
def test_a_sockets_event_is_scaled_and_added_over_all_boxes():
    assert (papi.event_kind(READS), papi.event_unit(READS)) == ("node", "bytes")
    assert papi.event_unit("power/energy-pkg/") == "uJ"
    before = os.listdir("/proc/self/fd")
    events = [READS, "page-faults", "uncore_imc_3/cas_count_read/", "power/energy-pkg/"]
    with papi.EventSet(*events) as made, papi.EventSet(READS) as other:
        touch_pages(500)
        made.start()
        touch_pages(2000)
        take_requests()
        other.start()
        assert take_requests() == [], "the sets share the boxes' few counters"
        touch_pages(3000)
        assert_reads(other.stop()[0], 3000)
        reads, faults, one_box, microjoules = made.read()
        assert_reads(reads, 5000)
        assert_reads(6 * one_box, 5000)
        assert 5000 <= faults <= 5050
        assert microjoules == int(2 * 5000 * 2**-32 * 1e6) == 2
        made.reset()
        touch_pages(1000)
        assert_reads(made.stop()[0], 1000)
    assert os.listdir("/proc/self/fd") == before


@on("skylake")
def test_a_recorder_counts_sockets_in_every_scope():
    for options in {}, {"scope": "process"}, {"multiplex": True}:
        with papi.Recorder("@memory", "instructions", **options) as recorder:
            for _ in range(2):
                with recorder.region("work"):
                    touch_pages(1000)
                touch_pages(500)
            report = recorder.report()
        assert_reads(report.count(READS, ["work"]), 2000)
        metrics = dict(zip(report.ratios(), report.totals()[0].ratios))
        assert_reads(metrics["memory_bytes"] / 2, 2000)
        assert not re.search("Only user code.*uncore", report.table())


def test_papi_stat_counts_sockets_for_the_whole_machine(tmp_path):
    options = ["-g", "memory,energy", "-e", "page-faults", "-o", tmp_path / "run.json"]
    said = run_as("skylake", "-m", "papi", "stat", *options, "--", "true", POSED_CLOCK=1).stderr
    assert "The whole machine was counted for read_bytes, write_bytes, package_uj" in said
    report = papi.Report.read(tmp_path / "run.json")
    assert report.kinds()[1:] == ("node",) * 4
    assert report.units()[1:] == ("bytes", "bytes", "uJ", "uJ")
    assert all(value > 0 for value in report.totals()[0].ratios)


@on("skylake")
def test_what_a_socket_cannot_do_is_refused():
    with pytest.raises(papi.EINVALError, match="cannot tell user code"):
        papi.EventSet(READS + "u")
    with pytest.raises(papi.ENOEVNTError, match='does not take "missing"'):
        papi.EventSet("uncore_imc/missing/")
    with pytest.raises(papi.ENOSUPPError, match="raises no interrupts"):
        papi.Profiler(READS)


@on("skylake", POSED_NO_SOCKETS=1)
def test_a_user_who_may_not_count_sockets_is_told_so():
    with pytest.raises(papi.PapiError, match="not permitted to count a whole socket"):
        papi.Recorder("@energy")
