"""papi stat beside a real perf stat, and under a real mpiexec."""

import json
import re
import shutil
import statistics
import subprocess
import sys

import pytest
from outside import ROOT, run
from region_programs import BUILD, FAULTS
from test_mpi import OPEN_MPI

PAPI = [sys.executable, "-m", "papi"]
PACKAGE = {"PYTHONPATH": BUILD / "python"}


def perf_counts():
    return shutil.which("perf") and subprocess.call(["perf", "stat", "-o/dev/null", "true"]) == 0


@pytest.mark.skipif(not perf_counts(), reason="perf stat does not work here")
@pytest.mark.parametrize(
    "command",
    [
        ["sh", "-c", "seq 300000 | sort -r | wc -l"],
        ["java", "-Xint", "-XX:+UseSerialGC", "-Xms32m", "-XX:+AlwaysPreTouch", "-version"],
        [
            "env",
            "GOGC=off",
            "GOMAXPROCS=1",
            "gofmt",
            "-l",
            str(ROOT / "bindings/go/papi/calls_gen.go"),
        ],
    ],
    ids=["pipeline", "jvm", "go"],
)
def test_page_faults_agree_with_perf(command):
    def median_by(*tool):
        outputs = [run(*tool, "-e", "page-faults", "--", *command, **PACKAGE) for _ in range(5)]
        counts = [re.search(r"([\d,]+) +page-faults", each)[1] for each in outputs]
        return statistics.median(int(count.replace(",", "")) for count in counts)

    assert median_by(*PAPI, "stat") == pytest.approx(median_by("perf", "stat"), rel=0.01)


@pytest.mark.skipif(not shutil.which("mpiexec"), reason="MPI is not installed")
def test_each_rank_writes_a_report_and_they_merge(tmp_path):
    stat = [*PAPI, "stat", "-e", FAULTS, "-o", "run.json", "true"]
    run("mpiexec", "-n", "2", *stat, cwd=tmp_path, **OPEN_MPI, **PACKAGE)
    files = sorted(tmp_path.iterdir())
    assert [file.name for file in files] == ["run.rank0.json", "run.rank1.json"]
    counts = [json.loads(file.read_text())["rows"][0]["counts"][FAULTS] for file in files]
    [total] = json.loads(run(*PAPI, "report", tmp_path, "--json", **PACKAGE))["totals"]
    assert (total["region"], total["counts"][FAULTS]) == (["true"], sum(counts))
    assert min(counts) > 0
