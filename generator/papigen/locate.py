"""Finds an installed PAPI's header, and the library that belongs to it."""

import os
import re
import subprocess
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from papigen.compiler import find_compiler, run_preprocessor
from papigen.errors import InputError
from papigen.model import Location

_SEARCH_PATH = re.compile(r"#include <\.\.\.> search starts here:\n(.*?)End of search", re.DOTALL)


def header_in(folder: Path) -> Path | None:
    """Returns the papi.h of an install prefix or an include folder."""
    places = (folder / "include", folder, folder / "include" / _triplet(), folder / "include/papi")
    return next((place / "papi.h" for place in places if (place / "papi.h").exists()), None)


def installed_header() -> Path | None:
    """Returns the header that PAPI_DIR, pkg-config or the compiler gives, in that order."""
    if prefix := os.environ.get("PAPI_DIR"):
        header = header_in(Path(prefix).absolute())
        if header is None:
            raise InputError(
                "PAPI_DIR names this folder, but it has no include/papi.h",
                "Set PAPI_DIR to the prefix that PAPI was installed in, or unset it.",
                file=prefix,
            )
        return header
    return _pkg_config_header() or _compiler_header()


def location_of(header: Path) -> tuple[Location, list[str]]:
    """Returns what a tree needs to find this very PAPI, and a warning if it has no library."""
    # CPATH may be unset when the tree is built, and says nothing of where the library is.
    default = _compiler_header(without=("CPATH", "C_INCLUDE_PATH"))
    if default is not None and default.samefile(header):
        return Location(), []
    folders = [*_library_folders(header), *_library_folders(header.resolve())]
    for folder in folders:
        if any(folder.glob("libpapi.so*")):
            return Location(header, folder), []
    for folder in folders:
        if (folder / "libpapi.a").exists():
            return Location(header, folder), [
                f"warning: {folder} has only a static libpapi, and the bindings load libpapi.so. "
                "Build PAPI with --with-shared-lib=yes."
            ]
    return Location(header), [
        f"warning: no libpapi.so was found with {header}. The bindings will load the one under "
        "PAPI_DIR if that is set when they run, and otherwise the system's."
    ]


def _triplet() -> str:
    return str(sysconfig.get_config_var("MULTIARCH") or "")


def _library_folders(header: Path) -> Iterator[Path]:
    for include in header.parents[:2]:
        if include.name == "include":
            prefix = include.parent
            yield from (prefix / "lib", prefix / "lib64", prefix / "lib" / _triplet())
            yield from sorted(prefix.glob("lib/*-linux-*"))
    yield header.parent  # PAPI built in its source folder and not installed


def _pkg_config_header() -> Path | None:
    command = [os.environ.get("PKG_CONFIG") or "pkg-config", "--variable=includedir", "papi"]
    try:
        answer = subprocess.run(command, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return None
    folder = os.fsdecode(answer).strip().replace("\\ ", " ")
    return header_in(Path(folder).absolute()) if folder else None


def _compiler_header(without: tuple[str, ...] = ()) -> Path | None:
    folders = ["/usr/local/include", "/usr/include"]
    if compiler := find_compiler():
        messages = run_preprocessor(compiler, ["-v"], "", without=without).stderr
        if listed := _SEARCH_PATH.search(messages):
            folders = [line.strip() for line in listed[1].splitlines()]
    headers = (Path(folder, "papi.h").absolute() for folder in folders)
    return next((header for header in headers if header.is_file()), None)
