"""Fixtures for the generator's tests."""

import shutil
from pathlib import Path
from typing import NamedTuple

import pytest

from papigen import cli, locate
from papigen.parse import parse_header

# The least that papigen takes for a PAPI header. It is four lines long.
PREAMBLE = """\
#define PAPI_VERSION (({major} << 24) | ({minor} << 16))
#define PAPI_PRESET_MASK ((int)0x80000000)
#define PAPI_TOT_CYC (59 | PAPI_PRESET_MASK)
int PAPI_library_init(int version);
"""


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def papigen(capsys):
    """Runs the command in this process, so that a traceback fails the test."""

    def run(*arguments):
        try:
            status = cli.main([str(argument) for argument in arguments])
        except SystemExit as leaving:
            status = leaving.code
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture
def tiny_header(tmp_path):
    """Writes a header whose fifth line starts `text`."""

    def write(text="", release="7.0", folder=None):
        major, minor = release.split(".")
        path = tmp_path / (folder or release) / "papi.h"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(PREAMBLE.format(major=major, minor=minor) + text + "\n", encoding="utf-8")
        return path

    return write


@pytest.fixture
def tiny_model(tiny_header):
    return lambda text="", release="7.0": parse_header(tiny_header(text, release))[0]


@pytest.fixture(scope="session")
def real_header():
    header = locate.installed_header()
    assert header, "these tests need PAPI's headers: ./sconsw installs them"
    return header


@pytest.fixture(scope="session")
def real_model(real_header):
    return parse_header(real_header)[0]


@pytest.fixture
def copy_header(real_header, tmp_path):
    """Copies the installed headers to a folder, passing the bytes of each through `change`."""

    def copy(folder="copy", change=bytes):
        target = tmp_path / folder
        target.mkdir(parents=True)
        include = real_header.parent
        for source in (*include.glob("papi*.h"), *include.glob("*-linux-*/papi*.h")):
            path = Path(shutil.copyfile(source, target / source.name))
            path.write_bytes(change(path.read_bytes()))
        return target / "papi.h"

    return copy


@pytest.fixture
def contents():
    """Reads every file under a folder."""
    return lambda folder: {
        str(path.relative_to(folder)): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file()
    }
