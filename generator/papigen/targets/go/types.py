"""Each kind of value as Go types it, and its conversion from C."""

from papigen.interface import Interface, Kind, Type
from papigen.targets.go.names import function_name, private_name

# The Go type, and the C type as cgo names it.
_SCALARS = {
    Kind.BOOL: ("bool", "bool"),
    Kind.INT: ("int", "int"),
    Kind.UINT: ("uint32", "uint"),
    Kind.INT64: ("int64", "int64_t"),
    Kind.UINT64: ("uint64", "uint64_t"),
    Kind.ADDRESS: ("uintptr", "uint64_t"),
    Kind.FLOAT: ("float32", "float"),
    Kind.DOUBLE: ("float64", "double"),
    Kind.TEXT: ("string", ""),
    Kind.EVENT: ("any", ""),
    Kind.EVENT_CODE: ("Event", "int"),
    Kind.COUNTS: ("[]int64", ""),
    Kind.GROUP: ("", "int"),
    Kind.HANDLE: ("", "uint64_t"),
    Kind.RECORD: ("", ""),
}


def cgo_type(kind: Kind) -> str:
    """The C type of a number, a bool or a handle, as Go code names it."""
    return f"C.{_SCALARS[kind][1]}"


class GoTypes:
    """The Go types of one interface."""

    def __init__(self, interface: Interface) -> None:
        """Notes the names that a type cannot have."""
        self._functions = {function_name(operation) for operation in interface.operations_of("")}
        self._private = {record.name for record in interface.records if record.is_private}

    def named(self, name: str) -> str:
        """The name of a group, handle or record. Types and functions share one namespace."""
        spelled = private_name(name) if name in self._private else name
        return f"{spelled}Type" if spelled in self._functions else spelled

    def element(self, type_: Type) -> str:
        """The type of a value, or of one element if it is a list."""
        return _SCALARS[type_.kind][0] or self.named(type_.name)

    def spell(self, type_: Type, element: str = "") -> str:
        """The whole type, with another element type if one is given."""
        is_slice = type_.is_list and type_.kind is not Kind.COUNTS
        return ("[]" if is_slice else "") + (element or self.element(type_))

    def zero(self, type_: Type) -> str:
        """What a call that fails returns."""
        if type_.is_list:
            return "nil"
        if type_.kind in (Kind.HANDLE, Kind.RECORD):
            return f"{self.element(type_)}{{}}"
        return {Kind.BOOL: "false", Kind.TEXT: '""'}.get(type_.kind, "0")

    def from_c(self, type_: Type, value: str, count: str, element: str = "") -> str:
        """An expression that copies a C value, which for a list has `count` elements."""
        element = element or self.element(type_)
        is_compound = type_.kind in (Kind.HANDLE, Kind.RECORD)
        if type_.is_list:
            copy = f"copy{type_.name}" if is_compound else _ELEMENT_COPIES.get(type_.kind)
            if copy:
                return f"copyList({value}, {count}, {copy})"
            return f"copyNumbers[{element}]({value}, {count})"
        if is_compound:
            return f"copy{type_.name}(&{value})"
        return f"C.GoString({value})" if type_.kind is Kind.TEXT else f"{element}({value})"


_ELEMENT_COPIES = {Kind.BOOL: "copyBool", Kind.TEXT: "copyText"}
