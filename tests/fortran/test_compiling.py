"""Projects that compile the module themselves, and overlay entries that it has never seen."""

import re
import shutil
import sys

from outside import ROOT, run

from papibuild.languages import fortran
from papibuild.layout import Layout

PROJECT = """\
cmake_minimum_required(VERSION 3.16)
project(user LANGUAGES Fortran)
find_package(papigen-fortran REQUIRED)
add_executable(demo demo.f90)
target_link_libraries(demo PRIVATE papigen::fortran)
"""


def test_a_cmake_project_compiles_a_moved_installation_with_its_own_flags(prefix, tmp_path):
    moved = shutil.copytree(prefix, tmp_path / "moved here", symlinks=True)
    (moved / "lib/libpapigen_fortran.a").unlink()
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    shutil.copy(ROOT / "examples/fortran/demo.f90", tmp_path)
    flags = "-fdefault-integer-8 -fdefault-real-8 -fno-automatic -fcheck=bounds"
    run("cmake", "-B", "out", f"-DCMAKE_PREFIX_PATH={moved}", cwd=tmp_path, FFLAGS=flags)
    run("cmake", "--build", "out", cwd=tmp_path)
    printed = run(tmp_path / "out/demo")
    assert "sieved 664579 primes" in printed
    assert "perf::PAGE-FAULTS" in printed
    assert static_variables(tmp_path / "out/libpapigen_fortran.a") == []
    packed = ["cmake", "-B", "packed", f"-DCMAKE_PREFIX_PATH={moved}"]
    assert "would misplace" in run(*packed, cwd=tmp_path, status=1, FFLAGS="-fpack-derived")


def static_variables(library):
    symbols = run("nm", library)
    assert " T __papigen_MOD_papigen_read\n" in symbols
    writable = re.findall(r" [bBdDC] (.*)", symbols)
    return [name for name in writable if not re.search("__vtab_|__def_init_", name)]


def test_the_module_keeps_nothing_in_static_storage(prefix):
    """gfortran puts some temporaries there, which threads would then share."""
    assert static_variables(prefix / "lib/libpapigen_fortran.a") == []


def test_only_a_compiler_that_was_not_asked_for_may_be_missing(prefix, tmp_path):
    source, library = ROOT / "bindings/fortran", f"-DCMAKE_PREFIX_PATH={prefix}"
    configure = ["cmake", "-S", source, "-B", tmp_path / "out", library]
    assert "no-such-fortran" in run(*configure, FC="no-such-fortran", status=1)
    run(*configure, "-DCMAKE_Fortran_COMPILER=NOTFOUND", FC=None)
    run("cmake", "--build", tmp_path / "out")
    run("cmake", "--install", tmp_path / "out", "--prefix", tmp_path / "installed")
    assert (tmp_path / "installed/share/papigen/fortran/papigen_constants.inc").exists()
    assert not (tmp_path / "installed/lib/pkgconfig").exists()


def test_the_build_wants_the_compiled_module_once_there_is_a_compiler(monkeypatch, tmp_path):
    def wanted():
        return {file.name for file in fortran.LANGUAGE.package.results(Layout(tmp_path))}

    with_compiler = wanted()
    monkeypatch.delenv("FC", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert with_compiler - wanted() == {"papigen-fortran.pc"}


def test_overlay_entries_of_every_kind_need_no_hand_written_code(prefix, tmp_path):
    # Only papigen's own overlay files may describe the core, so this works on a copy of papigen.
    for folder in ("generator", "templates", "c_core", "bindings/fortran"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(ROOT / "LICENSE", tmp_path)
    for kinds in ROOT.glob("tests/integration/*_kinds/kinds.toml"):
        text = kinds.read_text().replace("Nothing", f"Nothing{kinds.parent.name[0]}")
        (tmp_path / f"generator/papigen/{kinds.parent.name}.toml").write_text(text)
    generate = ["-m", "papigen", "generate", "--lang=fortran", "--out=tree"]
    run(sys.executable, *generate, PYTHONPATH=tmp_path / "generator", cwd=tmp_path)
    module = tmp_path / "tree/bindings/fortran"
    types = (module / "papigen_types.inc").read_text()
    assert "public :: papigen_box_sum\n" in types
    assert "public :: papigen_echo_lists\n" in types
    strict = ["-std=f2008", "-Wall", "-Wextra", "-Werror", "-fsyntax-only"]
    constants = f"-I{prefix}/share/papigen/fortran"
    run(*fortran.compiler(), *strict, constants, "papigen.f90", cwd=module)
