"""Prints each public name of the package papi, with how it may be called."""

import dataclasses
import inspect

import papi

VARIABLE = inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD


def show(name, value):
    try:
        parameters = inspect.signature(value).parameters.values()
    except (TypeError, ValueError):
        print(f"{name}\texists")
        return
    named = [each for each in parameters if each.kind not in VARIABLE]
    positional = [each for each in named if each.kind != each.KEYWORD_ONLY]
    needed = sum(each.default is each.empty for each in named)
    for count in range(needed, max(needed, len(positional)) + 1):
        print(f"{name}\ttakes {count} arguments")
    if any(each.kind == each.VAR_POSITIONAL for each in parameters):
        print(f"{name}\ttakes any number of arguments")
    for each in named:
        if each.kind != each.POSITIONAL_ONLY and each.name != "self":
            print(f"{name}\ttakes {each.name}=")
        if isinstance(each.default, (bool, int, str)):
            print(f"{name}\thas {each.name}={each.default!r}")


def show_class(name, value):
    for base in value.__mro__[1:-1]:
        if base.__module__ == "builtins" or getattr(papi, base.__name__, None) is base:
            print(f"{name}\tis a {base.__name__}")
    is_record = dataclasses.is_dataclass(value)
    for member in [each.name for each in dataclasses.fields(value)] if is_record else []:
        print(f"{name}.{member}\texists")
    builtin = next(base for base in value.__mro__ if base.__module__ == "builtins")
    for member in {*dir(value), *getattr(value, "__members__", ())} - {*dir(builtin)}:
        if not member.startswith("_"):
            show(f"{name}.{member}", getattr(value, member, None))
    # Users are given records and do not make them, so a record may gain fields.
    if is_record or issubclass(value, (tuple, int, Exception)):
        print(f"{name}\texists")
    else:
        show(name, value)


for name in papi.__all__:
    value = getattr(papi, name)
    (show_class if isinstance(value, type) else show)(f"papi.{name}", value)
