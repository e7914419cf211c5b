"""Decides which records the interface has, and how each is copied from its struct."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from papigen.interface import Kind, Record, RecordField, Type
from papigen.model import CType, Field, Model, Struct
from papigen.naming import describe, one_line, snake_case
from papigen.overlay import Entry, Overlay, suggest
from papigen.type_map import INTEGERS, Types, parse_spec, record_name


@dataclass(frozen=True)
class FieldCopy:
    """How one field of a record is filled."""

    target: RecordField
    source: Field
    # The C type of the value, or of one item of a list.
    item: CType
    # For a list: the sibling that holds its used length, and the member that marks an item used.
    length: str = ""
    used_if: str = ""


@dataclass(frozen=True)
class StructCopy:
    """How a record is filled from its struct."""

    record: Record
    struct: Struct
    fields: tuple[FieldCopy, ...]


class Records:
    """Collects the records that are asked for, each after those that it holds."""

    def __init__(self, model: Model, overlay: Overlay, types: Types) -> None:
        self.records: dict[str, Record] = {}
        self.copies: list[StructCopy] = []
        self.notes: list[str] = []
        self._releases = model.releases
        self._overlay = overlay
        self._types = types
        self._structs = {
            record_name(struct.name, overlay): struct
            for struct in model.structs
            if not struct.is_union
        }
        self._started: set[str] = set()

    def require(self, types: Iterable[Type]) -> None:
        """Adds the records among these types."""
        for name in (each.name for each in types if each.kind is Kind.RECORD):
            if name not in self._started:
                self._started.add(name)
                entry = self._overlay.sections["records"].get(name)
                record = self._declared(entry) if entry else self._copied(name)
                self.records[name] = record

    def _declared(self, entry: Entry) -> Record:
        fields = []
        for text in entry.texts("fields"):
            declaration, _, doc = text.partition("=")
            spec = parse_spec(declaration, entry)
            item = self._types.named(spec.type, entry, "fields")
            field_type = replace(item, is_list=spec.length is not None)
            fields.append(RecordField(spec.name, field_type, one_line(doc)))
        self.require(field.type for field in fields)
        doc = one_line(entry.text("doc"))
        internal = entry.flag("internal")
        return Record(entry.name, _c_name(entry.name), doc, tuple(fields), is_private=internal)

    def _copied(self, name: str) -> Record:
        struct = self._structs[name]
        copies = []
        taken: set[str] = set()
        for source in struct.fields:
            if source.name.startswith("reserved"):
                continue
            copy = self._field(struct, source)
            names = _c_members(copy.target) if copy else set()
            if copy is None or names & taken:
                self.notes.append(_left_out(struct, source))
                continue
            taken |= names
            copies.append(copy)
        entry = self._overlay.sections["structs"].get(struct.name)
        doc = describe(entry.text("doc") if entry else "", struct, self._releases)
        fields = tuple(copy.target for copy in copies)
        record = Record(
            name, _c_name(name), doc or f"A copy of {struct.name}.", fields, struct.name
        )
        self.copies.append(StructCopy(record, struct, tuple(copies)))
        return record

    def _field(self, struct: Struct, source: Field) -> FieldCopy | None:
        entry = self._overlay.fields.get(struct.name, {}).get(source.name)
        length = entry.text("length") if entry else ""
        item, is_list = _item_of(source.type, has_length=bool(length))
        item_type = self._type_of(item, source)
        if item_type is None:
            return None
        if entry:
            item_type = self._types.refined(item_type, entry.text("type"), entry, "type")
            self._check(entry, struct, item_type, is_list=is_list)
        self.require([item_type])
        if item_type.kind is Kind.RECORD and item_type.name not in self.records:
            return None  # A struct that holds itself.
        doc = describe(entry.text("doc") if entry else "", source, self._releases)
        name = snake_case(source.name).strip("_")
        target = RecordField(name, replace(item_type, is_list=is_list), doc)
        return FieldCopy(target, source, item, length, entry.text("used_if") if entry else "")

    def _type_of(self, item: CType, source: Field) -> Type | None:
        if source.bits == 1:
            return Type(Kind.BOOL)
        if item.base == "char" and not item.pointers and len(item.dimensions) <= 1:
            return Type(Kind.TEXT)
        return self._types.of_value(item)

    def _check(self, entry: Entry, struct: Struct, item: Type, *, is_list: bool) -> None:
        if item.kind in (Kind.EVENT, Kind.HANDLE):
            raise entry.error("a field cannot have that type", "Use event_code or int.", "type")
        for key, owner in (("length", struct), ("used_if", self._structs.get(item.name))):
            if not entry.has(key):
                continue
            if not is_list or owner is None:
                wanted = "an array" if key == "length" else "an array of structs"
                raise entry.error(f"{key} is for {wanted}", f"Remove {key}.", key)
            integers = [
                field.name
                for field in owner.fields
                if (found := self._types.of_value(field.type)) and found.kind in INTEGERS
            ]
            if entry.text(key) not in integers:
                problem = f"{owner.name} has no integer field {entry.text(key)!r}"
                raise entry.error(problem, suggest(entry.text(key), integers), key)


def _item_of(c_type: CType, *, has_length: bool) -> tuple[CType, bool]:
    """The type of one item, and whether the field is a list. An array of char is one text."""
    is_text = c_type.base == "char" and not c_type.pointers and len(c_type.dimensions) == 1
    if c_type.dimensions and not is_text:
        return replace(c_type, dimensions=c_type.dimensions[1:]), True
    if c_type.pointers and has_length and not c_type.dimensions:
        return replace(c_type, pointers=c_type.pointers - 1), True
    return c_type, False


def _c_name(record: str) -> str:
    return f"papigen_{snake_case(record)}"


def _c_members(field: RecordField) -> set[str]:
    return {field.name, f"{field.name}_count"} if field.type.is_list else {field.name}


def _left_out(struct: Struct, source: Field) -> str:
    note = f"left out the field {struct.name}.{source.name} ({source.type})"
    if not source.type.pointers or source.type.base == "function":
        return f"{note}: no record can hold it under that name"
    return (
        f"{note}: its length is unknown. Give it in an overlay:\n"
        f"    [structs.{struct.name}.fields]\n"
        f'    {source.name} = {{ length = "NAME_OF_THE_COUNT_FIELD" }}'
    )
