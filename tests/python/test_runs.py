"""Which run a report belongs to, and who may write where."""

import json
import os
import socket
from pathlib import Path

import papi
import pytest
from workloads import FAULTS, run_python


@pytest.fixture
def write(tmp_path, monkeypatch):
    def write_as(name="run.json", **variables):
        with monkeypatch.context() as patch:
            for variable, value in variables.items():
                patch.setenv(variable, str(value))
            recorder = papi.Recorder(FAULTS)
        with recorder.region("step"):
            pass
        return Path(recorder.report().write(tmp_path / name))

    return write_as


def test_a_report_names_its_host_command_start_and_job(write):
    [recording] = json.loads(write(SLURM_JOB_ID=77, SLURM_STEP_ID=2).read_text())["recordings"]
    assert (recording["host"], recording["process"]) == (socket.gethostname(), os.getpid())
    assert "pytest" in recording["command"]
    assert recording["job"] == "77/2"
    assert recording["start"].endswith("Z")


def test_each_launcher_gives_a_rank_and_a_batch_script_none(write):
    slurm = {"SLURM_PROCID": 0, "SLURM_NTASKS": 4, "SLURM_JOB_ID": 1}
    assert write(**slurm, RANK=1, LOCAL_RANK=1, WORLD_SIZE=2).name == "run.rank1.json"
    assert write(FLUX_TASK_RANK=2, FLUX_JOB_SIZE=3).name == "run.rank2.json"
    assert write(**slurm, SLURM_STEP_ID=0).name == "run.rank0.json"
    assert write(RANK="captain").name == write(**slurm).name == "run.json"
    assert "ranks that were launched" not in papi.Report.read(write(**slurm)).table()


def why_refused(*files):
    """They merge only when asked to, and then the warning gives the same reason."""
    with pytest.raises(papi.EINVALError, match="not of one run") as caught:
        papi.Report.read(*files)
    assert papi.Report.read(*files, across_runs=True).warnings() == (caught.value.cause,)
    return caught.value.cause


def edit_recording(path, **changes):
    document = json.loads(path.read_text())
    document["recordings"][0].update(changes)
    path.write_text(json.dumps(document))
    return path


def test_files_of_two_runs_do_not_merge(write):
    first = write(PMI_RANK=0, PMI_SIZE=2, PBS_JOBID="a")
    assert papi.Report.read(first, write(PMI_RANK=1, PMI_SIZE=2, PBS_JOBID="a")).warnings() == ()
    assert "of job b" in why_refused(first, write(PMI_RANK=1, PMI_SIZE=2, PBS_JOBID="b"))
    assert "one of 4" in why_refused(first, write(PMI_RANK=3, PMI_SIZE=4))
    old = edit_recording(write("old.json", PMI_RANK=1, PMI_SIZE=2), run="old")
    assert "both of rank 1" in why_refused(old, write(PMI_RANK=1, PMI_SIZE=2))
    edit_recording(old, run_start_us=1, end_us=2)
    assert "had ended before" in why_refused(old, first)


def test_mpich_ranks_tell_their_launch_by_its_socket(write):
    with socket.socketpair()[0] as own:
        files = [write(PMI_RANK=rank, PMI_SIZE=2, PMI_FD=own.fileno()) for rank in (0, 1)]
    assert json.loads(files[0].read_text())["recordings"][0]["launcher"] == str(os.getpid())
    assert papi.Report.read(*files).warnings() == ()
    assert "different launches" in why_refused(edit_recording(files[0], launcher="1"), files[1])


def test_older_files_of_two_runs_merge_with_a_warning(tmp_path):
    for year in 2020, 2021:
        recordings = [{"start": f"{year}-01-01T00:00:00Z"}]
        document = {"format": 1, "events": [], "rows": [], "recordings": recordings}
        (tmp_path / f"{year}.json").write_text(json.dumps({**document, "sources": [str(year)]}))
    [warning] = papi.Report.read(*tmp_path.iterdir()).warnings()
    assert "not of one run" in warning


WORKERS = """
import ctypes, multiprocessing, sys

def work():
    # As setproctitle does, this changes the command line that /proc shows.
    ctypes.memset(int(open('/proc/self/stat').read().rpartition(')')[2].split()[45]), 120, 1)
    import papi
    recorder = papi.Recorder("page-faults")
    with recorder.region("work"):
        pass
    recorder.report().write(sys.argv[2] + "/run.json")

if __name__ == "__main__":
    for _ in range(3):
        worker = multiprocessing.get_context(sys.argv[1]).Process(target=work)
        worker.start()
        worker.join()
"""


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_workers_in_turn_keep_their_files_and_a_rerun_does_not_merge(tmp_path, method):
    (tmp_path / "program.py").write_text(WORKERS)
    folder = tmp_path / "out"
    folder.mkdir()
    assert run_python(tmp_path / "program.py", method, folder).returncode == 0
    merged = papi.Report.read(*folder.iterdir())
    assert (merged.totals()[0].calls, merged.warnings()) == (3, ())
    assert run_python(tmp_path / "program.py", method, folder).returncode == 0
    assert "had ended before" in why_refused(*folder.iterdir())
    gate = run_python("-m", "papi", "compare", folder, folder, "--fail-over", "calls=500%")
    assert (gate.returncode, "an earlier run left" in gate.stdout) == (3, True)


def test_the_workers_of_each_rank_keep_their_files(tmp_path):
    (tmp_path / "program.py").write_text(WORKERS)
    for rank in "01":
        run_python(tmp_path / "program.py", "fork", tmp_path, PMI_RANK=rank, PMI_SIZE="2")
    files = [*tmp_path.glob("*.json")]
    total = papi.Report.read(*files, across_runs=True).totals()[0]
    assert (len(files), total.calls, total.ranks.members) == (6, 6, 2)


def test_a_crashed_rerun_passes_no_limit_with_the_old_ranks(write, tmp_path):
    write(PMI_RANK=0, PMI_SIZE=2)
    edit_recording(write(PMI_RANK=1, PMI_SIZE=2), run_start_us=1, end_us=2)
    done = run_python("-m", "papi", "compare", tmp_path, tmp_path, "--fail-over", "calls=5%")
    assert (done.returncode, "1 of its 2 ranks" in done.stdout) == (3, True)


def test_no_command_writes_over_a_report_that_was_meant_as_input(write, tmp_path):
    ranks = [write(PMI_RANK=rank, PMI_SIZE=3) for rank in range(3)]
    named = write("first").rename(tmp_path / "first")
    merged = [tmp_path / f"all{index}.json" for index in range(2)]
    for path in [*merged, merged[0]]:
        assert run_python("-m", "papi", "report", *ranks, "-o", path).returncode == 0
    contents = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for arguments in (
        ["report", "-o", *ranks],
        ["report", "-o", *merged],
        ["report", "--html", named, ranks[0]],
        ["compare", "--html", named, *merged],
    ):
        done = run_python("-m", "papi", *arguments)
        assert done.returncode != 0
        assert "would write over" in done.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == contents


@pytest.mark.fresh
def test_processes_of_an_unknown_launcher_keep_each_others_reports(write, tmp_path):
    os.utime(write(), (0, 0))  # as an earlier run left it
    children = [os.fork() or (write(), write(), os._exit(0)) for _ in range(4)]
    assert [os.waitpid(child, 0)[1] for child in children] == [0] * 4
    assert len(list(tmp_path.iterdir())) == 4
    assert papi.Report.read(*tmp_path.iterdir()).totals()[0].calls == 4


@pytest.mark.fresh
def test_a_forked_workers_report_leaves_its_parents_open_region_alone(tmp_path):
    recorder = papi.Recorder(FAULTS)
    with recorder.region("pool"):
        if (child := os.fork()) == 0:
            with recorder.region("task"):
                pass
            recorder.report().write(tmp_path / "child.json")
            os._exit(0)
        os.waitpid(child, 0)
    recorder.report().write(tmp_path / "parent.json")
    totals = {each.region: each for each in papi.Report.read(*tmp_path.iterdir()).totals()}
    assert (totals["pool",].threads.members, totals["pool",].is_partial) == (1, False)
    assert totals["pool", "task"].calls == 1


def test_a_mean_keeps_all_its_digits(tmp_path):
    def mean_of(*counts):
        row = {"rank": 0, "region": ["a"], "calls": 1, "wall_ns": 1}
        rows = [{**row, "thread": i, "counts": {"e": count}} for i, count in enumerate(counts)]
        (tmp_path / "a.json").write_text(json.dumps({"format": 1, "events": ["e"], "rows": rows}))
        [total] = json.loads(papi.Report.read(tmp_path / "a.json").json())["totals"]
        return total["threads"]["counts"]["e"]["mean"]

    assert mean_of(2**60 + 1, 2**60 + 5) == 2**60 + 3
    assert mean_of(10**14, 10**14 + 1) == 10**14 + 0.5
