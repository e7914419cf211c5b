"""The `counters` fixture, in suites of their own."""

import json
import re
from pathlib import Path

import pytest
from workloads import FAULTS, run_python

SUITE = f"""
import os, sys, pytest
sys.path.insert(0, {str(Path(__file__).parent)!r})
from workloads import on_another_thread, touch_pages
PAGES = int(os.environ["PAGES"])

def test_load(counters):
    assert counters(lambda count: touch_pages(count) or count, count=PAGES) == PAGES
    assert PAGES <= counters.counts.get("page-faults", PAGES) <= PAGES + 2

@pytest.mark.papi(warmup=1, repeats=3)
def test_twice(counters):
    os.chdir("/")
    calls = []
    counters(lambda: touch_pages(1000 if calls else 5000) or calls.append(1))
    assert len(calls) == 4
    counters(on_another_thread, touch_pages, 2000)

def test_lazy(counters):
    with pytest.raises(TypeError, match="generator"):
        counters(lambda: (x for x in "a"))
"""
GATE = "--papi-compare", "base.json", "--papi-fail-over", "page-faults=5%"


@pytest.fixture
def run(tmp_path):
    (tmp_path / "test_it.py").write_text(SUITE)

    # With this many pages, the interpreter's own few faults stay far below a limit of 5%.
    def run(*arguments, pages=1000, **variables):
        plugins = ["-p", "papi.pytest_plugin", "-p", "xdist.plugin", "-p", "no:cacheprovider"]
        variables = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PAGES": str(pages), **variables}
        done = run_python("-m", "pytest", *plugins, *arguments, cwd=tmp_path, **variables)
        return done.returncode, done.stdout + done.stderr

    return run


@pytest.mark.parametrize("workers", ["-n0", "-n2"])
def test_a_baseline_passes_itself_and_fails_a_tenth_more(run, tmp_path, workers):
    events = "--papi-events", "page-faults", "--papi-metric", "half={page-faults}/2"
    status, printed = run(workers, *events, "--papi-save", "base.json")
    assert status == 0, printed
    assert re.search(r" 1,00[012] \+-\S+ +50[01]\S* \+-\S+ +10  test_it.py::test_load\n", printed)
    saved = (tmp_path / "base.json").read_text()
    totals = {each["region"][0]: each["threads"] for each in json.loads(saved)["totals"]}
    assert totals["test_it.py::test_twice"]["members"] == 3
    assert totals["test_it.py::test_twice"]["counts"][FAULTS]["max"] < 1100
    assert totals["test_it.py::test_twice #2"]["counts"][FAULTS]["min"] >= 2000

    status, printed = run(workers, *GATE, "--papi-fail-over", "half=5%", "--papi-save", "new.json")
    assert (status, "Passed 2 limits" in printed) == (0, True), printed
    assert "Before: base.json (10 runs)" in printed
    assert (
        run_python("-m", "papi", "compare", "base.json", "new.json", cwd=tmp_path).returncode == 0
    )
    status, printed = run(workers, *GATE, "--papi-save", "base.json", pages=1100)
    assert status == 1
    assert "FAILED: perf::PAGE-FAULTS in test_it.py::test_load: +" in printed
    assert (tmp_path / "base.json").read_text() == saved


def test_workers_counts_are_shown_with_no_option(run):
    status, printed = run("-n1")
    assert status == 0, printed
    assert re.search(r"\d  test_it.py::test_load\n", printed)


def test_each_subtest_counts_once_and_a_failure_spoils_no_baseline(run, tmp_path):
    (tmp_path / "test_it.py").write_text(
        "def test_it(counters, subtests):\n"
        "    for number in range(3):\n"
        "        with subtests.test():\n"
        "            assert counters(int, number) < 2\n"
    )
    status, printed = run("--papi-save", "base.json")
    assert re.findall(r"(\d+)  test_it.py::test_it(.*)", printed) == [("10", ""), ("10", " #2")]
    assert (status, (tmp_path / "base.json").exists()) == (1, False)


def test_a_limit_that_nothing_was_counted_for_does_not_pass(run):
    assert run("--papi-events", "page-faults", "--papi-save", "base.json", "-k", "load")[0] == 0
    for arguments, variables, expected, complaint in [
        ([*GATE, "--papi-events", "task-clock"], {}, 3, "this run has no page-faults"),
        ([*GATE, "-k", "twice"], {}, 3, "no value in any region"),
        ([*GATE, "-k", "lazy"], {}, 3, "nothing was counted"),
        ([*GATE], {"PAPI_DIR": "/none"}, 3, "this run has no page-faults"),
        ([*GATE[2:]], {}, 4, "needs a baseline"),
        (["--papi-compare", "none.json"], {}, 4, "cannot be read"),
        (["--papi-events", "page-falts"], {}, 4, "page-falts"),
    ]:
        status, printed = run(*arguments, **variables)
        assert (status, complaint in printed) == (expected, True), printed


def test_where_nothing_counts_the_tests_still_run(run):
    status, printed = run("--papi-events", "page-faults", PAPI_DIR="/none")
    assert (status, printed.count("Skipped page-faults")) == (0, 1), printed


def test_a_suite_that_does_not_use_it_loads_no_counters(run, tmp_path):
    check = "import sys\ndef test_it(): assert 'papi._papi' not in sys.modules\n"
    (tmp_path / "test_it.py").write_text(check)
    status, printed = run()
    assert (status, "papi:" in printed) == (0, False), printed
