"""Checks that the Python package's imports go one way, and form no circle."""

import ast
import graphlib
from collections.abc import Iterator
from pathlib import Path

from papibuild.commands import BuildError

# Each may import only those before it. The binding is every module outside them.
LAYERS = ["the binding", "_reports", "_pages", "_compare", "_simulation", "_cli", "_pytest"]
_ENTRY_POINTS = {"__main__": "_cli", "pytest_plugin": "_pytest"}

# Methods such as Report.read, html and to_pandas load these when they are called. What they load
# never imports them in turn, so this makes no circle.
_LOADED_BY_METHODS = {
    "_measure": {"_pages"},
    "_profiler": {"_pages"},
    "_report": {"_pages", "_reports"},
}


def check(package: Path) -> None:
    if faults := list(_faults(package)):
        raise BuildError("\n".join(faults))


def _layer(module: str) -> str:
    top = module.partition(".")[0]
    return _ENTRY_POINTS.get(top, top if top in LAYERS else LAYERS[0])


def _imported(tree: ast.AST, modules: set[str]) -> set[str]:
    """Those for annotations and those within functions count too. `papi` itself is __init__."""
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            inner = {f"{node.module}.{alias.name}" for alias in node.names}
            names |= inner if inner & modules else {str(node.module)}
    return {name.partition(".")[2] or "__init__" for name in names & modules}


def _faults(package: Path) -> Iterator[str]:
    files = {
        ".".join(file.relative_to(package).with_suffix("").parts).removesuffix(".__init__"): file
        for file in sorted(package.rglob("*.py"))
    }
    modules = {"papi", "papi._papi", *(f"papi.{name}" for name in files)}
    graph = {}
    for name, file in files.items():
        tree = ast.parse(file.read_text())
        graph[name] = _imported(tree, modules)
        on_loading = [node for node in tree.body if not isinstance(node, ast.ClassDef)]
        always = _imported(ast.Module(on_loading, []), modules)
        for other in sorted(graph[name]):
            is_excused = other not in always and _layer(other) in _LOADED_BY_METHODS.get(name, ())
            if LAYERS.index(_layer(other)) > LAYERS.index(_layer(name)) and not is_excused:
                yield f"{name} imports {other}, which is in a later layer"
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        yield f"modules import each other: {', '.join(error.args[1])}"
