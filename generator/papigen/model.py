"""What a PAPI header declares: names, types and values, with no sizes or offsets."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

ConstantKind = Literal["preset", "modifier", "error", "other"]


@dataclass(frozen=True)
class CType:
    """A C type with its typedefs resolved, except those that name a struct or an enum.

    `base` is spelled canonically ("unsigned int", "long long", "PAPI_hw_info_t"). A pointer to a
    function has the base "function". `caddr_t` is an address, so it becomes `void *`.
    """

    base: str
    pointers: int = 0
    const: bool = False
    dimensions: tuple[int, ...] = ()

    def __str__(self) -> str:
        stars = " " + "*" * self.pointers if self.pointers else ""
        brackets = "".join(f"[{length}]" for length in self.dimensions)
        return f"{'const ' if self.const else ''}{self.base}{stars}{brackets}"


@dataclass(frozen=True, kw_only=True)
class Declaration:
    """What constants, structs, fields and functions share."""

    name: str
    # The header's own comment. Snapshots leave it out.
    comment: str = ""
    # Set by merging, and only when some merged release lacks the name: the releases that have
    # it, and a preprocessor condition that holds for them.
    releases: tuple[str, ...] = ()
    guard: str = ""


@dataclass(frozen=True, kw_only=True)
class Constant(Declaration):
    """An integer macro or enumerator. After merging, `value` is that of the newest release."""

    value: int
    kind: ConstantKind = "other"
    is_macro: bool = True
    # The typedef of the enum that declares it, if there is one.
    enum: str = ""
    # An earlier constant that this one only spells differently, as PAPI_ESBSTR does PAPI_ECMP.
    alias_of: str = ""


@dataclass(frozen=True, kw_only=True)
class Field(Declaration):
    """A member of a struct. `bits` is the width of a bitfield, and otherwise 0."""

    type: CType
    bits: int = 0


@dataclass(frozen=True, kw_only=True)
class Struct(Declaration):
    """A struct or union, under its typedef name."""

    fields: tuple[Field, ...]
    is_union: bool = False


@dataclass(frozen=True)
class Parameter:
    """A function's parameter. The name is empty where the header gives none."""

    name: str
    type: CType


@dataclass(frozen=True, kw_only=True)
class Function(Declaration):
    """A function prototype."""

    returns: CType
    parameters: tuple[Parameter, ...]
    variadic: bool = False


@dataclass(frozen=True)
class Model:
    """One header, or several merged. Declarations are in header order."""

    # Such as ("7.0",), oldest first.
    releases: tuple[str, ...]
    constants: tuple[Constant, ...]
    structs: tuple[Struct, ...]
    functions: tuple[Function, ...]


@dataclass(frozen=True)
class Location:
    """Where a generated tree finds its PAPI. None leaves it to the compiler or the loader."""

    header: Path | None = None
    library_dir: Path | None = None
