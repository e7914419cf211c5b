"""How the interface's types, parameters and text are written in C."""

from collections.abc import Iterable, Sequence

from papigen.interface import Argument, Kind, RecordField, Type
from papigen.naming import snake_case, wrap

_WIDTH = 100
_TYPES = {
    Kind.BOOL: "bool",
    Kind.INT: "int",
    Kind.UINT: "unsigned",
    Kind.INT64: "int64_t",
    Kind.UINT64: "uint64_t",
    Kind.ADDRESS: "uint64_t",
    Kind.FLOAT: "float",
    Kind.DOUBLE: "double",
    Kind.TEXT: "const char *",
    Kind.EVENT: "const char *",
    Kind.EVENT_CODE: "int",
    Kind.COUNTS: "int64_t",
    Kind.GROUP: "int",
}


def c_type(value: Type) -> str:
    """The C type of the value, or of one item if it is a list."""
    if value.kind is Kind.HANDLE and value.name == "EventSet":
        return "papigen_set"
    if value.kind in (Kind.HANDLE, Kind.RECORD):
        return f"papigen_{snake_case(value.name)}"
    return _TYPES[value.kind]


def declare(type_name: str, declarator: str) -> str:
    """A declaration, with no space after a star."""
    return f"{type_name}{'' if type_name.endswith('*') else ' '}{declarator}"


def c_parameters(argument: Argument) -> list[str]:
    """The declarations of the one or two C parameters that carry the argument."""
    name, value, item = argument.name, argument.type, c_type(argument.type)
    if value.kind is Kind.COUNTS:
        return [f"int64_t *{name}", f"size_t {name}_capacity"]
    if not argument.is_out:
        return _list(value, name) if value.is_list else [declare(item, name)]
    if value.is_list:
        return [declare(item, f"**{name}"), f"size_t *{name}_count"]
    if value.kind is Kind.TEXT:
        return [f"char **{name}"]
    return [declare(item, f"**{name}" if value.kind is Kind.RECORD else f"*{name}")]


def c_members(field: RecordField) -> list[str]:
    """The declarations of the one or two struct members that carry the field."""
    if field.type.is_list:
        return _list(field.type, field.name)
    return [declare(c_type(field.type), field.name)]


def _list(value: Type, name: str) -> list[str]:
    item = c_type(value)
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
    plain = set(range(ord(" "), ord("~") + 1)) - set(b'"\\?')
    return '"' + "".join(chr(byte) if byte in plain else f"\\{byte:03o}" for byte in data) + '"'


def block(opening: str, body: Iterable[str]) -> list[str]:
    """The lines of `opening { body }`."""
    return [f"{opening} {{".lstrip(), *(f"    {line}" for line in body), "}"]
