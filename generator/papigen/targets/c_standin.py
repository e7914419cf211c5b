"""The declarations that take the place of papi.h in a build that has none."""

from dataclasses import replace

from papigen.layouts import Layouts
from papigen.model import CType, Function, Model
from papigen.targets.c_syntax import declaration, literal, signature


def constants(model: Model) -> dict[str, object]:
    """The context of papigen_standin.h.j2."""
    return {"constants": [(each.name, literal(each.value)) for each in model.constants]}


def declarations(model: Model) -> dict[str, object]:
    """The context of standin.h.j2."""
    layouts = Layouts(model)
    return {
        "enums": layouts.enums,
        "structs": [
            (
                "union" if struct.is_union else "struct",
                struct.name,
                [
                    declaration(_spellable(layouts, field.type), field.name, field.bits)
                    for field in struct.fields
                ],
            )
            for struct in model.structs
        ],
        "functions": [_prototype(layouts, function) for function in model.functions],
    }


def _prototype(layouts: Layouts, function: Function) -> str:
    types = [str(_spellable(layouts, parameter.type)) for parameter in function.parameters]
    start = declaration(_spellable(layouts, function.returns), function.name)
    return signature(start, types + ["..."] * function.variadic or ["void"], ";")


def _spellable(layouts: Layouts, c_type: CType) -> CType:
    """No binding uses a value of an unknown type, and no adapter a struct that holds one."""
    if layouts.knows(c_type.base):
        return c_type
    return replace(c_type, base="void" if c_type.pointers else "int")
