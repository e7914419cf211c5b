"""Which run a report belongs to, and who may write where."""

import json
import os
import socket
from pathlib import Path

import papi
import pytest
from workloads import FAULTS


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


def test_files_of_two_runs_merge_with_a_warning(write):
    def warnings(*files):
        return " ".join(papi.Report.read(*files).warnings())

    first = write(PMI_RANK=0, PMI_SIZE=2, PBS_JOBID="a")
    assert warnings(first, write(PMI_RANK=1, PMI_SIZE=2, PBS_JOBID="a")) == ""
    assert "of job b" in warnings(first, write(PMI_RANK=1, PMI_SIZE=2, PBS_JOBID="b"))
    assert "one of 4" in warnings(first, write(PMI_RANK=3, PMI_SIZE=4))
    old = write("old.json", PMI_RANK=1, PMI_SIZE=2)
    document = json.loads(old.read_text())
    document["recordings"][0]["start"] = "2020-01-01T00:00:00Z"
    old.write_text(json.dumps(document))
    assert " after " in warnings(old, write(PMI_RANK=0, PMI_SIZE=2))
    assert "both of rank 1" in warnings(old, write(PMI_RANK=1, PMI_SIZE=2, PBS_JOBID="a"))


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
