"""Each kind of value as Java types it, passes it to the glue and takes it back."""

from dataclasses import dataclass

from papigen.interface import Interface, Kind, Operation, Type
from papigen.naming import pascal_case
from papigen.targets.java.syntax import class_name

# The Java primitive that carries each kind across JNI. An unsigned int needs a long.
_PRIMITIVES = {
    Kind.BOOL: "boolean",
    Kind.INT: "int",
    Kind.UINT: "long",
    Kind.INT64: "long",
    Kind.UINT64: "long",
    Kind.ADDRESS: "long",
    Kind.FLOAT: "float",
    Kind.DOUBLE: "double",
    Kind.EVENT_CODE: "int",
    Kind.GROUP: "int",
    Kind.HANDLE: "long",
}


def primitive(value: Type) -> str:
    """The primitive that holds the whole value, or "" if it crosses through memory."""
    return "" if value.is_list else _PRIMITIVES.get(value.kind, "")


def native_return(operation: Operation) -> str:
    """What the native method returns. All but a single number is packed into bytes."""
    results = operation.outputs
    if not results:
        return "void"
    return (primitive(results[0].type) if len(results) == 1 else "") or "byte[]"


def result_class(operation: Operation) -> str:
    """The class that holds the results of an operation that has several."""
    return class_name(f"{operation.receiver}{pascal_case(operation.name)}Result")


def item_of(value: Type) -> Type:
    """The type of one item of a list."""
    return Type(value.kind, value.name)


def boxed(java_type: str) -> str:
    """The type as it is written in `List<>`."""
    return "Integer" if java_type == "int" else java_type[0].upper() + java_type[1:]


@dataclass(frozen=True)
class Values:
    """What depends on the interface's groups."""

    interface: Interface

    def is_flags(self, value: Type) -> bool:
        """Whether the value is a union of flags."""
        return value.kind is Kind.GROUP and self.interface.group(value.name).is_flags

    def takes_union(self, value: Type) -> bool:
        """Whether a caller may combine members. Some modifiers are bits, though not all."""
        return self.is_flags(value) or value == Type(Kind.GROUP, "EventModifier")

    @staticmethod
    def is_decoded(value: Type) -> bool:
        """Whether a result becomes an enum. An event stays a code, for it may be no preset."""
        return value.kind is Kind.GROUP and value.name != "Event"

    def parameter_type(self, value: Type) -> str:
        """The type of an input, in the overload that the others forward to."""
        if value.kind is Kind.COUNTS:
            return "long[]"
        if self.takes_union(value):
            flags = f"Set<{class_name(value.name)}>"
            return f"List<? extends {flags}>" if value.is_list else flags
        item = class_name(value.name) if value.kind is Kind.GROUP else self._plain_type(value)
        return f"{item}[]" if value.is_list else item

    def result_type(self, value: Type) -> str:
        """The type of a result or a field."""
        if value.is_list:
            return f"List<{boxed(self.result_type(item_of(value)))}>"
        if self.is_flags(value):
            return f"Set<{class_name(value.name)}>"
        return class_name(value.name) if self.is_decoded(value) else self._plain_type(value)

    def parameter_imports(self, value: Type) -> tuple[str, ...]:
        """The classes of java.util in parameter_type."""
        if not self.takes_union(value):
            return ()
        return ("List", "Set") if value.is_list else ("Set",)

    def result_imports(self, value: Type) -> tuple[str, ...]:
        """The classes of java.util in result_type."""
        return ("List",) * value.is_list + ("Set",) * self.is_flags(value)

    @staticmethod
    def _plain_type(value: Type) -> str:
        if value.kind is Kind.HANDLE:
            return value.name
        if value.kind is Kind.RECORD:
            return class_name(value.name)
        return _PRIMITIVES.get(value.kind, "String")

    def checked(self, value: Type, name: str, context: str) -> str:
        """An expression for the input as primitives. `context` names the call and the parameter."""
        if value.kind is Kind.GROUP:
            return f"Arguments.{'union' if self.takes_union(value) else 'value'}({name}, {context})"
        method = {Kind.UINT: "unsigned", Kind.HANDLE: "handle"}.get(value.kind)
        return f"Arguments.{method}({name}, {context})" if method else name

    def from_primitive(self, value: Type, number: str) -> str:
        """An expression for the result that a primitive stands for."""
        if value.kind is Kind.HANDLE:
            return f"new {value.name}({number})"
        if not self.is_decoded(value):
            return number
        return (
            f"{class_name(value.name)}.{'forBits' if self.is_flags(value) else 'decode'}({number})"
        )

    def unpack(self, value: Type) -> str:
        """An expression that reads the result from the Unpacker `in`."""
        if value.is_list:
            return f"in.nextList(() -> {self.unpack(item_of(value))})"
        if value.kind is Kind.RECORD:
            return f"new {class_name(value.name)}(in)"
        return self.from_primitive(value, f"in.next{(primitive(value) or 'text').capitalize()}()")
