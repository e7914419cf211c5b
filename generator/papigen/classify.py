"""Tells presets, modifiers and error codes from other constants, with no list of names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from papigen.model import Constant, ConstantKind

# A preset's code is a small index with the sign bit of an int set.
_PRESET_CODES = range(-(2**31), -(2**31) + 2**16)


@dataclass(frozen=True)
class Found:
    """A constant that is not yet classified.

    `body` is a macro's text as written, and `siblings` are the names in an enumerator's enum.
    """

    constant: Constant
    body: str = ""
    siblings: frozenset[str] = frozenset()


def classify(found: Sequence[Found]) -> tuple[Constant, ...]:
    """Sets each constant's kind and alias, and drops the header's own scaffolding."""
    constants: dict[str, Constant] = {}
    first_with_code: dict[int, str] = {}
    among_errors = False
    for each in found:
        constant = each.constant
        name, value = constant.name, constant.value
        if name.endswith("_idx") or (name.endswith("_END") and value in _PRESET_CODES):
            continue
        # The error codes are the negative values that directly follow PAPI_OK.
        among_errors = name == "PAPI_OK" or (among_errors and value < 0)
        original = _original(each.body, constants)
        kind = original.kind if original else _kind(each, among_errors)
        alias_of = original.name if original else ""
        if kind in ("error", "preset") and first_with_code.setdefault(value, name) != name:
            alias_of = first_with_code[value]
        constants[name] = replace(constant, kind=kind, alias_of=alias_of)
    return tuple(constants.values())


def _original(body: str, earlier: Mapping[str, Constant]) -> Constant | None:
    named = earlier.get(body.strip("() "))
    return earlier[named.alias_of] if named and named.alias_of else named


def _kind(found: Found, among_errors: bool) -> ConstantKind:
    name, value = found.constant.name, found.constant.value
    if value in _PRESET_CODES:
        return "other" if name.endswith("_MASK") else "preset"
    if "PAPI_ENUM_EVENTS" in found.siblings or name.startswith("PAPI_PRESET_BIT_"):
        return "modifier"
    if value < 0 and not name.endswith("_MASK") and (among_errors or name.startswith("PAPI_E")):
        return "error"
    return "other"
