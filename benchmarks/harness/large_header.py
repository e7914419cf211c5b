"""Makes a PAPI header with several times the declarations, and the overlay that binds them."""

import re
from itertools import count
from pathlib import Path

from papigen import sources
from papigen.model import Function, Parameter

_NAME = re.compile(r"\b(?:PAPIF?|_papi|_dmem)_\w+")
# These endings tell papigen what a name is, so they stay last.
_ENDING = re.compile(r"(_t|_idx|_END|_MASK)?$")
_CODES_APART = 200


def write(header: Path, folder: Path, times: int) -> list[str]:
    """Fills the folder, and gives the arguments with which papigen generates from it."""
    folder.mkdir()
    for file in header.parent.glob("papi*.h"):
        (folder / file.name).write_bytes(file.read_bytes())
    original = header.read_text("latin-1")
    presets = header.with_name("papiStdEventDefs.h").read_text("latin-1")
    declarations = original.replace('#include "papiStdEventDefs.h"', presets)
    copies = [_copy(declarations, number) for number in range(1, times)]
    (folder / "papi.h").write_text("\n".join([original, *copies]), "latin-1")

    model = sources.load(str(folder)).model
    entries = [_entry(function) for function in model.functions if "_copy" in function.name]
    overlay = folder / "overlay.toml"
    overlay.write_text("\n".join(["format = 1", *entries]))
    return ["--papi", str(folder), "--overlay", str(overlay)]


def _copy(text: str, number: int) -> str:
    """The same declarations under new names, with presets and errors that have new codes."""

    def renamed(match: re.Match[str]) -> str:
        mark = f"_COPY{number}" if match[0].removesuffix("_idx").isupper() else f"_copy{number}"
        return _ENDING.sub(rf"{mark}\1", match[0], count=1)

    shift = number * _CODES_APART
    text = re.sub(r"^(#\s*(?:ifndef|define) _PAPI\w*)", rf"\1_{number}", text, flags=re.MULTILINE)
    text = re.sub(r"(_idx\s*=\s*)0\b", rf"\g<1>{shift}", text)
    text = re.sub(r"(#define PAPI_E\w+\s+)(-\d+)", lambda m: f"{m[1]}{int(m[2]) - shift}", text)
    return _NAME.sub(renamed, text)


def _entry(function: Function) -> str:
    """Binds a function unless it has a raw pointer or a callback, as with PAPI's own."""
    start = f"[functions.{function.name}]\n"
    names = (f"argument{index}" for index in count())
    roles = [_role(parameter) for parameter in function.parameters]
    if None in roles:
        return f'{start}withheld = "It takes a raw pointer."\ninstead = "Nothing."'
    listed = ", ".join(f'"{next(names)}{role}"' for role in roles)
    return f'{start}name = "call_{function.name.lower()}"\ndoc = "A copy."\nparams = [{listed}]'


def _role(parameter: Parameter) -> str | None:
    kind = parameter.type
    if kind.base in ("void", "function") or kind.pointers > 1 or "option" in kind.base:
        return None
    if not kind.pointers:
        return None if kind.base.startswith("PAPI_") else ""
    return ": text" if kind.base == "char" else ": out"
