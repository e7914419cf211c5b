"""A release with new declarations needs one overlay entry, and no other edit, in any language.

The new declarations' comments are awkward on purpose: they reach each language's docs.
"""

import shutil
import sys
from pathlib import Path

import pytest
from outside import HASTY, ROOT, copy_papi, edit, run

FIXTURE = Path(__file__).with_name("new_declarations")


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """The folder with the tree, the library that defines the function, and the expected output."""
    folder = tmp_path_factory.mktemp("release")
    include = copy_papi(folder / "papi") / "include"
    additions = (FIXTURE / "additions.h.in").read_text("latin-1")
    edit(include / "papi.h", r"\}\s*PAPI_dmem_info_t;", r"long long swapped; \g<0>")
    edit(include / "papi.h", r"int\s+PAPI_accum\b", lambda found: additions + found[0])
    edit(
        include / "papiStdEventDefs.h",
        r"#define\s+PAPI_REF_CYC\b",
        r"#define PAPI_NEW_INS (120 | PAPI_PRESET_MASK)\n\g<0>",
    )
    library = ["-shared", "-fPIC", f"-I{include}", "-o", folder / "libnew.so"]
    run("cc", *library, "-xc", FIXTURE / "library.c.in")
    options = ["--papi", folder / "papi", "--overlay", FIXTURE / "overlay.toml"]
    generate = [sys.executable, "-m", "papigen", "generate", *options, "--out", folder / "tree"]
    run(*generate, PYTHONPATH=ROOT / "generator")
    return folder


def assert_uses_all_four(release, *command, **variables):
    printed = run(*command, LD_PRELOAD=release / "libnew.so", PAPI_DIR=None, **variables)
    preset = 120 - 2**31
    assert printed.splitlines()[-2:] == [
        f"10000000000 -20000000000 42 {preset}",
        "-77 PAPI_EWEATHER",
    ]


def test_python(release, tmp_path):
    build = [sys.executable, "setup.py", "build", f"--build-lib={tmp_path}"]
    run(*build, cwd=release / "tree/bindings/python", CFLAGS=f"{HASTY} -Werror", PAPI_DIR=None)
    assert_uses_all_four(release, sys.executable, FIXTURE / "use.py.in", PYTHONPATH=tmp_path)
    doc = run(sys.executable, "-c", "import papi; print(papi.scale.__doc__)", PYTHONPATH=tmp_path)
    assert r'""" \u002a/ C:\users <script> {{ x }}' in " ".join(doc.split())


def test_go(release, tmp_path):
    source = shutil.copy(FIXTURE / "use.go.in", tmp_path / "use.go")
    run("go", "build", "-o", tmp_path / "use", source, cwd=release / "tree")
    assert_uses_all_four(release, tmp_path / "use")


def test_java(release, tmp_path):
    run(release / "tree/bindings/java/build.sh", "--package", tmp_path, PAPI_DIR=None)
    source = shutil.copy(FIXTURE / "Use.java.in", tmp_path / "Use.java")
    assert_uses_all_four(release, "java", "-cp", tmp_path / "papi.jar", source)
