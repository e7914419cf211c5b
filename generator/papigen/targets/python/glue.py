"""The extension's C glue: a table for each type, and a C function for each Python one."""

from dataclasses import dataclass, field

from papigen.interface import Argument, Handle, Interface, Kind, RecordField, Type
from papigen.naming import wrap
from papigen.targets.c_syntax import c_type, declare, signature, string
from papigen.targets.python.functions import Function, all_functions, functions_of
from papigen.targets.python.syntax import identifier

_UNUSED = "PyObject *Py_UNUSED(ignored)"
_ARRAY = ["PyObject *const *args", "Py_ssize_t nargs"]


@dataclass
class _Body:
    """What the arguments of one call contribute to its C function."""

    declarations: list[str] = field(default_factory=list)
    conversions: list[str] = field(default_factory=list)
    passed: list[str] = field(default_factory=list)
    results: list[str] = field(default_factory=list)
    frees: list[str] = field(default_factory=list)
    buffers: list[str] = field(default_factory=list)


def context(interface: Interface) -> dict[str, object]:
    """What glue.c is rendered from."""
    functions = all_functions(interface)
    return {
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
    operations = interface.operations_of(handle.name)
    return {
        "name": handle.name,
        "doc": string(handle.doc),
        "close": next(each.c_name for each in operations if each.name == handle.close),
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
    operation, body = function.operation, _Body()
    parameters, objects = _receive(function, body)
    if operation.receiver:
        body.passed.append("py_handle(self)")
    for argument in operation.arguments[bool(operation.receiver) :]:
        if function.gives(argument):
            _add_output(body, argument, function.sizer)
        else:
            _add_input(body, argument, objects.pop(0))
    if function.result:
        # A rate call starts counting, so importing its result's class afterwards would be counted.
        body.conversions.append(f"py_class(&py_type_{function.result.name}) != NULL")
    owner = "PyObject *self" if operation.receiver else "PyObject *Py_UNUSED(module)"
    return {
        "name": function.name,
        "signature": signature(f"static PyObject *{_c_name(function)}", [owner, *parameters], " {"),
        "body": body,
        "call": signature(f"int status = {operation.c_name}", [*body.passed, "&error"], ";"),
        "keeps_gil": operation.is_hot,
        "failure": "py_counts_refused(&call, self, &error)"
        if function.sizer
        else "py_raise(&error)",
        "result": _result(function, body.results),
    }


def _receive(function: Function, body: _Body) -> tuple[list[str], list[str]]:
    """Gives the C parameters after the receiver, and the object for each input."""
    count, convention = len(function.inputs), _convention(function)
    if convention == "METH_NOARGS":
        return [_UNUSED], []
    if convention == "METH_O":
        return ["PyObject *argument"], ["argument"]
    if convention == "METH_FASTCALL":
        body.conversions.append(f"(nargs == {count} || py_wrong_count(&call, {count}, nargs))")
        unused = ["PyObject *const *Py_UNUSED(args)", _ARRAY[1]]
        return _ARRAY if count else unused, [f"args[{index}]" for index in range(count)]
    names = ", ".join(string(identifier(each.name)) for each in function.inputs)
    body.declarations += [
        f"static const char *const names[] = {{{names}}};",
        f"PyObject *given[{count}];",
    ]
    body.conversions.append(f"py_parse(&call, names, {count}, args, nargs, keywords, given)")
    return [*_ARRAY, "PyObject *keywords"], [f"given[{index}]" for index in range(count)]


def _add_input(body: _Body, argument: Argument, given: str) -> None:
    value, name = argument.type, f"in_{argument.name}"
    where = f"&call, {string(identifier(argument.name))}"
    if value.kind is Kind.COUNTS:
        body.declarations += [f"Py_buffer {name};", f"{name}.obj = NULL;"]
        body.conversions.append(f"py_to_buffer({where}, {given}, &{name})")
        body.passed += [f"{name}.buf", f"(size_t){name}.len / sizeof(int64_t)"]
        body.buffers.append(name)
    elif value.is_list:
        count = f"count_{argument.name}"
        body.declarations += [f"void *{name};", f"size_t {count};"]
        body.conversions.append(
            f"py_to_list({where}, {_descriptor(value)}, {given}, &{name}, &{count})"
        )
        body.passed += [name, count]
    else:
        body.declarations.append(f"{declare(c_type(value), name)};")
        body.conversions.append(f"py_to({where}, {_descriptor(value)}, {given}, &{name})")
        body.passed.append(name)


def _add_output(body: _Body, argument: Argument, sizer: str) -> None:
    value, name, descriptor = argument.type, f"out_{argument.name}", _descriptor(argument.type)
    if value.kind is Kind.COUNTS:
        body.declarations.append(f"py_counts {name};")
        body.conversions.append(f"py_new_counts(&call, {sizer}, self, &{name})")
        body.passed += [f"{name}.items", f"{name}.count"]
        body.results.append(f"py_from_list({descriptor}, {name}.items, {name}.count)")
    elif value.is_list:
        count = f"count_{argument.name}"
        body.declarations += [
            f"{declare(c_type(value), f'*{name}')} = NULL;",
            f"size_t {count} = 0;",
        ]
        body.passed += [f"&{name}", f"&{count}"]
        body.results.append(f"py_from_list({descriptor}, {name}, {count})")
        body.frees.append(name)
    else:
        is_record = value.kind is Kind.RECORD
        local = {Kind.TEXT: "char *", Kind.RECORD: f"{c_type(value)} *"}.get(value.kind)
        body.declarations.append(
            f"{declare(local or c_type(value), name)} = {'NULL' if local else 0};"
        )
        body.passed.append(f"&{name}")
        body.results.append(f"py_from({descriptor}, {name if is_record else f'&{name}'})")
        body.frees += [name] if local else []


def _result(function: Function, results: list[str]) -> str:
    if len(results) > 1:
        built = "Py_BuildValue(" + ",\n    ".join([f'"({"N" * len(results)})"', *results]) + ")"
        return f"py_record(&py_type_{function.result.name}, {built})" if function.result else built
    if not results:
        return "py_none()"
    return f"py_iterator({results[0]})" if function.operation.is_enumeration else results[0]
