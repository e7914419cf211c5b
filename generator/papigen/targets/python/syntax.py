"""How the interface's names, types and text are written in Python."""

import keyword
from collections.abc import Sequence

from papigen.interface import Kind, Type
from papigen.naming import wrap

_WIDTH = 100
# Besides keywords, a name must not hide what the annotations beside it refer to.
_TAKEN = frozenset({"bool", "float", "int", "papi", "self", "str", "tuple"})
_SCALARS = {Kind.BOOL: "bool", Kind.FLOAT: "float", Kind.DOUBLE: "float", Kind.TEXT: "str"}


def identifier(name: str) -> str:
    """The name, with a trailing underscore if Python needs the name for itself."""
    return f"{name}_" if keyword.iskeyword(name) or name in _TAKEN else name


def input_annotation(value: Type) -> str:
    """The annotation of a parameter."""
    item = {
        Kind.EVENT: "str | int",
        Kind.COUNTS: "_typeshed.WriteableBuffer",
        Kind.GROUP: f"papi.{value.name} | int",
        Kind.HANDLE: value.name,
    }.get(value.kind, _SCALARS.get(value.kind, "int"))
    return f"_abc.Iterable[{item}]" if value.is_list else item


def output_annotation(value: Type, records: str = "", *, is_iterator: bool = False) -> str:
    """The annotation of a result or a field. `records` qualifies the name of a record."""
    item = {
        Kind.EVENT_CODE: "papi.Event",
        Kind.COUNTS: "tuple[int, ...]",
        Kind.GROUP: f"papi.{value.name}",
        Kind.HANDLE: f"papi.{value.name}",
        Kind.RECORD: f"{records}{value.name}",
    }.get(value.kind, _SCALARS.get(value.kind, "int"))
    if is_iterator:
        return f"_abc.Iterator[{item}]"
    return f"tuple[{item}, ...]" if value.is_list else item


def docstring(doc: str, indent: int, more: Sequence[str] = ()) -> str:
    """A docstring of the text and then the lines, which nothing in them can end."""
    lines = [*wrap(doc, _WIDTH - indent - 6), *more]
    escaped = [line.replace("\\", "\\\\").replace('"', '\\"') for line in lines] or [""]
    if len(escaped) == 1:
        return f'"""{escaped[0]}"""'
    rest = [" " * indent + line if line else "" for line in [*escaped[1:], '"""']]
    return "\n".join([f'"""{escaped[0]}', *rest])


def definition(name: str, parameters: Sequence[str], result: str, indent: int) -> str:
    """The head of a `def`, with a line for each parameter if it is long."""
    line = f"def {name}({', '.join(parameters)}) -> {result}:"
    if indent + len(line) <= _WIDTH:
        return line
    lines = [f"def {name}(", *(f"    {each}," for each in parameters), f") -> {result}:"]
    return f"\n{' ' * indent}".join(lines)
