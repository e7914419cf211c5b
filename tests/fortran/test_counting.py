"""An OpenMP program counts exactly."""

import json

from outside import run


def test_each_openmp_thread_counts_its_own_1000_faults(build, tmp_path):
    program = build("threads.f90", "-O2", "-fopenmp")
    printed = run(program, cwd=tmp_path, OMP_DYNAMIC="false", OMP_THREAD_LIMIT=None)
    assert printed.split() == ["1000"] * 8
    rows = json.loads((tmp_path / "run.json").read_text())["rows"]
    counted = sorted((row["region"], row["counts"]["perf::PAGE-FAULTS"]) for row in rows)
    assert counted == [(["x" * length], 1000) for length in (1, 2, 3, 4)]
    assert len({row["thread"] for row in rows}) == 4
