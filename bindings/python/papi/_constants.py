"""PAPI's constants, with the values that the C compiler saw when the package was built."""

from __future__ import annotations

from papi import _enums, _papi
from papi._constant_names import CONSTANTS, GROUPS

_groups: dict[str, type[_enums.Constant | _enums.Flags]] = {}


def is_defined(name: str) -> bool:
    """Tells whether the built-for PAPI has a constant of the tree."""
    return _papi.read_constant(CONSTANTS[name][0]) is not None


def value(name: str) -> int:
    """Gives a defined constant: a member of its group, if it has one."""
    index, group_name, member_name = CONSTANTS[name]
    if group_name:
        return group(group_name)[member_name]
    constant = _papi.read_constant(index)
    assert constant is not None
    return constant[1]


def group(name: str) -> type[_enums.Constant | _enums.Flags]:
    """Gives the enum for a group of constants."""
    if name not in _groups:
        # Of two threads that build a group at once, both get the one that was stored first.
        _groups.setdefault(name, _build_group(name))
    return _groups[name]


def _build_group(name: str) -> type[_enums.Constant | _enums.Flags]:
    base, doc = GROUPS[name]
    members = {
        member_name: constant
        for index, group_name, member_name in CONSTANTS.values()
        if group_name == name and (constant := _papi.read_constant(index))
    }
    values = [(member_name, constant[1]) for member_name, constant in members.items()]
    built: type[_enums.Constant | _enums.Flags] = getattr(_enums, base)(name, values, module="papi")
    built.__doc__ = doc
    # In reverse, so that a member has the last word over its aliases.
    for member_name, (symbol, _, description) in reversed(members.items()):
        vars(built[member_name]).update(_symbol=symbol, __doc__=description)
    return built
