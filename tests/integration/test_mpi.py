"""Ranks under a real mpiexec."""

import json
import shutil
import sys

import pytest
from outside import run
from region_programs import BUILD, FAULTS, build

# Open MPI otherwise refuses root, and more ranks than cores.
OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": 1,
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": 1,
    "OMPI_MCA_rmaps_base_oversubscribe": 1,
}


@pytest.mark.skipif(not shutil.which("mpicc"), reason="MPI is not installed")
def test_each_rank_writes_its_own_file_and_the_counts_merge_exactly(tmp_path):
    run(
        "mpiexec",
        "-n",
        "2",
        build("mpicc", tmp_path / "ranks", "ranks.c"),
        cwd=tmp_path,
        **OPEN_MPI,
    )
    files = sorted(tmp_path.glob("*.json"))
    assert [file.name for file in files] == ["run.rank0.json", "run.rank1.json"]

    merge = [sys.executable, "-m", "papi", "report", *files, "--json"]
    merged = json.loads(run(*merge, PYTHONPATH=BUILD / "python"))
    assert [(row["rank"], row["counts"][FAULTS]) for row in merged["rows"]] == [
        (0, 1000),
        (1, 2000),
    ]
    (total,) = merged["totals"]
    assert (total["counts"], merged["launched_ranks"]) == ({FAULTS: 3000}, 2)
    assert total["ranks"]["counts"][FAULTS] == {"min": 1000, "mean": 1500, "max": 2000}
