"""The commands on whichever PMU this machine has, and on the emulated one when it is contended."""

import contextlib
import json
import os
import re
import subprocess
import sys

import papi
import pytest
from papi import _papi
from workloads import INSTRUCTIONS, run_python

COUNTERS = 6  # of the emulated PMU, besides the one for cycles
# They are all the same count, and each takes a counter.
COPIES = [
    name + qualifiers
    for name in ("perf::INSTRUCTIONS", "perf::PERF_COUNT_HW_INSTRUCTIONS")
    for qualifiers in ("", ":u=1", ":k=0")
]
# It says that it runs, waits for a line, and then works.
COMMAND = ["sh", "-c", "echo; read line; i=0; while [ $i -lt 5000 ]; do i=$((i + 1)); done"]
IS_EMULATED = "PAPIGEN_TEST_REQUIRE_PMU" in os.environ

on_emulated_pmu = pytest.mark.skipif(not IS_EMULATED, reason="this is not the emulated PMU")


def must_pass_selftest():
    """Any other PMU may really miscount, as virtual ones do, and then a failure is right."""
    return IS_EMULATED or not INSTRUCTIONS.expects_pmu()


@pytest.mark.covers("_selftest")
@pytest.mark.fresh
def test_the_selftest_passes_what_is_counted_rightly():
    text, has_passed = _papi._selftest(True)
    record = json.loads(text)
    assert (record["format"], record["kernel"]) == (1, os.uname().release)
    passed, failed = (
        {check["name"] for check in record["checks"] if check["result"] == result}
        for result in ("pass", "fail")
    )
    assert record["passed"] == has_passed == (not failed)
    assert {"page faults", "task clock", "process and thread, faults"} <= passed, text
    assert "context switches" not in failed, text
    if must_pass_selftest():
        assert not failed, text
        of_pmu = {"instructions", "read with no system call", "multiplexed and exact"}
        of_pmu.add("process and thread, instructions")
        assert of_pmu & passed == (of_pmu if IS_EMULATED else set()), text
    for check in record["checks"]:
        if check["name"] in passed:
            assert check["low"] <= check["got"] <= check["high"]
        elif check["name"] in failed:  # The figures are rounded, and two counts of 0 fail too.
            assert check["got"] is None or not check["low"] < check["got"] < check["high"]
        else:
            assert check["reason"]


def test_the_selftest_prints_a_table():
    done = run_python("-m", "papi", "selftest")
    failures = int(re.search(r"^\d+ passed, (\d+) failed", done.stdout, re.MULTILINE)[1])
    assert (done.returncode, done.stderr) == (min(failures, 1), ""), done.stdout
    assert failures == 0 or not must_pass_selftest(), done.stdout
    assert re.search(r"^page faults +pass +1000 +10\d\d  1000 to 1050$", done.stdout, re.MULTILINE)
    notes = set(re.findall(r"not available (\[\d+\])$", done.stdout, re.MULTILINE))
    assert notes == set(re.findall(r"^(\[\d+\]) \S", done.stdout, re.MULTILINE))


@contextlib.contextmanager
def another_tool(counters):
    with contextlib.closing(papi.EventSet(*COPIES[:counters])) as pinned:
        pinned.attach_cpu(0)
        pinned.start()
        yield


def stat(events, meanwhile=None):
    command = [sys.executable, "-m", "papi", "stat", "-e", ",".join(events), "--", *COMMAND]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as process:
        process.stdout.readline()
        with meanwhile or contextlib.nullcontext():
            return process.communicate("\n")[1]


def counts_of(label, printed):
    return re.findall(rf"^ +(~?[\d,]+) +{label}", printed, re.MULTILINE)


@on_emulated_pmu
def test_stat_multiplexes_beside_a_watchdog():
    [exact] = counts_of("instructions", stat(["instructions:u"]))
    names = ["instructions", "perf_count_hw_instructions"]
    with another_tool(COUNTERS - 1):
        printed = stat(["page-faults", *(f"{name}:u" for name in names)])
    assert counts_of("page-faults", printed)[0].isdigit(), printed
    for name in names:
        [estimate] = counts_of(name, printed)
        assert estimate.startswith("~"), printed
        assert int(re.sub("[~,]", "", estimate)) == pytest.approx(int(exact.replace(",", "")), 0.2)


@on_emulated_pmu
@pytest.mark.parametrize("is_taken_first", [True, False])
def test_stat_keeps_software_counts_when_another_tool_has_the_counters(is_taken_first):
    with another_tool(COUNTERS) if is_taken_first else contextlib.nullcontext():
        printed = stat(
            ["instructions", "page-faults"], None if is_taken_first else another_tool(COUNTERS)
        )
    assert int(counts_of("page-faults", printed)[0]) > 0, printed
    assert not counts_of("instructions", printed), printed
    assert "not counted" in printed


@pytest.mark.covers("_is_software_event")
def test_software_events_are_told_from_hardware_ones():
    assert _papi._is_software_event("page-faults:u")
    assert not _papi._is_software_event("perf::INSTRUCTIONS")
