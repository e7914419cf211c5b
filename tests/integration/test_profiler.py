"""Whole programs, profiled in each language and read back with the real pprof.

PAPIGEN_TEST_LONG=1 repeats the busy programs 100 times in Go and 20 times in Java and Python.
"""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from profiling import ROOT, TREE, build_java, c_flags, load, pprof, run, share

SOURCES = Path(__file__).with_name("profiled")
IS_LONG = bool(os.environ.get("PAPIGEN_TEST_LONG"))


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    path = tmp_path_factory.mktemp("profiled") / "a folder/libwork.so"
    path.parent.mkdir()
    run("cc", "-O2", "-g", "-shared", "-fPIC", SOURCES / "library.c", "-o", path)
    return path


def build_c(folder, library, *flags, name="ratio"):
    run("cc", "-O2", "-g", *flags, SOURCES / f"{name}.c", library, *c_flags(), "-o", folder / name)
    return folder / name


@pytest.fixture(scope="module")
def go_module(tmp_path_factory, library):
    """The library is named in the source, because CGO_LDFLAGS would rebuild every package."""
    folder = tmp_path_factory.mktemp("go")
    shutil.copy(SOURCES / "go/main.go", folder)
    (folder / "go.mod").write_text(
        f'module profiled\ngo 1.19\nrequire papigen v0.0.0\nreplace papigen => "{TREE}"\n'
    )
    (folder / "link.go").write_text(f'package main\n\n// #cgo LDFLAGS: "{library}"\nimport "C"\n')
    run("go", "build", "-buildvcs=false", "-o", "profiled", ".", cwd=folder)
    return folder


def entry_of(folder, function):
    (entry,) = (entry for entry in load(folder).functions() if entry.function == function)
    return entry


def check_three_to_one(folder, function, library):
    """A function's share includes the kernel's time under it, as when it is often preempted."""
    larger, smaller = entry_of(folder, function), entry_of(folder, "library_work")
    assert 0.70 <= share(folder, rf"(^|;){re.escape(function)}(;|$)") <= 0.80
    assert 0.20 <= share(folder, r"(^|;)library_work(;|$)") <= 0.30
    assert smaller.module == str(library)
    table = pprof(folder, "-top", "-unit=ns")
    for entry in larger, smaller:
        row = rf"^ *{entry.samples * entry.period}ns .* {re.escape(entry.function)}$"
        assert re.search(row, table, re.MULTILINE), table


def hottest_line(folder, function):
    entry = next(entry for entry in load(folder).lines() if entry.function == function)
    return Path(entry.file).read_text().splitlines()[entry.line - 1]


@pytest.mark.parametrize(
    "flags", [["-fPIE", "-pie"], ["-fno-PIE", "-no-pie"]], ids=["PIE", "fixed"]
)
def test_c_is_attributed_three_to_one(tmp_path, library, flags):
    program = build_c(tmp_path, library, *flags)
    table = run(program, cwd=tmp_path)
    check_three_to_one(tmp_path, "program_work", library)
    assert entry_of(tmp_path, "program_work").module == str(program)
    assert re.search(r"program_work +ratio\n(.*\n)*.* library_work +libwork.so\n", table), table
    assert re.search(r"value \* value|step\+\+", hottest_line(tmp_path, "library_work"))
    assert "value = value * value + 1;" in pprof(tmp_path, "-list", "program_work")


@pytest.mark.parametrize("command", ["./profiled", "go run -buildvcs=false ."])
def test_go_is_attributed_three_to_one(go_module, library, command):
    run(*command.split(), cwd=go_module)
    check_three_to_one(go_module, "main.programWork", library)
    assert re.search(r"value\*value|step\+\+", hottest_line(go_module, "main.programWork"))


def test_runs_at_different_addresses_merge(tmp_path, library):
    program = build_c(tmp_path, library, "-fPIE", "-pie")
    folders = [tmp_path / "first", tmp_path / "second"]
    for folder in folders:
        folder.mkdir()
        run(program, cwd=folder)
    program.unlink()  # a saved profile has its names
    load(*folders).save(tmp_path / "run.profile")
    for function in "program_work", "library_work":
        apart = sum(entry_of(folder, function).samples for folder in folders)
        assert entry_of(tmp_path, function).samples == apart


def test_without_libdw_sampling_is_an_error_that_names_the_package(tmp_path, library):
    (tmp_path / "libdw.so.1").write_bytes(b"")
    path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("LD_LIBRARY_PATH")]))
    said = run(build_c(tmp_path, library), cwd=tmp_path, status=1, LD_LIBRARY_PATH=path)
    assert "Install libdw1" in said


def test_stripped_code_does_not_take_its_neighbours_name(tmp_path, library):
    script = tmp_path / "exports"
    script.write_text("{ global: main; _start; local: *; };")
    flags = ["-s", "-rdynamic", f"-Wl,--version-script={script}"]
    program = build_c(tmp_path, library, *flags)
    assert re.search(r"\[unknown\] +ratio\n", run(program, cwd=tmp_path))
    hottest = next(entry for entry in load(tmp_path).functions() if entry.module == str(program))
    assert hottest.function == ""
    assert "[ratio]" in pprof(tmp_path, "-top")


def test_loading_libraries_while_sampling_leaves_the_heap_whole(tmp_path, library):
    """Each has a thread-local variable, so the C library must grow its table of them."""
    copies = [shutil.copy(library, tmp_path / f"{number}.so") for number in range(300)]
    run(build_c(tmp_path, library, name="loading"), *copies)


def test_the_examples_print_a_table_and_write_a_profile(tmp_path):
    examples = ROOT / "examples"
    run("cc", examples / "c/profiler.c", *c_flags(), "-o", tmp_path / "c")
    run("go", "build", "-o", tmp_path / "go", examples / "go/profiler/main.go", cwd=TREE)
    for *command, expected in [
        ("./c", "fill_table"),
        ("./go", "rand."),
        (*build_java(tmp_path, examples / "java/ProfilerDemo.java"), "java.util.TreeMap."),
        (sys.executable, examples / "python/profiler.py", "difflib.py"),
    ]:
        assert expected in run(*command, cwd=tmp_path)
        assert "Type: perf::" in pprof(tmp_path, "-top")
        (tmp_path / "run.pprof").unlink()


def repeat(times, folder, *command):
    for _ in range(times):
        (folder / "run.profile").unlink(missing_ok=True)
        run(*command, cwd=folder)
        assert sum(entry.samples for entry in load(folder).modules() if entry.module) > 50


def test_busy_go_survives(go_module):
    repeat(100 if IS_LONG else 5, go_module, "./profiled", "busy")
    assert entry_of(go_module, "main.grow").samples > 0


def check_finds_library(folder, library):
    assert entry_of(folder, "library_work").module == str(library)
    assert "library_work" in pprof(folder, "-top")


def test_busy_java_survives_and_finds_the_library(tmp_path, library):
    command = build_java(tmp_path, SOURCES / "Profiled.java")
    repeat(20 if IS_LONG else 2, tmp_path, *command, library)
    check_finds_library(tmp_path, library)
    assert "java.util.TreeMap." in pprof(tmp_path, "-top", "-nodefraction=0")


def test_busy_python_survives_and_finds_the_library(tmp_path, library):
    repeat(20 if IS_LONG else 2, tmp_path, sys.executable, SOURCES / "profiled.py", library)
    assert "churn" in pprof(tmp_path, "-top")
    check_finds_library(tmp_path, library)
