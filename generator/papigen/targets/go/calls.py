"""Functions and methods as the Go template prints them."""

from dataclasses import dataclass

from papigen.interface import Argument, Interface, Kind, Operation, Passing
from papigen.targets.go.names import comment, describe_function, function_name, local_name
from papigen.targets.go.types import GoTypes, cgo_type
from papigen.targets.go.wrappers import Wrapper, view_wrapper


@dataclass(frozen=True)
class Input:
    """A parameter, and how it reaches C."""

    argument: Argument
    name: str
    go_type: str
    # The method of the Go type `arguments` that may refuse it, or "".
    check: str
    # For a list that needs no check: the call that converts it.
    conversion: str
    passed: list[str]

    @property
    def holds_texts(self) -> bool:
        """Whether its C form is a list of strings, to be freed."""
        return self.argument.has_length and self.argument.type.kind in (Kind.TEXT, Kind.EVENT)


@dataclass(frozen=True)
class CallView:
    """A Go function."""

    operation: Operation
    comment: list[str]
    signature: str
    inputs: list[Input]
    wrapper: Wrapper
    # The results beside the error, after a failure and after success.
    zeros: list[str]
    returned: list[str]
    # The receiver, and the call that takes this one's place if it goes by the goroutine's ID.
    redirect: tuple[str, str] | None
    is_idle_without_core: bool


def view_calls(interface: Interface, types: GoTypes) -> list[CallView]:
    """Every operation, private ones included."""
    return [_view_call(interface, types, operation) for operation in interface.operations]


def _view_call(interface: Interface, types: GoTypes, operation: Operation) -> CallView:
    inputs = [
        _view_input(types, argument, is_last=argument in operation.inputs[-1:])
        for argument in operation.arguments
        if not argument.is_out
    ]
    parameters = [f"{each.name} {each.go_type}" for each in inputs]
    receiver = f"({parameters.pop(0)}) " if operation.receiver else ""
    name = function_name(operation)
    return CallView(
        operation=operation,
        comment=comment(_doc(interface, operation, name)) + _deprecation(interface, operation),
        signature=f"{receiver}{name}({', '.join(parameters)}){_results(types, operation)}",
        inputs=inputs,
        wrapper=view_wrapper(interface, operation),
        zeros=[types.zero(output.type) for output in operation.outputs],
        returned=[_output(types, output) for output in operation.outputs],
        redirect=_redirect(interface, operation),
        is_idle_without_core=operation.without_core == "idle"
        or operation is interface.closer_of(operation.receiver),
    )


def _redirect(interface: Interface, operation: Operation) -> tuple[str, str] | None:
    for other in interface.operations:
        if (other.receiver, other.name) == (operation.receiver, operation.for_caller):
            receiver, *rest = (local_name(argument.name) for argument in operation.arguments)
            return receiver, f"{function_name(other)}({', '.join(['caller', *rest])})"
    return None


def _deprecation(interface: Interface, operation: Operation) -> list[str]:
    """So that `go doc` shows one way to do a thing."""
    if not operation.superseded_by:
        return []
    [other] = (each for each in interface.operations if each.c_name == operation.superseded_by)
    # A hand-written NewX wraps the private call that creates the handle X.
    name = f"New{other.outputs[0].type.name}" if other.is_private else function_name(other)
    return ["//", f"// Deprecated: Use [{'.'.join(filter(None, [other.receiver, name]))}]."]


def _doc(interface: Interface, operation: Operation, name: str) -> str:
    parts = [describe_function(name, operation.doc)]
    if operation.binds_thread:
        endings = [
            function_name(other)
            for other in interface.operations
            if other.frees_thread == operation.binds_thread
            and not other.is_private
            and not other.superseded_by
        ]
        until = f" until {' or '.join(endings)}" if endings else ""
        parts.append(f"It holds the goroutine on its OS thread{until}.")
        if operation.receiver:
            parts.append("With process scope it does not.")
    if operation.papi_name:
        parts.append(f"It stands for {operation.papi_name}.")
    return " ".join(parts)


def _view_input(types: GoTypes, argument: Argument, *, is_last: bool) -> Input:
    kind, name, prepared = argument.type.kind, local_name(argument.name), f"c_{argument.name}"
    go_type, check, conversion = types.spell(argument.type), _CHECKS.get(kind, ""), ""
    if argument.passing is Passing.BUFFER:
        passed = [f"noescape({name})", f"C.size_t(len({name}))"]
    elif argument.passing is Passing.LIST:
        passed = [f"first({prepared})", f"C.size_t(len({prepared}))"]
        check, conversion = (f"{check}s", "") if check else ("", _convert(types, argument, name))
        if kind is Kind.EVENT:
            go_type = "...any" if is_last else "any"
    elif check:
        passed = [prepared]
    else:
        passed = [f"{name}.handle" if kind is Kind.HANDLE else f"{cgo_type(kind)}({name})"]
    return Input(argument, name, go_type, check, conversion, passed)


# The methods of the Go type `arguments` that check a value. Those for lists end in "s".
_CHECKS = {Kind.INT: "integer", Kind.TEXT: "text", Kind.EVENT: "event"}


def _convert(types: GoTypes, argument: Argument, name: str) -> str:
    kind = argument.type.kind
    if kind is Kind.HANDLE:
        return f"convertList({name}, {types.element(argument.type)}.cHandle)"
    if kind is Kind.BOOL:
        return f"convertList({name}, cBool)"
    return f"convertNumbers[{cgo_type(kind)}]({name})"


def _output(types: GoTypes, output: Argument) -> str:
    value = f"reply.out_{output.name}"
    if output.passing is Passing.OUT_RECORD:
        return f"copy{output.type.name}({value})"
    return types.from_c(output.type, value, f"reply.length_{output.name}")


def _results(types: GoTypes, operation: Operation) -> str:
    outputs = operation.outputs
    spelled = [types.spell(output.type) for output in outputs]
    if operation.is_enumeration:
        spelled = [f"Enumeration[{types.element(outputs[0].type)}]"]
    error = "error"
    if len(outputs) > 1:
        names = [local_name(output.name) for output in outputs]
        spelled = [f"{name} {type_}" for name, type_ in zip(names, spelled, strict=True)]
        error = "err error"
    if not operation.cannot_fail:
        spelled.append(error)
    if len(spelled) > 1:
        return f" ({', '.join(spelled)})"
    return "".join(f" {type_}" for type_ in spelled)
