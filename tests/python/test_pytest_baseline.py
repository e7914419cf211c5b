"""Which tests a baseline keeps, and which the gate misses."""

import json

import pytest
from workloads import FAULTS, run_python

# A run with SCALE=2 takes twice the memory, so the baseline shows which tests it counted.
START = """
import os, pytest
SIZE = 1_000_000 * int(os.environ.get("SCALE", 1))
def work(): return b"x" * SIZE
"""
FILES = {
    "test_a.py": """
@pytest.mark.quick
def test_one(counters):
    counters(work)
    assert "FAIL" not in os.environ

class TestTwo:
    @pytest.mark.parametrize("text", ["a::b/c"])
    def test_two(self, counters, text):
        if "EXIT" in os.environ: pytest.exit("enough", 0)
        if "SKIP" in os.environ: pytest.skip()
        counters(work)
        if "ONCE" not in os.environ: counters(work)
""",
    "more/test_b.py": """
if "SKIP" in os.environ: pytest.skip(allow_module_level=True)
def test_three(counters): counters(work)
""",
}
ONE, THREE = "test_a.py::test_one", "more/test_b.py::test_three"
TWO = "test_a.py::TestTwo::test_two[a::b/c]"
ALL = {ONE, TWO, f"{TWO} #2", THREE}
SAVE = "--papi-save", "base.json"
GATE = "--papi-compare", "base.json", "--papi-fail-over", "page-faults=5%"


class Suite:
    def __init__(self, folder):
        self.folder, self.baseline = folder, folder / "base.json"
        (folder / "more").mkdir()
        (folder / "pytest.ini").write_text("[pytest]\nmarkers = quick\n")
        for name, text in FILES.items():
            (folder / name).write_text(START + text)

    def run(self, *arguments, **variables):
        options = ["-p", "papi.pytest_plugin", "--papi-repeats=3", "--papi-warmup=1"]
        options += ["-p", "xdist.plugin"] * ("-n2" in arguments)
        variables.update(PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
        done = run_python("-m", "pytest", *options, *arguments, cwd=self.folder, **variables)
        self.printed = done.stdout + done.stderr
        print(self.printed)
        return done.returncode

    def faults(self):
        totals = json.loads(self.baseline.read_text())["totals"]
        return {each["region"][0]: each["counts"].get(FAULTS) for each in totals}

    def rename(self):
        path = self.folder / "test_a.py"
        path.write_text(path.read_text().replace("test_two", "test_second"))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    suite = Suite(tmp_path_factory.mktemp("saved"))
    assert suite.run("--papi-events", "page-faults", *SAVE) == 0
    return suite.baseline.read_text()


@pytest.fixture
def suite(tmp_path, saved):
    suite = Suite(tmp_path)
    suite.baseline.write_text(saved)
    return suite


@pytest.mark.parametrize(
    "subset",
    [
        ["-k", "one"],
        ["-m", "quick"],
        [ONE],
        ["test_a.py", "--deselect", "test_a.py::TestTwo"],
        ["--lf"],
        ["-n2", "--dist=loadgroup", "-k", "one"],
    ],
    ids=" ".join,
)
def test_a_subset_passes_the_gate_and_keeps_the_rest(suite, subset):
    before = suite.faults()

    def run(*options):
        if "--lf" in subset:
            assert suite.run("-x", *SAVE, FAIL="1") == 1
        return suite.run(*subset, *options, SCALE="2")

    assert run(*SAVE) == 0
    after = suite.faults()
    assert after == {**before, ONE: pytest.approx(2 * before[ONE], rel=0.02)}
    assert run(*GATE) == 0
    assert "covers 1 of the 4 tests in base.json, with 3 not selected" in suite.printed


def test_kept_tests_still_have_their_gate(suite):
    for _ in range(2):
        assert suite.run("-k", "one", *SAVE) == 0
    assert len(json.loads(suite.baseline.read_text())["recordings"]) == 2
    assert suite.run(*GATE) == 0
    assert "Warning" not in suite.printed
    assert suite.run("more", *GATE, SCALE="2") == 1


def test_a_skipped_test_is_missing_but_kept(suite):
    assert suite.run(*GATE, SKIP="1") == 3
    [unsure] = [line for line in suite.printed.splitlines() if line.startswith("Unsure")]
    assert all(words in unsure for words in (TWO, THREE, "--papi-allow-missing"))
    assert suite.run(*GATE, *SAVE, "--papi-allow-missing", SKIP="1") == 0
    assert {*suite.faults()} == ALL


def test_a_run_that_stops_early_does_not_pass(suite):
    assert suite.run(*GATE, EXIT="1") == 3
    assert suite.run(*GATE, "--papi-allow-missing", FAIL="1") == 1


@pytest.mark.parametrize("workers", [[], ["-n2"]])
def test_a_test_that_has_gone_is_missing_and_then_removed(suite, saved, workers):
    suite.rename()
    (suite.folder / "more/test_b.py").unlink()
    assert suite.run(*workers, *GATE, *SAVE) == 3
    [unsure] = [line for line in suite.printed.splitlines() if line.startswith("Unsure")]
    assert (TWO in unsure, THREE in unsure, suite.baseline.read_text()) == (True, True, saved)
    assert suite.run(*workers, *GATE, *SAVE, "--papi-allow-missing", "-k", "one") == 0
    assert {*suite.faults()} == {ONE}


def test_a_use_of_counters_that_has_gone_is_missing_and_then_removed(suite):
    assert suite.run(*GATE, ONCE="1") == 3
    assert suite.run(*SAVE, ONCE="1") == 0
    assert {*suite.faults()} == ALL - {f"{TWO} #2"}


def test_other_events_replace_a_baseline_only_whole(suite, saved):
    other = "--papi-events", "task-clock", *SAVE
    assert (suite.run(*other, "-k", "one"), suite.baseline.read_text()) == (4, saved)
    assert f"would lose {THREE}" in suite.printed
    assert suite.run(*other) == 0
    assert "Replaced all of it: it counted perf::PAGE-FAULTS" in suite.printed


def test_another_rootdir_loses_no_baseline(suite, saved):
    assert suite.run("--rootdir=more", "more", *SAVE) == 4
    assert ("--rootdir" in suite.printed, suite.baseline.read_text()) == (True, saved)
    assert (suite.run("--rootdir=more", "more", *GATE), "--rootdir" in suite.printed) == (3, True)


def test_no_other_file_is_written_over(suite, saved):
    for text in saved[:-50], "import os\n", saved.replace("::test", ".test"):
        suite.baseline.write_text(text)
        assert (suite.run(*SAVE), suite.baseline.read_text()) == (4, text)
        assert "would write over" in suite.printed


def test_faults_from_an_allocator_that_cannot_be_emptied_prove_nothing(suite):
    pretence = "from papi._pytest import heap\nheap._ALLOCATOR = 'mimalloc'\n"
    (suite.folder / "conftest.py").write_text(pretence)
    assert suite.run(*GATE) == 3
    assert "Unsure: perf::PAGE-FAULTS: Python allocates with mimalloc" in suite.printed
