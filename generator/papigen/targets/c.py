"""The generated part of c_core: the public header, the constants, the shim and the adapters."""

from pathlib import PurePath

from papigen.adapters import Adapters
from papigen.bind import Binding
from papigen.calls import Call
from papigen.data import data_root
from papigen.errors import InputError
from papigen.interface import Interface, Kind, Member, Operation
from papigen.model import Location
from papigen.naming import sentence, snake_case
from papigen.records import StructCopy
from papigen.render import Options, render_template
from papigen.targets import c_adapters, c_standin
from papigen.targets.c_calls import view_slots
from papigen.targets.c_syntax import (
    c_members,
    c_parameters,
    comment,
    declare,
    signature,
    string,
    version_number,
)


def render(
    binding: Binding, adapters: Adapters, location: Location, options: Options
) -> dict[str, str]:
    """The files, by their path in the tree."""
    interface = binding.interface
    copies = [_copy(copy) for copy in binding.copies]
    calls = [_call(operation, call) for operation, call in binding.calls]
    contexts: dict[str, dict[str, object]] = {
        "include/papigen_base.h": {},
        "include/papigen_location.h": _location(location),
        "include/papigen_constants.h": {
            "constants": interface.constants,
            "oldest": adapters.oldest_header,
            "oldest_version": version_number(adapters.oldest_header),
        },
        "include/papigen_standin.h": c_standin.constants(binding.model),
        "libpapi/generated/standin.h": c_standin.declarations(binding.model),
        **{
            f"libpapi/generated/{name}": context
            for name, context in c_adapters.contexts(adapters, binding.model).items()
        },
        "include/papigen.h": {
            "version": string(options.version),
            "handles": [(comment(handle.doc), handle.c_name) for handle in interface.handles],
            **_declarations(interface, are_internal=False),
        },
        "base/generated/internal.h": _declarations(interface, are_internal=True),
        "libpapi/generated/shim.h": {"functions": binding.model.functions, "copies": copies},
        "libpapi/generated/table.c": {"functions": binding.model.functions},
        "libpapi/generated/shim.c": {"calls": calls},
        "system/generated/lookups.c": {"calls": calls},
        "selection/generated/built_in_groups.c": {"groups": _built_in_groups()},
        "libpapi/generated/records.c": {
            "copies": copies,
            "declare": declare,
            "snake_case": snake_case,
        },
        "base/generated/constants.c": {"constants": _constant_rows(interface)},
    }
    return {
        f"c_core/{path}": render_template(f"c/{PurePath(path).name}.j2", **context)
        for path, context in contexts.items()
    }


def _built_in_groups() -> list[tuple[str, list[str]]]:
    files = sorted(data_root().glob("c_core/selection/groups/*.group"))
    return [
        (string(file.stem), [string(line) for line in file.read_text("utf-8").splitlines(True)])
        for file in files
    ]


def _parameters(operation: Operation) -> list[str]:
    declared = [text for argument in operation.arguments for text in c_parameters(argument)]
    return [*declared, "papigen_error *error"]


def _call(operation: Operation, call: Call) -> dict[str, object]:
    name, parameters, forwarder = operation.c_name, _parameters(operation), ""
    # Events and sets lie in layers above the shim, so a function there passes in their look-ups.
    if any(argument.type.kind in (Kind.EVENT, Kind.HANDLE) for argument in operation.arguments):
        forwarder = signature(f"int {name}", parameters, " {")
        name, parameters = f"pg_shim_{operation.name}", ["const pg_lookups *pg_find", *parameters]
    names = [
        each.name + suffix
        for each in operation.arguments
        for suffix in (("", "_count") if each.has_length else ("",))
    ]
    slots, passed = view_slots(call)
    return {
        "operation": operation,
        "function": call.function,
        "name": name,
        "signature": signature(f"int {name}", parameters, " {"),
        "prototype": signature(f"int {name}", parameters, ";"),
        "forwarder": forwarder,
        "takes_set": any(argument.type.kind is Kind.HANDLE for argument in operation.arguments),
        "parameter_names": [*(["pg_find"] if forwarder else []), *names, "error"],
        "slots": slots,
        "passed": passed,
        "returns": call.returns,
        "returned": declare(str(call.function.returns), "returned"),
        "null_error": call.null_error,
    }


def _location(location: Location) -> dict[str, object]:
    header = "<papi.h>" if location.header is None else f'"{location.header}"'
    # An #include has no escapes.
    if any(mark in header[1:-1] for mark in ('"', "\n", "\\", "??")):
        cure = "Move it, or link to its folder from a plainer path."
        raise InputError("C cannot include a file at this path", cure, file=location.header)
    return {"header": header, "library_dir": string(str(location.library_dir or ""))}


def _declarations(interface: Interface, *, are_internal: bool) -> dict[str, object]:
    returns = "int" if are_internal else "PAPIGEN_API int"
    return {
        "records": [
            {
                "comment": comment(record.doc),
                "name": record.c_name,
                "fields": [
                    (comment(sentence(field.doc), 4) if field.doc else "", c_members(field))
                    for field in record.fields
                ],
            }
            for record in interface.records
            if record.is_private == are_internal
        ],
        "functions": [
            (
                comment(_c_doc(operation)),
                signature(f"{returns} {operation.c_name}", _parameters(operation), ";"),
            )
            for operation in interface.operations
            if operation.is_internal == are_internal
        ],
    }


def _c_doc(operation: Operation) -> str:
    allocated = [f"*{result.name}" for result in operation.outputs if result.is_owned]
    release = f" Release {' and '.join(allocated)} with papigen_free." if allocated else ""
    return operation.doc + release


def _copy(copy: StructCopy) -> dict[str, object]:
    start = f"void pg_copy_{snake_case(copy.record.name)}"
    parameters = ["void *root", f"{copy.record.c_name} *to", f"const {copy.struct.name} *from"]
    return {
        "guard": copy.struct.guard,
        "prototype": signature(start, parameters, ";"),
        "signature": signature(start, parameters, " {"),
        "fields": copy.fields,
        "uses_root": any(
            each.target.type.is_list or each.target.type.kind in (Kind.TEXT, Kind.RECORD)
            for each in copy.fields
            if not each.source.guard
        ),
    }


def _constant_rows(interface: Interface) -> list[tuple[Member, str, str]]:
    homes = {member.c_name: group.name for group in interface.groups for member in group.members}
    return [
        (member, string(homes.get(member.c_name, "")), string(member.doc))
        for member in interface.constants
    ]
