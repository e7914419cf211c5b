"""Builds a binding with overlay entries of every shape, most of which PAPI itself does not have."""

import shutil
from pathlib import Path

from workloads import ROOT, run_python

FIXTURE = Path(__file__).with_name("every_kind")


def test_every_kind_of_value_crosses_both_ways(tmp_path):
    tree, package = tmp_path / "tree", tmp_path / "package"
    # Only papigen's own overlay files may describe the core, so this works on a copy of papigen.
    for folder in ("generator", "templates", "c_core", "bindings/python"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(ROOT / "LICENSE", tmp_path)
    shutil.copy(FIXTURE / "overlay.toml", tmp_path / "generator/papigen/every_kind.toml")
    generate = ["-m", "papigen", "generate", "--lang=python", f"--out={tree}"]
    done = run_python(*generate, cwd=tmp_path / "generator")
    assert done.returncode == 0, done.stderr
    shutil.copy(FIXTURE / "functions.c.in", tree / "c_core/system/every_kind.c")

    build = ["setup.py", "build", f"--build-lib={package}"]
    # ccache may take the objects from an earlier run's folder.
    ccache = {"CCACHE_BASEDIR": str(tmp_path), "CCACHE_NOHASHDIR": "1"}
    flags = "-O0 -g0 -fno-lto -Werror"
    done = run_python(*build, cwd=tree / "bindings/python", CFLAGS=flags, **ccache)
    assert done.returncode == 0, done.stderr

    for arguments in ([FIXTURE / "check.py"], ["-m", "mypy", "--strict", package / "papi"]):
        done = run_python(*arguments, cwd=tmp_path, PYTHONPATH=str(package))
        assert done.returncode == 0, done.stdout + done.stderr
