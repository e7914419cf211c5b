"""Projects that compile the module themselves, and overlay entries that it has never seen."""

import shutil
import sys

from outside import ROOT, run

from papibuild.languages import fortran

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
