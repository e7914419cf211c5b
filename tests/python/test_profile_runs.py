"""Each rank keeps its profile, `papi report` merges them, and nothing at the end loses one."""

import gzip
import os
import re
import shutil
import signal
import subprocess
import sys

import papi
import pytest

PAPI = [sys.executable, "-m", "papi"]
FAULTS = ["-e", "page-faults", "-c", "1"]
FORMS = ["profile", "pprof", "folded", "txt", "html"]
OUTPUTS = [f"-orun.{form}" for form in FORMS]


def as_rank(rank, size=3, job="7"):
    return {**os.environ, "PMI_RANK": str(rank), "PMI_SIZE": str(size), "PBS_JOBID": job}


def together(folder, environments, *options):
    """None of the commands ends before all have begun. Gives what each printed."""
    command = [*PAPI, "profile", *FAULTS, *options, "--", "sh", "-c", "echo; cat"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    jobs = [subprocess.Popen(command, cwd=folder, env=e, text=True, **pipes) for e in environments]
    for job in jobs:
        job.stdout.readline()
    for job in jobs:
        job.stdin.close()
        job.stdin = None
    printed = [job.communicate()[1] for job in jobs]
    assert [job.returncode for job in jobs] == [0] * len(jobs), printed
    return printed


def report(folder, *words, status=0, env=None):
    command = [*PAPI, "report", *words]
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stderr
    return done.stdout + done.stderr


def samples(table):
    return int(re.search(r"PAGE-FAULTS: (\d+) samples", table)[1])


def names(folder):
    return {path.name for path in folder.iterdir()}


@pytest.fixture(scope="module")
def launch(tmp_path_factory):
    folder = tmp_path_factory.mktemp("launch")
    return folder, together(folder, map(as_rank, range(3)), *OUTPUTS)


@pytest.fixture
def ranks(launch, tmp_path):
    return [shutil.copy(launch[0] / f"run.rank{rank}.profile", tmp_path) for rank in range(3)]


def test_each_rank_keeps_each_form(launch):
    folder, printed = launch
    assert names(folder) == {f"run.rank{rank}.{form}" for rank in range(3) for form in FORMS}
    assert "Wrote run.rank2.html\n" in printed[2]


def test_processes_of_an_unknown_launcher_keep_theirs_and_a_rerun_replaces_them(tmp_path):
    together(tmp_path, [None] * 2, *OUTPUTS)
    first = names(tmp_path)
    assert sorted(name.rpartition(".")[2] for name in first) == sorted(FORMS * 2)
    together(tmp_path, [None], *OUTPUTS)
    assert names(tmp_path) == first


def test_a_ranks_own_profiler_adds_the_rank_unless_it_only_merged(tmp_path, monkeypatch):
    monkeypatch.setenv("PMI_RANK", "2")
    with papi.Profiler("page-faults") as profiler:
        pass
    for _ in range(2):
        profiler.save(tmp_path / "a.profile")
        profiler.write_pprof(tmp_path / "{rank}.pprof")
        profiler.write_collapsed(tmp_path / "a.folded")
        profiler.write_flame_graph(tmp_path / "a.html")
    merged = papi.Profiler()
    merged.merge(tmp_path / "a.rank2.profile")
    merged.save(tmp_path / "all")
    assert names(tmp_path) == {
        "a.rank2.profile",
        "2.pprof",
        "a.rank2.folded",
        "a.rank2.html",
        "all",
    }


def test_report_adds_up_the_ranks_and_writes_each_form(launch, ranks, tmp_path):
    total = sum(map(samples, launch[1]))
    table = report(tmp_path, ".")
    assert samples(table) == total > 0
    assert "lacked" not in table
    report(tmp_path, *ranks, "--html", "-o", "all.folded", env=as_rank(1))
    assert "<button" in (tmp_path / "report.html").read_text()
    stacks = (tmp_path / "all.folded").read_text().splitlines()
    assert sum(int(line.rpartition(" ")[2]) for line in stacks) == total
    report(tmp_path, *ranks, "-o", "all.pprof")
    assert b"PAGE-FAULTS" in gzip.decompress((tmp_path / "all.pprof").read_bytes())


def test_report_counts_no_recording_twice(launch, ranks, tmp_path):
    report(tmp_path, ".", "-o", "all.profile")
    assert samples(report(tmp_path, "all.profile")) == sum(map(samples, launch[1]))
    assert "same recording as ./all.profile" in report(tmp_path, ".", status=1)
    (tmp_path / "old").write_text("papigen-profile\t1\nevent\tE\t10\t5\nend\n")
    assert "count twice" in report(tmp_path, "old", "./old", status=1)


def test_parts_that_complete_each_other_lack_no_rank(ranks, tmp_path):
    report(tmp_path, ranks[0], "-o", "a.profile")
    report(tmp_path, ranks[1], "-o", "b.profile")
    table = report(tmp_path, "a.profile", "b.profile")
    assert re.findall("lacked.*", table) == ["lacked 1 of the 3 ranks: 2."]


def test_a_merge_in_a_program_counts_the_ranks_again(ranks, tmp_path):
    report(tmp_path, ranks[1], "-o", "part.profile")
    merged, said = papi.Profiler(), []
    for path in tmp_path / "part.profile", ranks[2], ranks[2], ranks[0]:
        merged.merge(path)
        said.append(re.findall("lacked (.*)", "\n".join(merged.warnings())))
    assert said == [["2 of the 3 ranks: 0, 2."], *[["1 of the 3 ranks: 0."]] * 2, []]


def test_only_the_first_ranks_that_a_large_launch_lacks_are_listed(tmp_path):
    together(tmp_path, [as_rank(rank, size=64) for rank in (1, 40)], "-orun.profile")
    assert "62 of the 64 ranks: 0, 2, 3, 4, 5, 6, 7, 8, 9, 10, ...." in report(tmp_path, ".")


def test_report_tells_of_ranks_that_are_missing_damaged_or_of_another_run(ranks, tmp_path):
    assert "lacked 2 of the 3 ranks: 0, 2." in report(tmp_path, ranks[1])
    os.truncate(ranks[2], os.path.getsize(ranks[2]) - len("end\n"))
    assert "run.rank2.profile is cut short" in report(tmp_path, ".", status=1)
    assert "warning: A file was left out: ./run.rank2" in report(tmp_path, ".", "--skip-bad")
    together(tmp_path, [as_rank(2, job="8")], "-orun.profile")
    assert "of job 8" in report(tmp_path, ".", status=1)
    assert "Several runs were added up" in report(tmp_path, ".", "--across-runs")


def test_report_adds_up_separate_programs_and_files_as_editors_save_them(tmp_path):
    total = sum(samples(together(tmp_path, [None], f"-o{name}.profile")[0]) for name in "ab")
    path = tmp_path / "b.profile"
    (tmp_path / "b").write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert samples(report(tmp_path, "b", "a.profile")) == total


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("-o run.rank0.profile run.rank1.profile", "would write over"),
        ("--html run.rank0.profile run.rank1.profile", "would write its page over"),
        ("run.rank0.profile --csv", "only reports have CSV"),
        ("run.rank0.profile -o all.json", "only reports have CSV"),
        ("run.rank0.profile a.json", "a.json is not a saved profile"),
        ("a.json run.rank0.profile", "run.rank0.profile: it is a saved profile"),
        ("run.rank0.profile slow", "slow: samples of perf::PAGE-FAULTS at the periods 1 and 9"),
        ("none.profile", "cannot read none.profile"),
    ],
)
def test_report_refuses_what_does_not_fit_and_changes_nothing(ranks, tmp_path, words, reason):
    (tmp_path / "a.json").write_text('{"format": 1, "events": [], "rows": []}')
    (tmp_path / "slow").write_text("papigen-profile\t1\nevent\tperf::PAGE-FAULTS\t9\t5\nend\n")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert reason in report(tmp_path, *words.split(), status=1)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("redirection", ["2>/dev/full", "2>&-", ""])
def test_a_profile_is_written_whatever_happens_to_standard_error(tmp_path, redirection):
    reader, broken = os.pipe()
    os.close(reader)
    command = [*PAPI, "profile", *FAULTS, "-orun.profile", "--", "sh", "-c", "exit 3"]
    shell = ["sh", "-c", f'exec "$@" {redirection}', "sh", *command]
    done = subprocess.run(shell, cwd=tmp_path, stdout=subprocess.PIPE, stderr=broken, check=False)
    os.close(broken)
    assert (done.returncode, done.stdout) == (3, b"")
    assert samples(report(tmp_path, "run.profile")) > 0


@pytest.mark.parametrize("second", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_profile_survives_a_second_interruption(tmp_path, second):
    """Writing to the two pipes holds the command back while the second signal comes."""
    for name in "before", "after":
        os.mkfifo(tmp_path / name)
    outputs = ["-obefore", "-oafter", "-orun.profile"]
    command = [*PAPI, "profile", *FAULTS, *outputs, "--", "sh", "-c", "echo; exec cat"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, cwd=tmp_path, text=True, **pipes) as job:
        job.stdout.readline()
        job.terminate()
        assert (tmp_path / "before").read_bytes()
        job.send_signal(second)
        with subprocess.Popen(["cat", tmp_path / "after"], stdout=subprocess.DEVNULL) as drain:
            table = job.communicate()[1]
            drain.kill()
    assert job.returncode == 128 + signal.SIGTERM
    assert samples(report(tmp_path, "run.profile")) == samples(table) > 0
