"""The exceptions: one class for each of PAPI's error codes, under PapiError."""

from __future__ import annotations

from papi import _papi
from papi._base_error import PapiError as PapiError
from papi._imports import importing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_classes: dict[int, type[PapiError]] = {}


def _errno() -> Any:
    """papi.Errno, which takes too long to make for a program that never fails."""
    with importing:
        from papi import _constants

    return _constants.group("Errno")


def class_for(code: int) -> type[PapiError]:
    """Gives the class for an error code, which for an unknown code is PapiError itself."""
    errno = _errno()._of(code)
    if errno.name not in _errno().__members__:
        return PapiError
    found = _classes.get(code) or _make_class(code, errno.symbol, errno.description)
    found.code = errno
    return found


def _make_class(code: int, symbol: str, description: str) -> type[PapiError]:
    bases = (PapiError, ValueError) if symbol == "PAPI_EINVAL" else (PapiError,)
    attributes = {
        "__module__": "papi",
        "__doc__": description or f"A failure with the code {symbol}.",
        "code": code,
        "name": symbol,
    }
    return _classes.setdefault(code, type(f"{symbol[len('PAPI_') :]}Error", bases, attributes))


def class_without_imports(symbol: str) -> type[PapiError] | None:
    """As class_for, by the code's C name, for a process with no descriptor left for an import."""
    index = 0
    while True:
        try:
            constant = _papi.read_constant(index)
        except IndexError:
            return None
        if constant and constant[0] == symbol and constant[1] < 0:
            return _make_class(constant[1], symbol, constant[2])
        index += 1


def from_core(code: int, texts: tuple[str, ...]) -> PapiError:
    """Builds the exception for an error record. The extension calls this."""
    try:
        error_class, code = class_for(code), _errno()._of(code)
    except OSError:
        error_class = class_without_imports(texts[1]) or PapiError
    error = error_class(texts[0])
    error.code = code
    error.name, error.call, error.event, error.cause, error.cure = texts[1:]
    return error


def refusal(errno: str, call: str, cause: str, cure: str) -> PapiError:
    """Builds the exception for what the package itself refuses, worded as the core's are."""
    code = _errno()[errno]
    message = f"{call} failed: {cause}. {cure} [{code.symbol}]"
    return from_core(code, (message, code.symbol, call, "", cause, cure))
