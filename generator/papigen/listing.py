"""The text that `papigen inspect` prints."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from papigen.calls import prototype
from papigen.diff import field_type
from papigen.groups import group_constants
from papigen.interface import Member
from papigen.model import Model, Struct
from papigen.overlay import load_overlay

# Large values are masks and codes, which read better in hexadecimal.
_DECIMAL = range(-4096, 4097)


def describe(model: Model, source: Path) -> str:
    """Lists the constants in their groups, then the structs and the functions."""
    groups, ungrouped = group_constants(model, load_overlay([]))
    values = {constant.name: constant.value for constant in model.constants}

    def constants(title: str, members: Sequence[Member]) -> str:
        rows = [(each.c_name, _number(values[each.c_name]), each.doc) for each in members]
        return _table(title, rows)

    paragraphs = [
        f"PAPI {model.releases[0]}, from {source}\n{_summary(model)}",
        *(constants(group.name, group.members) for group in groups if group.members),
        constants("Other constants", ungrouped),
        *map(_struct, model.structs),
        _table("Functions", [(prototype(function),) for function in model.functions]),
    ]
    return "\n\n".join(paragraphs)


def _summary(model: Model) -> str:
    kinds = [constant.kind for constant in model.constants if not constant.alias_of]
    return (
        f"{kinds.count('preset')} presets, {kinds.count('error')} error codes, "
        f"{len(model.constants)} constants in all, {len(model.structs)} structs, "
        f"{len(model.functions)} functions"
    )


def _number(value: int) -> str:
    if value in _DECIMAL or value < -(2**31):
        return str(value)
    return hex(value + 2**32 if value < 0 else value)


def _struct(struct: Struct) -> str:
    title = f"{'union' if struct.is_union else 'struct'} {struct.name}"
    return _table(title, [(field.name, field_type(field)) for field in struct.fields])


def _table(title: str, rows: Sequence[Iterable[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join(["", *map(str.ljust, row, widths)]).rstrip() for row in rows)
    return "\n".join([f"{title} ({len(rows)})", *lines])
