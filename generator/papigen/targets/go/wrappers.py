"""The C function that stands between Go and each function of the core.

It returns the error and the results by value, so that Go passes no pointer to its own variables,
and it keeps the ledger of ties that holds a goroutine on its thread (see ties.h).
"""

from dataclasses import dataclass, replace

from papigen.interface import Argument, Interface, Kind, Operation, Passing
from papigen.targets.c_syntax import declare

# One call ends these ties, however many calls made them. Every other tie nests.
_FLAT_TIES = ("set", "rate", "hl")


@dataclass(frozen=True)
class Wrapper:
    """A wrapper's parts. `tie` and each of `unties` start with a tie's number and key.

    `counts` names the buffers that have a count for each event of the parameter `set`.
    """

    name: str
    callee: str
    parameters: list[str]
    texts: list[str]
    counts: list[str]
    set: str
    before_start: str  # a call that tells whether the thread must be tied
    arguments: list[str]
    results: list[str]
    tie: str
    unties: list[str]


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
    tie = _tie(interface, operation, operation.binds_thread) if operation.binds_thread else ""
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
        tie=tie,
        unties=_unties(interface, operation),
    )


def _declarations(argument: Argument, variable: str, length: str) -> list[str]:
    if argument.type.kind is Kind.HANDLE:  # Go holds every handle as this one type.
        argument = replace(argument, type=replace(argument.type, kind=Kind.UINT64, c_name=""))
    declared = [declare(argument.holder, variable), f"size_t {length}"]
    return declared if argument.has_length else declared[:1]


def _ties(interface: Interface) -> dict[str, str]:
    """Each tie, with the handle that all of its calls are methods of, or ""."""
    owners: dict[str, str] = {}
    for operation in interface.operations:
        for tie in filter(None, (operation.binds_thread, operation.frees_thread)):
            if owners.setdefault(tie, operation.receiver) != operation.receiver:
                owners[tie] = ""
    return owners


def _tie(interface: Interface, operation: Operation, tie: str) -> str:
    owners = _ties(interface)
    key = f"in_{operation.arguments[0].name}" if owners[tie] else "GO_NO_HANDLE"
    return f"{list(owners).index(tie)}, {key}"


def _unties(interface: Interface, operation: Operation) -> list[str]:
    if operation is interface.closer_of(operation.receiver):
        owned = [tie for tie, owner in _ties(interface).items() if owner == operation.receiver]
        if owned:
            return [f"go_untie_everywhere({_tie(interface, operation, tie)})" for tie in owned]
    if not operation.frees_thread:
        return []
    function = "go_untie" if operation.frees_thread in _FLAT_TIES else "go_untie_once"
    return [f"{function}({_tie(interface, operation, operation.frees_thread)})"]


def _before_start(interface: Interface, operation: Operation) -> str:
    """glue.h has such a function for each handle that can be attached to a process."""
    methods = {each.name for each in interface.operations if each.receiver == operation.receiver}
    if not operation.binds_thread or "attach_process" not in methods:
        return ""
    return f"go_before_{operation.c_name}(in_{operation.arguments[0].name})"
