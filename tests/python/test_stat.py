"""papi stat"""

import json
import os
import re
import shutil
import signal
import subprocess
import sys

import papi
import pytest
from papi import _cli
from papi._cli import launch
from workloads import FAULTS, touch_pages

STAT = [sys.executable, "-m", "papi", "stat"]
TOUCH = """
import mmap, sys
memory = mmap.mmap(-1, int(sys.argv[1]) * mmap.PAGESIZE, flags=mmap.MAP_PRIVATE)
if len(sys.argv) > 2:
    print(flush=True)
    input()
try:
    memory.madvise(mmap.MADV_NOHUGEPAGE)
except OSError:
    pass
for offset in range(0, len(memory), mmap.PAGESIZE):
    memory[offset] = 1
"""
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


def stat(*arguments, **options):
    command = [*STAT, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def toucher(*arguments):
    return [sys.executable, "-IS", "-c", TOUCH, *map(str, arguments)]


def count_of(label, printed):
    return int(re.search(rf"^ +([\d,]+) +{label}( |$)", printed, re.MULTILINE)[1].replace(",", ""))


def test_children_are_counted_from_the_exec():
    twice = ["sh", "-c", '"$@" | "$@"', "sh"]
    small, large = (stat("-e", "faults:u", *twice, *toucher(n)).stderr for n in (1, 10_001))
    assert count_of("faults:u", large) - count_of("faults:u", small) == pytest.approx(20_000, 0.01)
    assert count_of("page-faults", stat("true").stderr) < 300


@pytest.mark.covers("EventSet._attach_command", "Report._adopt")
def test_what_comes_before_the_exec_is_not_counted(tmp_path, monkeypatch):
    execute = launch._execute
    monkeypatch.setattr(launch, "_execute", lambda *rest: (touch_pages(5000), execute(*rest)))
    monkeypatch.setattr(sys, "argv", ["papi", "stat", "-o", f"{tmp_path}/run.json", "true"])
    assert _cli.main() == 0
    assert 0 < papi.Report.read(tmp_path / "run.json").count(FAULTS, ["true"]) < 300


def test_input_output_and_status_are_the_commands():
    done = stat("--", "sh", "-c", "cat; echo oops >&2; exit 7", input="text")
    assert (done.returncode, done.stdout) == (7, "text")
    assert done.stderr.startswith("oops\n")
    assert "task-clock" in done.stderr
    assert stat("sh", "-c", "kill -TERM $$").returncode == 128 + signal.SIGTERM


def test_signals_descriptors_and_environment_are_as_without_it():
    variables = {name: value for name, value in os.environ.items() if not name.startswith("L")}
    signals = ["grep", "^Sig[BI]", "/proc/self/status"]
    for command in signals, ["env"], ["ls", "/proc/self/fd"]:
        plain = subprocess.run(command, env=variables, capture_output=True, text=True, check=True)
        assert stat(*command, env=variables).stdout == plain.stdout


def test_commands_that_cannot_run(tmp_path):
    done = stat("no-such-command")
    assert (done.returncode, done.stderr) == (
        127,
        "papi stat: no-such-command: command not found\n",
    )
    script = tmp_path / "script"
    script.write_text("exit 5\n")
    assert stat(script).returncode == 126
    script.chmod(0o755)
    assert stat(script).returncode == 5


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-e", "page-falts"], "PAGE-FAULTS"),
        (["-e", ","], "names no event"),
        (["-e", "cs:u"], "only in the kernel"),
        (["-r", "0"], "from 1 up"),
        (["-p", "1"], "either a command"),
        (["-o", "/no/such/folder/run.json"], "folder is missing"),
    ],
)
def test_bad_arguments_run_nothing(arguments, cause):
    done = stat(*arguments, "echo", "ran")
    assert done.returncode in (1, 2)
    assert done.stdout == ""
    assert cause in done.stderr


def test_u_and_k_mean_only_that_domain():
    read = ["dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=1"]
    printed = stat("-e", "faults:u,faults:k", "-e", "faults", *read).stderr
    if not papi.counts_here(f"{FAULTS}:k"):
        assert "not permitted" in printed
        assert "Only user code was counted" in stat("true").stderr
        return
    user, kernel = count_of("faults:u", printed), count_of("faults:k", printed)
    assert min(user, kernel) > 0
    assert count_of("faults", printed) == user + kernel
    assert "User and kernel code were counted, but where" in printed
    assert "were counted" not in stat("-e", "{faults:u}", "true").stderr


def test_repeats_give_the_mean_the_spread_and_a_row_each(tmp_path):
    printed = stat("-r", 3, "-e", "faults", "-o", tmp_path / "run.json", *toucher(1000)).stderr
    report = papi.Report.read(tmp_path / "run.json")
    counts = [row.counts[0] for row in report.rows()]
    assert len(counts) == 3
    assert count_of("faults", printed) == round(sum(counts) / 3)
    assert re.search(r"faults +\+- \d+\.\d\d%", printed)
    assert "Run 1 of 3 ended with status 1" in stat("-r", 3, "false").stderr


def test_intervals_come_as_they_happen_and_add_up():
    command = [*STAT, "-I", "20", "-e", "faults", *toucher(1000, "wait")]
    with subprocess.Popen(command, text=True, **PIPES) as running:
        first = running.stderr.readline()
        running.stdin.write("\n")
        running.stdin.close()
        printed = first + running.stderr.read()
    intervals = re.findall(r"^ +[\d.]+ s +([\d,]+) +faults", printed, re.MULTILINE)
    assert len(intervals) > 1
    assert sum(int(each.replace(",", "")) for each in intervals) == count_of("faults", printed)


@pytest.mark.parametrize("is_interrupted", [False, True])
def test_a_running_process_is_counted_until_its_end_or_ctrl_c(tmp_path, is_interrupted):
    with subprocess.Popen(toucher(10_000, "wait"), text=True, **PIPES) as target:
        target.stdout.readline()
        options = ["-e", "faults", "-I", "10", "-o", tmp_path / "run.json", "-p", str(target.pid)]
        with subprocess.Popen([*STAT, *options], text=True, **PIPES) as watcher:
            watcher.stderr.readline()
            if is_interrupted:
                watcher.send_signal(signal.SIGINT)
            else:
                target.stdin.write("\n")
                target.stdin.flush()
            watcher.stderr.read()
        assert watcher.returncode == 0
        assert (target.poll() is None) == is_interrupted
    [row] = json.loads((tmp_path / "run.json").read_text())["rows"]
    assert row["counts"]["perf::FAULTS"] == pytest.approx(10_000 * (not is_interrupted), abs=200)


SIGNAL_COUNTER = """
import signal
signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM})
print(flush=True)
signal.sigwait({signal.SIGINT, signal.SIGTERM})
raise SystemExit(4 if signal.sigtimedwait({signal.SIGINT, signal.SIGTERM}, 0.2) else 3)
"""


@pytest.mark.parametrize("send", [os.killpg, os.kill])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_reaches_the_command_once_and_the_counts_are_printed(send, number):
    command = ["env", "--default-signal", *STAT, "-r", "2", sys.executable, "-Sc", SIGNAL_COUNTER]
    with subprocess.Popen(command, text=True, start_new_session=True, **PIPES) as running:
        running.stdout.readline()
        send(running.pid, number)
        printed = running.stderr.read()
    assert running.returncode == 3
    assert count_of("page-faults", printed) > 0
    assert "Run 1 of 2 was interrupted" in printed


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file to another user")
def test_a_command_that_changes_its_user_is_refused(tmp_path):
    if os.statvfs(tmp_path).f_flag & os.ST_NOSUID:
        pytest.skip("this folder ignores set-user-ID bits")
    command = shutil.copy("/bin/true", tmp_path)
    os.chown(command, 65534, 0)
    os.chmod(command, 0o4755)
    done = stat(command)
    assert done.returncode == 1
    assert "runs as another user" in done.stderr
