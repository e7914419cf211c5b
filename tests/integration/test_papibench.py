"""papibench under a real `go test -bench`."""

import re
from pathlib import Path

import pytest
from outside import AS_BUILT, run
from region_programs import TREE

SOURCE = Path(__file__).with_name("harnesses") / "bench_test.go"


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    program = tmp_path_factory.mktemp("bench") / "bench"
    run("go", "test", "-c", "-o", program, SOURCE, cwd=TREE, **AS_BUILT)
    return [program, "-test.bench=.", "-test.benchtime=1000x", "-test.cpu=4"]


def results(printed):
    """Each benchmark's values by unit, from lines in the form that benchstat reads."""
    lines = re.findall(r"^Benchmark(\S+)-4 *\t +1000((?:\t +\S+ \S+)+)$", printed, re.MULTILINE)
    return {
        name: {unit: float(value) for value, unit in re.findall(r"(\S+) (\S+)", rest)}
        for name, rest in lines
    }


def test_an_operation_of_100_pages_has_100_faults_or_a_reason(command):
    printed = run(*command)
    faults = {name: values.get("page-faults/op") for name, values in results(printed).items()}
    assert faults.pop("PausedBehindItsBack") is None
    assert "BenchmarkPausedBehindItsBack has no counts: the counters ran for" in printed
    assert faults.pop("Sub/parallel_thread") is None
    assert "BenchmarkSub/parallel_thread has no counts: other threads used" in printed
    assert len(faults) >= 4  # and Loop, from Go 1.24
    assert all(value and 100 <= value <= 102 for value in faults.values()), printed
    assert results(printed)["Sub/serial_process"]["task-clock/op"] > 0
    assert printed.count("left out no-such-event") == 1


def test_where_nothing_counts_they_run_and_it_says_why_once(command):
    printed = run(*command, "-test.bench=Paused", PAPI_DIR="/no/such/prefix")
    assert [list(values) for values in results(printed).values()] == [["ns/op"]] * 2
    assert printed.count("left out page-faults") == 1
    assert "/no/such/prefix" in printed
