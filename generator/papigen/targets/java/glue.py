"""Both sides of JNI: the native methods of papi.Native, and the C functions behind them."""

from dataclasses import dataclass

from papigen.interface import Argument, Interface, Kind, Operation, Record, Type
from papigen.naming import snake_case
from papigen.targets.c_syntax import block, c_type, declare, signature
from papigen.targets.java.syntax import listed
from papigen.targets.java.values import item_of, native_return, primitive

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
    body: list[str]


def glue(operation: Operation) -> Glue:
    """The native method for the operation."""
    inputs = [argument for argument in operation.arguments if not argument.is_out]
    parameters = [each for argument in inputs for each in _native_parameters(argument)]
    returned = native_return(operation)
    descriptors = "".join(_JNI[java_type][1] for java_type, _ in parameters)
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
        body=[f"(void){name};" for t, name in parameters if t == "Object"] + _body(operation),
    )


def _native_parameters(argument: Argument) -> list[tuple[str, str]]:
    """Each name has a prefix, so that it is no keyword and clashes with no other."""
    value, name = argument.type, argument.name
    # Passing the object keeps it from being reclaimed during the call.
    parameters = [("Object", f"owner_{name}")] if value.kind is Kind.HANDLE else []
    parameters.append((primitive(value) or "long", f"in_{name}"))
    if value.is_list or value.kind is Kind.COUNTS:
        parameters.append(("int", f"count_{name}"))
    return parameters


def _c_arguments(argument: Argument) -> list[str]:
    value, name = argument.type, argument.name
    if argument.is_out:
        return [f"&out_{name}", f"&count_{name}"] if value.is_list else [f"&out_{name}"]
    if primitive(value):
        return [f"in_{name}"]
    has_length = value.is_list or value.kind is Kind.COUNTS
    return [f"PJ_POINTER(in_{name})"] + [f"(size_t)count_{name}"] * has_length


def _out_variables(argument: Argument) -> list[str]:
    value, name = argument.type, argument.name
    if primitive(value):
        return [f"{c_type(value)} out_{name} = 0;"]
    item = "char" if value == Type(Kind.TEXT) else c_type(value)
    pointer = declare(item, f"*out_{name} = NULL;")
    return [pointer, f"size_t count_{name} = 0;"] if value.is_list else [pointer]


def _body(operation: Operation) -> list[str]:
    results, returned = operation.outputs, native_return(operation)
    passed = [text for argument in operation.arguments for text in _c_arguments(argument)]
    call = signature(f"    if ({operation.c_name}", [*passed, "&error"], " < 0) {")
    lines = [line for result in results for line in _out_variables(result)]
    lines += ["papigen_error error;", *(line[4:] for line in call.splitlines())]
    lines.append("    pj_throw(env, native, &error);")
    if returned == "void":
        return [*lines, "}"]
    if returned != "byte[]":
        return [*lines, "}", f"return ({_JNI[returned][0]})out_{results[0].name};"]
    lines += ["    return NULL;", "}", "pj_pack pack = {0};"]
    for result in results:
        name, value = f"out_{result.name}", result.type
        is_pointer = value.kind is Kind.RECORD and not value.is_list
        lines += _pack(value, "&pack", f"*{name}" if is_pointer else name, f"count_{result.name}")
        if not primitive(value):
            lines.append(f"papigen_free((void *){name});")
    return [*lines, "return pj_finish(env, &pack);"]


def _pack(value: Type, pack: str, place: str, count: str) -> list[str]:
    if value.is_list:
        item = _pack(item_of(value), pack, f"{place}[i]", "")
        return [
            f"pj_pack_integer({pack}, (int64_t){count});",
            *block(f"for (size_t i = 0; i < {count}; i++)", item),
        ]
    if value.kind is Kind.RECORD:
        address = place[1:] if place.startswith("*") else f"&{place}"
        return [f"pack_{snake_case(value.name)}({pack}, {address});"]
    if value.kind is Kind.TEXT:
        return [f"pj_pack_text({pack}, {place});"]
    if value.kind in (Kind.FLOAT, Kind.DOUBLE):
        return [f"pj_pack_real({pack}, {place});"]
    return [f"pj_pack_integer({pack}, {'(int64_t)' * (c_type(value) == 'uint64_t')}{place});"]


def packers(interface: Interface) -> list[tuple[str, list[str]]]:
    """The signature and body of a packing function for each record that some call gives."""
    results = [result.type for operation in interface.operations for result in operation.outputs]
    needed = {value.name for value in results if value.kind is Kind.RECORD}
    for record in reversed(interface.records):
        if record.name in needed:
            needed |= {each.type.name for each in record.fields if each.type.kind is Kind.RECORD}
    return [_packer(record) for record in interface.records if record.name in needed]


def _packer(record: Record) -> tuple[str, list[str]]:
    body = [
        line
        for field in record.fields
        for line in _pack(field.type, "pack", f"from->{field.name}", f"from->{field.name}_count")
    ]
    start = f"static void pack_{snake_case(record.name)}"
    parameters = ["pj_pack *pack", f"const {record.c_name} *from"]
    return signature(start, parameters, " {"), body or ["(void)pack;", "(void)from;"]


def table_row(method: Glue) -> str:
    """The method's row in the table that RegisterNatives takes."""
    columns = [f'"{method.c_name}"', f'"{method.descriptor}"', f"call_{method.c_name}"]
    return signature("    PJ_METHOD", columns, ",")
