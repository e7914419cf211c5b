"""The C function that stands between Go and each function of the core.

It returns the error and the results by value, so that Go passes no pointer to its own variables,
and it pins and unpins the goroutine on its OS thread (see pins.h).
"""

from dataclasses import dataclass, replace

from papigen.interface import Argument, Interface, Kind, Operation, Passing
from papigen.targets.c_syntax import declare

# One call ends these pins, however many calls made them. Every other pin nests.
_FLAT_PINS = ("set", "rate", "hl")


@dataclass(frozen=True)
class Wrapper:
    """A wrapper's parts. `pin` and each of `unpins` hold a pin's kind and handle.

    `counts` names the buffers that have a count for each event of the parameter `set`.
    """

    name: str
    callee: str
    parameters: list[str]
    texts: list[str]
    counts: list[str]
    set: str
    before_start: str  # a call that tells whether the thread must be pinned
    arguments: list[str]
    results: list[str]
    pin: str
    unpins: list[str]


def view_wrapper(interface: Interface, operation: Operation) -> Wrapper:
    """The wrapper of one operation."""
    # A handle that sizes its buffers is one of counters, which glue.h knows how to read safely.
    has_counters = interface.sizer_of(operation.receiver) is not None
    parameters, texts, counts, arguments, results = [], [], [], [], []
    for argument in operation.arguments:
        name, length = argument.name, f"length_{argument.name}"
        if argument.is_out:
            results += _declarations(argument, f"out_{name}", length)
            arguments += argument.passed(f"reply.out_{name}", f"reply.{length}")
        elif argument.passing is Passing.TEXT:
            parameters.append(f"_GoString_ in_{name}")
            texts.append(f"text_{name}, in_{name}")
            arguments.append(f"text_{name}.chars")
        else:
            parameters += _declarations(argument, f"in_{name}", length)
            if argument.passing is Passing.BUFFER and has_counters:
                counts.append(name)
                arguments += argument.passed(f"counts_{name}_copy", f"counts_{name}.length")
            else:
                arguments += argument.passed(f"in_{name}", length)
    pin = _pin(interface, operation, operation.binds_thread) if operation.binds_thread else ""
    return Wrapper(
        name=f"go_{operation.c_name}",
        callee=operation.c_name,
        parameters=parameters,
        texts=texts,
        counts=counts,
        set=f"in_{operation.arguments[0].name}" if has_counters else "",
        before_start=_before_start(interface, operation),
        arguments=arguments,
        results=results,
        pin=pin,
        unpins=_unpins(interface, operation),
    )


def _declarations(argument: Argument, variable: str, length: str) -> list[str]:
    if argument.type.kind is Kind.HANDLE:  # Go holds every handle as this one type.
        argument = replace(argument, type=replace(argument.type, kind=Kind.UINT64, c_name=""))
    declared = [declare(argument.holder, variable), f"size_t {length}"]
    return declared if argument.has_length else declared[:1]


def _pins(interface: Interface) -> dict[str, str]:
    """Each pin, with the handle that all of its calls are methods of, or ""."""
    owners: dict[str, str] = {}
    for operation in interface.operations:
        for pin in filter(None, (operation.binds_thread, operation.frees_thread)):
            if owners.setdefault(pin, operation.receiver) != operation.receiver:
                owners[pin] = ""
    return owners


def _pin(interface: Interface, operation: Operation, pin: str) -> str:
    owners = _pins(interface)
    key = f"in_{operation.arguments[0].name}" if owners[pin] else "GO_NO_HANDLE"
    return f"{list(owners).index(pin)}, {key}"


def _unpins(interface: Interface, operation: Operation) -> list[str]:
    if operation is interface.closer_of(operation.receiver):
        owned = [pin for pin, owner in _pins(interface).items() if owner == operation.receiver]
        if owned:
            return [f"go_unpin_everywhere({_pin(interface, operation, pin)})" for pin in owned]
    if not operation.frees_thread:
        return []
    function = "go_unpin" if operation.frees_thread in _FLAT_PINS else "go_unpin_once"
    return [f"{function}({_pin(interface, operation, operation.frees_thread)})"]


def _before_start(interface: Interface, operation: Operation) -> str:
    """glue.h has such a function for each handle that can be attached to a process."""
    attaching = {handle.name for handle in interface.handles if handle.attaches}
    if not operation.binds_thread or operation.receiver not in attaching:
        return ""
    return f"go_before_{operation.c_name}(in_{operation.arguments[0].name})"
