"""Spelling of names and docs, shared by every target."""

import re
from functools import cache

from papigen.model import Declaration

_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


@cache
def snake_case(name: str) -> str:
    """`CmpIdx` and `TLBInfo` become `cmp_idx` and `tlb_info`."""
    return _WORD_START.sub("_", name).lower()


def pascal_case(name: str) -> str:
    """`get_real_cyc` becomes `GetRealCyc`."""
    return "".join(word[:1].upper() + word[1:] for word in name.split("_"))


def camel_case(name: str) -> str:
    """`get_real_cyc` becomes `getRealCyc`."""
    pascal = pascal_case(name)
    return pascal[:1].lower() + pascal[1:]


def without_prefix(name: str, prefix: str = "PAPI_") -> str:
    """Drops the prefix, unless what is left could not be a name in every language."""
    rest = name.removeprefix(prefix)
    return rest if rest[:1].isalpha() else name


def one_line(text: str) -> str:
    """The text with its white space collapsed and nothing unprintable."""
    if not text.isprintable():
        text = "".join(c if c.isprintable() else " " for c in text)
    return " ".join(text.split())


def sentence(doc: str) -> str:
    """The doc with a capital and a full stop. An empty doc stays empty."""
    if not doc:
        return doc
    # "libpapi" and names such as "uTLB" keep their own spelling.
    first = doc.split()[0]
    capital = doc[0].upper() if first.islower() and first != "libpapi" else doc[0]
    return capital + doc[1:] + ("" if doc.endswith((".", "?", "!")) else ".")


def wrap(text: str, width: int) -> list[str]:
    """The text as lines, broken at spaces only."""
    lines: list[str] = []  # textwrap takes ten times as long
    for word in text.split():
        if lines and len(lines[-1]) + 1 + len(word) <= width:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines


def describe(doc: str, declaration: Declaration, releases: tuple[str, ...]) -> str:
    """The overlay's doc or else the header's, and which of the releases have the declaration."""
    text = one_line(doc or declaration.comment)
    having = declaration.releases
    if not having:
        return text
    is_still_there = having == releases[-len(having) :]
    note = f"since PAPI {having[0]}" if is_still_there else f"only in PAPI {', '.join(having)}"
    if text.endswith("."):
        return f"{text} {sentence(note)}"
    return f"{text} ({note})" if text else note
