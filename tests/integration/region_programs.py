"""Builds the programs in regions/ against the products under test."""

import os
from pathlib import Path

import pytest
from outside import ROOT, run

SOURCES = Path(__file__).with_name("regions")
BUILD = Path(os.environ.get("PAPIGEN_TEST_BUILD", ROOT / "build"))
TREE = Path(os.environ.get("PAPIGEN_TEST_TREE", BUILD / "tree"))
FAULTS = "perf::PAGE-FAULTS"

STRICT = ["-O2", "-Wall", "-Wextra", "-Werror", "-pthread", f"-I{TREE}/bindings/cpp"]
PAGES = [f"-I{ROOT}/tests/support", f"-L{BUILD}/support", f"-Wl,-rpath,{BUILD}/support", "-lpages"]


def posed(cpu):
    """The variables that pose as a CPU of support/posed_cpus.py. It skips where none can be."""
    if os.uname().machine != "x86_64":
        pytest.skip("only x86-64 can pose as another CPU")
    return {"LD_PRELOAD": BUILD / "support/libposed_cpu.so", "POSED_CPU": cpu}


def build(compiler, program, *sources, flags=()):
    core = [f"-I{TREE}/c_core/include", f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lpapigen"]
    if prefix := os.environ.get("PAPI_DIR"):
        core.append(f"-I{prefix}/include")
    files = [SOURCES / source for source in sources]
    run(compiler, *STRICT, *flags, *files, *core, *PAGES, "-o", program)
    return program
