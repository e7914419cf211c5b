"""papibench under a real `go test -bench`."""

import re
from pathlib import Path

import pytest
from outside import AS_BUILT, run
from region_programs import TREE, posed

SOURCE = Path(__file__).with_name("harnesses") / "bench_test.go"


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    program = tmp_path_factory.mktemp("bench") / "bench"
    run("go", "test", "-c", "-o", program, SOURCE, cwd=TREE, **AS_BUILT)
    return [program, "-test.bench=.", "-test.benchtime=500x", "-test.cpu=4"]


def results(printed):
    """Each line's name and its values by unit, from lines in the form that benchstat reads."""
    lines = re.findall(r"^Benchmark(\S+)-4 *\t +500((?:\t *\S+ \S+)+)$", printed, re.MULTILINE)
    return [
        (name, {unit: float(value) for value, unit in re.findall(r"(\S+) (\S+)", rest)})
        for name, rest in lines
    ]


def test_an_operation_of_100_pages_has_100_faults_or_a_reason(command):
    # On a busy machine, a round can lose its counts to a long wait.
    printed = run(*command, "-test.count=3", "-test.bench=^Benchmark(Paused|Sub|SetUp)")
    printed += run(*command, "-test.count=12", "-test.bench=^BenchmarkLoop")
    counted = [(name, values) for name, values in results(printed) if "page-faults/op" in values]
    assert all(100 <= values["page-faults/op"] <= 102 for _, values in counted), printed
    subs = {"Sub/serial_process", "Sub/serial_thread", "Sub/parallel_process"}
    has_loop = "Loop" in dict(results(printed))  # from Go 1.24
    assert dict(counted).keys() == {"Paused", *subs, *["Loop"] * has_loop}, printed
    assert "BenchmarkPausedBehindItsBack has no counts for N=500: the counters ran for" in printed
    assert "BenchmarkSub/parallel_thread has no counts for N=500: other threads used" in printed
    assert dict(counted)["Sub/serial_process"]["task-clock/op"] > 0
    in_group = dict(counted)["Sub/serial_process"]
    rate = 1e9 * in_group["page-faults/op"] / in_group["ns/op"]
    assert in_group["faults_per_s"] == pytest.approx(rate, rel=0.2)
    assert printed.count("left out no-such-event") == 1


def test_the_time_and_the_counts_leave_out_the_reads_of_a_pause(command):
    printed = run(*command, "-test.bench=OnlyPauses", "-test.count=5")
    rounds = [values for _, values in results(printed)]
    for values in rounds:
        assert values["MB/s"] == pytest.approx(1e6 / values["ns/op"], rel=0.01)
    # The best round is the one that a busy machine disturbed least. Go 1.19 has no b.Elapsed.
    with_reads = min(values.get("with-reads", float("inf")) for values in rounds)
    assert min(values["ns/op"] for values in rounds) < with_reads / 20, printed
    assert min(values.get("task-clock/op", with_reads) for values in rounds) < with_reads / 20


def test_events_of_sockets_give_their_groups_metrics(command):
    printed = run(*command, "-test.bench=Sockets", "-test.count=3", **posed("skylake"))
    values = next(values for _, values in results(printed) if "page-faults/op" in values)
    # Each of 100 faults is a line of 64 bytes, in each of 12 boxes.
    assert values["read_bytes/op"] == pytest.approx(100 * 64 * 12, rel=0.02), printed
    assert values["memory_bytes/op"] == pytest.approx(2 * 100 * 64 * 12, rel=0.02)
    rate = values["memory_bytes/op"] / values["ns/op"]
    assert values["memory_gb_per_s"] == pytest.approx(rate, rel=0.2)


def test_where_nothing_counts_they_run_and_it_says_why_once(command):
    printed = run(*command, "-test.bench=Paused", PAPI_DIR="/no/such/prefix")
    assert [list(values) for _, values in results(printed)] == [["ns/op"]] * 2
    assert printed.count("left out page-faults") == 1
    assert "/no/such/prefix" in printed
