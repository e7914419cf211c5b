"""Checks of the values in a report's JSON. Each gives the value, or raises DamageError."""

from __future__ import annotations

import json
from typing import Any

from papi._reports.model import DamageError

INT32, INT64 = 2**31, 2**63
MOST_NS = 2**60  # so that the core can add a few times together
_EXACT_FLOAT = 2**53
_KINDS = {list: "a list", dict: "an object", str: "a string", bool: "true or false"}


def shown(value: object) -> str:
    """A value, as a complaint quotes it."""
    if isinstance(value, (list, dict)):
        return _KINDS[type(value)]
    text = json.dumps(value)
    return text if len(text) <= 60 else f"{text[:57]}..."


def member(holder: dict[str, Any], key: str, kind: type, default: object = None) -> Any:
    """A member that must be of that type."""
    value = holder.get(key, default)
    if type(value) is not kind:
        found = shown(value) if key in holder else "missing"
        raise DamageError(f'"{key}" is {found}, and must be {_KINDS[kind]}')
    return value


def integer(value: object, what: str, least: int, limit: int) -> int:
    """A whole number from the least up to below the limit."""
    # Tools such as pandas write 3 as 3.0.
    if type(value) is float and value.is_integer() and abs(value) <= _EXACT_FLOAT:
        value = int(value)
    if type(value) is not int or not least <= value < limit:
        found = "missing or null" if value is None else shown(value)
        span = f"{'from 0 up ' if least == 0 else ''}that fits in {limit.bit_length()} bits"
        raise DamageError(f"{what} is {found}, and must be a whole number {span}")
    return value


def texts(values: list[Any], what: str) -> list[str]:
    """Strings that the core can take."""
    try:
        if b"\0" not in "".join(values).encode():
            return values
    except TypeError:
        raise DamageError(f"{what} must hold only strings") from None
    except UnicodeEncodeError:
        pass
    raise DamageError(f"{what} holds a NUL, or half of a surrogate pair")
