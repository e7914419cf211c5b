"""Finds the package's names on first use, so that a program pays only for those that it uses."""

from __future__ import annotations

import sys

from papi._imports import importing, load
from papi._names import HOMES


def find(name: str) -> object:
    """Gives papi.<name>, and remembers it in the package."""
    value: object
    if name in HOMES:
        value = load(f"papi.{HOMES[name]}", name)
    elif name == "__all__":
        value = _public_names()
    elif name[:1].isupper():
        try:
            value = _find_in_header(name)
        except OSError:
            # Code that handles running out of descriptors must be able to name the error.
            errors = sys.modules.get("papi._errors") if name.endswith("Error") else None
            value = errors and errors.class_without_imports(f"PAPI_{name[: -len('Error')]}")
            if value is None:
                raise
    else:
        value = None
    if value is None:
        raise AttributeError(f"module 'papi' has no attribute {name!r}")
    return vars(sys.modules["papi"]).setdefault(name, value)


def list_names() -> list[str]:
    """Gives dir(papi)."""
    special = (name for name in vars(sys.modules["papi"]) if name.startswith("__"))
    return sorted({*special, *_public_names()})


def _find_in_header(name: str) -> object:
    with importing:
        from papi import _constants, _errors
        from papi._constant_names import CONSTANTS, ERRORS, GROUPS

    if name in GROUPS:
        return _constants.group(name)
    constant = ERRORS.get(name, name)
    if constant not in CONSTANTS:
        return None
    if not _constants.is_defined(constant):
        raise AttributeError(f"papi.{name} is not in the PAPI that this package was built for")
    value = _constants.value(constant)
    return _errors.class_for(value) if name in ERRORS else value


def _public_names() -> list[str]:
    with importing:
        from papi._constant_names import CONSTANTS, ERRORS, GROUPS
        from papi._constants import is_defined

    defined = (name for name in (*CONSTANTS, *ERRORS) if is_defined(ERRORS.get(name, name)))
    return sorted([*HOMES, *GROUPS, *defined])
