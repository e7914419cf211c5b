"""Ranks under a real mpiexec."""

import json
import shutil

import pytest
from outside import run
from test_mpi import OPEN_MPI


@pytest.mark.skipif(not shutil.which("mpifort"), reason="MPI is not installed")
def test_each_rank_writes_its_own_exact_counts(build, tmp_path):
    run("mpiexec", "-n", "2", build("ranks.f90", compiler="mpifort"), cwd=tmp_path, **OPEN_MPI)
    files = {file.name: json.loads(file.read_text())["rows"] for file in tmp_path.glob("*.json")}
    assert {name: (row["rank"], row["counts"]) for name, [row] in files.items()} == {
        "run.rank0.json": (0, {"perf::PAGE-FAULTS": 1000}),
        "run.rank1.json": (1, {"perf::PAGE-FAULTS": 2000}),
    }
