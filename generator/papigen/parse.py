"""Builds the model of one header."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from pycparser import c_ast, c_parser

from papigen.classify import Found, classify
from papigen.comments import ENUMERATOR_END, MACRO_END, STATEMENT_END, Comments
from papigen.declarators import SYSTEM_TYPES, Types
from papigen.errors import InputError
from papigen.evaluate import Evaluator, Integer, NotAnIntegerError, UnknownValueError, smallest
from papigen.model import Constant, CType, Field, Function, Model, Parameter, Struct
from papigen.preprocess import PREFIXES, REINSTALL, Macro, Origin, Preprocessed, preprocess

_WORD = re.compile(r"[A-Za-z_]\w*")
_ERROR_PLACE = re.compile(r":(\d+)(?::\d+)?: ")
_NUMBER = re.compile(r"\b\d")
# Early releases of pycparser 3 meet a stray closing brace with an assertion.
_SYNTAX_ERRORS = (c_parser.ParseError, AssertionError)


def parse_header(header: Path) -> tuple[Model, list[str]]:
    """Returns the model of the header at an absolute path, and notes on what it leaves out."""
    source = preprocess(header)
    if not any(macro.name == "PAPI_VERSION" for macro in source.macros):
        raise _not_papi(header, "PAPI_VERSION")
    try:
        reader = _Reader(source, _parse(source))
        return reader.model(header), reader.notes
    except RecursionError as error:
        raise InputError("a declaration is nested too deeply", REINSTALL, file=header) from error


def _not_papi(header: Path, lacking: str) -> InputError:
    return InputError(
        f"not a PAPI header, or only part of one: it does not define {lacking}",
        REINSTALL,
        file=header,
        line=1,
    )


def _declare_types(names: Iterable[str]) -> str:
    return "".join(f"typedef int {name}; " for name in sorted(names))


def _parse(source: Preprocessed) -> list[c_ast.Node]:
    # The system's types share the first line, so that line numbers index the origins.
    text = _declare_types(SYSTEM_TYPES) + "\n".join(source.lines)
    parser = c_parser.CParser()
    try:
        return list(parser.parse(text).ext)
    except _SYNTAX_ERRORS as error:
        place = _ERROR_PLACE.search(str(error))
        # Some errors carry no place. The lexer then stands at or just after the fault.
        line = int(place[1]) if place else text.count("\n", 0, getattr(parser.clex, "_pos", None))
        index = min(max(line - 1 if place else line, 0), len(source.lines) - 1)
        origin = source.origins[index]
        raise InputError(
            f"not valid C at or just before '{' '.join(source.lines[index].split())[:80]}'",
            f"Mend that line. {REINSTALL}",
            file=origin.file,
            line=origin.line,
        ) from error


class _Reader:
    """Collects the declarations of one parsed header."""

    def __init__(self, source: Preprocessed, nodes: list[c_ast.Node]) -> None:
        self.notes: list[str] = []
        self._source = source
        self._nodes = nodes
        self._comments = Comments()
        self._parser = c_parser.CParser()
        self._enumerators: dict[str, Integer] = {}
        self._types = Types(nodes, self._length)
        self._evaluator = Evaluator(self._enumerators, self._types.of)

    def model(self, header: Path) -> Model:
        definitions = list(_definitions(self._nodes))
        constants = self._constants(node for node in definitions if isinstance(node, c_ast.Enum))
        structs = [
            self._struct(node)
            for node in definitions
            if not isinstance(node, c_ast.Enum) and self._types.name_of(node)
        ]
        functions: dict[str, Function] = {}
        for node in filter(_is_papi_function, self._nodes):
            functions.setdefault(node.name, self._function(node))

        version = next((each.value for each in constants if each.name == "PAPI_VERSION"), -1)
        if version < 0:
            raise _not_papi(header, "PAPI_VERSION as a version number")
        if "PAPI_library_init" not in functions:
            raise _not_papi(header, "PAPI_library_init")
        if not any(constant.kind == "preset" for constant in constants):
            raise _not_papi(header, "any preset event, as papiStdEventDefs.h should")
        release = f"{version >> 24 & 0xFF}.{version >> 16 & 0xFF}"
        return Model((release,), constants, tuple(structs), tuple(functions.values()))

    def _origin(self, node: c_ast.Node) -> Origin:
        return self._source.origins[int(node.coord.line) - 1]

    def _length(self, node: c_ast.Node) -> int:
        """Returns an array's length or a bitfield's width, or 0 if the machine decides it."""
        try:
            return max(self._evaluator.evaluate(node).value, 0)
        except NotAnIntegerError:
            return 0

    def _leave_out(self, name: str, origin: Origin, reason: object) -> None:
        self.notes.append(f"{origin.file}:{origin.line}: {name} is left out: {reason}")

    def _constants(self, enums: Iterable[c_ast.Enum]) -> tuple[Constant, ...]:
        placed = [each for enum in enums for each in self._enum(enum)]
        # A macro can share an enumerator's name, so that #ifdef finds it.
        placed += [
            (macro.origin.order, found)
            for macro in self._source.macros
            if macro.name not in self._enumerators and (found := self._macro(macro))
        ]
        return classify([found for _, found in sorted(placed, key=lambda each: each[0])])

    def _enum(self, enum: c_ast.Enum) -> Iterator[tuple[int, Found]]:
        members = enum.values.enumerators
        siblings = frozenset(member.name for member in members)
        previous: int | None = -1
        for member in members:
            name, origin = member.name, self._origin(member)
            try:
                if member.value is not None:
                    previous = self._evaluator.evaluate(member.value).value
                elif previous is None:
                    raise UnknownValueError("it follows an enumerator whose value is unknown")
                else:
                    previous += 1
                self._enumerators[name] = smallest(previous)
            except NotAnIntegerError as error:
                previous = None
                self._leave_out(name, origin, str(error) or "it is not an integer")
                continue
            if name.startswith(PREFIXES):
                constant = Constant(
                    name=name,
                    value=previous,
                    is_macro=False,
                    enum=self._types.name_of(enum),
                    comment=self._comments.after(name, origin, ENUMERATOR_END),
                )
                yield origin.order, Found(constant, siblings=siblings)

    def _macro(self, macro: Macro) -> Found | None:
        types = _declare_types(set(filter(self._types.is_type, _WORD.findall(macro.expansion))))
        try:
            unit = self._parser.parse(f"{types}int value = ({macro.expansion});")
            value = self._evaluator.evaluate(unit.ext[-1].init).value
        except UnknownValueError as error:
            self._leave_out(macro.name, macro.origin, error)
            return None
        except _SYNTAX_ERRORS:
            # Without a number it is most likely a type or an attribute, which nobody misses.
            if _NUMBER.search(macro.expansion):
                self._leave_out(macro.name, macro.origin, "it is not a C expression")
            return None
        except NotAnIntegerError:
            return None
        comment = self._comments.after(macro.name, macro.origin, MACRO_END)
        return Found(Constant(name=macro.name, value=value, comment=comment), body=macro.body)

    def _struct(self, node: c_ast.Struct | c_ast.Union) -> Struct:
        return Struct(
            name=self._types.name_of(node),
            fields=tuple(self._fields(node)),
            is_union=isinstance(node, c_ast.Union),
            comment=self._comments.before(self._origin(node)),
        )

    def _fields(self, node: c_ast.Struct | c_ast.Union) -> Iterator[Field]:
        for member in node.decls or ():
            if not isinstance(member, c_ast.Decl):
                continue
            if member.name:
                yield Field(
                    name=member.name,
                    type=self._types.of(member.type),
                    bits=0 if member.bitsize is None else self._length(member.bitsize),
                    comment=self._trailing_comment(member),
                )
            elif isinstance(member.type, c_ast.Struct | c_ast.Union) and not member.type.name:
                # C treats the members of an anonymous struct or union as the outer one's.
                yield from self._fields(member.type)

    def _function(self, node: c_ast.Decl) -> Function:
        declared = node.type.args.params if node.type.args else []
        parameters = tuple(
            Parameter(each.name or "", self._types.of_parameter(each.type))
            for each in declared
            if isinstance(each, c_ast.Decl | c_ast.Typename)
        )
        return Function(
            name=node.name,
            returns=self._types.of_parameter(node.type.type),
            parameters=tuple(each for each in parameters if each.type != CType("void")),
            variadic=any(isinstance(each, c_ast.EllipsisParam) for each in declared),
            comment=self._trailing_comment(node) or self._comments.before(self._origin(node)),
        )

    def _trailing_comment(self, node: c_ast.Decl) -> str:
        return self._comments.after(node.name, self._origin(node), STATEMENT_END)


def _is_papi_function(node: c_ast.Node) -> bool:
    return (
        isinstance(node, c_ast.Decl)
        and isinstance(node.type, c_ast.FuncDecl)
        and node.name.startswith(PREFIXES)
        and "static" not in node.storage
    )


def _definitions(nodes: Iterable[c_ast.Node]) -> Iterator[c_ast.Struct | c_ast.Union | c_ast.Enum]:
    """Yields each struct, union and enum that has a body, once, and inner ones first."""
    seen: set[int] = set()

    def walk(node: c_ast.Node) -> Iterator[c_ast.Struct | c_ast.Union | c_ast.Enum]:
        if id(node) in seen or isinstance(node, c_ast.FuncDef | c_ast.FuncDecl):
            return
        seen.add(id(node))
        if isinstance(node, c_ast.Enum):
            if node.values:
                yield node
            return
        for child in node:
            yield from walk(child)
        if isinstance(node, c_ast.Struct | c_ast.Union) and node.decls:
            yield node

    for node in nodes:
        yield from walk(node)
