"""How one release lays out its structs, in a form that compares with another release's."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from papigen.model import CType, Model, Struct

# What C spells with no more than <stdbool.h>, <stddef.h>, <stdint.h> and <sys/types.h>.
_PLAIN_TYPE = re.compile(
    r"((un)?signed |long |short )*(void|char|short|int|long|float|double)|_Bool|bool"
    r"|(u?int(8|16|32|64|ptr|max)|s?size|ptrdiff|off|pid|uid|gid|time)_t"
)


class Layouts:
    """The structs of one model."""

    def __init__(self, model: Model) -> None:
        self.structs = {struct.name: struct for struct in model.structs}
        self._shapes: dict[str, object] = {}
        self.enums = sorted({constant.enum for constant in model.constants if constant.enum})

    def knows(self, base: str) -> bool:
        """Whether the model says enough to declare a value of the type."""
        return base in self.structs or base in self.enums or bool(_PLAIN_TYPE.fullmatch(base))

    def shape(self, name: str) -> object:
        """Equal for two releases' structs only if a compiler lays them out alike."""
        if name not in self._shapes and (struct := self.structs.get(name)):
            self._shapes[name] = (
                struct.is_union,
                tuple(
                    (it.name, it.bits, replace(it.type, const=False), self._inner_shape(it.type))
                    for it in struct.fields
                ),
            )
        return self._shapes.get(name)

    def _inner_shape(self, c_type: CType) -> object:
        return None if c_type.pointers else self.shape(c_type.base)

    def within(self, names: Iterable[str]) -> list[Struct]:
        """These structs and all that they hold by value, in the header's order."""
        wanted = set(names)
        for struct in reversed(self.structs.values()):
            if struct.name in wanted:
                wanted.update(each.type.base for each in struct.fields if not each.type.pointers)
        return [struct for struct in self.structs.values() if struct.name in wanted]

    def pointed_to(self, structs: Iterable[Struct]) -> Iterator[str]:
        """The structs that these point to. The core follows no pointer in a union."""
        for struct in structs:
            for field in () if struct.is_union else struct.fields:
                if field.type.pointers and field.type.base in self.structs:
                    yield field.type.base
