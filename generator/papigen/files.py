"""Reads the files that users name, within a size limit and whatever their encoding."""

import codecs
import stat
from pathlib import Path

from papigen.errors import InputError

_MAX_BYTES = 8_000_000


def read_input(path: Path) -> bytes:
    """Returns the contents of a header or a snapshot."""
    cure = "Give PAPI's own papi.h, or a snapshot made by 'papigen inspect --json'."
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise InputError("not a regular file", cure, file=path)
        if status.st_size > _MAX_BYTES:
            raise InputError(
                f"the file is too large: {status.st_size:,} bytes, and the limit is 8 MB",
                cure,
                file=path,
            )
        return path.read_bytes()
    except OSError as error:
        raise InputError(
            f"cannot read the file: {error.strerror}",
            "Check its path and its permissions.",
            file=path,
        ) from error


def read_existing(path: Path) -> bytes | None:
    """Returns the contents of a file in an output folder, or None if it is no regular file."""
    if not path.is_file():
        return None
    if (size := path.stat().st_size) > _MAX_BYTES:
        raise InputError(
            f"papigen wrote no such file: it has {size:,} bytes, and the limit is 8 MB",
            "Move it away, or choose another --out.",
            file=path,
        )
    return path.read_bytes()


def decode(data: bytes) -> str:
    """Returns text with Unix line ends and no byte-order mark."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = data.decode("utf-16", "replace").encode()
    # Line by line, because a file that many have edited can mix encodings.
    return "\n".join(map(_decode_line, data.removeprefix(codecs.BOM_UTF8).splitlines()))


def _decode_line(line: bytes) -> str:
    try:
        return line.decode()
    except UnicodeDecodeError:
        return line.decode("latin-1")
