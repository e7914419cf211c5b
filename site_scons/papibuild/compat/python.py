"""Compares two builds of the papi package with griffe, and in what griffe leaves out."""

import re
from collections.abc import Iterator
from pathlib import Path

import griffe

from papibuild.commands import output
from papibuild.layout import PYTHON

# The package finds its names on first use, so its stubs could offer one that it has lost.
_LIST_NAMES = """
import inspect, sys, types
ON_CLASS = staticmethod, classmethod, types.ClassMethodDescriptorType
sys.path.insert(0, sys.argv[1])
import papi
for name in papi.__all__:
    value = getattr(papi, name)
    print(f"papi.{name}")
    if isinstance(value, type):
        for member in [*dir(value), *getattr(value, "__members__", ())]:
            if not member.startswith("_"):
                print(f"papi.{name}.{member}")
                if isinstance(inspect.getattr_static(value, member, None), ON_CLASS):
                    print(f"papi.{name}.{member} needs no instance")
        for base in value.__mro__[1:]:
            if not base.__module__.startswith("papi._"):
                print(f"papi.{name} is a {base.__name__}")
        if issubclass(value, tuple):
            print(f"papi.{name} unpacks to {getattr(value, '_fields', ())}")
"""


def breaks(old: Path, new: Path) -> Iterator[str]:
    """Compares the packages in two folders."""
    yield from source_breaks(old, new)
    before, after = (output([PYTHON, "-I", "-c", _LIST_NAMES, site]) for site in (old, new))
    for line in sorted({*before.splitlines()} - {*after.splitlines()}):
        yield f"removed or changed at run time: {line}"


def source_breaks(old: Path, new: Path) -> Iterator[str]:
    """The part that needs no compiled extension."""
    before, after = (
        griffe.load("papi", search_paths=[site], allow_inspection=False, try_relative_path=False)
        for site in (old, new)
    )
    for breakage in griffe.find_breaking_changes(before, after):
        parameters = [breakage.old_value, breakage.new_value]
        named = next((f"({p.name})" for p in parameters if isinstance(p, griffe.Parameter)), "")
        yield f"{breakage.obj.path}{named}: {breakage.kind.value}"
    for line in sorted({*_types(before, "papi")} - {*_types(after, "papi")}):
        yield f"removed or changed in the annotations: {line}"


def _types(item: griffe.Object | griffe.Alias, path: str) -> Iterator[str]:
    """griffe compares no annotations. A parameter may come to take more types than it did."""
    target = item.final_target if isinstance(item, griffe.Alias) else item
    if isinstance(target, griffe.Function):
        for function in target.overloads or [target]:
            if function.labels & {"staticmethod", "classmethod"}:
                yield f"{path} needs no instance"
            yield f"{path} returns {_spell(function.returns)}"
            for parameter in function.parameters:
                for choice in _choices(parameter.annotation) if parameter.annotation else []:
                    yield f"{path}({parameter.name}) takes {choice}"
    elif isinstance(target, griffe.Attribute):
        yield f"{path}: {_spell(target.annotation)}"
    else:
        for name, member in target.all_members.items():
            if member.is_public:
                yield from _types(member, f"{path}.{name}")


def _choices(annotation: str | griffe.Expr) -> list[str]:
    if isinstance(annotation, griffe.ExprBinOp):
        return _choices(annotation.left) + _choices(annotation.right)
    return [_spell(annotation)]


def _spell(annotation: str | griffe.Expr | None) -> str:
    """Without modules, since a name may be imported in any way."""
    return re.sub(r"\w+\.(?=\w)", "", str(annotation))
