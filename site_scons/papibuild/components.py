"""Tests against a libpapi with the components that Debian's build lacks."""

import os
import tempfile
from functools import partial
from pathlib import Path

from papibuild import debian
from papibuild.checks import SkippedError, run_checks
from papibuild.commands import BuildError, last_line, output, run
from papibuild.layout import PYTHON, ROOT, Layout

_SUITES = ["bookworm", "sid"]  # the oldest source that Debian's mirrors have, and the newest
_COMPONENTS = "appio io net powercap sde"
_TESTS = ["tests/components", "tests/python/test_publishing.py"]


def check(layout: Layout) -> None:
    run_checks((f"PAPI of Debian's {suite}", partial(_test, layout, suite)) for suite in _SUITES)


def _test(layout: Layout, suite: str) -> None:
    prefix = layout.build / "components" / suite
    if not (prefix / "lib/libpapi.so").exists():
        with tempfile.TemporaryDirectory() as work:
            _build(_fetch(suite, Path(work)), prefix)
    print((prefix / "lib/libpapi.so").resolve().name)
    env = layout.test_environment() | {"PAPI_DIR": str(prefix)}
    run([PYTHON, "-m", "pytest", "-q", "-rfEs", *_TESTS], env, ROOT)


def _fetch(suite: str, work: Path) -> Path:
    try:
        debian.Archive(suite, work / "apt", kind="deb-src").unpack_source("papi", work / "papi")
    except BuildError as error:
        print(error)
        raise SkippedError(
            f"NOT CHECKED, for want of its source: {last_line(str(error))}"
        ) from None
    return work / "papi/src"


def _build(source: Path, prefix: Path) -> None:
    options = [f"--with-components={_COMPONENTS}", f"--prefix={prefix}", "--with-static-lib=no"]
    # The system's libpfm, since building PAPI's own copy takes longer than all the rest.
    options += ["--with-pfm-incdir=/usr/include", "--with-pfm-libdir=/usr/lib", "CFLAGS=-O0"]
    output(["./configure", *options], cwd=source)
    output(["make", f"-j{os.cpu_count()}", "shared", "libsde"], cwd=source)
    output(["make", "install-lib"], cwd=source)
