"""Checks that the core's folders, and the files within them, depend on each other in one direction.

It also checks that only libpapi/ names PAPI's structs and functions.
"""

import graphlib
import re
from collections.abc import Iterator
from pathlib import Path

from papibuild.commands import BuildError

LAYERS = [
    "include",
    "base",
    "libpapi",
    "events",
    "counting",
    "selection",
    "sets",
    "system",
    "report",
    "recorder",
    "profile",
    "sampler",
]
# The files of these folders may still call each other in a circle.
_UNORDERED = {"events", "report"}

_INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)
_COMMENT_OR_TEXT = re.compile(
    r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""", re.DOTALL
)
# Constants are in upper case, so these are libpapi's table, functions and structs.
_PAPI_ABI = re.compile(r"\b(?:pg_papi|PAPI_[a-z]\w*)\b")
_DIRECTIVE = re.compile(r"^[ \t]*#(?:.*\\\n)*.*", re.MULTILINE)
_ATTRIBUTE = re.compile(r"__attribute__\s*\(\((?:[^()]|\([^()]*\))*\)\)")
_NAME = re.compile(r"(?<![\w.])(?<!->)[A-Za-z_]\w*")  # not a struct's member
_FUNCTION = re.compile(r"[^(=]*?(\w+)\s*\(.*\)\s*\{", re.DOTALL)
_VARIABLE = re.compile(r"(?!\s*extern\b)[^(=]*\w[\s*]+(\w+)\s*(?:\[.*\]\s*)?[=;]")
_NOT_SHARED = re.compile(r"\b(?:static|typedef|PG_QUICK)\b")


def check(core: Path) -> None:
    if faults := list(_faults(core)):
        raise BuildError("\n".join(faults))


def _faults(core: Path) -> Iterator[str]:
    core = core.resolve()
    includes = {}
    for file in sorted(core.rglob("*.[ch]")):
        name, text = file.relative_to(core), file.read_text()
        if name.parts[0] not in LAYERS:
            yield f"{name} is in no layer; they are {', '.join(LAYERS)}"
            continue
        places = (file.parent, core)
        found = ((place / path).resolve() for path in _INCLUDE.findall(text) for place in places)
        includes[name] = [
            f.relative_to(core) for f in found if f.is_relative_to(core) and f.is_file()
        ]
        allowed = LAYERS[: LAYERS.index(name.parts[0]) + 1]
        for included in includes[name]:
            if included.parts[0] not in allowed:
                yield f"{name} includes {included}, which is in a later layer"
        if name.parts[0] != "libpapi":
            for symbol in sorted(set(_PAPI_ABI.findall(_COMMENT_OR_TEXT.sub("", text)))):
                yield f"{name} uses {symbol}, which only libpapi/ may"
    if circle := _circle(includes):
        yield f"headers include each other: {circle}"
    for layer in LAYERS:
        if layer not in _UNORDERED and (circle := _circle(_uses(core, layer, includes))):
            yield f"files use each other in a circle: {circle}"


def _circle(uses: dict[Path, list[Path]]) -> str:
    """A circle in which each file uses the next, or nothing."""
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        return " -> ".join(map(str, reversed(error.args[1])))
    return ""


def _uses(core: Path, layer: str, includes: dict[Path, list[Path]]) -> dict[Path, list[Path]]:
    """Which files of a folder each one includes, calls or reads. x.c and x.h count as one, x."""
    files = [name for name in includes if name.parent == Path(layer)]
    parsed = {name: _parse((core / name).read_text()) for name in files}
    uses: dict[Path, list[Path]] = {}
    for name, (_, used) in parsed.items():
        others = [f for f, (defined, _) in parsed.items() if defined & used] + includes[name]
        module = name.with_suffix("")
        uses.setdefault(module, []).extend(sorted({f.with_suffix("") for f in others} - {module}))
    return uses


def _parse(source: str) -> tuple[set[str], set[str]]:
    """The names that a C file defines for other files, and the names in its bodies and macros."""
    code = _ATTRIBUTE.sub("", _COMMENT_OR_TEXT.sub(" ", source))
    macros = (line for line in _DIRECTIVE.findall(code) if "define" in line)
    defined, used = set(), set(_NAME.findall(" ".join(macros)))
    depth = 0
    for piece in re.findall(r"[^{};]*[{};]", _DIRECTIVE.sub("", code)):
        if depth > 0:
            used.update(_NAME.findall(piece))
        else:
            used.update(_NAME.findall(piece.partition("=")[2]))
            definition = _FUNCTION.match(piece) or _VARIABLE.match(piece)
            if definition and not _NOT_SHARED.search(piece[: definition.start(1)]):
                defined.add(definition[1])
        depth += piece.endswith("{") - piece.endswith("}")
    return defined, used
