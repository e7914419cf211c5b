"""The folder in which new files wait, and what a run that was killed leaves there."""

import contextlib
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from papigen import manifest
from papigen.files import read_existing

_PREFIX = ".papigen-staging-"


@contextlib.contextmanager
def staging_folder(folder: Path, changes: Mapping[str, bytes | None]) -> Iterator[Path]:
    """Gives a folder that lists the changes about to be made. None stands for a removal."""
    digests = {name: "" if new is None else manifest.digest(new) for name, new in changes.items()}
    digests.pop(manifest.NAME, None)
    with tempfile.TemporaryDirectory(prefix=_PREFIX, dir=folder) as name:
        _replace_manifest(Path(name), Path(name), digests)
        yield Path(name)


def leftovers(folder: Path) -> list[Path]:
    """Returns the staging folders of runs that were killed, if none is running."""
    found = folder.glob(f"{_PREFIX}*")
    return sorted(path for path in found if path.is_dir() and not path.is_symlink())


def recover(folder: Path, *, never_owned: str) -> None:
    """Enters in the manifest what killed runs had written. It may itself be killed at any point."""
    for staging in leftovers(folder):
        changes = manifest.read(staging)
        recorded = manifest.read(folder)
        for name, digest in changes.items():
            found = read_existing(folder / name)
            is_written = found is not None and manifest.digest(found) == digest
            if is_written and not name.startswith(never_owned):
                recorded[name] = digest
        if changes:
            _replace_manifest(folder, staging, recorded)
        remove_empty_parents(folder, changes)
        shutil.rmtree(staging)


def remove_empty_parents(folder: Path, names: Iterable[str]) -> None:
    """Removes the folders that nothing but these files had kept in use."""
    for name in names:
        for parent in Path(name).parents[:-1]:
            remove_if_empty(folder / parent)


def remove_if_empty(folder: Path) -> None:
    """Removes a folder, unless something is in it."""
    with contextlib.suppress(OSError):
        folder.rmdir()


def _replace_manifest(folder: Path, staging: Path, digests: Mapping[str, str]) -> None:
    draft = staging / "draft"
    draft.write_bytes(manifest.dumps(digests))
    draft.replace(folder / manifest.NAME)
