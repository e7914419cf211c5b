"""Compares the models of two releases."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

from papigen.model import Field, Function, Model

_FORMAT = 1

# A constant's value, or the type of anything else.
Description = int | str


@dataclass(frozen=True)
class Changes:
    """How the names of one sort differ. `changed` gives the old and the new description."""

    changed: dict[str, tuple[Description, Description]]
    removed: dict[str, Description]
    added: dict[str, Description]


@dataclass(frozen=True)
class Difference:
    """The changes between two releases, by sort: constants, functions, structs and fields."""

    old: str
    new: str
    sorts: dict[str, Changes]


def compare(old: Model, new: Model) -> Difference:
    """Compares names, values and types. Comments, order and parameter names do not count."""
    before, after = _describe(old), _describe(new)
    sorts = {sort: _changes(before[sort], after[sort]) for sort in before}
    return Difference(old.releases[0], new.releases[0], sorts)


def field_type(field: Field) -> str:
    """Spells a field's type, with its width if it is a bitfield."""
    return f"{field.type}:{field.bits}" if field.bits else str(field.type)


def _signature(function: Function) -> str:
    types = [str(each.type) for each in function.parameters] + ["..."] * function.variadic
    return f"{function.returns} ({', '.join(types) or 'void'})"


def _describe(model: Model) -> dict[str, Mapping[str, Description]]:
    return {
        "constants": {constant.name: constant.value for constant in model.constants},
        "functions": {function.name: _signature(function) for function in model.functions},
        "structs": {each.name: "union" if each.is_union else "struct" for each in model.structs},
        "fields": {
            f"{struct.name}.{field.name}": field_type(field)
            for struct in model.structs
            for field in struct.fields
        },
    }


def _changes(old: Mapping[str, Description], new: Mapping[str, Description]) -> Changes:
    return Changes(
        changed={name: (old[name], it) for name, it in new.items() if old.get(name, it) != it},
        removed={name: it for name, it in old.items() if name not in new},
        added={name: it for name, it in new.items() if name not in old},
    )


def as_json(difference: Difference) -> str:
    """Returns the difference for programs."""
    data: dict[str, object] = {"format": _FORMAT, "old": difference.old, "new": difference.new}
    for sort, changes in difference.sorts.items():
        key = "value" if sort == "constants" else "type"
        data[sort] = {
            "changed": [
                {"name": name, "old": old, "new": new}
                for name, (old, new) in changes.changed.items()
            ],
            "removed": [{"name": name, key: it} for name, it in changes.removed.items()],
            "added": [{"name": name, key: it} for name, it in changes.added.items()],
        }
    return json.dumps(data, indent=2)


def as_text(difference: Difference) -> str:
    """Returns the difference for people. Changed values come first: they break code silently."""
    paragraphs = []
    for verb in ("Changed", "Removed", "Added"):
        for sort, changes in difference.sorts.items():
            if rows := _rows(changes)[verb]:
                width = max(map(len, rows))
                lines = [f"  {name:{width}}  {text}" for name, text in rows.items()]
                paragraphs.append("\n".join([f"{verb} {sort} ({len(rows)})", *lines]))
    title = f"PAPI {difference.old} -> PAPI {difference.new}"
    return "\n\n".join([title, *paragraphs]) if paragraphs else f"{title}: no differences"


def _rows(changes: Changes) -> dict[str, dict[str, Description]]:
    return {
        "Changed": {name: f"{old} -> {new}" for name, (old, new) in changes.changed.items()},
        "Removed": changes.removed,
        "Added": changes.added,
    }
