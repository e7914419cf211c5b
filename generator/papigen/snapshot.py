"""The JSON form of one release's model. It holds names, types and values, and no prose."""

import json
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar, get_args

from papigen.errors import InputError
from papigen.model import (
    Constant,
    ConstantKind,
    CType,
    Declaration,
    Field,
    Function,
    Model,
    Parameter,
    Struct,
)

FORMAT = 1
RELEASE = re.compile(r"[0-9]{1,3}\.[0-9]{1,3}")

_BUNDLED = Path(__file__).parent / "snapshots"
_REMAKE = "Make the snapshot again with 'papigen inspect --papi PREFIX --json'."
_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_PAPI_NAME = re.compile(r"PAPIF?_\w+", re.ASCII)
_TYPE = re.compile(r"(const )?([A-Za-z_]\w*(?: \w+)*)(?: (\*+))?((?:\[\d{1,18}\])*)", re.ASCII)
_KIND = re.compile("|".join(get_args(ConstantKind)))

_D = TypeVar("_D", bound=Declaration)


def release_key(release: str) -> tuple[int, ...]:
    """Orders releases by number, so that 7.10 follows 7.9."""
    return tuple(int(part) for part in release.split("."))


def bundled() -> dict[str, Path]:
    """Returns the snapshot of each known release, oldest first."""
    paths = {path.stem: path for path in _BUNDLED.glob("*.json") if RELEASE.fullmatch(path.stem)}
    return {release: paths[release] for release in sorted(paths, key=release_key)}


def dumps(model: Model) -> str:
    """Returns the snapshot, with a line for each name so that releases compare well as text."""
    (release,) = model.releases
    sections = {
        "constants": [json.dumps(_constant_json(each)) for each in model.constants],
        "structs": [_struct_text(each) for each in model.structs],
        "functions": [json.dumps(_function_json(each)) for each in model.functions],
    }
    body = ",\n".join(f'  "{key}": {_array(items, "  ")}' for key, items in sections.items())
    return f'{{\n  "format": {FORMAT},\n  "release": "{release}",\n{body}\n}}\n'


def _array(items: Iterable[str], indent: str) -> str:
    return "[" + ",".join(f"\n{indent}  {item}" for item in items) + f"\n{indent}]"


def _if_set(**values: object) -> dict[str, object]:
    return {key: value for key, value in values.items() if value}


def _constant_json(constant: Constant) -> dict[str, object]:
    return {"name": constant.name, "value": constant.value, "kind": constant.kind} | _if_set(
        enumerator=not constant.is_macro, enum=constant.enum, alias_of=constant.alias_of
    )


def _struct_text(struct: Struct) -> str:
    head = json.dumps({"name": struct.name} | _if_set(union=struct.is_union)).removesuffix("}")
    fields = (
        json.dumps({"name": field.name, "type": str(field.type)} | _if_set(bits=field.bits))
        for field in struct.fields
    )
    return f'{head}, "fields": {_array(fields, "    ")}}}'


def _function_json(function: Function) -> dict[str, object]:
    return {
        "name": function.name,
        "returns": str(function.returns),
        "parameters": [
            _if_set(name=each.name, type=str(each.type)) for each in function.parameters
        ],
    } | _if_set(variadic=function.variadic)


def loads(text: str, file: Path) -> Model:
    """Returns the model in a snapshot. Everything is checked, as it will become source code."""

    def unique(pairs: list[tuple[str, object]]) -> dict[str, object]:
        members: dict[str, object] = {}
        for key, value in pairs:
            if key in members:
                problem = f"an object of the snapshot has the key {json.dumps(key)[:60]} twice"
                raise InputError(problem, _REMAKE, file=file)
            members[key] = value
        return members

    try:
        data = json.loads(text, object_pairs_hook=unique)
    except json.JSONDecodeError as error:
        raise InputError(
            f"the snapshot is not valid JSON: {error.msg}", _REMAKE, file=file, line=error.lineno
        ) from error
    except (ValueError, RecursionError) as error:
        raise InputError("the snapshot is not usable JSON", _REMAKE, file=file) from error
    if not isinstance(data, dict) or "format" not in data:
        raise InputError('not a papigen snapshot: it has no "format"', _REMAKE, file=file)
    root = _Object(data, "snapshot", file)
    if (number := root.integer("format", range(2**31))) != FORMAT:
        raise InputError(
            f"the snapshot has format {number}, and this papigen reads format {FORMAT}",
            f"Upgrade papigen. Or: {_REMAKE}",
            file=file,
        )
    model = Model(
        releases=(root.text("release", RELEASE),),
        constants=root.declarations("constants", _constant),
        structs=root.declarations("structs", _struct),
        functions=root.declarations("functions", _function),
    )
    root.finish()
    _check_consistent(model, file)
    return model


def _check_consistent(model: Model, file: Path) -> None:
    values: dict[str, int] = {}
    for constant in model.constants:
        if constant.alias_of and values.get(constant.alias_of) != constant.value:
            problem = f"{constant.name} is an alias of no earlier constant with its value"
            raise InputError(problem, _REMAKE, file=file)
        values[constant.name] = constant.value
    if divmod(values.get("PAPI_VERSION", 0) >> 16, 256) != release_key(model.releases[0]):
        problem = f"the snapshot's PAPI_VERSION is not that of its release, {model.releases[0]}"
        raise InputError(problem, _REMAKE, file=file)


def _constant(entry: "_Object") -> Constant:
    kind: Any = entry.text("kind", _KIND)
    return Constant(
        name=entry.text("name", _PAPI_NAME),
        value=entry.integer("value", range(-(2**63), 2**64)),
        kind=kind,
        is_macro=not entry.flag("enumerator"),
        enum=entry.text("enum", _NAME, default=""),
        alias_of=entry.text("alias_of", _PAPI_NAME, default=""),
    )


def _field(entry: "_Object") -> Field:
    return Field(
        name=entry.text("name", _NAME),
        type=entry.c_type("type"),
        bits=entry.integer("bits", range(65), default=0),
    )


def _struct(entry: "_Object") -> Struct:
    return Struct(
        name=entry.text("name", _NAME),
        fields=entry.declarations("fields", _field),
        is_union=entry.flag("union"),
    )


def _function(entry: "_Object") -> Function:
    parameters = []
    for each in entry.objects("parameters"):
        parameters.append(Parameter(each.text("name", _NAME, default=""), each.c_type("type")))
        each.finish()
    return Function(
        name=entry.text("name", _PAPI_NAME),
        returns=entry.c_type("returns"),
        parameters=tuple(parameters),
        variadic=entry.flag("variadic"),
    )


class _Object:
    """A JSON object whose members are taken one by one. Errors say which object it is."""

    def __init__(self, data: object, place: str, file: Path) -> None:
        self._place = place
        self._file = file
        if not isinstance(data, dict):
            raise self._error("it must be an object")
        self._members: dict[str, Any] = dict(data)
        if isinstance(name := data.get("name"), str) and _NAME.fullmatch(name):
            self._place += f" ({name})"

    def _error(self, problem: str) -> InputError:
        return InputError(f"{self._place}: {problem}", _REMAKE, file=self._file)

    def _take(self, key: str, is_valid: Callable[[Any], object], default: object = None) -> Any:
        if key not in self._members:
            if default is None:
                raise self._error(f'"{key}" is missing')
            return default
        value = self._members.pop(key)
        if not is_valid(value):
            raise self._error(f'"{key}" cannot be {json.dumps(value)[:60]}')
        return value

    def text(self, key: str, pattern: re.Pattern[str], default: str | None = None) -> str:
        return str(self._take(key, lambda it: type(it) is str and pattern.fullmatch(it), default))

    def integer(self, key: str, allowed: range, default: int | None = None) -> int:
        return int(self._take(key, lambda it: type(it) is int and it in allowed, default))

    def flag(self, key: str) -> bool:
        return bool(self._take(key, lambda it: type(it) is bool, default=False))

    def c_type(self, key: str) -> CType:
        const, base, stars, lengths = _TYPE.findall(self.text(key, _TYPE))[0]
        return CType(base, len(stars), bool(const), tuple(map(int, re.findall(r"\d+", lengths))))

    def objects(self, key: str) -> list["_Object"]:
        items = self._take(key, lambda it: type(it) is list)
        place = f"{self._place}.{key}".removeprefix("snapshot.")
        return [_Object(item, f"{place}[{index}]", self._file) for index, item in enumerate(items)]

    def declarations(self, key: str, read: Callable[["_Object"], _D]) -> tuple[_D, ...]:
        found: dict[str, _D] = {}
        for entry in self.objects(key):
            declaration = read(entry)
            entry.finish()
            if found.setdefault(declaration.name, declaration) is not declaration:
                raise self._error(f'"{key}" has {declaration.name} twice')
        return tuple(found.values())

    def finish(self) -> None:
        """Refuses the members that nothing took, since they may be misspelled."""
        if self._members:
            raise self._error(f"unknown key {json.dumps(next(iter(self._members)))[:60]}")
