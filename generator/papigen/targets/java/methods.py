"""The Java methods for each operation: one that calls the glue, and overloads that forward."""

from dataclasses import dataclass, replace
from itertools import product

from papigen.interface import Argument, Kind, Operation, Passing, Type
from papigen.targets.java.syntax import (
    class_name,
    javadoc,
    listed,
    method_name,
    summary,
    variable_name,
)
from papigen.targets.java.values import Values, native_return, result_class

# How an overload takes one event and several, and how its doc says so.
_SPELLINGS = (
    ("String", "String[]", "by name"),
    ("int", "int[]", "by code"),
    ("Event", "Event[]", "as presets"),
    ("", "Collection<?>", "as any mix of names, codes and presets"),
)
_LIST_LAYOUTS = {Kind.TEXT: "texts", Kind.EVENT: "texts", Kind.UINT: "narrowList"}
_VIRTUAL_THREAD_TAG = "@throws EnosuppException on a virtual thread, where counts would be wrong"


@dataclass(frozen=True)
class Input:
    """An input, and how the method prepares it for the glue."""

    argument: Argument
    name: str
    # The call and the parameter, as a refusal names them.
    context: str
    # For what crosses through the thread's scratch: the call that lays it out there.
    layout: str
    passed: list[str]


@dataclass(frozen=True)
class NativeCall:
    """The call of the glue, and what surrounds it."""

    inputs: list[Input]
    passed: list[str]
    returns: str
    # The expression for the method's result, and whether it reads from the Unpacker `in`.
    result: str
    unpacks: bool
    readies_buffer: bool
    closes: bool


@dataclass(frozen=True)
class Method:
    """A method, which calls the glue or else forwards to another method."""

    operation: Operation
    javadoc: str
    signature: str
    # The classes of java.util that it names.
    imports: frozenset[str]
    refuses_virtual_threads: bool = False
    native: NativeCall | None = None
    forwards_to: str = ""
    forwarded: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Parameter:
    java_type: str
    name: str
    doc: str
    # What an overload passes on.
    forwarded: str
    imports: tuple[str, ...]


def methods_of(values: Values, handle: str) -> list[Method]:
    """The methods of a handle's class, or with "" those of Papi."""
    operations = values.interface.operations_of(handle)
    return [method for operation in operations for method in _methods(values, operation)]


def _methods(values: Values, operation: Operation) -> list[Method]:
    name = method_name(operation.name)
    first, *others = _overloads(values, operation)
    method = _method(values, operation, first)
    method = replace(method, refuses_virtual_threads=bool(operation.binds_thread))
    native = _native_call(values, operation)
    if operation.binds_thread and operation.receiver:
        # An idiom class that pins the thread itself needs the call without the guard.
        pinned = Method(
            operation,
            javadoc("The same, for a caller that keeps a virtual thread pinned until it is freed."),
            _signature(values, operation, f"{name}Pinned", first, is_public=False),
            method.imports,
            native=native,
        )
        methods = [replace(method, forwards_to=f"{name}Pinned"), pinned]
    else:
        methods = [replace(method, native=native)]
    if operation.is_private:
        return methods
    return methods + [replace(_method(values, operation, it), forwards_to=name) for it in others]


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
        java_type, imports = several if value.is_list else one, () if one else ("Collection",)
        return _Parameter(java_type, name, f"{doc}, {how}", forwarded, imports)
    if single and values.takes_union(value) and not value.is_list:
        forwarded = f"Collections.singleton({name})"
        return _Parameter(class_name(value.name), name, doc, forwarded, ("Collections",))
    return _Parameter(
        values.parameter_type(value), name, doc, name, values.parameter_imports(value)
    )


def _describe(argument: Argument) -> str:
    if argument.type.kind is Kind.COUNTS:
        return "the caller's buffer, with room for a count for each event"
    return f"the {argument.name.replace('_', ' ')}{remark_on(argument.type)}"


def remark_on(value: Type) -> str:
    """What a reader must know about a number that Java has no type for."""
    if value.kind is Kind.EVENT_CODE:
        return " (as event codes)" if value.is_list else " (as an event code)"
    return " (unsigned)" if value.kind in (Kind.UINT64, Kind.ADDRESS) else ""


def _method(values: Values, operation: Operation, parameters: list[_Parameter]) -> Method:
    tags = [f"@param {parameter.name} {parameter.doc}" for parameter in parameters]
    if operation.outputs:
        tags.append(f"@return {', '.join(map(_describe, operation.outputs))}")
    if operation.binds_thread:
        tags.append(_VIRTUAL_THREAD_TAG)
    name = method_name(operation.name)
    imports = {each for parameter in parameters for each in parameter.imports}
    if len(operation.outputs) == 1:
        imports.update(values.result_imports(operation.outputs[0].type))
    return Method(
        operation,
        javadoc(summary(operation.doc, operation.papi_name), tags),
        _signature(values, operation, name, parameters, is_public=not operation.is_private),
        frozenset(imports),
        forwarded=tuple(parameter.forwarded for parameter in parameters),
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
        last = parameters[-1]
        if last.java_type.endswith("[]"):
            declared[-1] = f"{last.java_type.removesuffix('[]')}... {last.name}"
    modifiers = "public " * is_public + "static " * (not operation.receiver)
    return listed(f"{modifiers}{_return_type(values, operation)} {name}(", declared, ") {", 4)


def _return_type(values: Values, operation: Operation) -> str:
    results = operation.outputs
    if len(results) > 1:
        return result_class(operation)
    return values.result_type(results[0].type) if results else "void"


def _native_call(values: Values, operation: Operation) -> NativeCall:
    inputs = [_input(values, operation, argument) for argument in operation.inputs]
    results, result = operation.outputs, ""
    unpacks = len(results) == 1 and results[0].is_pointer
    if len(results) > 1:
        result = f"new {result_class(operation)}(new Unpacker(result))"
    elif results:
        value = results[0].type
        result = values.unpack(value) if unpacks else values.from_primitive(value, "result")
    receiver = ["this", "this.handle"] if operation.receiver else []
    return NativeCall(
        inputs,
        passed=receiver + [text for each in inputs for text in each.passed],
        returns=native_return(operation),
        result=result,
        unpacks=unpacks,
        readies_buffer=bool(operation.binds_thread) and _has_buffers(values, operation.receiver),
        closes=operation is values.interface.closer_of(operation.receiver),
    )


def _input(values: Values, operation: Operation, argument: Argument) -> Input:
    """Names with an underscore inside cannot clash with a parameter's."""
    value, name = argument.type, variable_name(argument.name)
    context = f'"{operation.name}", "{name}"'
    checked, layout = values.checked(value, name, context), ""
    if argument.passing is Passing.VALUE:
        passed = [checked]
    elif argument.passing is Passing.BUFFER:
        passed = argument.passed(f"{name}_copy.address", f"{name}_length")
    else:
        method = _LIST_LAYOUTS.get(value.kind, "list") if argument.has_length else "text"
        layout = f"{method}({checked}, {context})"
        length = f"{name}.size()" if values.takes_union(value) else f"{name}.length"
        passed = argument.passed(f"{name}_at", length)
    owner = [name] if value.kind is Kind.HANDLE else []
    return Input(argument, name, context, layout, owner + passed)


def _has_buffers(values: Values, handle: str) -> bool:
    operations = values.interface.operations_of(handle) if handle else ()
    return any(each.passing is Passing.BUFFER for other in operations for each in other.inputs)
