"""Builds programs against the installed module, with pkg-config, as a user does."""

import os
import shlex
from pathlib import Path

import pytest
from outside import run
from region_programs import BUILD

from papibuild.languages import fortran
from papigen.locate import installed_header

PROGRAMS = Path(__file__).with_name("programs")


@pytest.fixture(scope="session")
def prefix():
    return BUILD / "fortran/prefix"


@pytest.fixture(scope="session")
def build(prefix, tmp_path_factory):
    """Takes a file, or the name of one in programs/, and gives the program."""
    query = ["pkg-config", "--cflags", "--libs", "papigen-fortran"]
    package = shlex.split(run(*query, PKG_CONFIG_PATH=prefix / "lib/pkgconfig"))
    support = [f"-L{BUILD}/support", f"-Wl,-rpath,{BUILD}/support", "-lpages", "-lother_tool"]

    def build(source, *flags, compiler=None):
        folder = tmp_path_factory.mktemp("fortran")
        sources = [PROGRAMS / "support.f90", PROGRAMS / source]
        command = [compiler] if compiler else fortran.compiler()
        run(*command, "-std=f2008", *flags, *sources, "-oprogram", *package, *support, cwd=folder)
        return folder / "program"

    return build


@pytest.fixture(scope="session")
def header():
    """The papi.h whose values the build has."""
    folder = os.environ.get("PAPIGEN_TEST_HEADERS")
    return Path(folder, "papi.h") if folder else installed_header()
