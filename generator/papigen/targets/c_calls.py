"""The statements of a shim function. Each parameter adds its own to every phase."""

from dataclasses import dataclass, field

from papigen.calls import Call, Slot
from papigen.interface import Argument, Kind, Operation
from papigen.naming import snake_case
from papigen.targets.c_syntax import block, c_type, declare

# Integer parameters that cannot hold every value of the type that the caller passes.
_NARROW = ("char", "signed char", "unsigned char", "short", "unsigned short")


@dataclass
class Body:
    """The phases of a shim function, in order. Those after `locals` may `goto leave`."""

    checks: list[str] = field(default_factory=list)
    locals: list[str] = field(default_factory=list)
    prepare: list[str] = field(default_factory=list)
    invoke: list[str] = field(default_factory=list)
    collect: list[str] = field(default_factory=list)
    # Nothing here can fail, so a failed call leaves the caller's results as they were.
    publish: list[str] = field(default_factory=list)
    release: list[str] = field(default_factory=list)

    @property
    def steps(self) -> list[str]:
        """All that runs between entering libpapi and leaving it."""
        return [*self.locals, *self.prepare, *self.invoke, *self.collect, *self.publish]


def shim_body(operation: Operation, call: Call) -> Body:
    """The body that checks the arguments, calls libpapi, and copies the results."""
    body = Body()
    for argument in operation.arguments:
        _check(body, argument)
    # Lengths come first, because the arrays are allocated by them.
    lengths = {slot.length for slot in call.slots}
    passed = {
        slot.argument.name: _length(body, slot, call)
        if slot.argument.name in lengths
        else (_array if slot.length else _single)(body, slot, call)
        for slot in sorted(call.slots, key=lambda slot: slot.argument.name not in lengths)
    }
    function = call.function.name
    missing = f'pg_fail_missing(error, call, "{function}")'
    body.prepare[:0] = _leave_if(f"pg_papi.{function} == NULL", missing)
    arguments = ", ".join(passed[slot.argument.name] for slot in call.slots)
    _invoke(body, call, f"pg_papi.{function}({arguments})")
    return body


def _check(body: Body, argument: Argument) -> None:
    name, value = argument.name, argument.type
    if argument.is_out:
        null = f"{name} == NULL" + (f" || {name}_count == NULL" if value.is_list else "")
    elif value.is_list:
        null = f"{name} == NULL && {name}_count > 0"
    else:
        null = f"{name} == NULL" if value.kind in (Kind.TEXT, Kind.EVENT) else ""
    if null:
        body.checks += block(f"if ({null})", [f'return pg_fail_null(error, call, "{name}");'])


def _refuse(body: Body, condition: str, name: str) -> None:
    body.checks += block(f"if ({condition})", [f'return pg_fail_range(error, call, "{name}");'])


def _leave_if(condition: str, failure: str) -> list[str]:
    return block(f"if ({condition})", [f"status = {failure};", "goto leave;"])


def _step(expression: str, *on_failure: str) -> list[str]:
    return [
        f"status = {expression};",
        *block("if (status != PAPI_OK)", [*on_failure, "goto leave;"]),
    ]


def _allocate(body: Body, item: str, local: str, count: str) -> list[str]:
    body.locals.append(f"{declare(item, '*' + local)} = NULL;")
    body.release.append(f"papigen_free({local});")
    return [
        f"{local} = pg_result_new({count}, sizeof *{local});",
        *_leave_if(f"{local} == NULL", "pg_result_check(NULL, call, error)"),
    ]


def _hand_over(body: Body, name: str, local: str) -> None:
    body.publish += [f"*{name} = {local};", f"{local} = NULL;"]


def _length(body: Body, slot: Slot, call: Call) -> str:
    name, item = slot.argument.name, slot.item.base
    source = f"{slot.length_of}_count" if slot.length_of else name
    is_signed = not slot.length_of and slot.argument.type.kind in (Kind.INT, Kind.INT64)
    wrong = [f"{source} < 0"] if is_signed else []
    if slot.length_of or item in _NARROW:
        wrong.append(f"(size_t)({item}){source} != (size_t){source}")
    if wrong:
        _refuse(body, " || ".join(wrong), slot.length_of or name)
    body.locals.append(f"const size_t size_{name} = (size_t){source};")
    body.locals.append(f"{item} raw_{name} = ({item})size_{name};")
    if slot.by_address and any(each.length == name and each.argument.is_out for each in call.slots):
        too_many = f"(size_t)raw_{name} > size_{name}"
        body.collect += _leave_if(too_many, "pg_fail_status(error, PAPI_EBUF, call)")
    return f"&raw_{name}" if slot.by_address else f"raw_{name}"


def _single(body: Body, slot: Slot, _call: Call) -> str:
    name, value, item = slot.argument.name, slot.argument.type, slot.item.base
    raw = f"raw_{name}"
    if slot.argument.is_out:
        is_record = value.kind is Kind.RECORD
        body.locals.append(f"{item} {raw} = {'{0}' if is_record else '0'};")
        if is_record:
            _copy_record(body, slot.argument, f"&{raw}")
        else:
            body.publish.append(f"*{name} = ({c_type(value)}){raw};")
        return f"&{raw}"
    if value.kind in (Kind.EVENT, Kind.HANDLE):
        look_up = "pg_find->event_code" if value.kind is Kind.EVENT else "pg_find->set_number"
        body.locals.append(f"int {raw} = 0;")
        body.prepare += _step(f"{look_up}({name}, &{raw}, call, error)")
        return raw
    if value.kind is Kind.TEXT:
        # Some merged release may lack the const.
        return f"(char *){name}"
    if value.kind is Kind.GROUP:
        _refuse(body, f"PAPIGEN_IS_ABSENT({name})", name)
    if item in _NARROW:
        _refuse(body, f"({item}){name} != {name}", name)
    return name


def _array(body: Body, slot: Slot, call: Call) -> str:
    name, value, item = slot.argument.name, slot.argument.type, slot.item.base
    length = next((each for each in call.slots if each.argument.name == slot.length), None)
    size = f"size_{slot.length}" if length else slot.length
    raw = f"raw_{name}"
    if value.kind is Kind.TEXT:
        # One spare byte, so that the text ends even if libpapi fills the buffer.
        body.prepare += _allocate(body, "char", raw, f"{size} + 1")
        _hand_over(body, name, raw)
        return raw
    body.prepare += _allocate(body, item, raw, size)
    if slot.argument.is_out:
        used = f"(size_t)raw_{slot.length}" if length and length.by_address else size
        body.collect += _allocate(body, c_type(value), f"new_{name}", used)
        body.collect += _loop(used, [f"new_{name}[i] = ({c_type(value)}){raw}[i];"])
        _hand_over(body, name, f"new_{name}")
        body.publish.append(f"*{name}_count = {used};")
        return raw
    if length is None or length.length_of != name:
        expected = f"{length.length_of}_count" if length else size
        _refuse(body, f"{name}_count != {expected}", name)
    if value.kind is Kind.EVENT:
        each = _step(f"pg_find->event_code({name}[i], (int *)&{raw}[i], call, error)")
    else:
        each = [f"{raw}[i] = ({item}){name}[i];"]
        if item in _NARROW:
            lost = f"{raw}[i] != {name}[i]"
            each += _leave_if(lost, f'pg_fail_range(error, call, "{name}")')
    body.prepare += _loop(size, each)
    return raw


def _loop(count: str, lines: list[str]) -> list[str]:
    return block(f"for (size_t i = 0; i < {count}; i++)", lines)


def _copy_record(body: Body, argument: Argument, source: str) -> None:
    local = f"new_{argument.name}"
    body.collect += _allocate(body, c_type(argument.type), local, "1")
    body.collect.append(f"pg_copy_{snake_case(argument.type.name)}({local}, {local}, {source});")
    body.collect += _step(f"pg_result_check({local}, call, error)", f"{local} = NULL;")
    _hand_over(body, argument.name, local)


def _invoke(body: Body, call: Call, expression: str) -> None:
    if call.result is None:
        if call.returns == "void":
            body.invoke.append(f"{expression};")
        else:
            body.invoke.append(f"status = {expression};")
            # A positive status is libpapi's way to report a partial failure.
            failure = "pg_fail_status(error, status < 0 ? status : PAPI_EMISC, call)"
            body.invoke += _leave_if("status != PAPI_OK", failure)
        return
    body.invoke.append(f"{declare(str(call.function.returns), 'returned')} = {expression};")
    if call.returns == "pointer":
        failure = f"pg_fail_status(error, {call.null_error}, call)"
        body.invoke += _leave_if("returned == NULL", failure)
    elif call.returns == "value":
        body.invoke += _leave_if("returned < 0", "pg_fail_status(error, (int)returned, call)")
    if call.result.kind is Kind.RECORD:
        _copy_record(body, Argument("result", call.result, is_out=True), "returned")
    elif call.result.kind is Kind.TEXT:
        body.collect += _allocate(body, "char", "new_result", "strlen(returned) + 1")
        body.collect.append("memcpy(new_result, returned, strlen(returned) + 1);")
        _hand_over(body, "result", "new_result")
    else:
        body.publish.append("*result = returned;")
