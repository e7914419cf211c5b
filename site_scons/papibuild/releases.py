"""Fetches real PAPI releases, each as an install prefix, without touching the system."""

import shutil
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from papibuild import debian, glibc
from papibuild.commands import BuildError, attempt, last_line, output

REBOUND_MARK = "rebound"


@dataclass(frozen=True)
class Release:
    version: str
    prefix: Path
    cannot_run: str  # the loader's complaint, or empty
    rebound: bool  # see glibc.rebind


def fetch(version: str, folder: Path) -> Release:
    """Returns the release under folder/version, downloading it the first time."""
    prefix = folder / version
    fetch_once(prefix, SOURCES[version])
    return Release(version, prefix, _load_error(prefix), (prefix / REBOUND_MARK).exists())


def fetch_once(prefix: Path, source: Callable[[Path], None]) -> None:
    complete = prefix / "complete"
    if not complete.exists():
        shutil.rmtree(prefix, ignore_errors=True)
        prefix.parent.mkdir(parents=True, exist_ok=True)
        source(prefix)
        complete.touch()


def _load_error(prefix: Path) -> str:
    load = "import ctypes, os, sys; ctypes.CDLL(sys.argv[1], os.RTLD_NOW)"
    command = [sys.executable, "-c", load, str(prefix / "lib/libpapi.so")]
    return last_line(attempt(command).stdout)


def _from_debian(suite: str, packages: list[str], prefix: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        debian.Archive(suite, work).unpack(packages, work / "root")
        shutil.copytree(work / "root/usr/include", prefix / "include")
        libraries = next(work.glob("root/usr/lib/*/libpapi.so")).parent
        shutil.copytree(libraries, prefix / "lib", symlinks=True)
    if glibc.C23_VERSION in _load_error(prefix):
        for library in prefix.glob("lib/*.so"):
            glibc.rebind(library.resolve())
        (prefix / REBOUND_MARK).touch()


def from_conda_forge(*packages: str) -> Callable[[Path], None]:
    return partial(_create_environment, packages)


def _create_environment(packages: tuple[str, ...], prefix: Path) -> None:
    tool = next(filter(shutil.which, ["micromamba", "mamba", "conda"]), None)
    if tool is None:
        raise BuildError("it comes from conda-forge, which needs micromamba, mamba or conda")
    channel = ["--override-channels", "--channel", "conda-forge"]
    output([tool, "create", "--quiet", "--yes", "--prefix", prefix, *channel, *packages])


SOURCES: dict[str, Callable[[Path], None]] = {
    "6.0": partial(_from_debian, "bullseye", ["libpapi-dev", "libpapi6.0"]),
    "7.0": partial(_from_debian, "bookworm", ["libpapi-dev", "libpapi7.0", "libsde1"]),
    "7.1": partial(_from_debian, "trixie", ["libpapi-dev", "libpapi7.1t64", "libsde1t64"]),
    "7.2": from_conda_forge("papi=7.2"),
}
