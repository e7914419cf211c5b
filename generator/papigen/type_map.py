"""Turns the overlay's type words and the header's C types into the interface's types."""

import re
from dataclasses import dataclass

from papigen.interface import Kind, Type
from papigen.model import CType, Model, Parameter
from papigen.naming import pascal_case, snake_case, without_prefix
from papigen.overlay import Entry, Overlay, suggest

_SCALARS = {
    "_Bool": Kind.BOOL,
    "char": Kind.INT,
    "signed char": Kind.INT,
    "unsigned char": Kind.INT,
    "short": Kind.INT,
    "unsigned short": Kind.INT,
    "int": Kind.INT,
    "unsigned int": Kind.UINT,
    "long": Kind.INT64,
    "long long": Kind.INT64,
    "unsigned long": Kind.UINT64,
    "unsigned long long": Kind.UINT64,
    "float": Kind.FLOAT,
    "double": Kind.DOUBLE,
}
INTEGERS = frozenset({Kind.INT, Kind.UINT, Kind.INT64, Kind.UINT64})
# What the overlay may say that a C int really is.
_MEANINGS_OF_INT = frozenset({Kind.BOOL, Kind.EVENT, Kind.EVENT_CODE, Kind.GROUP, Kind.HANDLE})
_NAMED_KINDS = (Kind.GROUP, Kind.HANDLE, Kind.RECORD)

_PARAMETER = re.compile(
    r"(?P<name>[A-Za-z]\w*)\s*(?::\s*(?:(?P<direction>in|out)\b)?\s*(?P<type>\w+)?\s*"
    r"(?:\[\s*(?P<length>\w*)\s*\])?)?",
    re.ASCII,
)
# Names that C, C++ or the shim's own code has taken.
_TAKEN = re.compile(
    "auto|bool|break|call|case|catch|char|class|const|continue|default|delete|do|double|else|enum|"
    "error|explicit|extern|false|float|for|friend|goto|i|if|inline|int|long|namespace|new|operator|"
    "private|protected|public|register|restrict|result|return|returned|short|signed|sizeof|static|"
    "status|struct|switch|template|this|throw|true|try|typedef|union|unsigned|using|virtual|void|"
    "volatile|while"
)


@dataclass(frozen=True)
class Spec:
    """One item of `params`: `name: out type[length]`, where all but the name is optional."""

    name: str
    is_out: bool = False
    type: str = ""
    # None without brackets.
    length: str | None = None


def parse_spec(text: str, entry: Entry) -> Spec:
    """Reads one item of the entry's `params`."""
    found = _PARAMETER.fullmatch(text.strip())
    if found is None:
        cure = 'Write "name", "name: TYPE", "name: out", "name: in[count]" or "name: out[count]".'
        raise entry.error(f"cannot read the parameter {text!r}", cure, "params")
    return Spec(found["name"], found["direction"] == "out", found["type"] or "", found["length"])


def argument_name(name: str) -> str:
    """The name in snake case, changed if C code could not use it."""
    snake = snake_case(name).strip("_")
    return f"{snake}_value" if _TAKEN.fullmatch(snake) else snake


def record_name(struct: str, overlay: Overlay) -> str:
    """The overlay's name for a struct's record. Without one, PAPI_foo_bar_t gives FooBar."""
    default = pascal_case(without_prefix(struct).removesuffix("_t"))
    entry = overlay.sections["structs"].get(struct)
    return entry.identifier("name", default) if entry else default


class Types:
    """The types that one model and overlay know."""

    def __init__(self, model: Model, overlay: Overlay) -> None:
        self._enums = {constant.enum for constant in model.constants if constant.enum}
        self._records = {
            struct.name: record_name(struct.name, overlay)
            for struct in model.structs
            if not struct.is_union
        }
        self._words = {kind.value: Type(kind) for kind in Kind if kind not in _NAMED_KINDS}
        self._words |= {name: Type(Kind.RECORD, name) for name in self._records.values()}
        for section, kind in zip(("groups", "handles", "records"), _NAMED_KINDS, strict=True):
            for name, entry in overlay.sections[section].items():
                if name in self._words or not name[0].isupper():
                    cure = "Give it a new name that starts with a capital."
                    raise entry.error(f"{name} cannot name a new type", cure)
                self._words[name] = Type(kind, name, c_name=entry.text("c_name"))
        self._by_parameter = dict.fromkeys(("event", "eventcode"), Type(Kind.EVENT)) | {
            entry.text("parameter"): self._words[name]
            for name, entry in overlay.sections["handles"].items()
            if entry.has("parameter")
        }

    @property
    def record_names(self) -> list[str]:
        """The name of every record that the interface could have."""
        return [each.name for each in self._words.values() if each.kind is Kind.RECORD]

    def named(self, word: str, entry: Entry, key: str) -> Type:
        """The type that the overlay calls by that word."""
        if word not in self._words:
            raise entry.error(f"unknown type {word!r}", suggest(word, self._words), key)
        return self._words[word]

    def by_name(self, parameter: Parameter, plain: Type) -> Type:
        """An int that is named as an event or a handle is one, even where no entry says so."""
        key = parameter.name.lower().replace("_", "")
        return self._by_parameter.get(key, plain) if parameter.type == CType("int") else plain

    def of_value(self, c_type: CType) -> Type | None:
        """The type of a C value that is no array, or None if the bindings have none for it."""
        if c_type.dimensions:
            return None
        if c_type.pointers:
            kinds = {CType("char", 1): Kind.TEXT, CType("void", 1): Kind.ADDRESS}
            kind = kinds.get(CType(c_type.base, c_type.pointers))
            return Type(kind) if kind else None
        if c_type.base in self._records:
            return Type(Kind.RECORD, self._records[c_type.base])
        if c_type.base in self._enums:
            return Type(Kind.INT)
        return Type(_SCALARS[c_type.base]) if c_type.base in _SCALARS else None

    def refined(self, plain: Type, word: str, entry: Entry, key: str) -> Type:
        """The type that the overlay gives a C value, if that agrees with the header."""
        if not word:
            return plain
        wanted = self.named(word, entry, key)
        is_int = plain.kind in (Kind.INT, Kind.UINT)
        if wanted != plain and not (is_int and wanted.kind in _MEANINGS_OF_INT):
            problem = f"the header has {plain.name or plain.kind.value} where this says {word}"
            raise entry.error(problem, "Leave the type out, and the header gives it.", key)
        return wanted
