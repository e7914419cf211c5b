"""Both sides of JNI: the native methods of papi.Native, and the C functions behind them."""

from dataclasses import dataclass

from papigen.interface import Argument, Interface, Kind, Operation, Record
from papigen.naming import snake_case
from papigen.targets.c_syntax import signature
from papigen.targets.java.syntax import listed
from papigen.targets.java.values import native_return, primitive

# Each Java type's C type and descriptor.
_JNI = {
    "void": ("void", "V"),
    "boolean": ("jboolean", "Z"),
    "int": ("jint", "I"),
    "long": ("jlong", "J"),
    "float": ("jfloat", "F"),
    "double": ("jdouble", "D"),
    "Object": ("jobject", "Ljava/lang/Object;"),
    "byte[]": ("jbyteArray", "[B"),
}


@dataclass(frozen=True)
class Glue:
    """One operation's native method."""

    c_name: str
    declaration: str
    descriptor: str
    signature: str
    operation: Operation
    returns: str
    # The head of the `if` that makes the call.
    attempt: str


def glue(operation: Operation) -> Glue:
    """The native method for the operation."""
    inputs = [argument for argument in operation.arguments if not argument.is_out]
    parameters = [each for argument in inputs for each in _native_parameters(argument)]
    returned = native_return(operation)
    descriptors = "".join(_JNI[java_type][1] for java_type, _ in parameters)
    passed = [text for argument in operation.arguments for text in _c_arguments(argument)]
    return Glue(
        c_name=operation.c_name,
        declaration=listed(
            f"static native {returned} {operation.c_name}(",
            [f"{java_type} {name}" for java_type, name in parameters],
            ");",
            4,
        ),
        descriptor=f"({descriptors}){_JNI[returned][1]}",
        signature=signature(
            f"static {_JNI[returned][0]} call_{operation.c_name}",
            ["JNIEnv *env", "jclass native", *(f"{_JNI[t][0]} {name}" for t, name in parameters)],
            " {",
        ),
        operation=operation,
        returns=_JNI[returned][0],
        attempt=signature(f"    if ({operation.c_name}", [*passed, "&error"], " < 0) {"),
    )


def _native_parameters(argument: Argument) -> list[tuple[str, str]]:
    """Each name has a prefix, so that it is no keyword and clashes with no other."""
    value, name = argument.type, argument.name
    # Passing the object keeps it from being reclaimed during the call.
    parameters = [("Object", f"owner_{name}")] if value.kind is Kind.HANDLE else []
    parameters.append((primitive(value) or "long", f"in_{name}"))
    if argument.has_length:
        parameters.append(("int", f"count_{name}"))
    return parameters


def _c_arguments(argument: Argument) -> list[str]:
    name = argument.name
    if argument.is_out:
        return argument.passed(f"out_{name}", f"count_{name}")
    variable = f"PJ_POINTER(in_{name})" if argument.is_pointer else f"in_{name}"
    return argument.passed(variable, f"(size_t)count_{name}")


def packers(interface: Interface) -> list[tuple[str, Record]]:
    """Each record that some call gives, with the signature of the function that packs it."""
    results = [result.type for operation in interface.operations for result in operation.outputs]
    needed = {value.name for value in results if value.kind is Kind.RECORD}
    for record in reversed(interface.records):
        if record.name in needed:
            needed |= {each.type.name for each in record.fields if each.type.kind is Kind.RECORD}
    return [_packer(record) for record in interface.records if record.name in needed]


def _packer(record: Record) -> tuple[str, Record]:
    start = f"static void pack_{snake_case(record.name)}"
    return signature(start, ["pj_pack *pack", f"const {record.c_name} *from"], " {"), record


def table_row(method: Glue) -> str:
    """The method's row in the table that RegisterNatives takes."""
    columns = [f'"{method.c_name}"', f'"{method.descriptor}"', f"call_{method.c_name}"]
    return signature("    PJ_METHOD", columns, ",")
