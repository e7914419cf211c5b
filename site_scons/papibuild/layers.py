"""Checks that each folder of the core uses only those before it, and that PAPI stays in its own."""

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

_INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)
_COMMENT_OR_TEXT = re.compile(
    r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""", re.DOTALL
)
# Constants are in upper case, so these are libpapi's table, functions and structs.
_PAPI_ABI = re.compile(r"\b(?:pg_papi|PAPI_[a-z]\w*)\b")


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
    try:
        graphlib.TopologicalSorter(includes).prepare()
    except graphlib.CycleError as error:
        yield f"headers include each other: {', '.join(map(str, error.args[1]))}"
