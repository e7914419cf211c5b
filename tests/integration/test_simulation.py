"""papi simulate and papi stat --simulate, under the real Valgrind. See also tests/simulated."""

import json
import os
import pty
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from outside import AS_BUILT, run
from papi._simulation.ledger import Ledger
from region_programs import BUILD, TREE, build

SOURCES = Path(__file__).with_name("simulated")
PAPI = [sys.executable, "-m", "papi"]
SIMULATE = [*PAPI, "simulate", "--"]
PACKAGE = {"PYTHONPATH": BUILD / "python"}
ENVIRONMENT = {**os.environ, "PYTHONPATH": str(BUILD / "python")}
WORK = 2_000_000


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("simulated")


@pytest.fixture(scope="module")
def in_c(folder):
    """It runs where the kernel's counters are forbidden, and with an empty environment."""
    # Unoptimised, the walk overwrites what it loads, and Valgrind's defaults would drop the loads.
    flags = ["-O0", "-Wl,--no-as-needed", f"-L{BUILD}/support", "-linstructions"]
    program = build("cc", folder / "counts", SOURCES / "counts.c", flags=flags)
    forbid = build("cc", folder / "forbid", SOURCES / "forbid.c")
    temporary = folder / f"100% {'long' * 30}"
    temporary.mkdir()
    kept = [f"{name}={os.environ[name]}" for name in ["PAPI_DIR"] if name in os.environ]
    command = [forbid, *SIMULATE, "env", "-i", f"TMPDIR={temporary}", *kept, program]
    printed = run(*command, TMPDIR=temporary, **PACKAGE)
    assert list(temporary.iterdir()) == []
    return {name: int(count) for name, count in re.findall(r"^(\w+) (-?\d+)$", printed, re.M)}


def test_known_work_counts_exactly_in_c(in_c):
    assert in_c["thread"] == WORK
    assert in_c["branches"] == WORK // 2
    assert in_c["walk"] == pytest.approx(131_072, rel=0.001)


def test_threads_and_children_are_each_counted_once(in_c):
    twice = pytest.approx(2 * WORK, abs=5000)
    assert (in_c["threads"], in_c["fork"], in_c["exec"]) == (twice, twice, twice)
    assert in_c["running_child"] == pytest.approx(WORK, abs=100)


def test_a_thread_counts_neither_other_threads_nor_children(in_c):
    assert in_c["other_threads"] == pytest.approx(0, abs=5000)
    assert in_c["thread_across_fork"] == WORK


def test_lost_counts_are_an_error(in_c):
    assert in_c["killed_child_is_an_error"]
    assert in_c["failed_exec_is_an_error"]
    assert in_c["handler_is_an_error"]


def test_a_thousand_reads_add_little_to_the_counts_and_to_the_log(in_c):
    assert 0 < in_c["each_read"] < 400
    assert 0 < in_c["log_bytes"] < 200_000


@pytest.fixture(scope="module")
def in_python(folder):
    script = [SOURCES / "counts.py", BUILD / "support/libinstructions.so"]
    printed = run(*SIMULATE, sys.executable, "-S", *script, cwd=folder, **PACKAGE)
    assert printed.count("much slower") == 1
    return json.loads(printed.splitlines()[-1])


def test_known_work_counts_in_python(in_python):
    assert in_python["more"] == pytest.approx(WORK, abs=1000)
    assert {"PAPI_TOT_INS", "PAPI_TOT_CYC", "PAPI_L1_DCM"} < in_python["defaults"].keys()


def test_the_groups_give_what_the_model_has(in_python):
    metrics = {*in_python["groups"]}
    assert {"l1d_mpki", "llc_miss_rate", "mispredictions_per_conditional", "branch_mpki"} <= metrics
    assert not {"l2_mpki", "mispredictions_per_branch"} & metrics


def test_a_measure_says_that_it_is_simulated_and_what_it_missed(in_python):
    assert f"simulated ({in_python['model']})" in in_python["coverage"]
    assert re.search(r"not counted, and ran 4\.\d of the \d\.\d million", in_python["coverage"])


def test_what_would_measure_the_simulator_is_refused(in_python):
    causes = [in_python[call] for call in ("rate", "profiler", "own_regions")]
    for cause in [*causes, *in_python["refusals"].values()]:
        assert "simulator" in cause


def test_the_recorders_own_work_does_not_depend_on_the_clock(in_python):
    *_, quick, slow = in_python["nested"]
    assert slow == pytest.approx(quick, abs=100)


@pytest.mark.usefixtures("in_python")
def test_a_gate_sees_work_that_moved_to_another_thread(folder):
    gate = ["compare", folder / "here.json", folder / "moved.json", "--fail-over=instructions=1%"]
    assert "million more instructions" in run(*PAPI, *gate, status=3, **PACKAGE)


@pytest.mark.parametrize("ending", ["txt", "csv", "html", "json"])
def test_every_form_of_a_report_names_the_model(in_python, folder, ending):
    run(*PAPI, "report", folder / "python.json", "-o", folder / f"form.{ending}", **PACKAGE)
    assert in_python["model"] in (folder / f"form.{ending}").read_text()


def test_go_counts_known_work_and_marks_its_benchmark_lines():
    options = ["-bench=.", "-benchtime=20x", "-exec", shlex.join([*PAPI, "simulate"])]
    files = sorted((SOURCES / "go").iterdir())
    printed = run("go", "test", *options, *files, cwd=TREE, **AS_BUILT, **PACKAGE)
    assert int(re.search(r"^more (\d+)", printed, re.M)[1]) == pytest.approx(WORK, abs=1000)
    assert re.search(r"^simulated: Callgrind", printed, re.M)
    line = re.search(r"^BenchmarkWork\s+20\s+(\d+) simulated-instructions/op$", printed, re.M)
    assert line, printed
    assert 999_900 <= int(line[1]) < 1_010_000  # with the run time's monitoring thread
    assert "left out perf::TASK-CLOCK" in printed


@pytest.fixture(scope="module")
def sorts(folder):
    """The reports of a command, the same command again, and one with 2% more work."""
    program = folder / "sort"
    run("cc", "-O2", SOURCES / "sort.c", "-o", program)
    reports = [folder / f"{name}.json" for name in ("before", "same", "more")]
    for report, rounds in zip(reports, ["100", "100", "102"], strict=True):
        printed = run(*PAPI, "stat", "--simulate", "-o", report, program, rounds, **PACKAGE)
        assert "Simulated counts for" in printed
        assert "elapsed" not in printed
    return reports


def test_one_run_a_side_gates_on_two_percent(sorts):
    before, same, more = sorts
    run(*PAPI, "compare", before, same, "--fail-over", "instructions=0%", **PACKAGE)
    gate = ["--fail-over", "instructions=1%"]
    printed = run(*PAPI, "compare", before, more, *gate, status=1, **PACKAGE)
    assert "simulated" in printed
    assert "wall_ns" not in printed


def test_compare_refuses_the_simulators_time_real_counts_and_another_model(sorts, tmp_path):
    before, real, other = sorts[0], tmp_path / "real.json", tmp_path / "other.json"
    run(*PAPI, "stat", "-o", real, "--name", "sort", "true", **PACKAGE)
    other.write_text(sorts[1].read_text().replace("D1=32768", "D1=65536"))
    for arguments in [
        ["compare", before, sorts[1], "--fail-over", "wall_ns=5%"],
        ["compare", before, sorts[1], "-m", "rate={PAPI_TOT_INS}/wall_ns"],
        ["compare", before, real],
        ["compare", before, other],
    ]:
        printed = run(*PAPI, *arguments, status=2, **PACKAGE)
        assert re.search("simulator's|simulated counts", printed)


def test_input_output_and_status_pass_through():
    script = 'read line; echo "$line $PYTHONHASHSEED $GODEBUG"; echo error >&2; exit 7'
    done = subprocess.run(
        [*SIMULATE, "sh", "-c", script],
        env={**ENVIRONMENT, "PYTHONHASHSEED": "5", "GODEBUG": "own=1"},
        input="input\n",
        capture_output=True,
        text=True,
        check=False,
    )
    assert (done.returncode, done.stdout) == (7, "input 5 asyncpreemptoff=1,own=1\n")
    assert done.stderr.splitlines()[1:] == ["error"]


def test_a_terminal_sees_progress_and_a_signal_reaches_the_command():
    terminal, its_end = pty.openpty()
    command = [*SIMULATE, "sh", "-c", 'trap "exit 9" TERM; echo ready; read line']
    with subprocess.Popen(
        command, env=ENVIRONMENT, stdin=its_end, stdout=its_end, stderr=its_end
    ) as running:
        os.close(its_end)
        shown = b""
        while not (b"ready" in shown and b"still simulating" in shown):
            shown += os.read(terminal, 1000)
        running.send_signal(signal.SIGTERM)
        assert running.wait() == 9
    os.close(terminal)


def test_a_child_that_outlives_the_command_can_still_fork(tmp_path):
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    os.mkfifo(tmp_path / "go")
    script = "(read line < go; (echo late > done)) > /dev/null 2>&1 &"
    stat = [*PAPI, "stat", "--simulate", "sh", "-c", script]
    assert "outlived" in run(*stat, cwd=tmp_path, TMPDIR=temporary, **PACKAGE)
    (tmp_path / "go").write_text("\n")
    deadline = time.monotonic() + 120
    while list(temporary.iterdir()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert (tmp_path / "done").read_text() == "late\n"


def test_the_ledger_waits_for_all_of_vgdbs_files(tmp_path, monkeypatch):
    """On a busy machine it can look between two of them, and then vgdb would fail."""
    monkeypatch.chdir(tmp_path)
    until, other_end = socket.socketpair()
    other_end.close()  # so that each call of serve looks once
    ledger = Ledger(os.getpid())
    with until, subprocess.Popen("cat", stdin=subprocess.PIPE) as program:
        for kind in ["shared-mem-vgdb", "to-vgdb-from", "from-vgdb-to"]:
            assert not ledger.complaints()
            Path(f"new-{kind}-{program.pid}-by-user-on-host").touch()
            ledger.serve(until)
    assert "vgdb could not start" in ledger.complaints()  # because it is no Valgrind
    assert program.returncode == -signal.SIGKILL


def test_a_vgdb_that_cannot_run_is_an_error_and_not_a_hang(tmp_path):
    (tmp_path / "vgdb").write_text("#!/no/such/shell\n")
    (tmp_path / "vgdb").chmod(0o755)
    (tmp_path / "valgrind").write_text(f'#!/bin/sh\nexec {shutil.which("valgrind")} "$@"\n')
    (tmp_path / "valgrind").chmod(0o755)
    printed = run(*SIMULATE, "/bin/true", status=137, PATH=tmp_path, **PACKAGE)
    assert "vgdb could not start" in printed


def test_each_line_of_an_interval_is_marked():
    options = ["--simulate", "-I", "100000", "-e", "instructions"]
    printed = run(*PAPI, "stat", *options, "true", **PACKAGE)
    assert re.search(r"^ +[\d.]+ s +[\d,]+ +instructions +simulated$", printed, re.M), printed


def test_what_is_missing_is_named():
    assert "apt install valgrind" in run(*SIMULATE, "/bin/true", status=1, PATH="/no", **PACKAGE)
    assert "command not found" in run(*SIMULATE, "no-such-command", status=127, **PACKAGE)


def test_stat_fails_when_a_killed_child_takes_the_counts_with_it():
    script = "(sh -c 'kill -KILL $PPID'; echo survived); true"
    printed = run(*PAPI, "stat", "--simulate", "sh", "-c", script, status=1, **PACKAGE)
    assert re.search("not counted +PAPI_TOT_INS .*SIGKILL", printed), printed


def test_an_instruction_that_the_simulator_lacks_has_its_cure(tmp_path):
    code = {"x86_64": "vpxord %zmm0, %zmm0, %zmm0", "aarch64": ".arch armv8-a+sve; ptrue p0.b"}
    (tmp_path / "wide.c").write_text(f'int main(void) {{ __asm__("{code[os.uname().machine]}"); }}')
    run("cc", "wide.c", cwd=tmp_path)
    printed = run(*SIMULATE, "./a.out", cwd=tmp_path, status=128 + signal.SIGILL, **PACKAGE)
    assert "without -march=native" in printed
