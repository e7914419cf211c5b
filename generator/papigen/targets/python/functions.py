"""The Python functions and methods that the operations become."""

from dataclasses import dataclass

from papigen.interface import Argument, Interface, Operation, Passing, Record, RecordField
from papigen.naming import pascal_case, sentence
from papigen.targets.python.syntax import identifier


@dataclass(frozen=True)
class Function:
    """One function or method. An operation with counts becomes two: `read` and `read_into`."""

    operation: Operation
    name: str
    doc: str
    # For the one that gives counts as a tuple: the C function that tells how many there are.
    sizer: str = ""

    @property
    def inputs(self) -> tuple[Argument, ...]:
        """What the caller passes, the receiver aside."""
        return tuple(each for each in self.operation.inputs if not self.gives(each))

    @property
    def outputs(self) -> tuple[Argument, ...]:
        """What the caller gets back."""
        return tuple(each for each in self.operation.arguments if self.gives(each))

    def gives(self, argument: Argument) -> bool:
        """Whether the argument is a result."""
        return argument.is_out or (argument.passing is Passing.BUFFER and bool(self.sizer))

    @property
    def takes_keywords(self) -> bool:
        """Hot calls do without keywords, for the sake of the fastest calling conventions."""
        return bool(self.inputs) and not self.operation.is_hot

    def parameters(self, declared: list[str], receiver: list[str]) -> list[str]:
        """The parameter list, with its mark for those that are positional only."""
        positional = receiver if self.takes_keywords else [*receiver, *declared]
        named = declared if self.takes_keywords else []
        return [*positional, "/", *named] if positional else named

    @property
    def result(self) -> Record | None:
        """The named tuple that holds several results.

        Hot calls give a plain tuple. So do hidden ones, since the records are slow to import.
        """
        if len(self.outputs) < 2 or self.operation.is_hot or self.operation.is_private:
            return None
        owner = self.operation.receiver
        return Record(
            f"{owner}{pascal_case(self.name)}Result",
            c_name="",
            doc=f"What {owner or 'papi'}.{self.name}() gives.",
            fields=tuple(RecordField(each.name, each.type, "") for each in self.outputs),
        )


def function_name(operation: Operation) -> str:
    """The operation's name in Python."""
    return f"_{operation.name}" if operation.is_private else identifier(operation.name)


def functions_of(interface: Interface, handle: str) -> list[Function]:
    """The methods of a handle, or with "" the module's functions."""
    operations, sizing = interface.operations_of(handle), interface.sizer_of(handle)
    sizer = sizing.c_name if sizing else ""
    return [function for operation in operations for function in _forms(operation, sizer)]


def all_functions(interface: Interface) -> list[Function]:
    """Every function and method."""
    owners = ["", *(handle.name for handle in interface.handles)]
    return [function for owner in owners for function in functions_of(interface, owner)]


def _forms(operation: Operation, sizer: str) -> list[Function]:
    name = function_name(operation)
    origin = f"It stands for {operation.papi_name}." if operation.papi_name else ""

    def doc(note: str = "") -> str:
        return " ".join(filter(None, (sentence(operation.doc), note, origin)))

    if not any(argument.passing is Passing.BUFFER for argument in operation.arguments):
        return [Function(operation, name, doc())]
    into = doc(
        "The values are the caller's writable buffer of int64, with an item for each event, "
        "such as array.array('q', [0, 0])."
    )
    if not sizer:
        return [Function(operation, name, into)]
    fresh = doc(f"The values are a new tuple; {name}_into() uses the caller's buffer instead.")
    return [Function(operation, name, fresh, sizer), Function(operation, f"{name}_into", into)]
