"""Turns pycparser's type nodes into the model's types."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeAlias

from pycparser import c_ast

from papigen.model import CType

_ADDRESS = CType("void", pointers=1)

# The types that the stubbed system headers would declare. They keep their names in the model,
# since what they stand for depends on the machine.
SYSTEM_TYPES = frozenset(
    {
        *(f"{sign}int{size}_t" for sign in ("", "u") for size in (8, 16, 32, 64, "ptr", "max")),
        *("size_t", "ssize_t", "ptrdiff_t", "off_t", "wchar_t", "bool", "va_list", "FILE"),
        *("pid_t", "uid_t", "gid_t", "mode_t", "time_t", "clockid_t", "cpu_set_t", "caddr_t"),
        *("sigset_t", "siginfo_t", "ucontext_t", "pthread_t", "pthread_mutex_t"),
    }
)

Tagged: TypeAlias = c_ast.Struct | c_ast.Union | c_ast.Enum


def tag_of(node: Tagged) -> str:
    """Returns "struct x", "union x" or "enum x", or the keyword alone if there is no tag."""
    return f"{type(node).__name__.lower()} {node.name or ''}".strip()


def tagged_type(typedef: c_ast.Typedef) -> Tagged | None:
    """Returns the struct, union or enum that a typedef names directly."""
    inner = typedef.type
    if isinstance(inner, c_ast.TypeDecl) and isinstance(inner.type, Tagged):
        return inner.type
    return None


class Types:
    """Resolves types through the typedefs of one header."""

    def __init__(self, nodes: Sequence[c_ast.Node], length_of: Callable[[c_ast.Node], int]) -> None:
        self._length_of = length_of
        self._typedefs = {node.name: node for node in nodes if isinstance(node, c_ast.Typedef)}
        self._names: dict[object, str] = {}
        for name, typedef in self._typedefs.items():
            if tagged := tagged_type(typedef):
                self._names.setdefault(_identity(tagged), name)

    def is_type(self, name: str) -> bool:
        """Tells whether `name` is a typedef."""
        return name in self._typedefs

    def name_of(self, node: Tagged) -> str:
        """Returns the first typedef of a struct, union or enum, or "" if it has none."""
        return self._names.get(_identity(node), "")

    def of(self, node: c_ast.Node) -> CType:
        """Returns the type that a declarator gives."""
        match node:
            case c_ast.TypeDecl():
                inner = self.of(node.type)
                is_const = "const" in node.quals and not inner.pointers
                return replace(inner, const=True) if is_const else inner
            case c_ast.PtrDecl():
                inner = self.of(node.type)
                # The model cannot spell a pointer to an array, so it is only an address.
                return _ADDRESS if inner.dimensions else replace(inner, pointers=inner.pointers + 1)
            case c_ast.ArrayDecl():
                inner = self.of(node.type)
                length = 0 if node.dim is None else self._length_of(node.dim)
                return replace(inner, dimensions=(length, *inner.dimensions))
            case c_ast.FuncDecl():
                return CType("function")
            case c_ast.IdentifierType():
                return self._named(node.names)
            case c_ast.Struct() | c_ast.Union() | c_ast.Enum():
                return CType(self.name_of(node) or tag_of(node))
        return self.of(node.type)

    def of_parameter(self, node: c_ast.Node) -> CType:
        """Returns a parameter's type, in which arrays and functions are pointers."""
        declared = self.of(node)
        if len(declared.dimensions) > 1:
            return _ADDRESS
        if declared.dimensions or declared == CType("function"):
            return replace(declared, pointers=declared.pointers + 1, dimensions=())
        return declared if declared.pointers else replace(declared, const=False)

    def _named(self, words: Sequence[str]) -> CType:
        if words[0] == "caddr_t":
            return _ADDRESS
        if words[0] in SYSTEM_TYPES:
            return CType(words[0])
        if words[0] in self._typedefs:
            return self.of(self._typedefs[words[0]].type)
        return CType(_canonical(words))


def _identity(node: Tagged) -> object:
    return tag_of(node) if node.name else id(node)


def _canonical(words: Sequence[str]) -> str:
    sizes = [word for word in words if word in ("short", "long")]
    rest = [word for word in words if word not in ("short", "long", "int", "signed", "unsigned")]
    sign = ["unsigned"] if "unsigned" in words else []
    if "signed" in words and rest == ["char"]:
        sign = ["signed"]
    return " ".join(sign + (sizes + rest or ["int"]))
