"""Evaluates integer constant expressions with C's types: 32-bit int and 64-bit long."""

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from pycparser import c_ast

from papigen.model import CType


class NotAnIntegerError(Exception):
    """The expression is something else, such as a string, a pointer or a call."""


class UnknownValueError(NotAnIntegerError):
    """The expression is an integer, but the header alone does not settle its value."""


@dataclass(frozen=True)
class Integer:
    """A value and its C type."""

    value: int
    bits: int = 32
    signed: bool = True


_TYPES = {
    "char": (8, True),
    "signed char": (8, True),
    "unsigned char": (8, False),
    "short": (16, True),
    "unsigned short": (16, False),
    "int": (32, True),
    "unsigned int": (32, False),
    "long": (64, True),
    "unsigned long": (64, False),
    "long long": (64, True),
    "unsigned long long": (64, False),
    "size_t": (64, False),
    **{f"int{bits}_t": (bits, True) for bits in (8, 16, 32, 64)},
    **{f"uint{bits}_t": (bits, False) for bits in (8, 16, 32, 64)},
}


def _divide(left: int, right: int) -> int:
    if right == 0:
        raise UnknownValueError("it divides by zero")
    quotient = abs(left) // abs(right)
    return quotient if (left < 0) == (right < 0) else -quotient


_ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _divide,
    "%": lambda left, right: left - _divide(left, right) * right,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
}
_COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
_UNARY: dict[str, Callable[[int], int]] = {"+": operator.pos, "-": operator.neg, "~": operator.inv}


def _wrap(value: int, bits: int, signed: bool) -> Integer:
    value &= (1 << bits) - 1
    if signed and value >> (bits - 1):
        value -= 1 << bits
    return Integer(value, bits, signed)


def _common_type(left: Integer, right: Integer) -> tuple[int, bool]:
    bits = max(left.bits, right.bits)
    return bits, all(side.signed for side in (left, right) if side.bits == bits)


def smallest(value: int, *, bits: int = 32, signs: tuple[bool, ...] = (True, False)) -> Integer:
    """Gives `value` the first type of at least `bits` that holds it, as C does for a literal."""
    for width in (bits, 64):
        for signed in signs:
            if (typed := _wrap(value, width, signed)).value == value:
                return typed
    raise UnknownValueError("it does not fit in 64 bits")


def _literal(text: str, kind: str) -> Integer:
    if kind == "char" and text.isascii() and text.startswith("'"):
        character = text[1:-1].encode().decode("unicode_escape")
        if len(character) == 1 and character.isascii():
            return Integer(ord(character))
    if text.endswith("'"):
        raise UnknownValueError("its value depends on the compiler")
    if not kind.endswith("int"):
        raise NotAnIntegerError
    digits = text.lower().rstrip("ul")
    suffix = text.lower()[len(digits) :]
    is_decimal = not digits.startswith("0")
    try:
        value = int(digits, 8 if digits.isdigit() and not is_decimal else 0)
    except ValueError as error:
        raise UnknownValueError("it is not a valid number") from error
    signs = (False,) if "u" in suffix else (True,) if is_decimal else (True, False)
    return smallest(value, bits=64 if "l" in suffix else 32, signs=signs)


class Evaluator:
    """Evaluates expressions over the enumerators that are known so far."""

    def __init__(
        self, enumerators: Mapping[str, Integer], type_of: Callable[[c_ast.Node], CType]
    ) -> None:
        self._enumerators = enumerators
        self._type_of = type_of

    def evaluate(self, node: c_ast.Node) -> Integer:
        """Returns the value of `node`, promoted to at least int."""
        match node:
            case c_ast.Constant():
                return _literal(node.value, node.type)
            case c_ast.ID() if node.name in self._enumerators:
                return self._enumerators[node.name]
            case c_ast.ID():
                raise UnknownValueError(f"it depends on {node.name}, whose value is unknown")
            case c_ast.Cast():
                return self._cast(self._type_of(node.to_type), node.expr)
            case c_ast.UnaryOp():
                return self._unary(node.op, node.expr)
            case c_ast.BinaryOp():
                return self._binary(node.op, node.left, node.right)
            case c_ast.TernaryOp():
                yes, no = self.evaluate(node.iftrue), self.evaluate(node.iffalse)
                chosen = yes if self.evaluate(node.cond).value else no
                return _wrap(chosen.value, *_common_type(yes, no))
        raise NotAnIntegerError

    def _cast(self, target: CType, operand: c_ast.Node) -> Integer:
        if target.pointers or target.base in ("float", "double", "long double", "void"):
            raise NotAnIntegerError
        if target.base not in _TYPES:
            raise UnknownValueError(f"it depends on the size of {target.base}")
        result = _wrap(self.evaluate(operand).value, *_TYPES[target.base])
        return result if result.bits >= 32 else Integer(result.value)

    def _unary(self, symbol: str, operand: c_ast.Node) -> Integer:
        if symbol in ("sizeof", "_Alignof"):
            raise UnknownValueError("it depends on the size of a type")
        if symbol == "!":
            return Integer(int(not self.evaluate(operand).value))
        if symbol not in _UNARY:
            raise NotAnIntegerError
        inner = self.evaluate(operand)
        return _wrap(_UNARY[symbol](inner.value), inner.bits, inner.signed)

    def _binary(self, symbol: str, left_node: c_ast.Node, right_node: c_ast.Node) -> Integer:
        left = self.evaluate(left_node)
        if symbol in ("&&", "||"):
            decided = bool(left.value) == (symbol == "||")
            return Integer(int(bool((left if decided else self.evaluate(right_node)).value)))
        right = self.evaluate(right_node)
        if symbol in ("<<", ">>"):
            if not 0 <= right.value < left.bits:
                raise UnknownValueError("it shifts by more bits than its type has")
            shifted = left.value << right.value if symbol == "<<" else left.value >> right.value
            return _wrap(shifted, left.bits, left.signed)
        common = _common_type(left, right)
        operands = _wrap(left.value, *common).value, _wrap(right.value, *common).value
        if symbol in _COMPARISONS:
            return Integer(int(_COMPARISONS[symbol](*operands)))
        return _wrap(_ARITHMETIC[symbol](*operands), *common)
