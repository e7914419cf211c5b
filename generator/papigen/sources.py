"""Resolves the command line's SOURCE arguments to models."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from papigen import locate, snapshot
from papigen.errors import InputError
from papigen.files import decode, read_input
from papigen.merge import merge
from papigen.model import Location, Model


@dataclass(frozen=True)
class Source:
    """The model of one header or snapshot, and what the user should be told about it."""

    path: Path
    model: Model
    is_header: bool
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Resolved:
    """What a tree is generated from."""

    model: Model
    location: Location
    notes: tuple[str, ...]
    # Each release that the tree is to run on, oldest first.
    known: tuple[Model, ...]


def load(argument: str) -> Source:
    """Loads an install prefix, an include folder, a header, a snapshot or a known release."""
    return _read(_path_of(argument))


def load_installed() -> Source:
    """Loads the installed PAPI, or on a machine without one the newest known release."""
    if header := locate.installed_header():
        return _read(header)
    release, path = list(snapshot.bundled().items())[-1]
    return Source(path, _read(path).model, is_header=False, notes=(_no_papi([release]),))


def resolve(arguments: Sequence[str]) -> Resolved:
    """Merges the sources. With none, uses the installed PAPI, or else every known release."""
    notes: list[str] = []
    if arguments:
        paths = [_path_of(argument) for argument in arguments]
    elif header := locate.installed_header():
        paths = [header]
    else:
        paths = list(snapshot.bundled().values())
        notes.append(_no_papi(list(snapshot.bundled())))
    sources = _one_for_each_release([_read(path) for path in paths])
    notes += [note for source in sources for note in source.notes]
    location = Location()
    if len(sources) == 1 and sources[0].is_header:
        location, warnings = locate.location_of(sources[0].path)
        notes += warnings
    models = [source.model for source in sources]
    return Resolved(merge(models), location, tuple(notes), _with_bundled(models))


def _with_bundled(models: Sequence[Model]) -> tuple[Model, ...]:
    by_release = {model.releases[0]: model for model in models}
    for release, path in snapshot.bundled().items():
        if release not in by_release:
            by_release[release] = _read(path).model
    return tuple(by_release[release] for release in sorted(by_release, key=snapshot.release_key))


def _no_papi(releases: Sequence[str]) -> str:
    return (
        "no installed PAPI was found through PAPI_DIR, pkg-config or the C compiler: "
        f"using the bundled snapshot{'s' * (len(releases) > 1)} of PAPI {', '.join(releases)}"
    )


def _path_of(argument: str) -> Path:
    known = snapshot.bundled()
    if argument in known:
        return known[argument]
    cure = (
        "Give an install prefix, an include folder, a papi.h, a snapshot file, "
        f"or a known release: {', '.join(known)}."
    )
    if not argument:
        raise InputError("the name of a PAPI source is empty", cure)
    # The shell leaves the tilde of --papi=~/papi alone.
    path = Path(os.path.expanduser(argument)).absolute()
    if ".." in path.parts:
        path = path.resolve()
    if path.is_dir():
        if header := locate.header_in(path):
            return header
        raise InputError("this folder has no papi.h and no include/papi.h", cure, file=argument)
    if path.exists():
        return path
    if snapshot.RELEASE.match(argument):
        raise InputError(f"there is no snapshot of PAPI {argument}, and no such file", cure)
    raise InputError("no such file or folder", cure, file=argument)


def _read(path: Path) -> Source:
    text = decode(read_input(path))
    if path.suffix.lower() == ".json" or (path.suffix != ".h" and text.lstrip().startswith("{")):
        return Source(path, snapshot.loads(text, path), is_header=False)
    from papigen.parse import parse_header  # pycparser is slow to import

    model, notes = parse_header(path)
    return Source(path, model, is_header=True, notes=tuple(notes))


def _one_for_each_release(sources: Sequence[Source]) -> list[Source]:
    by_release: dict[str, Source] = {}
    for source in sources:
        (release,) = source.model.releases
        first = by_release.setdefault(release, source)
        if first is source:
            continue
        if snapshot.dumps(first.model) != snapshot.dumps(source.model):
            raise InputError(
                f"{first.path} and {source.path} are both PAPI {release}, and they differ",
                "Give one source for each release. 'papigen diff' shows how they differ.",
            )
        if source.is_header and not first.is_header:
            by_release[release] = source
    return list(by_release.values())
