"""The Fortran target: the types and procedures that bindings/fortran/papigen.f90 includes.

Each public call of the C library becomes a subroutine of the same name.
"""

import re
from dataclasses import dataclass

from papigen.interface import Argument, Interface, Kind, Operation, Passing, Type
from papigen.naming import one_line, wrap
from papigen.render import Options, render_template

_WIDTH = 100
_LONGEST_NAME = 63
# Fortran has no unsigned integers, so those keep their bits in signed ones.
_C_TYPES = {
    Kind.BOOL: "logical(c_bool)",
    Kind.FLOAT: "real(c_float)",
    Kind.DOUBLE: "real(c_double)",
    **dict.fromkeys([Kind.INT, Kind.UINT, Kind.EVENT_CODE, Kind.GROUP], "integer(c_int)"),
    **dict.fromkeys(
        [Kind.INT64, Kind.UINT64, Kind.ADDRESS, Kind.COUNTS, Kind.HANDLE], "integer(c_int64_t)"
    ),
}
# Fortran reserves no word, but an argument would hide what the subroutine itself uses.
_TAKEN = re.compile(
    r"(c|n|core|papigen)_.*|stat|errmsg|status|error|len|size|present|"
    r"copy|fail|terminate|terminate_each|error_record"
)


@dataclass(frozen=True)
class Value:
    """An argument or a field."""

    name: str
    type: Type
    passing: Passing
    is_out: bool = True
    is_optional: bool = False

    @property
    def is_text(self) -> bool:
        return self.type.kind in (Kind.TEXT, Kind.EVENT)

    @property
    def c_type(self) -> str:
        """How C holds it, or one item of it."""
        if self.type.kind is Kind.RECORD:
            return f"type(c_{self.type.c_type})"
        return "type(c_ptr)" if self.is_text else _C_TYPES[self.type.kind]

    @property
    def item_type(self) -> str:
        """How a Fortran program holds it, or one item of it."""
        if self.is_text:
            return "character(:)" if self.is_out else "character(*)"
        if self.type.kind in (Kind.RECORD, Kind.HANDLE):
            return f"type({self.type.c_type})"
        return "logical" if self.type.kind is Kind.BOOL else self.c_type

    @property
    def part(self) -> str:
        """What to append to it, for the part that C holds."""
        return "%id" if self.type.kind is Kind.HANDLE else ""

    def declaration(self, *attributes: str) -> str:
        is_allocatable = self.is_out and (self.is_text or self.type.is_list)
        words = [self.item_type, *["allocatable"] * is_allocatable, *attributes]
        words += ["optional"] * self.is_optional
        shape = "(:)" if self.type.is_list or self.passing is Passing.BUFFER else ""
        return f"{', '.join(words)} :: {self.name}{shape}"


def render(interface: Interface, options: Options) -> dict[str, str]:
    """The files, by their path in the tree."""
    public = [each for each in interface.operations if not each.is_internal]
    calls = [(each, _arguments(each)) for each in public if len(each.c_name) <= _LONGEST_NAME]
    records = [
        (each, [_value(Argument(field.name, field.type, is_out=True)) for field in each.fields])
        for each in interface.records
        if not each.is_private
    ]
    results = [value for _, values in (*calls, *records) for value in values if value.is_out]
    # Texts have their own copying, by hand.
    lists = {each.item_type: each for each in results if each.type.is_list and not each.is_text}
    context = {
        "handles": interface.handles,
        "records": records,
        "calls": calls,
        "too_long": [each.c_name for each in public if len(each.c_name) > _LONGEST_NAME],
        "lists": {re.sub(r"\W+", "_", name).strip("_"): value for name, value in lists.items()},
        "comment": _comment,
    }
    return {
        f"bindings/fortran/papigen_{name}.inc": _folded(
            render_template(f"fortran/{name}.inc.j2", **context)
        )
        for name in ("types", "procedures")
    }


def _value(argument: Argument, is_optional: bool = False) -> Value:
    name = argument.name
    if _TAKEN.fullmatch(name) or not name[0].isalpha():
        name = f"the_{name}"
    return Value(name, argument.type, argument.passing, argument.is_out, is_optional)


def _arguments(operation: Operation) -> list[Value]:
    """In C's order. A call that creates a handle may go without its flags and lists."""
    creates = not operation.receiver and [each.type.kind for each in operation.outputs] == [
        Kind.HANDLE
    ]
    return [
        _value(each, creates and not each.is_out and _has_empty_value(each.type))
        for each in operation.arguments
    ]


def _has_empty_value(value: Type) -> bool:
    return value.kind in ((Kind.TEXT, Kind.EVENT) if value.is_list else (Kind.BOOL,))


def _comment(text: str, indent: int = 0) -> str:
    lines = wrap(one_line(text), _WIDTH - indent - 3)
    return "".join(f"{' ' * indent}!> {line}\n" for line in lines)


def _folded(text: str) -> str:
    """Continues long statements after a comma. Fortran 2008 allows 132 characters on a line."""
    lines = []
    for whole in text.split("\n"):
        rest = whole
        while len(rest) > _WIDTH and "!" not in whole and (cut := rest.rfind(", ", 0, _WIDTH)) > 0:
            lines.append(f"{rest[:cut]}, &")
            rest = " " * (len(whole) - len(whole.lstrip()) + 4) + rest[cut + 2 :]
        lines.append(rest)
    return "\n".join(lines)
