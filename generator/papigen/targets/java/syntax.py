"""How names, comments and long lines are written in Java."""

from collections.abc import Iterable, Sequence
from functools import cache

from papigen.data import data_root
from papigen.naming import camel_case, sentence, wrap

WIDTH = 100


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_KEYWORDS = _words(
    """_ abstract assert boolean break byte case catch char class const continue default do double
    else enum extends false final finally float for goto if implements import instanceof int
    interface long native new null package private protected public return short static strictfp
    super switch synchronized this throw throws transient true try void volatile while yield"""
)
# What every object has, and what Resource and Papi add by hand.
_TAKEN_METHODS = _words(
    """bufferLength clone closed equals finalize getClass hashCode isAvailable isInit measure
    mostCounts notify notifyAll toString wait"""
)
# What generated bodies declare or use.
_TAKEN_VARIABLES = _words("in other result scratch")
# A class of the package would hide these from the binding's code, or clash with them in a program.
_TAKEN_TYPES = _words(
    """Arrays AutoCloseable Boolean Character Class Collection Collections Constants Double Enum
    Error Exception Float Integer List Long Map Math Module Native Object Objects Optional Override
    Package Papi Process Record Runnable Runtime Set String System Thread Throwable"""
)


@cache
def hand_written_classes() -> frozenset[str]:
    """The classes of the package that are not generated."""
    binding = data_root() / "bindings" / "java"
    return frozenset(
        path.stem for folder in ("src", "compat") for path in binding.glob(f"{folder}/papi/*.java")
    )


def class_name(name: str) -> str:
    """The class for a group or a record."""
    return f"Papi{name}" if name in _TAKEN_TYPES or name in hand_written_classes() else name


def method_name(name: str) -> str:
    """The method for an operation or a field."""
    return _avoiding(camel_case(name), _TAKEN_METHODS)


def variable_name(name: str) -> str:
    """The parameter or field for an argument."""
    return _avoiding(camel_case(name), _TAKEN_VARIABLES)


def constant_name(name: str) -> str:
    """The enum constant for a member."""
    return _avoiding(name, frozenset({"UNRECOGNIZED", "symbol"}))


def _avoiding(name: str, taken: frozenset[str]) -> str:
    if not name[:1].isalpha():
        return f"_{name}_"
    return f"{name}_" if name in _KEYWORDS or name in taken else name


def escape(text: str) -> str:
    """The text as Javadoc that shows it as it is. javac reads `\\u` even in a comment."""
    return "".join(c if " " <= c <= "~" and c not in "&<>@{}*\\" else _entity(c) for c in text)


def _entity(character: str) -> str:
    named = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
    return named.get(character, f"&#{ord(character)};")


def javadoc(summary: str, tags: Sequence[str] = (), indent: int = 4) -> str:
    """A doc comment, indented. The summary and the tags are already escaped."""
    margin = " " * indent
    if not tags and indent + len(summary) + len("/**  */") <= WIDTH:
        return f"{margin}/** {summary} */"
    room = WIDTH - indent - len(" * ")
    lines = wrap(summary, room) + [""] * bool(tags)
    for tag in tags:
        first, *rest = wrap(tag, room - 4)
        lines += [first, *(f"    {line}" for line in rest)]
    body = (f"{margin} * {line}".rstrip() for line in lines)
    return "\n".join([f"{margin}/**", *body, f"{margin} */"])


def summary(doc: str, c_name: str) -> str:
    """The doc as a sentence, and the C name that it stands for, if there is one."""
    origin = f"In C, {{@code {c_name}}}." if c_name else ""
    return f"{escape(sentence(doc))} {origin}".strip() or "Undocumented."


def listed(start: str, items: Sequence[str], end: str, indent: int, separator: str = ",") -> str:
    """`start`, the items and `end`, indented, with as many items on each line as fit."""
    pieces = [item + separator for item in items[:-1]] + ["".join(items[-1:]) + end]
    lines = [" " * indent + start]
    for position, piece in enumerate(pieces):
        joined = lines[-1] + (" " if position else "") + piece
        if len(joined) <= WIDTH:
            lines[-1] = joined
        else:
            lines[-1] = lines[-1].rstrip()
            lines.append(" " * (indent + 8) + piece)
    return "\n".join(lines)


def imports(classes: Iterable[str]) -> list[str]:
    """The full names of these classes of java.util, each once and in order."""
    return [f"java.util.{name}" for name in sorted(set(classes))]
