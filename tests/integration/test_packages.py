"""Installs papigen and libpapigen outside the checkout in each documented way, and uses them."""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from outside import ROOT, copy_papi, edit, run

from papibuild.headerless import compiler_without_papi_h

PROJECT = Path(__file__).with_name("packages")


def assert_counts_1000_faults(*command, **options):
    assert 1000 <= int(run(*command, **options).split()[-1]) <= 1050


def new_environment(folder, package):
    """Returns the bin folder of a fresh virtual environment that has the package."""
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    run(sys.executable, "-m", "pip", "--python", folder / "bin/python", "install", package)
    return folder / "bin"


def generate_with(package, folder):
    tools = new_environment(folder / "venv", package)
    run(tools / "papigen", "generate", "--out", "tree", cwd=folder)
    shutil.rmtree(folder / "venv")  # the tree must not need papigen
    return folder / "tree"


def contents(tree):
    return {file.relative_to(tree): file.read_bytes() for file in tree.rglob("*") if file.is_file()}


@pytest.fixture(scope="module")
def distributions(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT)
    return folder


@pytest.fixture(scope="module")
def pristine_tree(distributions, tmp_path_factory):
    [wheel] = distributions.glob("papigen-*-py3-none-any.whl")
    return generate_with(wheel, tmp_path_factory.mktemp("wheel"))


@pytest.fixture
def tree(pristine_tree, tmp_path):
    return shutil.copytree(pristine_tree, tmp_path / "my tree")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """The result of ./sconsw install, moved afterwards."""
    folder = tmp_path_factory.mktemp("install")
    scons = [sys.executable, "-m", "SCons", f"build={folder}/build"]
    run(*scons, "install", f"prefix={folder}/first", cwd=ROOT)
    shutil.rmtree(folder / "build")
    return (folder / "first").rename(folder / "moved")


def test_wheel_sdist_and_checkout_generate_the_same_bytes(distributions, pristine_tree, tmp_path):
    [sdist] = distributions.glob("papigen-*.tar.gz")
    assert contents(generate_with(sdist, tmp_path)) == contents(pristine_tree)
    papigen = [sys.executable, "-m", "papigen"]
    run(*papigen, "generate", "--out", tmp_path / "own", PYTHONPATH=ROOT / "generator")
    assert contents(tmp_path / "own") == contents(pristine_tree)


def test_generated_tree_works_with_go_build(tree, tmp_path):
    module = tmp_path / "user"
    module.mkdir()
    shutil.copy(PROJECT / "faults.go", module)
    run("go", "mod", "init", "user", cwd=module)
    run("go", "mod", "edit", "-require=papigen@v0.0.0", f"-replace=papigen={tree}", cwd=module)
    run("go", "build", cwd=module)
    assert_counts_1000_faults(module / "user")


def test_generated_tree_works_with_pip_install(tree, tmp_path):
    tools = new_environment(tmp_path / "venv", tree / "bindings/python")
    shutil.rmtree(tree)
    assert_counts_1000_faults(tools / "python", PROJECT / "faults.py")
    assert "page-faults" in run(tools / "papi", "stat", "true")


def test_generated_tree_works_with_the_java_build(tree, tmp_path):
    run(tree / "bindings/java/build.sh", tmp_path / "out")
    shutil.rmtree(tree)
    assert_counts_1000_faults("java", "-cp", tmp_path / "out/papi.jar", PROJECT / "Faults.java")


def test_installed_command(prefix):
    assert "page-faults" in run(prefix / "bin/papi", "stat", "true")


def test_installed_jar(prefix):
    assert_counts_1000_faults(
        "java", "-cp", prefix / "share/java/papi.jar", PROJECT / "Faults.java"
    )


def test_installed_library_has_a_soname_and_exports_one_prefix(prefix):
    library = prefix / "lib/libpapigen.so"
    assert re.search(r"soname: \[libpapigen\.so\.\d+\]", run("readelf", "-d", library))
    names = run("nm", "--dynamic", "--defined-only", "--format=just-symbols", library).split()
    assert "papigen_start" in names
    assert [name for name in names if not name.startswith("papigen_")] == []


def test_pkg_config(prefix, tmp_path):
    search = {"PKG_CONFIG_PATH": prefix / "lib/pkgconfig"}
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", "papigen", **search))
    run("cc", PROJECT / "faults.c", "-o", tmp_path / "faults", *flags)
    assert_counts_1000_faults(tmp_path / "faults")


def test_library_and_generator_have_one_version(prefix):
    library = run("pkg-config", "--modversion", "papigen", PKG_CONFIG_PATH=prefix / "lib/pkgconfig")
    generator = run(sys.executable, "-m", "papigen", "--version", PYTHONPATH=ROOT / "generator")
    assert library.strip() == generator.split()[-1]


def cmake(source, build, *options, **variables):
    run("cmake", "-S", source, "-B", build, *options, **variables)
    run("cmake", "--build", build, "--parallel", str(os.cpu_count()), **variables)
    return build


def assert_project_counts(build, **variables):
    assert_counts_1000_faults(build / "faults", **variables)
    assert "PAPIW Parallel" in run(build / "wrapped", **variables)


def assert_wrapper_does_nothing(build):
    assert run(build / "wrapped") == "done\n"
    assert "papi" not in run("readelf", "-d", build / "wrapped")


def test_cmake_find_package(prefix, tmp_path):
    assert_project_counts(cmake(PROJECT, tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}"))


def test_cmake_add_subdirectory(tree, tmp_path):
    assert_project_counts(cmake(PROJECT, tmp_path / "user", f"-DTREE={tree}"))


def test_cmake_wrapper_can_be_switched_off(prefix, tmp_path):
    cmake(PROJECT, tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}", "-DNOPAPIW=ON")
    assert_wrapper_does_nothing(tmp_path)


def test_cmake_package_remembers_papi_dir_and_outlives_that_papi(tree, tmp_path):
    papi = copy_papi(tmp_path / "my papi")
    cmake(tree / "c_core", tmp_path / "library", PAPI_DIR=papi)
    run("cmake", "--install", tmp_path / "library", "--prefix", tmp_path / "prefix")
    search = f"-DCMAKE_PREFIX_PATH={tmp_path}/prefix"
    assert_project_counts(cmake(PROJECT, tmp_path / "with", search, PAPI_DIR=None), PAPI_DIR=None)

    shutil.rmtree(papi)
    assert str(papi) in run(tmp_path / "with/faults", status=1, PAPI_DIR=None)
    assert_wrapper_does_nothing(cmake(PROJECT, tmp_path / "without", search, PAPI_DIR=None))


def test_a_tree_builds_and_counts_after_its_papi_has_moved(tmp_path):
    papi = copy_papi(tmp_path / "papi")
    generate = [sys.executable, "-m", "papigen", "generate", "--lang=c,cpp", f"--papi={papi}"]
    run(*generate, "--out", tmp_path / "tree", PYTHONPATH=ROOT / "generator")
    shutil.rmtree(papi)
    cmake(PROJECT, tmp_path / "user", f"-DTREE={tmp_path}/tree", PAPI_DIR=None)
    assert_wrapper_does_nothing(tmp_path / "user")
    assert_counts_1000_faults(tmp_path / "user/faults")


def test_a_library_built_without_papi_h_keeps_its_constants_where_there_is_one(tree, tmp_path):
    hidden = compiler_without_papi_h(tmp_path / "compiler")
    cmake(tree / "c_core", tmp_path / "library", CC=hidden, PAPI_DIR=None)
    run("cmake", "--install", tmp_path / "library", "--prefix", tmp_path / "prefix")
    assert "PAPIGEN_STANDIN_H" in run("cc", "-E", "-dM", tmp_path / "prefix/include/papigen.h")
    user = cmake(PROJECT, tmp_path / "user", f"-DCMAKE_PREFIX_PATH={tmp_path}/prefix")
    assert_counts_1000_faults(user / "faults")


def test_a_header_too_old_for_the_committed_tree_says_what_to_do(tmp_path):
    header = copy_papi(tmp_path / "papi") / "include/papi.h"
    edit(header, r"PAPI_VERSION_NUMBER\(\d+,\s*\d+", "PAPI_VERSION_NUMBER(5,7")
    includes = [f"-I{folder}" for folder in (header.parent, ROOT / "c_core/include")]
    printed = run("cc", "-fsyntax-only", *includes, PROJECT / "faults.c", status=1)
    assert "older than PAPI 6.0. Run `papigen generate`" in printed


def test_cmake_refuses_a_papi_dir_without_papi(tree, tmp_path):
    configure = ["cmake", "-S", tree / "c_core", "-B", tmp_path / "library"]
    assert f"{tmp_path}/include/papi.h" in run(*configure, status=1, PAPI_DIR=tmp_path)
