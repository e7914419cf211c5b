"""Matches a function of the header with its overlay entry, to plan the shim's call."""

from dataclasses import dataclass, replace

from papigen.interface import Argument, Kind, Type
from papigen.model import CType, Function, Parameter
from papigen.overlay import Entry, suggest
from papigen.type_map import INTEGERS, Spec, Types, argument_name, parse_spec

_RETURNS = ("status", "value", "plain", "pointer", "void")
_NUMBERS = INTEGERS | {Kind.FLOAT, Kind.DOUBLE, Kind.BOOL}


@dataclass(frozen=True)
class Slot:
    """One parameter of libpapi's function, and what the caller sees of it."""

    argument: Argument
    # The C type of the value, or of what the parameter points to.
    item: CType
    # For an array or an out text: another slot's name, a constant or a number.
    length: str = ""
    # For a length: the in-array that gives it, in which case the caller does not.
    length_of: str = ""
    # For a length: passed by address, as the capacity going in and the used length coming out.
    by_address: bool = False


@dataclass(frozen=True)
class Call:
    """How the shim calls one function of libpapi."""

    function: Function
    slots: tuple[Slot, ...]
    returns: str
    # What the function returns to the caller, if anything.
    result: Type | None
    null_error: str = "PAPI_EMISC"

    @property
    def arguments(self) -> tuple[Argument, ...]:
        """The caller's view: the set, the other inputs, then the results."""
        seen = [slot.argument for slot in self.slots if not slot.length_of]
        seen.sort(key=lambda argument: (argument.is_out, argument.type.kind is not Kind.HANDLE))
        return (*seen, *([Argument("result", self.result, is_out=True)] if self.result else []))


def infer_call(function: Function, types: Types) -> Call | None:
    """The call for a function with no entry, if it takes only scalars and `const char *`."""
    slots = []
    for name, parameter in zip(_default_names(function), function.parameters, strict=True):
        plain = _input_type(parameter.type, types)
        if plain is None:
            return None
        slots.append(Slot(Argument(name, types.by_name(parameter, plain)), parameter.type))
    # An int may be a status or a count. Handing back what is not negative loses neither.
    returns = "value" if function.returns == CType("int") else _default_returns(function)
    result = _result_type(function, returns, types)
    if function.variadic or (result is None and returns != "void"):
        return None
    return Call(function, tuple(slots), returns, result)


def plan_call(function: Function, entry: Entry, types: Types, constants: set[str]) -> Call:
    """The call that the entry describes. An entry that contradicts the header is an error."""
    specs = [parse_spec(text, entry) for text in entry.texts("params")]
    if not entry.has("params"):
        specs = [Spec(name) for name in _default_names(function)]
    if function.variadic:
        raise entry.error("it takes a variable number of arguments", "Give `withheld` a reason.")
    if len(specs) != len(function.parameters):
        problem = f"it lists {len(specs)} parameters, but the header has {prototype(function)}"
        raise entry.error(problem, "List each parameter once, in order.", "params")
    returns = entry.text("returns", _default_returns(function))
    if returns not in _RETURNS:
        raise entry.error(f"unknown convention {returns!r}", suggest(returns, _RETURNS), "returns")
    result = _result_type(function, returns, types)
    needed = {"status": CType("int"), "void": CType("void")}.get(returns)
    if (function.returns != needed) if needed else (result is None):
        problem = f"a function that returns {function.returns} cannot be bound as {returns!r}"
        raise entry.error(problem, f"Use one of {', '.join(_RETURNS)}, or withhold it.", "returns")
    null_error = entry.text("null_error", Call.null_error)
    if null_error not in constants:
        raise entry.error(f"the header has no {null_error}", "Name an error code.", "null_error")
    slots = _slots(function, specs, entry, types, constants)
    call = Call(function, slots, returns, result, null_error)
    _check_names(call, entry)
    return call


def prototype(function: Function) -> str:
    """The function as C declares it."""
    parameters = [f"{each.type} {each.name}".replace("* ", "*") for each in function.parameters]
    listed = ", ".join(text.strip() for text in parameters + ["..."] * function.variadic)
    return f"{function.returns} {function.name}({listed or 'void'})".replace("* ", "*")


def suggest_entry(function: Function) -> str:
    """A first guess at the entry that would bind the function."""
    params = []
    for name, parameter in zip(_default_names(function), function.parameters, strict=True):
        pointee = _pointee(parameter.type)
        if pointee is None or (pointee.base == "char" and pointee.const):
            params.append(f'"{name}"')
        elif pointee.base == "char":
            params.append(f'"{name}: out[LENGTH]"')
        else:
            params.append(f'"{name}: {"in[LENGTH]" if pointee.const else "out"}"')
    return (
        f'[functions.{function.name}]\ndoc = "What it does."\n'
        f"params = [{', '.join(params)}]  # an array is in[LENGTH] or out[LENGTH]"
    )


def _slots(
    function: Function, specs: list[Spec], entry: Entry, types: Types, constants: set[str]
) -> tuple[Slot, ...]:
    lengths = {spec.length for spec in specs}
    slots = {}
    for spec, parameter in zip(specs, function.parameters, strict=True):
        if spec.name in slots:
            raise entry.error(f"two parameters are named {spec.name}", "Rename one.", "params")
        is_length = spec.name in lengths
        slots[spec.name] = (_length_slot if is_length else _slot)(spec, parameter, entry, types)
    for spec in specs:
        if spec.length is None or spec.length.isdecimal() or spec.length in constants:
            continue
        if spec.length not in slots:
            problem = f"the length of {spec.name} is {spec.length!r}, which is unknown"
            raise entry.error(problem, "Name a parameter, a constant or a number.", "params")
        array, length = slots[spec.name], slots[spec.length]
        slots[spec.name] = replace(array, length=length.argument.name)
        if not spec.is_out and not length.length_of:
            slots[spec.length] = replace(length, length_of=array.argument.name)
    return tuple(slots.values())


def _length_slot(spec: Spec, parameter: Parameter, entry: Entry, types: Types) -> Slot:
    pointee = _pointee(parameter.type)
    item = pointee or parameter.type
    plain = types.of_value(item)
    if plain is None or plain.kind not in INTEGERS or spec != Spec(spec.name):
        problem = f"{spec.name} ({parameter.type}) cannot be a length"
        raise entry.error(problem, "A length is an integer, listed by its name alone.", "params")
    return Slot(Argument(argument_name(spec.name), plain), item, by_address=pointee is not None)


def _slot(spec: Spec, parameter: Parameter, entry: Entry, types: Types) -> Slot:
    name = argument_name(spec.name)
    is_array = spec.length is not None
    if not spec.is_out and not is_array:
        # PAPI 5 leaves the const off texts that it only reads, so the entry has the last word.
        item = parameter.type
        plain = _input_type(replace(item, const=True) if spec.type == "text" else item, types)
    else:
        item = _pointee(parameter.type) or CType("void")
        plain = None if item.pointers or (spec.is_out and item.const) else types.of_value(item)
    if plain is None:
        problem = f"{spec.name} is {parameter.type} in the header, which this cannot bind"
        cure = "A pointer to numbers or a struct is `out`, `out[LENGTH]` or `in[LENGTH]`."
        raise entry.error(problem, cure, "params")
    if spec.is_out and item.base == "char":
        if not is_array:
            cure = f'Write "{spec.name}: out[LENGTH]", with the size of its buffer.'
            raise entry.error(f"the text {spec.name} has no length", cure, "params")
        return Slot(Argument(name, Type(Kind.TEXT), is_out=True), item, spec.length or "")
    if not spec.type and not spec.is_out and not is_array:
        plain = types.by_name(parameter, plain)
    meant = replace(types.refined(plain, spec.type, entry, "params"), is_list=is_array)
    refused = {Kind.EVENT, Kind.HANDLE} if spec.is_out else {Kind.EVENT_CODE, Kind.RECORD}
    if meant.kind in refused or (is_array and meant.kind in (Kind.HANDLE, Kind.RECORD)):
        cure = "An event goes in as `event` and comes out as `event_code`. A struct only comes out."
        raise entry.error(f"{spec.name} cannot have that type", cure, "params")
    return Slot(Argument(name, meant, spec.is_out), replace(item, const=False), spec.length or "")


def _check_names(call: Call, entry: Entry) -> None:
    names = [slot.argument.name for slot in call.slots if not slot.length_of]
    names += [f"{each.name}_count" for each in call.arguments if each.type.is_list]
    if twice := sorted({name for name in names if names.count(name) > 1}):
        raise entry.error(f"two parameters would be named {twice[0]}", "Rename one.", "params")


def _default_names(function: Function) -> list[str]:
    names = [argument_name(each.name) for each in function.parameters]
    return [
        name if name[:1].isalpha() and names.count(name) == 1 else f"argument{position}"
        for position, name in enumerate(names, 1)
    ]


def _default_returns(function: Function) -> str:
    if function.returns.pointers:
        return "pointer"
    return {"int": "status", "void": "void"}.get(function.returns.base, "plain")


def _pointee(c_type: CType) -> CType | None:
    if c_type.dimensions:
        return replace(c_type, dimensions=c_type.dimensions[1:])
    return replace(c_type, pointers=c_type.pointers - 1) if c_type.pointers else None


def _input_type(c_type: CType, types: Types) -> Type | None:
    plain = types.of_value(c_type)
    if plain and (plain.kind in _NUMBERS or (plain.kind is Kind.TEXT and c_type.const)):
        return plain
    return None


def _result_type(function: Function, returns: str, types: Types) -> Type | None:
    plain = types.of_value(function.returns)
    if returns == "pointer":
        pointee = _pointee(function.returns)
        pointed = types.of_value(pointee) if pointee else None
        if plain and plain.kind is Kind.TEXT:
            return plain
        return pointed if pointed and pointed.kind is Kind.RECORD else None
    allowed = {"value": {Kind.INT, Kind.INT64}, "plain": _NUMBERS}.get(returns, set())
    return plain if plain and plain.kind in allowed else None
