"""The package's generated Python: its stubs, its records and its tables of names."""

from papigen.interface import Group, Interface, Member, Record
from papigen.naming import sentence, without_prefix, wrap
from papigen.targets.python.functions import Function, all_functions, functions_of
from papigen.targets.python.idioms import IDIOMS
from papigen.targets.python.syntax import (
    definition,
    docstring,
    identifier,
    input_annotation,
    output_annotation,
)

# What tuple and an enum's member already have.
_TUPLE_METHODS = ("count", "index")
_MEMBER_ATTRIBUTES = ("counts_here", "description", "mro", "name", "symbol", "value")


def extension_stub(interface: Interface) -> dict[str, object]:
    """What _papi.pyi is rendered from."""
    return {
        "handles": [
            (
                handle.name,
                docstring(handle.doc, 4),
                [_declaration(each, 4) for each in functions_of(interface, handle.name)],
            )
            for handle in interface.handles
        ],
        "functions": [_declaration(each, 0) for each in functions_of(interface, "")],
    }


def package_stub(interface: Interface) -> dict[str, object]:
    """What __init__.pyi is rendered from."""
    homes, constants, errors = _homes(interface), _constants(interface), _errors(interface)
    return {
        "homes": sorted(homes.items(), key=lambda home: home[::-1]),
        "groups": [
            (
                group.name,
                _base(group),
                docstring(group.doc, 4),
                [_member_name(member) for member in group.members],
            )
            for group in interface.groups
        ],
        "constants": constants,
        "errors": [
            (
                name,
                f"{without_prefix(member.alias_of)}Error" if member.alias_of else "",
                "PapiError, ValueError" if member.name == "EINVAL" else "PapiError",
                docstring(sentence(member.doc) or f"A failure with the code {member.c_name}.", 4),
            )
            for name, member in errors.items()
        ],
        "all": sorted([*homes, *constants, *errors, *(group.name for group in interface.groups)]),
    }


def records(interface: Interface) -> dict[str, object]:
    """What _records.py is rendered from."""
    return {
        "records": [_record(record) for record in interface.records],
        "results": [_record(record) for record in _results(interface)],
        "tuple_methods": _TUPLE_METHODS,
    }


def names(interface: Interface) -> dict[str, object]:
    """What _names.py is rendered from."""
    return {"homes": sorted(_homes(interface).items())}


def constant_names(interface: Interface) -> dict[str, object]:
    """What _constant_names.py is rendered from."""
    return {
        "groups": [(group.name, _base(group), ascii(group.doc)) for group in interface.groups],
        "constants": _constants(interface),
        "errors": {name: identifier(member.name) for name, member in _errors(interface).items()},
    }


def _declaration(function: Function, indent: int) -> tuple[str, str]:
    declared = [
        f"{identifier(each.name)}: {input_annotation(each.type)}" for each in function.inputs
    ]
    parameters = function.parameters(declared, ["self"] if function.operation.receiver else [])
    results = [
        output_annotation(each.type, "_records.", is_iterator=function.operation.is_enumeration)
        for each in function.outputs
    ]
    if function.result:
        result = f"_records.{function.result.name}"
    else:
        result = f"tuple[{', '.join(results)}]" if len(results) > 1 else [*results, "None"][0]
    head = definition(function.name, parameters, result, indent)
    return head, docstring(function.doc, indent + 4)


def _record(record: Record) -> tuple[str, str, list[tuple[str, str]]]:
    described = [
        ("        " if index else "    ") + line
        for each in record.fields
        if each.doc
        for index, line in enumerate(wrap(f"{identifier(each.name)}: {each.doc}", 86))
    ]
    more = ["", "Attributes:", *described] if described else []
    fields = [(identifier(each.name), output_annotation(each.type)) for each in record.fields]
    return record.name, docstring(sentence(record.doc) or record.papi_name, 4, more), fields


def _results(interface: Interface) -> list[Record]:
    return [result for function in all_functions(interface) if (result := function.result)]


def _homes(interface: Interface) -> dict[str, str]:
    """The module that defines each public name, constants and their types aside."""
    functions = [each for each in functions_of(interface, "") if not each.operation.is_private]
    public = [each for each in (*interface.records, *_results(interface)) if not each.is_private]
    return {
        **{function.name: "_papi" for function in functions},
        **{handle.name: "_papi" for handle in interface.handles},
        **{record.name: "_records" for record in public},
        **IDIOMS,
    }


def _base(group: Group) -> str:
    return "EventCode" if group.name == "Event" else "Flags" if group.is_flags else "Constant"


def _member_name(member: Member) -> str:
    name = member.short_name
    return f"{name}_" if name in _MEMBER_ATTRIBUTES else identifier(name)


def _constants(interface: Interface) -> dict[str, tuple[int, str, str]]:
    """Each constant's index, group and name within the group."""
    places = {
        member.index: (group.name, _member_name(member))
        for group in interface.groups
        for member in group.members
    }
    return {
        identifier(member.name): (member.index, *places.get(member.index, ("", "")))
        for member in interface.constants
    }


def _errors(interface: Interface) -> dict[str, Member]:
    return {f"{member.name}Error": member for member in interface.group("Errno").members}
