"""Lists what a header offers, which abidiff sees only in part: no macros, and no inline code."""

import re
from collections.abc import Iterator
from pathlib import Path

from clang.cindex import (
    AccessSpecifier,
    Cursor,
    CursorKind,
    Diagnostic,
    Index,
    TranslationUnit,
)

from papibuild.commands import BuildError, compiler, output

_PRIVATE = re.compile(r"pg_.*|PG_.*|_.*|detail|[A-Z_]+_H")  # the last is an include guard
_RECORDS = {"STRUCT_DECL", "UNION_DECL", "ENUM_DECL", "CLASS_DECL", "CLASS_TEMPLATE"}
_FUNCTIONS = {"FUNCTION_DECL", "FUNCTION_TEMPLATE", "CXX_METHOD", "CONSTRUCTOR"}
_TYPED = {"FIELD_DECL", "VAR_DECL", "TYPEDEF_DECL", "TYPE_ALIAS_DECL", "CONVERSION_FUNCTION"}


def declarations(header: Path, flags: list[str]) -> set[str]:
    """One line for each public name of the header and of those beside it that it includes."""
    if not header.is_file():
        raise BuildError(f"{header.name} is not installed in {header.parent}")
    builtin = output([*compiler(), "-print-file-name=include"]).strip()  # libclang has no stddef.h
    unit = Index.create().parse(
        str(header),
        [*flags, f"-I{header.parent}", f"-isystem{builtin}"],
        options=TranslationUnit.PARSE_DETAILED_PROCESSING_RECORD,
    )
    if errors := [str(note) for note in unit.diagnostics if note.severity >= Diagnostic.Error]:
        raise BuildError("\n".join(errors))
    return {
        line
        for node in unit.cursor.get_children()
        if node.location.file and Path(node.location.file.name).is_relative_to(header.parent)
        for line in _describe(node, "")
    }


def _describe(node: Cursor, scope: str) -> Iterator[str]:
    if _PRIVATE.fullmatch(node.spelling) or node.access_specifier == AccessSpecifier.PRIVATE:
        return
    kind, name = node.kind.name, scope + node.spelling
    if kind == "MACRO_DEFINITION":
        yield _macro(node)
    elif kind == "ENUM_CONSTANT_DECL":
        yield f"{name} = {node.enum_value}"
    elif kind in _TYPED:
        yield f"{name}: {node.type.get_canonical().spelling}"
    elif kind in _FUNCTIONS and not node.is_deleted_method():
        yield from _calls(node, name)
    elif kind == "CXX_BASE_SPECIFIER":
        yield from _inherited(node, scope)
    elif kind in _RECORDS or kind in ("NAMESPACE", "LINKAGE_SPEC"):
        if node.spelling and not node.is_anonymous():
            yield name
            scope = f"{name}::"
        for child in node.get_children():
            yield from _describe(child, scope)


def _macro(node: Cursor) -> str:
    """A body counts only if it is a number, which old programs have compiled in."""
    name, *rest = node.get_tokens()
    words = [token.spelling for token in rest]
    if words[:1] == ["("] and rest[0].extent.start == name.extent.end:
        parameters = [re.sub(r"\w+", "_", word) for word in words[: words.index(")") + 1]]
        return f"#define {node.spelling}{''.join(parameters)}"
    is_number = re.fullmatch(r"\(?-?\d\w*\)?", "".join(words))
    return f"#define {node.spelling} {''.join(words) if is_number else ''}".strip()


def _calls(node: Cursor, name: str) -> Iterator[str]:
    """A line for each number of arguments, so that a new parameter with a default passes."""
    parameters = [child for child in node.get_children() if child.kind == CursorKind.PARM_DECL]
    types = [parameter.type.get_canonical().spelling for parameter in parameters]
    required = sum(all(t.spelling != "=" for t in each.get_tokens()) for each in parameters)
    result = node.result_type.get_canonical().spelling
    qualifier = " const" if node.is_const_method() else " static" if node.is_static_method() else ""
    for count in range(required, len(types) + 1):
        yield f"{name}({', '.join(types[:count])}){qualifier} -> {result}"


def _inherited(base: Cursor, scope: str) -> Iterator[str]:
    """A private base's name may change, but programs call its methods."""
    if "detail::" not in base.type.get_canonical().spelling:
        yield f"{scope.removesuffix('::')} is a {base.type.spelling}"
        return
    templates = (c.referenced for c in base.get_children() if c.kind == CursorKind.TEMPLATE_REF)
    for member in next(templates, base.referenced).get_children():
        if member.kind == CursorKind.CXX_METHOD and member.spelling.isidentifier():
            yield from _describe(member, scope)
