"""What the groups of constants are built on."""

from __future__ import annotations

import enum

from papi import _papi
from papi._base_error import PapiError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeVar

    _Member = TypeVar("_Member", bound=enum.Enum)

_INT_BITS = 0xFFFF_FFFF


def _unnamed(group: type[_Member], value: int, name: str) -> _Member:
    member: _Member = int.__new__(group, value)  # type: ignore[type-var]
    vars(member).update(_name_=name, _value_=value, _symbol=name, __doc__="")
    return member


class Constant(enum.IntEnum):
    """One of a group of constants. A value that papi.h does not name keeps its number."""

    _symbol: str

    @classmethod
    def _of(cls, value: int) -> Constant:
        """Gives the member for a value from libpapi, which may be newer than its header."""
        members: dict[int, Any] = cls._value2member_map_
        member: Constant | None = members.get(value, members.get(value & _INT_BITS))
        return _unnamed(cls, value, cls._name_unknown(value)) if member is None else member

    @classmethod
    def _name_unknown(cls, value: int) -> str:
        return str(value)

    @property
    def symbol(self) -> str:
        """Its name in C, such as PAPI_TOT_CYC."""
        return self._symbol

    @property
    def description(self) -> str:
        """What it means."""
        return self.__doc__ or ""

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return type(self)._of, (int(self),)


class EventCode(Constant):
    """An event. The presets are the members, and native events are unlisted instances."""

    @classmethod
    def _name_unknown(cls, value: int) -> str:
        try:
            return _papi.event_code_to_name(value)
        except PapiError:
            return hex(value & _INT_BITS)

    @property
    def description(self) -> str:
        """What it counts."""
        return self.__doc__ or _papi.get_event_info(self).long_descr

    @property
    def counts_here(self) -> bool:
        """Whether this machine can really count it."""
        return _papi.counts_here(self)

    def __str__(self) -> str:
        return self.symbol

    def __format__(self, format_spec: str) -> str:
        is_number = format_spec.endswith(tuple("bdnoxX"))
        return format(int(self) if is_number else self.symbol, format_spec)

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        if self.name in type(self).__members__:
            return super().__reduce_ex__(protocol)
        # In another process, a native event's code may stand for another event.
        return _papi.event_name_to_code, (_papi.event_code_to_name(self),)


class Flags(enum.IntFlag):
    """Constants that combine with `|`. Bits that papi.h does not name are kept."""

    @classmethod
    def _of(cls, value: int) -> Flags:
        """Gives the flags for the bits of a C int."""
        bits = value & _INT_BITS
        return cls(bits) if cls.__members__ else _unnamed(cls, bits, str(bits))
