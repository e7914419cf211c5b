"""Lets the matrix's private copy of a library that was built on glibc 2.38 load on an older one.

Debian's PAPI 7.1 needs 2.38 only for __isoc23_strtol and its kin, which differ from the plain
functions in accepting "0b" numbers. Pointing those imports at the plain functions changes no code.
"""

import os
import re
import struct
from pathlib import Path

from papibuild.commands import output

C23_VERSION = "GLIBC_2.38"

# Elf_Vernaux: the hash and name of a version, with the index by which symbols refer to it.
_NEEDED_VERSION = struct.Struct("=IHHI")


def rebind(library: Path) -> None:
    """Rewrites the library's imports in place. Does nothing if it has no need of glibc 2.38."""
    entries = _needed_versions(library)
    if C23_VERSION not in entries:
        return
    oldest = min(entries, key=lambda name: [int(part) for part in re.findall(r"\d+", name)])
    data = bytearray(library.read_bytes())
    name_hash, _, _, name = _NEEDED_VERSION.unpack_from(data, entries[oldest])
    _, flags, index, _ = _NEEDED_VERSION.unpack_from(data, entries[C23_VERSION])
    _NEEDED_VERSION.pack_into(data, entries[C23_VERSION], name_hash, flags, index, name)
    library.write_bytes(re.sub(rb"__isoc23_(\w+)", lambda m: m[1].ljust(len(m[0]), b"\0"), data))


def _needed_versions(library: Path) -> dict[str, int]:
    """The file offset of each entry that asks for a version of libc."""
    listing = output(["readelf", "-V", library], {**os.environ, "LC_ALL": "C"})
    section = listing.partition(".gnu.version_r")[2]
    start = int(re.findall(r"Offset: (0x\w+)", section)[0], 16)
    libc = section.partition("File: libc.so")[2].partition("File:")[0]
    return {name: start + int(at, 16) for at, name in re.findall(r"(0x\w+): +Name: (\S+)", libc)}
