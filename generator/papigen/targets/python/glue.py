"""The extension's C glue: a table for each type, and a C function for each Python one."""

from dataclasses import dataclass

from papigen.interface import Argument, Handle, Interface, Kind, Passing, RecordField, Type
from papigen.naming import wrap
from papigen.targets.c_syntax import declare, signature, string
from papigen.targets.python.functions import Function, all_functions, functions_of
from papigen.targets.python.syntax import identifier

_UNUSED = "PyObject *Py_UNUSED(ignored)"
_ARRAY = ["PyObject *const *args", "Py_ssize_t nargs"]


@dataclass(frozen=True)
class _Variable:
    """The C variable that carries an argument."""

    argument: Argument
    # How it is passed, or "new_counts" for a buffer that the glue provides and gives as a tuple.
    role: str
    name: str
    descriptor: str
    # For an input: its name in Python, as a literal, and the object that the caller gave.
    label: str = ""
    given: str = ""

    @property
    def passed(self) -> list[str]:
        if self.role == "new_counts":
            return self.argument.passed(f"{self.name}.items", f"{self.name}.count")
        if self.role == Passing.BUFFER:
            length = f"(size_t){self.name}.len / sizeof(int64_t)"
            return self.argument.passed(f"{self.name}.buf", length)
        return self.argument.passed(self.name, f"count_{self.argument.name}")


def context(interface: Interface) -> dict[str, object]:
    """What glue.c is rendered from."""
    functions = all_functions(interface)
    return {
        "declare": declare,
        "groups": interface.groups,
        "results": [function.result.name for function in functions if function.result],
        "handles": [_handle(interface, handle) for handle in interface.handles],
        "records": [
            (record, [_field(record.c_name, each) for each in record.fields])
            for record in interface.records
        ],
        "calls": [_call(function) for function in functions],
        "functions": [_entry(function) for function in functions_of(interface, "")],
    }


def _descriptor(value: Type) -> str:
    if value.name:
        return f"&py_type_{value.name}"
    special = {Kind.EVENT_CODE: "type_Event", Kind.ADDRESS: "uint64", Kind.COUNTS: "int64"}
    return f"&py_{special.get(value.kind, value.kind.value)}"


def _field(struct: str, each: RecordField) -> str:
    parts = [_descriptor(each.type), f"offsetof({struct}, {each.name})"]
    count = ["true", f"offsetof({struct}, {each.name}_count)"]
    return ", ".join(parts + (count if each.type.is_list else ["false", "0"]))


def _handle(interface: Interface, handle: Handle) -> dict[str, object]:
    return {
        "name": handle.name,
        "doc": string(handle.doc),
        "close": interface.method(handle.name, handle.close).c_name,
        "methods": [_entry(function) for function in functions_of(interface, handle.name)],
    }


def _c_name(function: Function) -> str:
    return f"{function.operation.receiver or 'module'}_{function.name}"


def _convention(function: Function) -> str:
    if function.takes_keywords:
        return "METH_FASTCALL | METH_KEYWORDS"
    if len(function.inputs) == 1:
        return "METH_O"
    # CPython has a fast path for METH_NOARGS in a method, but not in a function.
    is_hot_function = function.operation.is_hot and not function.operation.receiver
    return "METH_FASTCALL" if function.inputs or is_hot_function else "METH_NOARGS"


def _entry(function: Function) -> dict[str, object]:
    names = [identifier(each.name) for each in function.inputs]
    parameters = function.parameters(names, ["$self" if function.operation.receiver else "$module"])
    lines = [f"{function.name}({', '.join(parameters)})\n--\n", *wrap(function.doc, 80)]
    return {
        "name": function.name,
        "c_name": _c_name(function),
        "convention": _convention(function),
        "doc": [string(f"{line}\n").replace("\\012", "\\n") for line in lines],
    }


def _call(function: Function) -> dict[str, object]:
    operation, convention = function.operation, _convention(function)
    parameters, objects = _receive(convention, len(function.inputs))
    variables = [
        _result(each) if function.gives(each) else _input(each, objects.pop(0))
        for each in operation.arguments[bool(operation.receiver) :]
    ]
    passed = ["py_handle(self)"] if operation.receiver else []
    passed += [text for variable in variables for text in variable.passed]
    owner = "PyObject *self" if operation.receiver else "PyObject *Py_UNUSED(module)"
    return {
        "function": function,
        "convention": convention,
        "signature": signature(f"static PyObject *{_c_name(function)}", [owner, *parameters], " {"),
        "variables": variables,
        "inputs": [each for each in variables if each.given],
        "results": [each for each in variables if not each.given],
        "record": function.result,
        "call": signature(f"int status = {operation.c_name}", [*passed, "&error"], ";"),
    }


def _receive(convention: str, count: int) -> tuple[list[str], list[str]]:
    """Gives the C parameters after the receiver, and the object for each input."""
    if convention == "METH_NOARGS":
        return [_UNUSED], []
    if convention == "METH_O":
        return ["PyObject *argument"], ["argument"]
    if convention == "METH_FASTCALL":
        unused = ["PyObject *const *Py_UNUSED(args)", _ARRAY[1]]
        return _ARRAY if count else unused, [f"args[{index}]" for index in range(count)]
    return [*_ARRAY, "PyObject *keywords"], [f"given[{index}]" for index in range(count)]


def _input(argument: Argument, given: str) -> _Variable:
    name, label = f"in_{argument.name}", string(identifier(argument.name))
    return _Variable(argument, argument.passing, name, _descriptor(argument.type), label, given)


def _result(argument: Argument) -> _Variable:
    role = "new_counts" if argument.passing is Passing.BUFFER else argument.passing
    return _Variable(argument, role, f"out_{argument.name}", _descriptor(argument.type))
