"""The constants as the Go template prints them. cgo supplies every value, where there is cgo."""

import json
from dataclasses import dataclass

from papigen.interface import Group, Interface, Member
from papigen.naming import sentence
from papigen.targets.go.gopapi import CONSTANT_TYPES
from papigen.targets.go.names import comment, constant_name, describe_value
from papigen.targets.go.types import GoTypes

# The groups whose String method is written by hand.
_HAND_NAMED = ("Event", "EventModifier")


@dataclass(frozen=True)
class ConstantView:
    """One line of a const block, and its comment."""

    comment: list[str]
    member: Member
    # Its name with any type, and its value with cgo and without.
    declaration: str
    value: str
    literal: int

    @property
    def quoted_doc(self) -> str:
        """The member's description as a string literal."""
        return json.dumps(self.member.doc, ensure_ascii=False)

    @property
    def bits(self) -> int:
        """The value without cgo, as an int32."""
        return _int32(self.literal)


@dataclass(frozen=True)
class GroupView:
    """A type and its constants. `namer` is the function behind String, or ""."""

    name: str
    c_name: str
    comment: list[str]
    namer: str
    constants: list[ConstantView]


def view_groups(interface: Interface, types: GoTypes) -> list[GroupView]:
    """A type for each group, whether or not it has members."""
    return [_view_group(group, types.named(group.name)) for group in interface.groups]


def view_plain_constants(interface: Interface) -> list[ConstantView]:
    """The constants of no group, which are untyped."""
    return [_view_constant(member, "") for member in interface.plain_constants]


def _view_group(group: Group, name: str) -> GroupView:
    doc = describe_value(name, group.doc)
    namer = "flagNames" if group.is_flags else "memberName"
    return GroupView(
        name=name,
        c_name=group.name,
        comment=comment(f"{doc} Its constants combine with |." if group.is_flags else doc),
        namer="" if group.name in _HAND_NAMED else namer,
        constants=[_view_constant(member, name) for member in group.members],
    )


def _view_constant(member: Member, group_type: str) -> ConstantView:
    name = constant_name(member)
    go_type = CONSTANT_TYPES.get(member.c_name, group_type)
    value = f"C.PAPIGEN_K_{member.c_name.removeprefix('PAPI_')}"
    literal = member.newest_value
    if go_type and member.is_wide:
        literal = _int32(literal)
        value = f"(({value} + 0x80000000) & 0xffffffff) - 0x80000000"
    doc = sentence(member.doc) if member.doc else f"It is {member.c_name} in C."
    return ConstantView(comment(doc), member, f"{name} {go_type}".rstrip(), value, literal)


def _int32(value: int) -> int:
    return (value + 2**31) % 2**32 - 2**31
