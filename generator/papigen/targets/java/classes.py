"""The enums, constants, exceptions and records, as their templates print them."""

from dataclasses import dataclass, replace

from papigen.interface import Group, Interface, Kind, Member, Operation, Record, RecordField
from papigen.naming import pascal_case, sentence
from papigen.targets.java.methods import remark_on
from papigen.targets.java.syntax import (
    class_name,
    constant_name,
    escape,
    imports,
    javadoc,
    listed,
    method_name,
    summary,
    variable_name,
)
from papigen.targets.java.values import Values, item_of, result_class

Context = dict[str, object]


def enum(values: Values, group: Group) -> Context:
    """The context of enum.java.j2."""
    names = {member.c_name: constant_name(member.short_name) for member in group.members}
    rows = [(member, _member_doc(member), names[member.c_name]) for member in group.members]
    return {
        "name": class_name(group.name),
        "javadoc": javadoc(summary(group.doc, ""), indent=0),
        "is_flags": group.is_flags,
        "is_open": not group.is_flags and group.name in _result_groups(values),
        "members": [(doc, name, each.c_name) for each, doc, name in rows if not each.alias_of],
        "aliases": [(doc, name, names[each.alias_of]) for each, doc, name in rows if each.alias_of],
        "exceptions": [
            (name, exception_name(member)) for member, _, name in rows if not member.alias_of
        ],
    }


def _member_doc(member: Member) -> str:
    return javadoc(summary(member.doc, member.c_name))


def _result_groups(values: Values) -> set[str]:
    """The groups whose values libpapi hands back, and which may so meet an unknown one."""
    interface = values.interface
    types = [field.type for record in interface.records for field in record.fields]
    types += [result.type for operation in interface.operations for result in operation.outputs]
    return {value.name for value in types if values.is_decoded(value)}


def exception_name(member: Member) -> str:
    """`PAPI_EINVAL_DOM` gives `EinvalDomException`."""
    return class_name(f"{pascal_case(member.name.lower())}Exception")


def exception(member: Member) -> Context:
    """The context of exception.java.j2."""
    doc = f"A failure with the code {{@code {member.c_name}}}. {escape(sentence(member.doc))}"
    return {"name": exception_name(member), "javadoc": javadoc(doc.strip(), indent=0)}


def constants(interface: Interface) -> Context:
    """The context of Constants.java.j2."""
    return {"constants": [(_member_doc(each), _constant(each)) for each in interface.constants]}


def _constant(member: Member) -> str:
    is_long = member.is_wide
    value = f'{"longValue" if is_long else "intValue"}("{member.c_name}")'
    if member.fixed_value is not None:
        is_preset = member.fixed_value < -(2**30)
        value = hex(member.fixed_value % 2**32) if is_preset else str(member.fixed_value)
    start = f"public static final {'long' if is_long else 'int'} {member.c_name} = "
    return listed(start, [value], ";", 4)


@dataclass(frozen=True)
class _Accessor:
    javadoc: str
    java_type: str
    name: str
    expression: str


def result_record(operation: Operation) -> Record:
    """The record that holds an operation's several results."""
    owner = operation.receiver or "Papi"
    return Record(
        name=result_class(operation),
        c_name="",
        doc=f"The results of {owner}.{method_name(operation.name)}.",
        fields=tuple(RecordField(result.name, result.type, "") for result in operation.outputs),
        is_private=operation.is_private,
    )


def record(values: Values, source: Record) -> Context:
    """The context of record.java.j2. A group's value is kept as a number, so that none is lost."""
    stored = [
        replace(field.type, kind=Kind.INT, name="") if values.is_decoded(field.type) else field.type
        for field in source.fields
    ]
    names = [variable_name(field.name) for field in source.fields]
    fields = [
        (values.result_type(value), name, values.unpack(value))
        for name, value in zip(names, stored, strict=True)
    ]
    taken = {method_name(field.name) for field in source.fields}
    accessors = [
        accessor
        for field, (java_type, _, _) in zip(source.fields, fields, strict=True)
        for accessor in _accessors(values, field, java_type, taken)
    ]
    return {
        "name": class_name(source.name),
        "javadoc": javadoc(summary(source.doc, source.papi_name), indent=0),
        "is_public": not source.is_private,
        "imports": imports(
            ["List", *(name for it in source.fields for name in values.result_imports(it.type))]
        ),
        "fields": fields,
        "accessors": accessors,
        "all_fields": listed("return Arrays.<Object>asList(", names, ");", 8),
        "shown": [method_name(field.name) for field in source.fields],
    }


def _accessors(
    values: Values, field: RecordField, stored_type: str, taken: set[str]
) -> list[_Accessor]:
    name, stored = method_name(field.name), variable_name(field.name)
    words = field.name.replace("_", " ").strip()
    doc = escape(sentence(field.doc or f"the {words}"))
    described = javadoc(doc, [f"@return the {words}{remark_on(field.type)}"])
    if not values.is_decoded(field.type):
        return [_Accessor(described, stored_type, name, stored)]
    decoded = values.from_primitive(item_of(field.type), stored)
    if field.type.is_list:
        each = values.from_primitive(item_of(field.type), "each_")
        decoded = f"ConstantTable.decodeAll({stored}, each_ -> {each})"
    raw_name = f"{name}Value_" if f"{name}Value" in taken else f"{name}Value"
    raw_doc = f"Gives {{@link #{name}()}} as libpapi did, which papi.h may have no name for."
    return [
        _Accessor(described, values.result_type(field.type), name, decoded),
        _Accessor(javadoc(raw_doc, ["@return the number"]), stored_type, raw_name, stored),
    ]
