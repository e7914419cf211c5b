"""How the interface's types, parameters and text are written in C."""

from collections.abc import Sequence
from dataclasses import replace

from papigen.interface import Argument, Passing, RecordField, Type
from papigen.model import CType
from papigen.naming import wrap
from papigen.snapshot import release_key

_WIDTH = 100
_ESCAPES = {
    byte: f"\\{byte:03o}" for byte in range(256) if not " " <= chr(byte) <= "~" or byte in b'"\\?'
}


def declare(type_name: str, declarator: str) -> str:
    """A declaration, with no space after a star."""
    return f"{type_name}{'' if type_name.endswith('*') else ' '}{declarator}"


def declaration(c_type: CType, name: str, bits: int = 0) -> str:
    """A declaration of one of the header's types, which may be an array or a bitfield."""
    brackets = "".join(f"[{length}]" for length in c_type.dimensions)
    width = f" : {bits}" if bits else ""
    return declare(str(replace(c_type, dimensions=())), name + brackets + width)


def literal(value: int) -> str:
    """The number, as an int if one can hold it."""
    if value in (-(2**31), -(2**63)):
        return f"({value + 1} - 1)"
    return f"({value})" if value < 0 else f"{value:#x}" if value >= 2**16 else str(value)


def version_number(release: str) -> str:
    """The release as PAPI_VER_CURRENT has it."""
    major, minor = release_key(release)
    return f"{major << 24 | minor << 16:#010x}"


def c_parameters(argument: Argument) -> list[str]:
    """The declarations of the one or two C parameters that carry the argument."""
    name = argument.name
    if argument.passing is Passing.LIST:
        return _list(argument.type, name)
    length = f"{name}_capacity" if argument.passing is Passing.BUFFER else f"{name}_count"
    star = "*" if argument.is_out else ""
    declared = [declare(argument.holder, star + name), f"size_t {star}{length}"]
    return declared if argument.has_length else declared[:1]


def c_members(field: RecordField) -> list[str]:
    """The declarations of the one or two struct members that carry the field."""
    if field.type.is_list:
        return _list(field.type, field.name)
    return [declare(field.type.c_type, field.name)]


def _list(value: Type, name: str) -> list[str]:
    item = value.c_type
    pointer = f"{item}const *{name}" if item.endswith("*") else f"const {item} *{name}"
    return [pointer, f"size_t {name}_count"]


def signature(start: str, parameters: Sequence[str], end: str) -> str:
    """`start(parameters)end`, with as many parameters on each line as fit."""
    pieces = [f"{each}," for each in parameters[:-1]] + [f"{parameters[-1]}){end}"]
    lines = [f"{start}({pieces[0]}"]
    for piece in pieces[1:]:
        if len(lines[-1]) + 1 + len(piece) <= _WIDTH:
            lines[-1] += f" {piece}"
        else:
            lines.append(" " * (len(start) + 1) + piece)
    return "\n".join(lines)


def comment(text: str, indent: int = 0) -> str:
    """The text as a block comment that nothing in it can end or continue."""
    for unsafe in ("*/", "/*", "??"):
        while unsafe in text:
            text = text.replace(unsafe, " ".join(unsafe))
    # A backslash at the end of a line would join the next line's star to a slash before it.
    lines = [f"{line}." if line.endswith("\\") else line for line in wrap(text, 94 - indent)]
    return "/* " + f"\n{' ' * indent} * ".join(lines) + " */"


def string(text: str) -> str:
    """The text as a string literal of its UTF-8 bytes."""
    data = text.encode(errors="surrogateescape")
    return f'"{data.decode("latin-1").translate(_ESCAPES)}"'
