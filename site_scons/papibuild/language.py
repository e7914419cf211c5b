"""The record that tells the build how to compile, lint and test a language."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from papibuild.commands import Command
from papibuild.layout import Layout
from papibuild.selection import Selection

Step = Callable[[Layout], None]


@dataclass(frozen=True)
class Product:
    """Files that a step makes."""

    build: Step
    results: Callable[[Layout], Sequence[Path]]
    sources: Sequence[Path] = ()  # what it reads outside the generated tree


@dataclass(frozen=True, kw_only=True)
class Language:
    """It gives the targets NAME and test-NAME, and a part in each target that spans languages."""

    name: str
    package: Product
    test: Callable[[Selection], str]
    # Builds the demo into a folder, and gives the command that runs it.
    example: Callable[[Layout, Path], Command]
    lint: Mapping[str, Step] = field(default_factory=dict)
    reformat: Callable[[], None] = lambda: None
    compiled_tests: Product | None = None  # its target is NAME-tests
    # Adds to an installed C library, given its prefix.
    install: Callable[[Layout, Path], None] | None = None
    # What this machine lacks to build it, as a sentence. `install` then prints that and goes on.
    obstacle: Callable[[], str] = lambda: ""
    # The package links libpapigen.so, in place of compiling the core into itself.
    links_library: bool = False
    # Paths of the generated tree that belong to it, beside bindings/NAME.
    other_paths: Sequence[str] = ()
    # Environment variables whose change calls for a new build.
    variables: Sequence[str] = ()
