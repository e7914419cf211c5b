"""Assembles an output tree in memory: the hand-written files, and the rendered ones."""

import importlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, cast

from papigen import __version__
from papigen.adapters import plan_adapters
from papigen.bind import bind
from papigen.data import data_root
from papigen.interface import Interface
from papigen.model import Location, Model
from papigen.overlay import load_overlay
from papigen.render import BANNER, Options
from papigen.targets import c, reference

_LITTER_FOLDERS = ("build", "dist", "__pycache__")
_LITTER_SUFFIXES = (".egg-info", ".pyc", ".o", ".so", ".class", ".jar", ".orig", "~")
_DEFAULT_GO_IMPORT = b'"papigen/'


class Target(Protocol):
    """What the module papigen.targets.<language> provides.

    A language that does not keep C's names also has `public_name(operation)`, for the reference.
    """

    def render(self, interface: Interface, options: Options) -> dict[str, str]:
        """The language's generated files, by their path in the tree."""


@dataclass(frozen=True)
class Tree:
    """Files by their path in the tree, and what the user should know about them."""

    generated: dict[str, bytes]
    copied: dict[str, bytes]
    notes: list[str]


def build_tree(
    model: Model,
    location: Location,
    *,
    known: Sequence[Model],
    languages: Sequence[str],
    overlays: Sequence[Path],
    go_module: str,
) -> Tree:
    """The core, which runs on the known releases, and the bindings for these languages."""
    overlay = load_overlay(overlays)
    binding = bind(model, overlay)
    adapters = plan_adapters(binding, overlay, known)
    options = Options(go_module, __version__)
    targets = {
        language: cast("Target", importlib.import_module(f"papigen.targets.{language}"))
        for language in languages
        if language != "c"
    }
    rendered = c.render(binding, adapters, location, options)
    for target in targets.values():
        rendered |= target.render(binding.interface, options)
    namers = {name: it.public_name for name, it in targets.items() if hasattr(it, "public_name")}
    rendered |= reference.render(binding.interface, namers)
    generated = {path: text.encode(errors="surrogateescape") for path, text in rendered.items()}
    copied = dict(_hand_written(languages, go_module))
    return Tree(generated, copied, [*binding.notes, *adapters.notes])


def _hand_written(languages: Sequence[str], go_module: str) -> Iterator[tuple[str, bytes]]:
    root = data_root()
    yield "LICENSE", (root / "LICENSE").read_bytes()
    for folder in ("c_core", *(f"bindings/{language}" for language in sorted(languages))):
        for path in _files_under(root / folder):
            content = path.read_bytes()
            # The checkout also holds the files rendered from its snapshots.
            if BANNER.encode() in b"".join(content.split(b"\n", 3)[:3]):
                continue
            if path.suffix == ".go":
                if "go" not in languages:
                    continue
                content = content.replace(_DEFAULT_GO_IMPORT, f'"{go_module}/'.encode())
            yield path.relative_to(root).as_posix(), content


def _files_under(top: Path) -> Iterator[Path]:
    for folder, subfolders, names in os.walk(top):
        subfolders[:] = sorted(
            name for name in subfolders if name not in _LITTER_FOLDERS and _is_source(name)
        )
        yield from (Path(folder, name) for name in sorted(names) if _is_source(name))


def _is_source(name: str) -> bool:
    return not name.startswith(".") and not name.endswith(_LITTER_SUFFIXES)
