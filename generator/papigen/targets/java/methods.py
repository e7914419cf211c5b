"""The Java methods for each operation: one that calls the glue, and overloads that forward."""

from dataclasses import dataclass
from itertools import product

from papigen.interface import Argument, Kind, Operation, Type
from papigen.targets.java.syntax import (
    class_name,
    javadoc,
    listed,
    method_name,
    summary,
    variable_name,
)
from papigen.targets.java.values import Values, native_return, primitive, result_class

# How an overload takes one event and several, and how its doc says so.
_SPELLINGS = (
    ("String", "String[]", "by name"),
    ("int", "int[]", "by code"),
    ("Event", "Event[]", "as presets"),
    ("", "Collection<?>", "as any mix of names, codes and presets"),
)
_VIRTUAL_THREAD_TAG = "@throws EnosuppException on a virtual thread, where counts would be wrong"


@dataclass(frozen=True)
class Method:
    """A method as its template prints it. Every line is already indented."""

    javadoc: str
    signature: str
    body: list[str]


@dataclass(frozen=True)
class _Parameter:
    java_type: str
    name: str
    doc: str
    # What an overload passes on.
    forwarded: str


def methods_of(values: Values, handle: str) -> list[Method]:
    """The methods of a handle's class, or with "" those of Papi."""
    operations = values.interface.operations_of(handle)
    return [method for operation in operations for method in _methods(values, operation)]


def _methods(values: Values, operation: Operation) -> list[Method]:
    name = method_name(operation.name)
    first, *others = _overloads(values, operation)
    guard = [f'        VirtualThreads.refuse("{operation.name}");'] * bool(operation.binds_thread)
    body = _body(values, operation)
    if guard and operation.receiver:
        # An idiom class that pins the thread itself needs the call without the guard.
        pinned = Method(
            javadoc("The same, for a caller that keeps a virtual thread pinned until it is freed."),
            _signature(values, operation, f"{name}Pinned", first, is_public=False),
            body,
        )
        forward = _forward(operation, f"{name}Pinned", first)
        methods = [_method(values, operation, first, [*guard, forward]), pinned]
    else:
        methods = [_method(values, operation, first, guard + body)]
    if operation.is_private:
        return methods
    return methods + [
        _method(values, operation, each, [_forward(operation, name, each)]) for each in others
    ]


def _overloads(values: Values, operation: Operation) -> list[list[_Parameter]]:
    types = [argument.type for argument in operation.inputs]
    events = [each for each in types if each.kind is Kind.EVENT]
    spellings = 1 if not events else 4 if all(each.is_list for each in events) else 3
    has_flags = any(values.takes_union(each) and not each.is_list for each in types)
    return [
        [_parameter(values, argument, spelling, single) for argument in operation.inputs]
        for spelling, single in product(range(spellings), (False, True)[: 1 + has_flags])
    ]


def _parameter(values: Values, argument: Argument, spelling: int, single: bool) -> _Parameter:
    value, name = argument.type, variable_name(argument.name)
    doc = _describe(argument)
    if value.kind is Kind.EVENT:
        one, several, how = _SPELLINGS[spelling]
        convert = "events" if value.is_list else "event"
        forwarded = f"Arguments.{convert}({name})" if spelling else name
        how = how if value.is_list else how.replace("presets", "a preset")
        return _Parameter(several if value.is_list else one, name, f"{doc}, {how}", forwarded)
    if single and values.takes_union(value) and not value.is_list:
        return _Parameter(class_name(value.name), name, doc, f"Collections.singleton({name})")
    return _Parameter(values.parameter_type(value), name, doc, name)


def _describe(argument: Argument) -> str:
    if argument.type.kind is Kind.COUNTS:
        return "the caller's buffer, with room for a count for each event"
    return f"the {argument.name.replace('_', ' ')}{remark_on(argument.type)}"


def remark_on(value: Type) -> str:
    """What a reader must know about a number that Java has no type for."""
    if value.kind is Kind.EVENT_CODE:
        return " (as event codes)" if value.is_list else " (as an event code)"
    return " (unsigned)" if value.kind in (Kind.UINT64, Kind.ADDRESS) else ""


def _method(
    values: Values, operation: Operation, parameters: list[_Parameter], body: list[str]
) -> Method:
    tags = [f"@param {parameter.name} {parameter.doc}" for parameter in parameters]
    if operation.outputs:
        tags.append(f"@return {', '.join(map(_describe, operation.outputs))}")
    if operation.binds_thread:
        tags.append(_VIRTUAL_THREAD_TAG)
    name = method_name(operation.name)
    return Method(
        javadoc(summary(operation.doc, operation.papi_name), tags),
        _signature(values, operation, name, parameters, is_public=not operation.is_private),
        body,
    )


def _signature(
    values: Values,
    operation: Operation,
    name: str,
    parameters: list[_Parameter],
    *,
    is_public: bool,
) -> str:
    declared = [f"{parameter.java_type} {parameter.name}" for parameter in parameters]
    if declared and operation.inputs[-1].type.is_list:
        declared[-1] = declared[-1].replace("[] ", "... ")
    modifiers = "public " * is_public + "static " * (not operation.receiver)
    return listed(f"{modifiers}{_return_type(values, operation)} {name}(", declared, ") {", 4)


def _return_type(values: Values, operation: Operation) -> str:
    results = operation.outputs
    if len(results) > 1:
        return result_class(operation)
    return values.result_type(results[0].type) if results else "void"


def _forward(operation: Operation, name: str, parameters: list[_Parameter]) -> str:
    start = f"{'return ' * bool(operation.outputs)}{name}("
    return listed(start, [parameter.forwarded for parameter in parameters], ");", 8)


def _body(values: Values, operation: Operation) -> list[str]:
    before: list[str] = []
    passed = ["this", "this.handle"] if operation.receiver else []
    after: list[str] = []
    for argument in operation.inputs:
        _pass(values, operation, argument, (before, passed, after))
    if any("scratch." in line for line in before):
        before.insert(0, "Scratch scratch = Scratch.take();")
    if operation.binds_thread and _has_buffers(values, operation.receiver):
        before.insert(0, "CountsBuffer.take(0); // Now, so that the first read allocates nothing.")
    if _is_close(values, operation):
        after.append("closed();")
    returned = native_return(operation)
    start = f"Native.{operation.c_name}("
    if returned != "void":
        start = f"{returned} result = {start}"
        after += _results(values, operation)
    lines = [listed("", [line], "", 8) if len(line) <= 92 else _broken(line) for line in before]
    return [*lines, listed(start, passed, ");", 8), *(f"        {line}" for line in after)]


def _broken(statement: str) -> str:
    target, _, value = statement.partition(" = ")
    return listed(f"{target} = ", [value], "", 8)


def _pass(
    values: Values,
    operation: Operation,
    argument: Argument,
    code: tuple[list[str], list[str], list[str]],
) -> None:
    """Adds to the statements before the native call, its arguments, and the statements after."""
    before, passed, after = code
    value, name = argument.type, variable_name(argument.name)
    context = f'"{operation.name}", "{name}"'
    checked = values.checked(value, name, context)
    # Names with an underscore inside cannot clash with a parameter's.
    address, length = f"{name}_at", f"{name}_length"
    if value.kind is Kind.HANDLE:
        passed.append(name)
    if primitive(value):
        passed.append(checked)
    elif value.kind is Kind.COUNTS:
        measured = f"Arguments.present({name}, {context}).length"
        if operation.receiver:
            measured = f"bufferLength({name}, {context})"
        # A thread has one buffer, so any further counts of the call get a new one.
        source = "new CountsBuffer" if after else "CountsBuffer.take"
        before += [
            f"int {length} = {measured};",
            f"CountsBuffer {name}_copy = {source}({length});",
            f"{name}_copy.copyFrom({name}, {length});",
        ]
        passed += [f"{name}_copy.address", length]
        after.append(f"{name}_copy.copyTo({name}, {length});")
    elif value.is_list:
        layouts = {Kind.TEXT: "texts", Kind.EVENT: "texts", Kind.UINT: "narrowList"}
        layout = layouts.get(value.kind, "list")
        before.append(f"long {address} = scratch.{layout}({checked}, {context});")
        passed += [address, f"{name}.size()" if values.takes_union(value) else f"{name}.length"]
    else:
        before.append(f"long {address} = scratch.text({name}, {context});")
        passed.append(address)


def _results(values: Values, operation: Operation) -> list[str]:
    results = operation.outputs
    if len(results) > 1:
        return [f"return new {result_class(operation)}(new Unpacker(result));"]
    if primitive(results[0].type):
        return [f"return {values.from_primitive(results[0].type, 'result')};"]
    return ["Unpacker in = new Unpacker(result);", f"return {values.unpack(results[0].type)};"]


def _has_buffers(values: Values, handle: str) -> bool:
    operations = values.interface.operations_of(handle) if handle else ()
    return any(each.type.kind is Kind.COUNTS for other in operations for each in other.inputs)


def _is_close(values: Values, operation: Operation) -> bool:
    return any(
        operation.receiver == handle.name and operation == close_operation(values, handle.name)
        for handle in values.interface.handles
    )


def close_operation(values: Values, handle: str) -> Operation:
    """The operation that releases the handle, which the overlay names in Java's or C's way."""
    wanted = next(each.close for each in values.interface.handles if each.name == handle)
    return next(
        operation
        for operation in values.interface.operations_of(handle)
        if wanted == operation.name or f"papigen_{wanted}" == operation.c_name
    )
