"""Turns the steps of the build into SCons nodes."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from SCons.Errors import BuildError as SConsBuildError
from SCons.Errors import UserError
from SCons.Script import COMMAND_LINE_TARGETS, Action, DefaultEnvironment

from papibuild import sanitizers, tree
from papibuild.commands import BuildError
from papibuild.language import Product, Step
from papibuild.languages import LANGUAGES
from papibuild.layout import ROOT, Layout

Nodes = Any

_SETTINGS = {"papi", "prefix", "build", "tree", "releases", "rows", "only", "variant"}
_TOOL_VARIABLES = ["CC", "CFLAGS", "CPPFLAGS", "LDFLAGS"]
_TOOL_VARIABLES += [name for language in LANGUAGES.values() for name in language.variables]
_RECIPES = ["layout.py", "products.py", "sanitizers.py"]


class Graph:
    def __init__(self, settings: Mapping[str, str]) -> None:
        for unknown in settings.keys() - _SETTINGS:
            raise UserError(f"unknown setting {unknown}=; see ./sconsw --help")
        self.only = [word for word in settings.get("only", "").split(",") if word]
        self.variants = _variants(settings.get("variant"))
        self.prefix = _path(settings.get("prefix"))
        if "install" in COMMAND_LINE_TARGETS and self.prefix is None:
            raise UserError("say where to install: ./sconsw install prefix=DIR")
        papi = _path(settings.get("papi") or os.environ.get("PAPI_DIR"))
        if papi and not (papi / "include/papi.h").is_file():
            raise UserError(
                f"{papi}/include/papi.h does not exist. "
                "papi= and PAPI_DIR name the prefix in which PAPI is installed."
            )
        build = _path(settings.get("build")) or ROOT / "build"
        self.layout = Layout(build, papi, _path(settings.get("tree")))

        sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
        self._env = DefaultEnvironment(tools=[])
        build.mkdir(parents=True, exist_ok=True)
        self._env.SConsignFile(str(build / "sconsign"))
        tools = [os.environ.get(name) for name in _TOOL_VARIABLES]
        self._configuration = self._env.Value(
            repr([self.layout, self.layout.headers_digest, tools])
        )

    def tree_parts(self) -> dict[str, Nodes]:
        """A node for each part of the generated tree, which changes only when that part does."""
        files = [tree.digest_file(self.layout, part) for part in tree.PARTS]
        inputs = [] if self.layout.given_tree else tree.generator_inputs()
        nodes = self._command(files, [inputs], self._action(tree.generate, "Generating"))
        if not tree.digests_are_current(self.layout):
            self._env.AlwaysBuild(nodes)
        return dict(zip(tree.PARTS, nodes, strict=True))

    def product(
        self, name: str, step: Step, files: Sequence[Path], *inputs: Nodes, is_quiet: bool = False
    ) -> Nodes:
        """Files that the step makes again when an input, the PAPI or a tool's flags change."""
        recipes = [Path(__file__).with_name(recipe) for recipe in _RECIPES]
        action = self._action(step, None if is_quiet else f"Building {name}")
        nodes = self._command(files, [inputs, recipes], action)
        self._env.Alias(name, nodes)
        return nodes

    def language_product(self, name: str, language: str, made: Product, *inputs: Nodes) -> Nodes:
        """The same for a product of a language's record."""
        record = Path(__file__).with_name("languages") / f"{language}.py"
        files = made.results(self.layout)
        return self.product(name, made.build, files, inputs, list(made.sources), record)

    def task(self, name: str, step: Step, *inputs: Nodes) -> None:
        """A step that runs whenever it is asked for."""
        alias = self._env.Alias(name, self._nodes(inputs), self._action(step, None))
        self._env.AlwaysBuild(alias)
        # Tasks share the terminal, so they take turns.
        self._env.SideEffect(str(self.layout.build / "terminal"), alias)

    def _command(self, files: Sequence[Path], inputs: Nodes, action: Any) -> Nodes:
        sources = [self._configuration, *self._nodes(inputs)]
        return self._env.Command(self._nodes(files), sources, action)

    def _nodes(self, items: Nodes) -> Nodes:
        flat = self._env.Flatten(items)
        return [self._env.File(str(item)) if isinstance(item, Path) else item for item in flat]

    def _action(self, step: Step, message: str | None) -> Any:
        return Action(_Call(step, self.layout), cmdstr=message)


class _Call:
    """A step in the form that SCons calls."""

    def __init__(self, step: Step, layout: Layout) -> None:
        self._run: Callable[[], None] = lambda: step(layout)

    def __call__(self, target: Nodes, source: Nodes, env: Any) -> Any:
        try:
            self._run()
        except BuildError as error:
            return SConsBuildError(errstr=str(error))
        return 0


def _variants(name: str | None) -> list[sanitizers.Variant]:
    chosen = [each for each in sanitizers.VARIANTS if name in (None, each.name)]
    if not chosen:
        known = ", ".join(each.name for each in sanitizers.VARIANTS)
        raise UserError(f"unknown variant={name}; choose from {known}")
    return chosen


def _path(text: str | None) -> Path | None:
    return Path(os.path.abspath(os.path.expanduser(text))) if text else None
