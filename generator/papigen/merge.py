"""Merges the models of several releases into one that compiles against each."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import TypeVar

from papigen.errors import InputError
from papigen.model import Constant, Declaration, Field, Function, Model, Struct
from papigen.snapshot import release_key

_D = TypeVar("_D", bound=Declaration)


def merge(models: Sequence[Model]) -> Model:
    """Merges models of one release each. The newest release decides values and order."""
    if len(models) == 1:
        return models[0]
    ordered = sorted(models, key=lambda model: release_key(model.releases[0]))
    return _Merger({model.releases[0]: model for model in ordered}).merge()


class _Merger:
    """Merges models that are keyed by release, oldest first."""

    def __init__(self, models: Mapping[str, Model]) -> None:
        self._models = models
        self._releases = tuple(models)
        self._constants = _collate({key: model.constants for key, model in models.items()})
        # Macros by the releases that have them. Presets come and go with configure's options.
        self._witnesses: dict[tuple[str, ...], list[str]] = {}
        for name, versions in self._constants.items():
            if all(each.is_macro and each.kind != "preset" for each in versions.values()):
                self._witnesses.setdefault(tuple(versions), []).append(name)

    def merge(self) -> Model:
        structs = _collate({key: model.structs for key, model in self._models.items()})
        functions = _collate({key: model.functions for key, model in self._models.items()})
        return Model(
            releases=self._releases,
            constants=tuple(map(self._constant, self._constants.values())),
            structs=tuple(map(self._struct, structs.values())),
            functions=tuple(map(self._function, functions.values())),
        )

    def _newest(self, versions: Mapping[str, _D]) -> _D:
        """Returns the newest version of a name, guarded if some release lacks it."""
        newest = list(versions.values())[-1]
        comments = [each.comment for each in versions.values() if each.comment]
        newest = replace(newest, comment=comments[-1] if comments else "")
        if len(versions) == len(self._releases):
            return newest
        return replace(newest, releases=tuple(versions), guard=self._guard(newest.name, versions))

    def _guard(self, name: str, versions: Mapping[str, Declaration]) -> str:
        if all(isinstance(each, Constant) and each.is_macro for each in versions.values()):
            return f"defined({name})"
        # A pre-release claims a version whose names it lacks, so a macro is the better witness.
        if witnesses := self._witnesses.get(tuple(versions)):
            words = _words(name)
            return f"defined({max(reversed(witnesses), key=lambda it: len(words & _words(it)))})"
        return self._version_guard(versions)

    def _version_guard(self, having: Mapping[str, object]) -> str:
        ranges = []
        for has_it, run in groupby(enumerate(self._releases), lambda it: it[1] in having):
            indexes = [index for index, _ in run]
            first, beyond = indexes[0], indexes[-1] + 1
            bounds = [
                f"PAPI_VERSION {comparison} {_version_number(self._releases[index])}"
                for comparison, index in ((">=", first), ("<", beyond))
                if 0 < index < len(self._releases)
            ]
            if has_it:
                ranges.append(" && ".join(bounds))
        if len(ranges) == 1:
            return ranges[0]
        return "(" + " || ".join(f"({each})" for each in ranges) + ")"

    def _constant(self, versions: Mapping[str, Constant]) -> Constant:
        merged = self._newest(versions)
        always_alias = all(each.alias_of == merged.alias_of for each in versions.values())
        return replace(
            merged,
            is_macro=all(each.is_macro for each in versions.values()),
            alias_of=merged.alias_of if always_alias else "",
        )

    def _struct(self, versions: Mapping[str, Struct]) -> Struct:
        merged = self._newest(versions)
        _require_same(merged.name, versions, lambda it: "a union" if it.is_union else "a struct")
        fields = _collate({release: struct.fields for release, struct in versions.items()})
        return replace(
            merged,
            fields=tuple(self._field(merged.name, len(versions), it) for it in fields.values()),
        )

    def _field(self, struct: str, struct_releases: int, versions: Mapping[str, Field]) -> Field:
        merged = self._newest(versions)
        _require_same(f"{struct}.{merged.name}", versions, field_shape)
        if len(versions) == struct_releases:
            merged = replace(merged, releases=(), guard="")  # the struct's own guard covers it
        # A copy of the field must have room for the longest form of an array.
        lengths = zip(*(each.type.dimensions for each in versions.values()), strict=True)
        return replace(merged, type=replace(merged.type, dimensions=tuple(map(max, lengths))))

    def _function(self, versions: Mapping[str, Function]) -> Function:
        merged = self._newest(versions)
        _require_same(merged.name, versions, function_shape)
        return merged


def _collate(by_release: Mapping[str, Iterable[_D]]) -> dict[str, dict[str, _D]]:
    """Returns each name's versions by release. A dropped name stays after its old neighbour."""
    versions: dict[str, dict[str, _D]] = {}
    order: list[str] = []
    for release, declarations in by_release.items():
        current = {each.name: each for each in declarations}
        dropped_after: dict[str, list[str]] = {}
        neighbour = ""
        for name in order:
            if name in current:
                neighbour = name
            else:
                dropped_after.setdefault(neighbour, []).append(name)
        order = dropped_after.get("", [])
        for name, declaration in current.items():
            versions.setdefault(name, {})[release] = declaration
            order += [name, *dropped_after.get(name, ())]
    return {name: versions[name] for name in order}


def _words(name: str) -> set[str]:
    return {word.rstrip("S") for word in re.split(r"_+", name.upper())} - {"PAPI"}


def _version_number(release: str) -> str:
    major, minor = release_key(release)
    return f"PAPI_VERSION_NUMBER({major}, {minor}, 0, 0)"


def field_shape(field: Field) -> str:
    """What must stay the same for one release's field to be copied into another's."""
    plain = replace(field.type, const=False, dimensions=())
    bits = "" if not field.bits else " (a flag)" if field.bits == 1 else " (a bitfield)"
    return f"{plain}{'[]' * len(field.type.dimensions)}{bits}"


def function_shape(function: Function) -> str:
    """What must stay the same for one release's function to be called as another's."""
    types = [str(replace(each.type, const=False)) for each in function.parameters]
    listed = ", ".join([*types, "..."] if function.variadic else types)
    return f"{replace(function.returns, const=False)} ({listed})"


def _require_same(name: str, versions: Mapping[str, _D], shape: Callable[[_D], str]) -> None:
    (first_release, first), *others = versions.items()
    for release, other in others:
        if shape(other) != shape(first):
            raise InputError(
                f"cannot merge {name}: it is {shape(first)} in PAPI {first_release} "
                f"and {shape(other)} in PAPI {release}",
                "Generate a separate tree for each of these releases.",
            )
