"""The record, kept in an output folder, of the files that papigen wrote there."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from papigen.errors import InputError
from papigen.files import read_existing

NAME = ".papigen-manifest.json"
_FORMAT = 1


def digest(content: bytes) -> str:
    """Returns what the manifest records of a file's content."""
    return hashlib.sha256(content).hexdigest()


def dumps(digests: Mapping[str, str]) -> bytes:
    """Returns the manifest of the files with these relative paths and digests."""
    data = {"format": _FORMAT, "files": dict(sorted(digests.items()))}
    return f"{json.dumps(data, indent=2)}\n".encode()


def read(folder: Path) -> dict[str, str]:
    """Returns the digest of each file that papigen wrote in `folder`."""
    path = folder / NAME
    if not path.exists():
        return {}
    cure = "Restore it, or generate into an empty folder."
    try:
        data = json.loads(read_existing(path) or b"")
    except (ValueError, RecursionError) as error:
        line = getattr(error, "lineno", 0)
        raise InputError("the manifest is not valid JSON", cure, file=path, line=line) from error
    if not isinstance(data, dict) or data.get("format") != _FORMAT:
        raise InputError(
            f"not a manifest of format {_FORMAT}, which this papigen reads",
            "Upgrade papigen, or generate into an empty folder.",
            file=path,
        )
    files = data.get("files")
    if not isinstance(files, dict):
        raise InputError('the manifest has no "files"', cure, file=path)
    for name, recorded in files.items():
        if not _is_inside(name) or not isinstance(recorded, str):
            raise InputError(f"the manifest's entry {name!r} is damaged", cure, file=path)
    return files


def _is_inside(name: str) -> bool:
    path = PurePosixPath(name)
    is_plain = name.isprintable() and str(path) == name and name != "."
    return is_plain and not path.is_absolute() and ".." not in path.parts
