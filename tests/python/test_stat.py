"""papi stat"""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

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


def test_the_report_does_not_replace_the_commands_input(tmp_path):
    path = tmp_path / "input"
    path.write_text("text")
    with path.open() as file:
        done = stat("-o", path, "--", "cat", stdin=file)
    assert (done.returncode, path.read_text()) == (2, "text")
    assert "the command's input" in done.stderr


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
    assert "run 1 of 3 ended with status 1" in stat("-r", 3, "false").stderr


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
    assert "run 1 of 2 was interrupted" in printed


def saved(folder):
    return papi.Report.read(folder / "run.json")


def warning_codes(folder):
    """Those of a report that must be partial."""
    assert saved(folder).totals()[0].is_partial
    return {note["code"] for note in json.loads(saved(folder).json())["notes"]} - {"remark"}


def test_each_run_reads_the_same_files(tmp_path):
    (tmp_path / "input").write_text("heading\n" + "line\n" * 300)
    script = '{ read -r heading; "$@"; } <input 3<input'
    command = [*STAT, "-r", "2", "--warmup", "1", "sh", "-c", "wc -l; wc -l <&3"]
    printed = subprocess.check_output(["sh", "-c", script, "sh", *command], cwd=tmp_path)
    assert printed.split() == [b"300", b"301"] * 3
    with (tmp_path / "input").open() as file:
        done = stat("-r", 2, "sh", "-c", "echo >>input", stdin=file, cwd=tmp_path)
    assert (done.returncode, "changed" in done.stderr) == (1, True)
    assert stat("-r", 2, "wc", "-l", stdin=subprocess.DEVNULL).stdout.split() == ["0", "0"]


@pytest.mark.parametrize("repeats", [["-r", 2], ["--warmup", 1]])
@pytest.mark.parametrize("kind", ["pipe", "terminal", "socket"])
def test_a_stream_may_stay_unread_but_cannot_be_repeated(tmp_path, kind, repeats):
    if kind == "socket":
        reader, writer = (each.detach() for each in socket.socketpair())
    else:
        reader, writer = os.pipe() if kind == "pipe" else os.openpty()[::-1]
    assert stat(*repeats, "true", stdin=reader).returncode == 0
    os.write(writer, b"one\ntwo\n")
    assert stat(*repeats, "true", stdin=reader).returncode == 0
    read = ["sh", "-c", "read -r line; echo $line"]
    done = stat(*repeats, "-o", tmp_path / "run.json", *read, stdin=reader)
    os.close(reader)
    os.close(writer)
    assert (done.returncode, done.stdout) == (1, "one\n")
    assert "< FILE" in done.stderr
    assert not (tmp_path / "run.json").exists()


def test_a_pipe_that_an_argument_names_cannot_be_repeated():
    command = ["bash", "-c", '"$@" <(sleep 0.3; seq 300)', "bash", *STAT, "-r", "2", "wc", "-l"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, "read from /dev/fd/" in done.stderr) == (1, True)


def test_warm_ups_are_left_out_of_a_named_report_in_json(tmp_path):
    first_is_big = 'if [ -s runs ]; then n=1; else n=5000; fi; echo >>runs; "$@" $n'
    options = ["--warmup", 2, "-r", 3, "--name", "app", "--json", "-e", "faults", "-o", "run.json"]
    done = stat(*options, "sh", "-c", first_is_big, "sh", *toucher(), cwd=tmp_path)
    assert (tmp_path / "runs").read_text() == "\n" * 5
    rows = json.loads(done.stderr)["rows"]
    assert rows == json.loads((tmp_path / "run.json").read_text())["rows"]
    assert [(row["region"], row["partial"]) for row in rows] == [(["app"], False)] * 3
    assert max(row["counts"]["perf::FAULTS"] for row in rows) < 5000


@pytest.mark.parametrize(
    ("options", "said"), [(["-r", 9], "run 2 of 9"), (["--warmup", 2], "warm-up 2 of 2")]
)
def test_a_repeat_that_fails_makes_the_report_partial(tmp_path, options, said):
    once = ["sh", "-c", "test ! -s ran && echo >ran"]
    done = stat(*options, "-o", "run.json", *once, cwd=tmp_path)
    assert (done.returncode, f"{said} ended with status 1" in done.stderr) == (1, True)
    assert "run_failed" in warning_codes(tmp_path)


def test_a_child_that_outlives_the_command_makes_the_report_partial(tmp_path):
    command = [*STAT, "-o", "run.json", "sh", "-c", "exec 3<&0; (setsid cat <&3 2>&- &)"]
    with subprocess.Popen(command, cwd=tmp_path, text=True, **PIPES) as running:
        assert "a child outlived the command" in running.stderr.read()
    assert warning_codes(tmp_path) == {"child_outlived"}


@pytest.mark.covers("_begin_watch", "_end_watch")
def test_many_short_children_are_whole(tmp_path, monkeypatch):
    many = "for i in $(seq 1000); do /bin/true & done; wait"
    monkeypatch.setattr(
        sys, "argv", ["papi", "stat", "-o", f"{tmp_path}/run.json", "sh", "-c", many]
    )
    assert _cli.main() == 0
    assert not saved(tmp_path).totals()[0].is_partial


@pytest.mark.parametrize("place", ["command", "exec", "child", "attached"])
@pytest.mark.parametrize("kind", ["execute-only", "set-user-ID"])
def test_a_program_that_the_kernel_stops_counting(tmp_path, kind, place):
    if Path("/proc/sys/fs/suid_dumpable").read_text() == "1\n":
        pytest.skip("this kernel is set to count every program")
    secret = shutil.copy("/bin/true", tmp_path / "secret")
    as_user = []
    if kind == "execute-only":
        secret.chmod(0o111)
        as_user = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] * (os.geteuid() == 0)
    elif os.geteuid() != 0 or os.statvfs(tmp_path).f_flag & os.ST_NOSUID:
        pytest.skip("no set-user-ID program of another user can be made here")
    else:
        os.chown(secret, 65534, 0)
        secret.chmod(0o4755)
    command = [*as_user, *STAT, "-e", "faults", "-o", "run.json"]
    if place == "attached":
        script = ["sh", "-c", "echo; read -r line; ./secret; true"]
        with subprocess.Popen([*as_user, *script], cwd=tmp_path, **PIPES) as target:
            target.stdout.readline()
            command += ["-I", "10", "-p", str(target.pid)]
            with subprocess.Popen(command, cwd=tmp_path, text=True, **PIPES) as watcher:
                watcher.stderr.readline()
                target.stdin.close()
                printed = watcher.stderr.read()
    else:
        script = {"exec": "exec ./secret", "child": "./secret; true"}.get(place)
        command += ["sh", "-c", script] if script else ["./secret"]
        printed = subprocess.run(command, cwd=tmp_path, text=True, check=False, **PIPES).stderr
    if place == "command":
        assert "the kernel stops counting" in printed
        assert not (tmp_path / "run.json").exists()
    else:
        assert "the kernel stopped counting at secret," in printed
        assert warning_codes(tmp_path) == {"counting_stopped"}


def test_perfs_groups_and_names(tmp_path):
    events = "{page-faults/name=touched/,minor-faults}:u"
    options = ["-e", events, "-m", "twice=2*{touched}", "-o", tmp_path / "run.json"]
    printed = stat(*options, "true").stderr
    touched = count_of("touched", printed)
    assert 0 < count_of("minor-faults:u", printed) <= touched
    report = saved(tmp_path)
    assert dict(zip(report.ratios(), report.totals()[0].ratios)) == {
        "touched": touched,
        "twice": 2 * touched,
    }
    assert "two events" in stat("-e", "faults/name=a/,cs/name=a/", "true").stderr


def test_a_log_that_overflows_makes_the_report_partial(tmp_path):
    maps = "import mmap, os\nos.sched_setaffinity(0, [min(os.sched_getaffinity(0))])\n"
    maps += "for _ in range(30_000): mmap.mmap(-1, 1, prot=mmap.PROT_EXEC).close()"
    while_stopped = ["sh", "-c", 'kill -STOP $PPID; "$@"; kill -CONT $PPID', "sh"]
    stat("-o", tmp_path / "run.json", *while_stopped, sys.executable, "-ISc", maps)
    assert warning_codes(tmp_path) == {"counting_unwatched"}


def test_elapsed_time_in_a_formula_is_one_runs():
    printed = stat("-r", 3, "-m", "ms=elapsed_ns / 1e6", "sleep", "0.1").stderr
    elapsed, metric = re.findall(r"([\d,.]+) +ms(?: elapsed)? +\+-", printed)
    assert float(metric.replace(",", "")) == pytest.approx(float(elapsed.replace(",", "")), 0.01)
