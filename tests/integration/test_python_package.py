"""Installs the Python binding outside the checkout in each documented way, and counts with it."""

import json
import shutil
import sys
import tarfile
import zipfile

import pytest
from outside import ROOT, copy_papi, run

COUNT = """
import mmap, papi
memory = mmap.mmap(-1, 1000 * mmap.PAGESIZE, flags=mmap.MAP_PRIVATE)
memory.madvise(mmap.MADV_NOHUGEPAGE)
with papi.measure("perf::PAGE-FAULTS") as counts:
    for page in range(1000):
        memory[page * mmap.PAGESIZE] = 1
print(counts["perf::PAGE-FAULTS"])
"""


@pytest.fixture(scope="module")
def pristine_tree(tmp_path_factory):
    """A tree like the repository's: for every known release, and so for no one header."""
    tree = tmp_path_factory.mktemp("python") / "tree"
    snapshots = sorted(ROOT.glob("generator/papigen/snapshots/*.json"))
    sources = [f"--papi={snapshot}" for snapshot in snapshots]
    generate = [sys.executable, "-m", "papigen", "generate", "--lang=python", f"--out={tree}"]
    run(*generate, *sources, PYTHONPATH=ROOT / "generator")
    return tree


@pytest.fixture
def tree(pristine_tree, tmp_path):
    return shutil.copytree(pristine_tree, tmp_path / "my tree")


@pytest.fixture(scope="module")
def distributions(pristine_tree, tmp_path_factory):
    """An sdist, and a wheel built from it, with the tree gone."""
    folder = tmp_path_factory.mktemp("dist")
    tree = shutil.copytree(pristine_tree, folder / "tree")
    run(sys.executable, "-m", "build", "--outdir", folder, tree / "bindings/python")
    shutil.rmtree(tree)
    return folder


@pytest.fixture
def python(tmp_path):
    """The interpreter of an empty virtual environment."""
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    return tmp_path / "venv/bin/python"


def install(python, package, **options):
    pip = [sys.executable, "-m", "pip", "--python", python]
    return run(*pip, "install", "--no-cache-dir", package, **options)


def assert_counts(python, **variables):
    assert 1000 <= int(run(python, "-c", COUNT, cwd=python.parent, **variables)) <= 1050


def test_from_a_clone(python, tree):
    install(python, "./bindings/python", cwd=tree)
    shutil.rmtree(tree)
    assert_counts(python)


def test_from_a_git_url(python, tree):
    git = ["git", "-C", tree, "-c", "user.name=test", "-c", "user.email=test"]
    run(*git, "init")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "-m", "Add the tree")
    plain = tree.rename(tree.with_name("repository"))
    install(python, f"git+{plain.as_uri()}#subdirectory=bindings/python")
    assert_counts(python)


def test_from_an_sdist(python, distributions):
    [sdist] = distributions.glob("papigen_python-*.tar.gz")
    with tarfile.open(sdist) as archive:
        names = {name.partition("/")[2] for name in archive.getnames()}
    assert {"c_core/include/papigen.h", "LICENSE"} <= names
    install(python, sdist)
    assert_counts(python)


def test_from_a_wheel(python, distributions):
    [wheel] = distributions.glob("papigen_python-*-cp311-abi3-*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert {"papi/_papi.abi3.so", "papi/py.typed", "papi/_papi.pyi"} <= set(archive.namelist())
    install(python, wheel)
    assert_counts(python)
    assert "perf::PAGE-FAULTS" in run(python, "-m", "papi", "events", cwd=python.parent)


def test_the_wheel_is_manylinux(distributions):
    [wheel] = distributions.glob("papigen_python-*.whl")
    printed = run(sys.executable, "-m", "auditwheel", "show", "--json", wheel)
    audit = json.loads(printed[printed.index("{") : printed.rindex("}") + 1])  # less its log
    assert audit["overall_tag"].startswith("manylinux_")
    assert not audit["external_libs"]


def test_another_system_gets_one_sentence(tree):
    as_a_mac = (
        "import runpy, setuptools.command.build_ext, setuptools.command.sdist, sys; "
        "sys.platform = 'darwin'; runpy.run_path('setup.py')"
    )
    printed = run(sys.executable, "-c", as_a_mac, cwd=tree / "bindings/python", status=1)
    assert (
        printed == "error: papi counts through Linux's perf events, so it cannot run on darwin.\n"
    )


def test_papi_dir_chooses_the_header_and_the_library(python, tree, tmp_path):
    prefix = copy_papi(tmp_path / "mon préfixe")
    header = prefix / "include/papi.h"
    header.write_bytes(
        header.read_bytes() + b"\n#undef PAPI_DOM_OTHER\n#define PAPI_DOM_OTHER 64\n"
    )
    install(python, tree / "bindings/python", PAPI_DIR=prefix)
    assert run(python, "-c", "import papi; print(int(papi.DOM_OTHER))", cwd=tmp_path) == "64\n"
    assert_counts(python, PAPI_DIR=None)

    shutil.move(prefix, tmp_path / "elsewhere")
    assert str(prefix) in run(python, "-c", COUNT, cwd=tmp_path, status=1, PAPI_DIR=None)


def test_a_wrong_papi_dir_never_falls_back(python, tree, tmp_path):
    output = install(python, tree / "bindings/python", status=1, PAPI_DIR=tmp_path)
    assert f"PAPI_DIR is {tmp_path}, which has no include/papi.h" in output


def test_pytest_finds_the_installed_plugin(distributions, tmp_path):
    [wheel] = distributions.glob("papigen_python-*.whl")
    run(sys.executable, "-m", "pip", "install", "--target", tmp_path / "site", wheel)
    (tmp_path / "test_it.py").write_text("def test_it(counters): counters(int)\n")
    command = [sys.executable, "-m", "pytest", "-Werror", "--papi-events=page-faults", "test_it.py"]
    assert "10  test_it.py::test_it" in run(*command, cwd=tmp_path, PYTHONPATH=tmp_path / "site")
