"""Tests against a libpapi with the components that Debian's build lacks."""

import os
import tempfile
from pathlib import Path

from papibuild import debian
from papibuild.commands import output, run
from papibuild.layout import PYTHON, ROOT, Layout

_SUITE = "bookworm"
_COMPONENTS = "appio io net powercap"


def check(layout: Layout) -> None:
    prefix = layout.build / "components"
    if not (prefix / "lib/libpapi.so").exists():
        _build(prefix)
    env = layout.test_environment() | {"PAPI_DIR": str(prefix)}
    run([PYTHON, "-m", "pytest", "-q", "-rfEs", "tests/components"], env, ROOT)


def _build(prefix: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        debian.Archive(_SUITE, work / "apt", kind="deb-src").unpack_source("papi", work / "papi")
        options = [f"--with-components={_COMPONENTS}", f"--prefix={prefix}", "--with-static-lib=no"]
        # The system's libpfm, since building PAPI's own copy takes longer than all the rest.
        options += ["--with-pfm-incdir=/usr/include", "--with-pfm-libdir=/usr/lib", "CFLAGS=-O0"]
        output(["./configure", *options], cwd=work / "papi/src")
        output(["make", f"-j{os.cpu_count()}", "shared"], cwd=work / "papi/src")
        output(["make", "install-lib"], cwd=work / "papi/src")
