"""Sorts the header's constants into the overlay's groups."""

import fnmatch
import re
from collections.abc import Callable

from papigen.interface import Group, Member
from papigen.model import Constant, Model
from papigen.naming import describe, one_line, without_prefix
from papigen.overlay import Entry, Overlay

_INT32 = range(-(2**31), 2**31)


def group_constants(model: Model, overlay: Overlay) -> tuple[tuple[Group, ...], tuple[Member, ...]]:
    """The groups, and the constants that belong to none."""
    entries = list(overlay.sections["groups"].values())
    matchers = [(entry, _matcher(entry)) for entry in entries]
    homes = {
        constant.name: next((entry for entry, matches in matchers if matches(constant)), None)
        for constant in model.constants
    }
    members: dict[str, list[Member]] = {"": []} | {entry.name: [] for entry in entries}
    for index, constant in enumerate(model.constants):
        home = homes[constant.name]
        name = without_prefix(constant.name)
        short_name = without_prefix(constant.name, home.text("prefix")) if home else constant.name
        shares_group = home is not None and homes.get(constant.alias_of) is home
        is_fixed = constant.kind in ("preset", "error") or constant.name == "PAPI_OK"
        members[home.name if home else ""].append(
            Member(
                c_name=constant.name,
                name=name,
                short_name=name if short_name == constant.name else short_name,
                doc=describe(overlay.descriptions.get(constant.name, ""), constant, model.releases),
                index=index,
                alias_of=constant.alias_of if shares_group else "",
                is_wide=constant.value not in _INT32,
                is_optional=bool(constant.guard),
                guard=constant.guard,
                fixed_value=constant.value if is_fixed and not constant.guard else None,
                newest_value=constant.value,
            )
        )
    groups = tuple(
        Group(
            name=entry.name,
            doc=one_line(entry.text("doc", f"The {entry.name} constants.")),
            is_flags=entry.flag("flags"),
            members=tuple(members[entry.name]),
        )
        for entry in entries
    )
    return groups, tuple(members[""])


def _matcher(entry: Entry) -> Callable[[Constant], bool]:
    patterns = [fnmatch.translate(pattern) for pattern in entry.texts("names")]
    if entry.has("prefix"):
        patterns.append(re.escape(entry.text("prefix")))
    names = re.compile("|".join(patterns) or "(?!)")
    kind, without = entry.text("kind"), entry.texts("without")

    def matches(constant: Constant) -> bool:
        # A group's values travel as a C int.
        fits = constant.name not in without and -(2**31) <= constant.value < 2**32
        return fits and (constant.kind == kind or bool(names.match(constant.name)))

    return matches
