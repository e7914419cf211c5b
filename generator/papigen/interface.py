"""What the bindings offer, in no language's terms: the model with the overlay applied.

Each target renders from this alone. The C form of a function is

    int <c_name>(<parameters, in order>, papigen_error *error);

Each argument says how it is lowered to those parameters: see `Passing`.

A record holds scalars, text and records by value, and a list as a pointer and `<name>_count`.
Text in a record is never NULL, and may be any bytes.
"""

from dataclasses import dataclass, field
from enum import Enum, StrEnum
from functools import cached_property

from papigen.naming import snake_case


class Kind(Enum):
    """The values that cross the C boundary. The overlay spells them as the enum's values."""

    BOOL = "bool"
    INT = "int"
    UINT = "uint"
    INT64 = "int64"
    UINT64 = "uint64"
    ADDRESS = "address"  # uint64_t in C, and never dereferenced
    FLOAT = "float"
    DOUBLE = "double"
    TEXT = "text"
    EVENT = "event"  # in only: a name, a code or a constant, which C takes as text
    EVENT_CODE = "event_code"  # out only: an int, typed as an event where the language can
    COUNTS = "counts"  # the caller's buffer, with one int64 for each event of the set
    GROUP = "group"  # an int that holds a member, or a union of members, of the named group
    HANDLE = "handle"  # uint64_t in C. 0 is never valid.
    RECORD = "record"


_C_TYPES = {
    Kind.BOOL: "bool",
    Kind.INT: "int",
    Kind.UINT: "unsigned",
    Kind.INT64: "int64_t",
    Kind.UINT64: "uint64_t",
    Kind.ADDRESS: "uint64_t",
    Kind.FLOAT: "float",
    Kind.DOUBLE: "double",
    Kind.TEXT: "const char *",
    Kind.EVENT: "const char *",
    Kind.EVENT_CODE: "int",
    Kind.COUNTS: "int64_t",
    Kind.GROUP: "int",
}


class Passing(StrEnum):
    """How an argument crosses into C or back. Templates compare it with its value."""

    VALUE = "value"  # T name
    TEXT = "text"  # const char *name, borrowed for the call
    LIST = "list"  # const T *name, size_t name_count, borrowed for the call
    BUFFER = "buffer"  # int64_t *name, size_t name_capacity: the caller's, and written
    OUT_VALUE = "out_value"  # T *name
    OUT_TEXT = "out_text"  # char **name
    OUT_RECORD = "out_record"  # T **name
    OUT_LIST = "out_list"  # T **name, size_t *name_count


@dataclass(frozen=True)
class Type:
    """A kind, with the name of its group, handle or record."""

    kind: Kind
    name: str = ""
    is_list: bool = False
    # A handle's typedef, which the overlay chooses.
    c_name: str = field(default="", compare=False)

    @property
    def c_type(self) -> str:
        """The C type of the value, or of one item if it is a list."""
        return self.c_name or _C_TYPES.get(self.kind) or f"papigen_{snake_case(self.name)}"


@dataclass(frozen=True)
class Member:
    """A constant. The user's compiler supplies its value."""

    c_name: str
    # The C name without "PAPI_", which is unique among all constants: "DOM_USER".
    name: str
    # Without the group's prefix too, so unique only within the group: "USER".
    short_name: str
    doc: str
    # Its place in papigen_constants().
    index: int
    # The C name of the earlier member of this group that it spells differently, or "".
    alias_of: str
    # Whether its value exceeds int32. It then converts to an int with the same bits.
    is_wide: bool
    # Whether some release of this tree lacks it. `doc` then names the releases that have it.
    is_optional: bool
    guard: str
    # The value of PAPI_OK, a preset or an error code that every release has, for languages whose
    # users need literals. No release has changed one, and glue that relies on that must assert it.
    fixed_value: int | None
    # Its value in the newest release that has it, for a build that has no C compiler to ask.
    newest_value: int


@dataclass(frozen=True)
class Group:
    """Constants that make one type. A group is empty when no release of the tree has them."""

    name: str
    doc: str
    # Members combine with `|`. Some may be 0, or unions of others.
    is_flags: bool
    members: tuple[Member, ...]


@dataclass(frozen=True)
class RecordField:
    """A field, named in snake case. A field that the built-for release lacks is 0 or empty."""

    name: str
    type: Type
    doc: str


@dataclass(frozen=True)
class Record:
    """An immutable result: a copy of one of PAPI's structs, or one of the core's own."""

    name: str
    c_name: str
    doc: str
    fields: tuple[RecordField, ...]
    # The struct that it copies, or "".
    papi_name: str = ""
    # Only internal operations give it.
    is_private: bool = False


@dataclass(frozen=True)
class Handle:
    """An object that the core owns. `close` names its function that is safe to call twice."""

    name: str
    c_name: str
    doc: str
    close: str
    # Its method that tells how many counts a buffer must hold, or "".
    sizer: str = ""
    # It can be attached to a process, and then needs no thread of its own.
    attaches: bool = False


@dataclass(frozen=True)
class Argument:
    """A parameter or a result, named in snake case. The name may be a keyword of a language."""

    name: str
    type: Type
    is_out: bool = False

    @cached_property
    def passing(self) -> Passing:
        """How it is lowered. Every target's glue follows from this and the properties below."""
        kind = self.type.kind
        if kind is Kind.COUNTS:
            return Passing.BUFFER
        if self.type.is_list:
            return Passing.OUT_LIST if self.is_out else Passing.LIST
        if kind in (Kind.TEXT, Kind.EVENT):
            return Passing.OUT_TEXT if self.is_out else Passing.TEXT
        if kind is Kind.RECORD:
            return Passing.OUT_RECORD
        return Passing.OUT_VALUE if self.is_out else Passing.VALUE

    @property
    def has_length(self) -> bool:
        """Whether a size_t goes with it."""
        return self.passing in (Passing.LIST, Passing.BUFFER, Passing.OUT_LIST)

    @property
    def is_pointer(self) -> bool:
        """Whether glue holds it by a pointer, rather than as a number."""
        return self.passing not in (Passing.VALUE, Passing.OUT_VALUE)

    @property
    def is_owned(self) -> bool:
        """Whether success hands the caller memory, to release with papigen_free."""
        return self.is_out and self.is_pointer

    @property
    def holder(self) -> str:
        """The C type of the variable that glue passes: itself, or for a result its address."""
        item = self.type.c_type
        if self.passing is Passing.OUT_TEXT:
            return "char *"
        if self.passing is Passing.TEXT or not self.is_pointer:
            return item
        return f"{item}*" if item.endswith("*") else f"{item} *"

    @property
    def empty(self) -> str:
        """What that variable holds before the call fills it."""
        return "NULL" if self.is_pointer else "0"

    def passed(self, variable: str, length: str) -> list[str]:
        """What a C call passes, given the names of the variable and of its length."""
        names = [variable, length] if self.has_length else [variable]
        return [f"&{name}" for name in names] if self.is_out else names


@dataclass(frozen=True, kw_only=True)
class Operation:
    """A function of libpapigen. It is a method if its first argument is a handle."""

    # In snake case, with no prefix, and unique among the methods of its handle, or the functions.
    name: str
    c_name: str
    # The function of papi.h that it stands for, or "".
    papi_name: str
    doc: str
    arguments: tuple[Argument, ...]
    # Go, Java and Python hide it, and their hand-written code calls it.
    is_private: bool = False
    # C hides it too: it is in no installed header, and libpapigen.so does not export it.
    is_internal: bool = False
    # Brief, never blocks, and on the counting path: glue must add as little as it can.
    is_hot: bool = False
    # Fails only if PAPI itself cannot be loaded.
    cannot_fail: bool = False
    # Its one result is a list that users walk, so a language offers it as an iterator.
    is_enumeration: bool = False
    # Success pins the caller to its OS thread, until a later call frees it. Calls that name the
    # same pin belong together, and each pin is one of "set", "rate", "hl" and "lock", or a
    # handle's own.
    binds_thread: str = ""
    frees_thread: str = ""
    # A method that does the same for a receiver that counts a process. It pins no thread, and takes
    # the ID of the calling goroutine or virtual thread before this one's arguments.
    for_caller: str = ""
    # Where a binding is built without the core, it fails, unless this is "idle" (it succeeds and
    # gives zeros) or "by_hand" (the binding defines it).
    without_core: str = ""
    # The C name of an operation that does the same, and that new programs should use.
    superseded_by: str = ""

    @cached_property
    def receiver(self) -> str:
        """The name of the handle whose method this is, or "" for a function."""
        first = self.arguments[0] if self.arguments else None
        if first is None or first.is_out or first.type.is_list:
            return ""
        return first.type.name if first.type.kind is Kind.HANDLE else ""

    @cached_property
    def inputs(self) -> tuple[Argument, ...]:
        """What the caller passes, the receiver aside."""
        passed = tuple(argument for argument in self.arguments if not argument.is_out)
        return passed[1:] if self.receiver else passed

    @cached_property
    def outputs(self) -> tuple[Argument, ...]:
        """What the caller gets back."""
        return tuple(argument for argument in self.arguments if argument.is_out)


@dataclass(frozen=True)
class Unbound:
    """A function of papi.h that the bindings lack. Withheld ones are left out on purpose."""

    papi_name: str
    reason: str
    instead: str
    is_withheld: bool


@dataclass(frozen=True)
class Interface:
    """Everything that a target renders."""

    releases: tuple[str, ...]
    # Always with "Event" (the presets), "EventModifier" and "Errno" (the error codes).
    groups: tuple[Group, ...]
    # The constants of no group, such as PAPI_OK, PAPI_NULL and the limits.
    plain_constants: tuple[Member, ...]
    # A record comes after those that it holds.
    records: tuple[Record, ...]
    handles: tuple[Handle, ...]
    operations: tuple[Operation, ...]
    unbound: tuple[Unbound, ...]

    @cached_property
    def constants(self) -> tuple[Member, ...]:
        """Every constant, in the order of papigen_constants()."""
        grouped = [member for group in self.groups for member in group.members]
        return tuple(sorted([*grouped, *self.plain_constants], key=lambda member: member.index))

    def group(self, name: str) -> Group:
        """The group of that name."""
        return next(group for group in self.groups if group.name == name)

    def record(self, name: str) -> Record:
        """The record of that name."""
        return next(record for record in self.records if record.name == name)

    def method(self, handle: str, name: str) -> Operation:
        """A handle's method of that name."""
        return next(each for each in self.operations_of(handle) if each.name == name)

    def closer_of(self, handle: str) -> Operation | None:
        """The method that releases the handle of that name."""
        return next(
            (self.method(handle, it.close) for it in self.handles if it.name == handle), None
        )

    def sizer_of(self, handle: str) -> Operation | None:
        """The method that tells how many counts a buffer for the handle must hold."""
        sized = (each for each in self.handles if each.name == handle and each.sizer)
        return next((self.method(handle, each.sizer) for each in sized), None)

    def operations_of(self, handle: str) -> tuple[Operation, ...]:
        """The methods of a handle, or with "" the functions."""
        return tuple(operation for operation in self.operations if operation.receiver == handle)
