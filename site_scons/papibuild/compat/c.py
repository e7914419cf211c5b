"""Compares two installed C libraries: the binary with abidiff, and the headers by declaration."""

from collections.abc import Iterator
from pathlib import Path

from papibuild.commands import attempt
from papibuild.compat.headers import declarations, lost

# The ways in which programs include the headers.
_USES = [
    ("papigen.h", "-xc", "-std=c11"),
    ("papigen_region.h", "-xc++", "-std=c++17"),
    ("papiwrapper.h", "-xc++", "-std=c++17"),
    ("papiwrapper.h", "-xc++", "-std=c++17", "-DNOPAPIW"),
]


def breaks(old: Path, new: Path, papi: Path | None = None) -> Iterator[str]:
    """Compares two install prefixes."""
    libraries = [prefix / "lib/libpapigen.so" for prefix in (old, new)]
    done = attempt(["abidiff", "--no-added-syms", "--fail-no-debug-info", *libraries])
    if done.returncode != 0:
        yield f"abidiff ended with status {done.returncode}\n{done.stdout}"
    lines: set[str] = set()
    for header, *language in _USES:
        flags = [*language, f"-I{papi}/include"] if papi else language
        before, after = (declarations(prefix / "include" / header, flags) for prefix in (old, new))
        lines |= lost(before, after)
    yield from (f"removed or changed in the headers: {line}" for line in sorted(lines))
