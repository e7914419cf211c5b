"""The C function that stands between Go and each function of the core.

It returns the error and the results by value, so that Go passes no pointer to its own variables,
and it keeps the ledger of ties that holds a goroutine on its thread (see ties.h).
"""

from dataclasses import dataclass

from papigen.interface import Argument, Interface, Kind, Operation
from papigen.targets.c_syntax import c_type, declare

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
    parameters, texts, counts, arguments, results = [], [], [], [], []
    for argument in operation.arguments:
        if argument.is_out:
            fields = _result_fields(argument)
            results += [declaration for declaration, _ in fields]
            arguments += [f"&reply.{name}" for _, name in fields]
        elif argument.type.kind in (Kind.TEXT, Kind.EVENT) and not argument.type.is_list:
            parameters.append(f"_GoString_ in_{argument.name}")
            texts.append(f"text_{argument.name}, in_{argument.name}")
            arguments.append(f"text_{argument.name}.chars")
        elif argument.type.kind is Kind.COUNTS and operation.receiver == "EventSet":
            parameters += [declaration for declaration, _ in _parameters(argument)]
            counts.append(argument.name)
            arguments += [f"counts_{argument.name}_copy", f"counts_{argument.name}.length"]
        else:
            passed = _parameters(argument)
            parameters += [declaration for declaration, _ in passed]
            arguments += [name for _, name in passed]
    tie = _tie(interface, operation, operation.binds_thread) if operation.binds_thread else ""
    return Wrapper(
        name=f"go_{operation.c_name}",
        callee=operation.c_name,
        parameters=parameters,
        texts=texts,
        counts=counts,
        set=f"in_{operation.arguments[0].name}" if operation.receiver == "EventSet" else "",
        before_start=_before_start(operation),
        arguments=arguments,
        results=results,
        tie=tie,
        unties=_unties(interface, operation),
    )


def _declare(c_element: str, stars: int, name: str) -> tuple[str, str]:
    return declare(c_element, "*" * stars + name), name


def _element(argument: Argument) -> str:
    return "uint64_t" if argument.type.kind is Kind.HANDLE else c_type(argument.type)


def _parameters(argument: Argument) -> list[tuple[str, str]]:
    name = f"in_{argument.name}"
    count = _declare("size_t", 0, f"length_{argument.name}")
    if argument.type.kind is Kind.COUNTS:
        return [_declare("int64_t", 1, name), count]
    if not argument.type.is_list:
        return [_declare(_element(argument), 0, name)]
    return [_declare(_element(argument), 1, name), count]


def _result_fields(argument: Argument) -> list[tuple[str, str]]:
    name = f"out_{argument.name}"
    if argument.type.is_list:
        count = _declare("size_t", 0, f"length_{argument.name}")
        return [_declare(_element(argument), 1, name), count]
    if argument.type.kind is Kind.TEXT:
        return [_declare("char", 1, name)]
    return [_declare(_element(argument), int(argument.type.kind is Kind.RECORD), name)]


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
    closes = any(
        handle.name == operation.receiver and handle.close == operation.name
        for handle in interface.handles
    )
    if closes:
        owned = [tie for tie, owner in _ties(interface).items() if owner == operation.receiver]
        if owned:
            return [f"go_untie_everywhere({_tie(interface, operation, tie)})" for tie in owned]
    if not operation.frees_thread:
        return []
    function = "go_untie" if operation.frees_thread in _FLAT_TIES else "go_untie_once"
    return [f"{function}({_tie(interface, operation, operation.frees_thread)})"]


def _before_start(operation: Operation) -> str:
    checks = {"EventSet": "go_before_start", "Profiler": "go_samples_thread"}
    check = checks.get(operation.receiver) if operation.binds_thread else None
    return f"{check}(in_{operation.arguments[0].name})" if check else ""
