"""Records and handles as the Go template prints them."""

from dataclasses import dataclass

from papigen.interface import Interface, Kind, Record, RecordField, Type
from papigen.targets.go.gopapi import FIELDS, Field
from papigen.targets.go.names import c_field_name, comment, describe_value, exported_name
from papigen.targets.go.types import GoTypes


@dataclass(frozen=True)
class FieldView:
    """A struct field, and the expression that copies it from the C record `from`."""

    name: str
    type: str
    comment: list[str]
    value: str
    source_type: Type


@dataclass(frozen=True)
class TypeView:
    """A record's or handle's type, and the name of the function that copies it from C."""

    name: str
    c_name: str
    copier: str
    comment: list[str]
    fields: list[FieldView]


def view_handles(interface: Interface, types: GoTypes) -> list[TypeView]:
    """A small value type for each handle."""
    views = []
    for handle in interface.handles:
        name = types.named(handle.name)
        doc = f"{describe_value(name, handle.doc)} Copies of a value refer to the same object."
        views.append(TypeView(name, handle.c_name, f"copy{handle.name}", comment(doc), []))
    return views


def view_records(interface: Interface, types: GoTypes) -> list[TypeView]:
    """A struct for each record that a call can give."""
    needed = {
        argument.type.name
        for operation in interface.operations
        for argument in operation.arguments
        if argument.type.kind is Kind.RECORD
    }
    views: list[TypeView] = []
    for record in reversed(interface.records):
        if record.name in needed:
            views.insert(0, _view_record(interface, types, record))
            needed.update(field.source_type.name for field in views[0].fields)
    return views


def _view_record(interface: Interface, types: GoTypes, record: Record) -> TypeView:
    name = types.named(record.name)
    changes = FIELDS.get(record.name, {})
    fields = [
        _view_field(interface, types, field, changes.get(field.name, Field()))
        for field in record.fields
    ]
    doc = comment(describe_value(name, record.doc))
    return TypeView(name, record.c_name, f"copy{record.name}", doc, fields)


def _view_field(
    interface: Interface, types: GoTypes, field: RecordField, change: Field
) -> FieldView:
    name = change.name or exported_name(field.name)
    owner, source = "from", field
    if change.inner:
        nested = interface.record(field.type.name).fields
        owner = f"from.{c_field_name(field.name)}"
        source = next(inner for inner in nested if inner.name == change.inner)
    value, count = f"{owner}.{c_field_name(source.name)}", f"{owner}.{source.name}_count"
    return FieldView(
        name=name,
        type=types.spell(source.type, change.type),
        comment=comment(describe_value(name, source.doc)),
        value=types.from_c(source.type, value, count, change.type),
        source_type=source.type,
    )
