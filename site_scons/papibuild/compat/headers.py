"""Lists what a header offers, which abidiff sees only in part: no macros, and no inline code."""

import re
from collections.abc import Iterable, Iterator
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
_PROTECTED = "protected "
# These follow from a class's bases and private members too, so the compiler is asked.
_ABILITIES = {
    "can be made with no arguments": "__is_constructible({0})",
    "can be made from a list of its fields": "__is_aggregate({0})",
    "can be copied": "__is_constructible({0}, const {0} &)",
    "can be moved": "__is_constructible({0}, {0} &&)",
    "can be assigned a copy": "__is_assignable({0} &, const {0} &)",
    "can be assigned by moving": "__is_assignable({0} &, {0} &&)",
    "can be destroyed": "__is_destructible({0})",
    "can be derived from": "!__is_final({0})",
}


def lost(before: set[str], after: set[str]) -> set[str]:
    """Compares two results of declarations(). What was protected may become public."""
    return before - after - {_PROTECTED + line for line in after}


def declarations(header: Path, flags: list[str]) -> set[str]:
    """One line for each public name of the header and of those beside it that it includes."""
    if not header.is_file():
        raise BuildError(f"{header.name} is not installed in {header.parent}")
    builtin = output([*compiler(), "-print-file-name=include"]).strip()  # libclang has no stddef.h
    flags = [*flags, f"-I{header.parent}", f"-isystem{builtin}"]
    nodes = [
        node
        for node in _parse(header, flags)
        if node.location.file and Path(node.location.file.name).is_relative_to(header.parent)
    ]
    lines = {line for node in nodes for line in _describe(node, "")}
    namespaces = [node for node in nodes if node.kind == CursorKind.NAMESPACE]
    return lines | _abilities(header, flags, list(_classes(namespaces)))


def _parse(header: Path, flags: list[str], appendix: str = "") -> list[Cursor]:
    unit = Index.create().parse(
        "program",
        flags,
        [("program", f'#include "{header.name}"\n{appendix}')],
        options=TranslationUnit.PARSE_DETAILED_PROCESSING_RECORD,
    )
    if errors := [str(note) for note in unit.diagnostics if note.severity >= Diagnostic.Error]:
        raise BuildError("\n".join(errors))
    return list(unit.cursor.get_children())


def _classes(nodes: Iterable[Cursor]) -> Iterator[str]:
    for node in nodes:
        if _is_private(node) or _is_protected(node) or node.is_anonymous():
            continue
        is_class = node.kind.name in ("CLASS_DECL", "STRUCT_DECL") and node.is_definition()
        if is_class:
            yield node.type.spelling
        if is_class or node.kind == CursorKind.NAMESPACE:
            yield from _classes(node.get_children())


def _abilities(header: Path, flags: list[str], classes: list[str]) -> set[str]:
    tests = {f"{c} {text}": test.format(c) for c in classes for text, test in _ABILITIES.items()}
    if not tests:
        return set()
    enumerators = ", ".join(f"answer{i} = {test}" for i, test in enumerate(tests.values()))
    enum = _parse(header, flags, f"enum answers {{ {enumerators} }};")[-1]
    answers = zip(tests, enum.get_children(), strict=True)
    return {line for line, answer in answers if answer.enum_value}


def _is_private(node: Cursor) -> bool:
    is_named_so = _PRIVATE.fullmatch(node.spelling)
    return bool(is_named_so or node.access_specifier == AccessSpecifier.PRIVATE)


def _is_protected(node: Cursor) -> bool:
    return bool(node.access_specifier == AccessSpecifier.PROTECTED)


def _describe(node: Cursor, scope: str) -> Iterator[str]:
    if not _is_private(node):
        for line in _lines(node, scope):
            yield _PROTECTED + line.removeprefix(_PROTECTED) if _is_protected(node) else line


def _lines(node: Cursor, scope: str) -> Iterator[str]:
    kind, name = node.kind.name, scope + node.spelling
    if kind == "MACRO_DEFINITION":
        yield _macro(node)
    elif kind == "ENUM_CONSTANT_DECL":
        yield f"{name} = {node.enum_value}"
    elif kind in _TYPED:
        yield f"{name}: {node.type.get_canonical().spelling}"
        if kind == "CONVERSION_FUNCTION" and not node.is_explicit_method():
            yield f"{name} is implicit"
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
        if kind != "UNION_DECL":
            yield from _field_order(node, scope)


def _field_order(record: Cursor, scope: str) -> Iterator[str]:
    """A list in braces fills the fields in their order."""
    fields = (
        child
        for child in record.get_children()
        if child.kind == CursorKind.FIELD_DECL and not (_is_private(child) or _is_protected(child))
    )
    for place, field in enumerate(fields, 1):
        yield f"{scope}{field.spelling} is field {place}"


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
        call = f"{name}({', '.join(types[:count])})"
        yield f"{call}{qualifier} -> {result}"
        if node.kind == CursorKind.CONSTRUCTOR and not node.is_explicit_method():
            yield f"{call} is implicit"


def _inherited(base: Cursor, scope: str) -> Iterator[str]:
    """A private base's name may change, but programs call its methods."""
    if "detail::" not in base.type.get_canonical().spelling:
        yield f"{scope.removesuffix('::')} is a {base.type.spelling}"
        return
    templates = (c.referenced for c in base.get_children() if c.kind == CursorKind.TEMPLATE_REF)
    for member in next(templates, base.referenced).get_children():
        if member.kind == CursorKind.CXX_METHOD and member.spelling.isidentifier():
            yield from _describe(member, scope)
