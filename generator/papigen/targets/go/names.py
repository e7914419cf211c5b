"""Go's spelling of names and comments."""

import re

from papigen.interface import Member, Operation
from papigen.naming import camel_case, pascal_case, sentence, wrap

KEYWORDS = frozenset(
    {
        *("break", "case", "chan", "const", "continue", "default", "defer", "else", "fallthrough"),
        *("for", "func", "go", "goto", "if", "import", "interface", "map", "package", "range"),
        *("return", "select", "struct", "switch", "type", "var"),
    }
)

# What a generated function's body refers to, and so no parameter may hide.
_IN_USE = KEYWORDS | {
    *("any", "bool", "error", "false", "float32", "float64", "int", "int32", "int64", "len"),
    *("nil", "panic", "string", "true", "uint32", "uint64", "uintptr"),
    *("args", "err", "first", "noescape", "release", "reply", "restoreCounts", "runtime"),
    *("takeError", "unlockThread"),
}

# What else a name at the package's top level must leave alone.
_PACKAGE_NAMES = _IN_USE | {
    *("append", "bits", "byte", "cap", "close", "copy", "delete", "errors", "fmt", "init", "main"),
    *("make", "math", "new", "os", "reflect", "sort", "strconv", "strings", "sync", "unsafe"),
}

_COMMENT_WIDTH = 92


def local_name(name: str) -> str:
    """A parameter's name."""
    spelled = camel_case(name)
    return f"{spelled}_" if spelled in _IN_USE else spelled


def private_name(name: str) -> str:
    """An unexported name, from one in Pascal case."""
    spelled = name[0].lower() + name[1:]
    return f"{spelled}_" if spelled in _PACKAGE_NAMES else spelled


def exported_name(name: str) -> str:
    """An exported name, from one in snake case."""
    spelled = pascal_case(name)
    return spelled if spelled[:1].isupper() else f"X{spelled}"


def function_name(operation: Operation) -> str:
    """A function's or method's name, which is unexported if the operation is private."""
    name = exported_name(operation.name)
    return private_name(name) if operation.is_private else name


def constant_name(member: Member) -> str:
    """A constant's name. It keeps its prefix where Go could not export it without."""
    return member.name if re.match(r"(?!C$)[A-Z]", member.name) else member.c_name


def c_field_name(name: str) -> str:
    """A C struct's field as cgo spells it."""
    return f"_{name}" if name in KEYWORDS else name


def comment(text: str) -> list[str]:
    """Comment lines that gofmt leaves alone and that no tool takes for a directive."""
    plain = re.sub("``|''", '"', text).replace("+build", "+ build")
    return [f"// {line}" for line in wrap(plain, _COMMENT_WIDTH)]


def describe_function(name: str, doc: str) -> str:
    """A doc that starts with the function's name, as Go's do."""
    return _joined(name, doc, " ") if re.match(r"[A-Z][a-z]+s\b", doc) else _labelled(name, doc)


def describe_value(name: str, doc: str) -> str:
    """A doc that starts with the name of the type, constant or field."""
    return (
        _joined(name, doc, " is ") if re.match(r"(?i)(an?|the|one) ", doc) else _labelled(name, doc)
    )


def _joined(name: str, doc: str, link: str) -> str:
    text = sentence(doc)
    return name + link + text[0].lower() + text[1:]


def _labelled(name: str, doc: str) -> str:
    if not doc:
        return f"{name} has no description."
    return _joined(name, doc, ": ") if re.match(r"[A-Za-z][a-z]* ", doc) else f"{name}: {doc}"
