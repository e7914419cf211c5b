"""The table in docs/ that maps each C function to its name in each language."""

import re
from collections.abc import Callable, Mapping

from papigen.interface import Interface, Operation
from papigen.render import render_template


def render(
    interface: Interface, namers: Mapping[str, Callable[[Operation], str]]
) -> dict[str, str]:
    """The page, with a column for each language that has a namer."""

    def row(operation: Operation) -> list[str]:
        names = [operation.c_name, *(name(operation) for name in namers.values())]
        return [*(f"`{name}`" for name in names), _markdown(operation.doc)]

    public = [operation for operation in interface.operations if not operation.is_private]
    page = render_template(
        "docs/api.md.j2",
        releases=", ".join(interface.releases),
        columns=["C", *(language.capitalize() for language in namers), "What it does"],
        bound=sorted([f"`{each.papi_name}`", *row(each)] for each in public if each.papi_name),
        added=[row(each) for each in public if not each.papi_name],
        unbound=sorted(
            [f"`{each.papi_name}`", _markdown(each.reason), _markdown(each.instead)]
            for each in interface.unbound
        ),
    )
    return {"docs/api.md": page}


def _markdown(text: str) -> str:
    """Escapes all markup but a name in backticks and the underscores inside a word."""
    return re.sub(
        r"(`\w+`)|[\\`*<>\[\]|&~{}$]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])",
        lambda found: found[1] or f"\\{found[0]}",
        text,
    )
