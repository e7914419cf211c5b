"""python -m papi"""

import json
import os
import subprocess
import sys

import papi
import pytest
from papi import _papi
from workloads import FAULTS, ROOT, run_python


def command(*arguments, **variables):
    return run_python("-m", "papi", *arguments, **variables)


def test_doctor():
    done = command("doctor")
    assert (done.returncode, done.stderr) == (0, "")
    assert "libpapi.so" in done.stdout
    assert "perf_event" in done.stdout


def test_events_lists_only_what_counts():
    names = [line.split()[0] for line in command("events").stdout.splitlines()]
    assert FAULTS in names
    assert all(papi.counts_here(name) for name in names)


def test_an_event_is_listed_once_with_its_aliases_and_unit():
    events = json.loads(command("events", "--all", "--json").stdout)
    names = [name for event in events for name in (event["name"], *event["aliases"])]
    assert len(names) == len(set(names))
    [faults] = json.loads(command("events", "perf::faults", "--json").stdout)
    assert (faults["name"], faults["unit"]) == (FAULTS, "count")
    assert {"perf::FAULTS", "perf::PERF_COUNT_SW_PAGE_FAULTS"} == set(faults["aliases"])
    assert "touched for the first time" in faults["description"]
    assert command("events", "task-clock").stdout.split()[:2] == ["perf::TASK-CLOCK", "ns"]


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="only x86's libpfm knows Skylake")
def test_an_event_that_needs_a_unit_mask_is_listed_with_each():
    done = command("events", "--all", "--json", "*MEM_LOAD_RETIRED*", LIBPFM_FORCE_PMU="skl")
    names = [name for each in json.loads(done.stdout) for name in (each["name"], *each["aliases"])]
    assert any(name.endswith("MEM_LOAD_RETIRED:L1_HIT") for name in names)
    assert not any(name.endswith("MEM_LOAD_RETIRED") or "=" in name for name in names)


def test_all_events_say_why_they_do_not_count():
    events = json.loads(command("events", "papi_*", "--all", "--json").stdout)
    lines = command("events", "papi_*", "--all").stdout.splitlines()
    assert len(events) == len(lines) >= 108
    for event, line in zip(events, lines):
        assert line.startswith(f"{event['name']} ")
        assert event["counts_here"] is not bool(event["reason"])
        assert event["counts_here"] is not ("does not count here" in line)


@pytest.mark.covers("_events_listing")
def test_a_pattern_that_matches_nothing():
    assert "no event that matches '\\x1b'" in _papi._events_listing("\x1b", True, False)[1]
    done = command("events", "nonsense")
    assert (done.returncode, done.stdout) == (0, "")
    assert "--all" in done.stderr
    assert json.loads(command("events", "nonsense", "--json").stdout) == []


def test_without_papi(tmp_path):
    doctor, events = (command(name, PAPI_DIR=str(tmp_path)) for name in ("doctor", "events"))
    assert str(tmp_path) in doctor.stdout
    assert events.returncode == 1
    assert str(tmp_path) in events.stderr
    assert "Traceback" not in doctor.stderr + events.stderr


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("arguments", [["doctor"], ["events", "--all"]])
def test_a_closed_pipe_is_quiet(arguments, unbuffered):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        done = subprocess.run(
            [sys.executable, "-m", "papi", *arguments],
            env={**os.environ, "PYTHONUNBUFFERED": unbuffered},
            stdout=pipe,
            stderr=subprocess.PIPE,
            check=False,
        )
    assert (done.returncode, done.stderr) == (141, b"")


def test_usage():
    done = command()
    assert done.returncode == 2
    assert "doctor" in done.stderr


def test_the_demo_prints_counts():
    lines = run_python(ROOT / "examples/python/demo.py").stdout.splitlines()[1:]
    counts = {name: int(count.replace(",", "")) for name, count in map(str.split, lines)}
    assert tuple(counts) == papi.default_events()
    assert max(counts.values()) > 0
