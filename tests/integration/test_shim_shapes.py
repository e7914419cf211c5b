"""Compiles and runs the shim for each shape of function that an overlay can describe."""

import sys
from pathlib import Path

from outside import ROOT, copy_papi, edit, run

FIXTURE = Path(__file__).with_name("shim_shapes")


def test_each_shape_is_checked_and_copied(tmp_path):
    prefix = copy_papi(tmp_path / "papi")
    functions = (FIXTURE / "functions.h.in").read_text()
    edit(prefix / "include/papi.h", r"int\s+PAPI_accum\b", rf"{functions}\g<0>")
    options = ["--lang=c", "--papi", prefix, "--overlay", FIXTURE / "overlay.toml"]
    generate = [sys.executable, "-m", "papigen", "generate", *options, "--out", tmp_path / "tree"]
    run(*generate, PYTHONPATH=ROOT / "generator")

    core = tmp_path / "tree/c_core"
    flags = [
        "-std=c11",
        "-Wall",
        "-Wextra",
        "-Werror",
        "-rdynamic",
        f"-I{core}",
        f"-I{core}/include",
    ]
    sources = [*core.rglob("*.c"), "-xc", FIXTURE / "program.c.in"]
    run("cc", *flags, *sources, "-o", tmp_path / "program", "-ldl", "-lpthread")
    run(tmp_path / "program", PAPI_DIR=None)
