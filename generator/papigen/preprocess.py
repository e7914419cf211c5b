"""Turns a header into plain C and a list of expanded macros, with the system preprocessor.

System headers are replaced by empty stubs, so the result is the same for every target machine.
"""

import os
import re
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from papigen.compiler import LimitError, find_compiler, run_preprocessor
from papigen.errors import InputError
from papigen.files import read_input

PREFIXES = ("PAPI_", "PAPIF_")
REINSTALL = "Give the complete papi.h of a PAPI installation, or reinstall PAPI."

# Stubs for other system headers are added when the preprocessor misses them.
_USUAL_STUBS = ("sys/types.h", "limits.h", "signal.h", "stddef.h", "stdint.h")
_MOST_STUBS = 100
_ENTRY = "papigen_entry.h"
_PRELUDE = """\
#define __attribute__(x)
#define __asm__(x)
#define __extension__
#define __inline inline
#define __inline__ inline
#define __restrict
#define __restrict__
#define CHAR_BIT 8
#define UCHAR_MAX 255
#define SHRT_MAX 32767
#define USHRT_MAX 65535
#define INT_MAX 2147483647
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 4294967295U
#define LLONG_MAX 9223372036854775807LL
#define LLONG_MIN (-LLONG_MAX - 1)
#define ULLONG_MAX 18446744073709551615ULL
"""

_LINE_MARKER = re.compile(r'# (\d+) "(.*)"[ \d]*$')
_DEFINITION = re.compile(r"#(define|undef) (\w+)(\(?)(.*)")
_ERROR = re.compile(r"^(.+?):(\d+):(?:\d+:)? (?:fatal )?error: (.*)", re.MULTILINE)
_NOT_FOUND = re.compile(r"(.+): No such file or directory|'(.+)' file not found.*")
_SYSTEM_HEADER = re.compile(r"(?:[\w-]+/)*[\w-]+\.h")
_PROBE = "papigen_probe"


@dataclass(frozen=True)
class Origin:
    """A line of a header. `order` rises through all headers as the compiler reads them."""

    file: Path
    line: int
    order: int


@dataclass(frozen=True)
class Macro:
    """An object-like macro: its text as written, and with all macros in it expanded."""

    name: str
    body: str
    expansion: str
    origin: Origin


@dataclass(frozen=True)
class Preprocessed:
    """Lines of C with no comment or directive, where each came from, and PAPI's macros."""

    lines: list[str]
    origins: list[Origin]
    macros: list[Macro]


def preprocess(header: Path) -> Preprocessed:
    """Preprocesses `header`, whose path is absolute, and the PAPI headers that it includes."""
    _check_is_text(header)
    with tempfile.TemporaryDirectory(prefix="papigen-") as stubs:
        preprocessor = _Preprocessor(header, Path(stubs))
        try:
            lines, origins, definitions = _split(preprocessor.run(["-dD"], ""))
            probes = "".join(f"{_PROBE} {name}\n" for name in definitions)
            expansions = preprocessor.run(["-P"], probes).split(_PROBE)[1:]
        except LimitError as error:
            raise InputError(
                f"expanding its macros and includes takes more than the limit of {error.limit}",
                REINSTALL,
                file=header,
            ) from None
    macros = [
        Macro(name, body, expansion.strip(), origin)
        for (name, (body, origin)), expansion in zip(definitions.items(), expansions, strict=True)
    ]
    return Preprocessed(lines, origins, macros)


def _check_is_text(header: Path) -> None:
    data = read_input(header)
    if not data.strip():
        raise InputError("the header is empty", REINSTALL, file=header, line=1)
    if b"\0" in data:
        raise InputError(
            "not a C header: it holds NUL bytes, as binary and UTF-16 files do",
            "Give PAPI's papi.h, saved as UTF-8 or ASCII.",
            file=header,
            line=data.count(b"\n", 0, data.index(b"\0")) + 1,
        )
    if set(str(header)) & set('"\r\n'):
        raise InputError(
            "C cannot include a path that holds a double quote or a line break",
            "Rename the folder, or name it through a symbolic link.",
            file=header,
        )


class _Preprocessor:
    """Runs the preprocessor on one header, with a folder of stubs as its only system path."""

    def __init__(self, header: Path, stubs: Path) -> None:
        compiler = find_compiler()
        if compiler is None:
            raise InputError(
                "reading a header needs a C compiler, and none of cc, gcc and clang was found",
                "Install GCC or Clang, set CC, or name a known release, as in '--papi 7.2'.",
                file=header,
            )
        self._compiler = compiler
        self._header = header
        self._stubs = stubs
        for name in _USUAL_STUBS:
            self._write_stub(name, "")
        self._write_stub(_ENTRY, f'{_PRELUDE}#include "{header}"\n')

    def run(self, flags: Iterable[str], epilogue: str) -> str:
        for _ in range(_MOST_STUBS + 1):
            done = run_preprocessor(
                self._compiler,
                [*flags, "-w", "-nostdinc", "-I."],
                f"#include <{_ENTRY}>\n{epilogue}",
                without=("CPATH", "C_INCLUDE_PATH"),
                folder=self._stubs,
            )
            if done.returncode == 0 and done.stdout:
                return done.stdout
            self._recover(done.stderr)
        raise LimitError(f"{_MOST_STUBS} system headers")

    def _recover(self, messages: str) -> None:
        """Supplies the header that the preprocessor missed, or else reports its error."""
        error = _ERROR.search(messages)
        if error is None:
            said = messages.strip().partition("\n")[0] or "it printed nothing"
            raise InputError(
                f"the C compiler '{self._compiler[0]}' could not preprocess the header: {said}",
                "Set CC to a working GCC or Clang.",
                file=self._header,
            )
        file, line, problem = Path(error[1]), int(error[2]), error[3]
        if not file.is_absolute():
            file, line = self._header, 0
        if missing := _NOT_FOUND.fullmatch(problem):
            name = missing[1] or missing[2]
            if self._supply(name):
                return
            problem = f"it includes {name}, which is not in {self._header.parent}"
        elif "unterminated" in problem:
            problem += ": the file looks truncated"
        raise InputError(problem, REINSTALL, file=file, line=line)

    def _supply(self, name: str) -> bool:
        if not _SYSTEM_HEADER.fullmatch(name) or (self._stubs / name).exists():
            return False
        if "papi" not in name.lower():
            self._write_stub(name, "")
            return True
        # Debian keeps the headers that configure writes in a folder for each architecture.
        folder = self._header.parent
        for path in (folder / name, *sorted(folder.glob(f"*-linux-*/{name}"))):
            if path.is_file():
                self._write_stub(name, f'#include "{path}"\n')
                return True
        return False

    def _write_stub(self, name: str, text: str) -> None:
        path = self._stubs / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(os.fsencode(text))


def _split(output: str) -> tuple[list[str], list[Origin], dict[str, tuple[str, Origin]]]:
    """Separates code from definitions. Only the real headers have absolute paths."""
    lines: list[str] = []
    origins: list[Origin] = []
    definitions: dict[str, tuple[str, Origin]] = {}
    file: Path | None = None
    number = 0
    for order, text in enumerate(output.split("\n")):
        number += 1
        if marker := _LINE_MARKER.match(text):
            name = _unescape(marker[2])
            file = Path(name) if name.startswith("/") else None
            number = int(marker[1]) - 1
        elif file is None or not text.strip():
            continue
        elif not text.lstrip().startswith("#"):
            lines.append(text)
            origins.append(Origin(file, number, order))
        elif definition := _DEFINITION.match(text):
            directive, name, has_parameters, body = definition.groups()
            definitions.pop(name, None)
            if directive == "define" and not has_parameters and name.startswith(PREFIXES):
                definitions[name] = (body.strip(), Origin(file, number, order))
    return lines, origins, definitions


def _unescape(quoted: str) -> str:
    return os.fsdecode(os.fsencode(quoted).decode("unicode_escape").encode("latin-1"))
