"""Tests the Python package on other releases of CPython, which come from conda-forge."""

import os
import shutil
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from papibuild import python_layouts, releases
from papibuild.checks import outcome
from papibuild.commands import BuildError, last_line, output
from papibuild.layout import ROOT, Layout

_TESTS = [
    "counting",
    "eventset",
    "recorder",
    "threads",
    "publishing",
    "profiler",
    "profiler_frames",
]
_FIRST_NAMED = (3, 11)  # by the profiler
_FIRST_WITH_STABLE_ABI = (3, 11)


@dataclass(frozen=True)
class Python:
    version: tuple[int, int]
    is_tested: bool = False  # or else only its headers are read
    is_free_threaded: bool = False

    @property
    def name(self) -> str:
        return f"python{self.version[0]}.{self.version[1]}{'t' * self.is_free_threaded}"

    @property
    def packages(self) -> list[str]:
        major, minor = self.version
        build = f"=*_cp{major}{minor}t" if self.is_free_threaded else ""
        others = ["pytest", "setuptools"] if self.is_tested else ["--no-deps"]
        return [f"python={major}.{minor}{build}", *others]


# The slowest come first.
PYTHONS = [
    Python((3, 14), is_tested=True, is_free_threaded=True),
    Python((3, 8), is_tested=True),
    Python((3, 15), is_tested=True),
    Python((3, 11)),
    Python((3, 12)),
    Python((3, 13)),
]


def rows(built: Layout, chosen: list[Python], folder: Path, notes: list[str]) -> list[list[str]]:
    """Each Python is tested while the next is fetched."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        jobs = []
        for python in chosen:
            prefix = folder / python.name
            try:
                releases.fetch_once(prefix, releases.from_conda_forge(*python.packages))
            except BuildError as error:
                print(error)
                notes.append(f"{python.name} was NOT CHECKED: {last_line(str(error))}")
            else:
                jobs.append(pool.submit(_row, built, python, prefix))
        return [["Python", "layouts", "tests"], *(job.result() for job in jobs)] if jobs else []


def _row(built: Layout, python: Python, prefix: Path) -> list[str]:
    printed: list[object] = [f"==== {python.name}"]

    def cell(applies: bool, check: Callable[[], str]) -> str:
        return outcome(lambda: printed.append(check()), printed.append) if applies else "-"

    headers = prefix / "include" / python.name
    row = [
        python.name,
        cell(python.version >= _FIRST_NAMED, lambda: python_layouts.check(built.tree, headers)),
        cell(python.is_tested, lambda: _test(built, python, prefix / "bin/python")),
    ]
    print("\n".join(map(str, printed)))
    return row


def _test(built: Layout, python: Python, program: Path) -> str:
    """A Python with the stable ABI gets the ordinary build, as its users get the same wheel."""
    package = built.build / "python"
    if python.is_free_threaded or python.version < _FIRST_WITH_STABLE_ABI:
        package = built.build / python.name
        _build(built, program, package)
    # The last pytest for Python 3.8 must have the plugin before it reads its options.
    plugin = "papi.pytest_plugin"
    env = built.test_environment() | {"PYTHONPATH": str(package), "PYTEST_PLUGINS": plugin}
    files = [f"tests/python/test_{name}.py" for name in _TESTS]
    pytest = ["-m", "pytest", "-q", "-rfE", "-p", "no:cacheprovider"]
    return last_line(output([program, *pytest, *files], env, ROOT))


def _build(built: Layout, program: Path, package: Path) -> None:
    shutil.rmtree(package, ignore_errors=True)
    env = built.build_environment()
    env["CFLAGS"] = f"{env.get('CFLAGS', '')} -Werror"
    with tempfile.TemporaryDirectory() as work:
        build = ["build", "--build-base", work, "--build-lib", str(package)]
        output([program, "setup.py", *build], env, built.tree / "bindings/python")
