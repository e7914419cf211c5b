"""Functions and methods as the Go template prints them."""

from dataclasses import dataclass, field

from papigen.interface import Argument, Interface, Kind, Operation
from papigen.targets.go.names import comment, describe_function, function_name, local_name
from papigen.targets.go.types import GoTypes, cgo_type
from papigen.targets.go.wrappers import Wrapper, view_wrapper


@dataclass
class Inputs:
    """How a call's inputs reach C."""

    parameters: list[str] = field(default_factory=list)
    # Statements that prepare them, which may leave an error in `args`.
    steps: list[str] = field(default_factory=list)
    passed: list[str] = field(default_factory=list)

    @property
    def are_checked(self) -> bool:
        """Whether an input can be refused."""
        return any("args." in step for step in self.steps)


@dataclass(frozen=True)
class CallView:
    """A Go function. `fail` is a statement with <error> in place of the error."""

    name: str
    comment: list[str]
    signature: str
    inputs: Inputs
    wrapper: Wrapper
    fail: str
    rescues: list[tuple[str, str]]
    releases: list[str]
    returned: list[str]
    # The receiver, and the call that takes this one's place if that counts a process.
    detour: tuple[str, str] | None

    def failing(self, error: str) -> str:
        """The statement that gives up with that error."""
        return self.fail.replace("<error>", error)


def view_calls(interface: Interface, types: GoTypes) -> list[CallView]:
    """Every operation, private ones included."""
    return [_view_call(interface, types, operation) for operation in interface.operations]


def _view_call(interface: Interface, types: GoTypes, operation: Operation) -> CallView:
    inputs = Inputs()
    for argument in operation.arguments:
        if not argument.is_out:
            _add_input(inputs, types, argument, is_last=argument in operation.inputs[-1:])
    receiver = f"({inputs.parameters.pop(0)}) " if operation.receiver else ""
    name = function_name(operation)
    zeros = [types.zero(output.type) for output in operation.outputs]
    returned = [_output(types, output) for output in operation.outputs]
    wrapper = view_wrapper(interface, operation)
    return CallView(
        name=operation.name,
        comment=comment(_doc(interface, operation, name)),
        signature=f"{receiver}{name}({', '.join(inputs.parameters)}){_results(types, operation)}",
        inputs=inputs,
        wrapper=wrapper,
        fail="panic(<error>)"
        if operation.cannot_fail
        else f"return {', '.join([*zeros, '<error>'])}",
        rescues=[(local_name(each), f"reply.stranded_{each}") for each in wrapper.counts],
        releases=[f"reply.out_{output.name}" for output in operation.outputs if _is_owned(output)],
        returned=returned if operation.cannot_fail else [*returned, "nil"],
        detour=_detour(interface, operation),
    )


def _detour(interface: Interface, operation: Operation) -> tuple[str, str] | None:
    for other in interface.operations:
        if (other.receiver, other.name) == (operation.receiver, operation.for_caller):
            receiver, *rest = (local_name(argument.name) for argument in operation.arguments)
            return receiver, f"{function_name(other)}({', '.join(['goroutineID()', *rest])})"
    return None


def _doc(interface: Interface, operation: Operation, name: str) -> str:
    parts = [describe_function(name, operation.doc)]
    if operation.binds_thread:
        endings = [
            function_name(other)
            for other in interface.operations
            if other.frees_thread == operation.binds_thread and not other.is_private
        ]
        until = f" until {' or '.join(endings)}" if endings else ""
        parts.append(f"It holds the goroutine on its OS thread{until}.")
        if operation.receiver:
            parts.append("With process scope it does not.")
    if operation.papi_name:
        parts.append(f"It stands for {operation.papi_name}.")
    return " ".join(parts)


def _add_input(inputs: Inputs, types: GoTypes, argument: Argument, *, is_last: bool) -> None:
    type_, name = argument.type, local_name(argument.name)
    go_type = types.spell(type_)
    if type_.kind is Kind.EVENT and type_.is_list:
        go_type = "...any" if is_last else "any"
    inputs.parameters.append(f"{name} {go_type}")

    label, prepared = f'"{argument.name}"', f"c_{argument.name}"
    if type_.kind is Kind.COUNTS:
        inputs.passed += [f"lend({name})", f"C.size_t(len({name}))"]
    elif type_.is_list:
        inputs.steps.append(f"{prepared} := {_list_to_c(argument, name, go_type)}")
        if type_.kind in (Kind.TEXT, Kind.EVENT):
            inputs.steps.append(f"defer freeTexts({prepared})")
        inputs.passed += [f"first({prepared})", f"C.size_t(len({prepared}))"]
    elif type_.kind in _CHECKS:
        inputs.steps.append(f"{prepared} := args.{_CHECKS[type_.kind]}({label}, {name})")
        inputs.passed.append(prepared)
    elif type_.kind is Kind.HANDLE:
        inputs.passed.append(f"{name}.handle")
    else:
        inputs.passed.append(f"{cgo_type(type_.kind)}({name})")


# The methods of the Go type `arguments` that check a value. Those for lists end in "s".
_CHECKS = {Kind.INT: "integer", Kind.TEXT: "text", Kind.EVENT: "event"}


def _list_to_c(argument: Argument, name: str, go_type: str) -> str:
    kind = argument.type.kind
    if kind in _CHECKS:
        return f'args.{_CHECKS[kind]}s("{argument.name}", {name})'
    if kind is Kind.HANDLE:
        return f"convertList({name}, {go_type.removeprefix('[]')}.cHandle)"
    if kind is Kind.BOOL:
        return f"convertList({name}, cBool)"
    return f"convertNumbers[{cgo_type(kind)}]({name})"


def _is_owned(output: Argument) -> bool:
    return output.type.is_list or output.type.kind in (Kind.TEXT, Kind.RECORD)


def _output(types: GoTypes, output: Argument) -> str:
    value = f"reply.out_{output.name}"
    if output.type.kind is Kind.RECORD and not output.type.is_list:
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
