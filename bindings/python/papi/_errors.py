"""The exceptions: one class for each of PAPI's error codes, under PapiError."""

from __future__ import annotations

import papi
from papi import _papi


class PapiError(Exception):
    """A failure of PAPI. Each error code has a subclass, such as ENOEVNTError.

    Attributes:
        code: PAPI's error code. One that papi.h does not name keeps its number.
        name: the code's name, such as "PAPI_ENOEVNT".
        call: the function that failed.
        event: the event concerned, or "".
        cause: why it failed.
        cure: what to do about it.
    """

    __module__ = "papi"

    code: int = 0
    name: str = ""
    call: str = ""
    event: str = ""
    cause: str = ""
    cure: str = ""


_classes: dict[int, type[PapiError]] = {}


def class_for(code: int) -> type[PapiError]:
    """Gives the class for an error code, which for an unknown code is PapiError itself."""
    errno = papi.Errno._of(code)
    if errno.name not in papi.Errno.__members__:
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
        error_class, code = class_for(code), papi.Errno._of(code)
    except OSError:
        error_class = class_without_imports(texts[1]) or PapiError
    error = error_class(texts[0])
    error.code = code
    error.name, error.call, error.event, error.cause, error.cure = texts[1:]
    return error


def refusal(errno: str, call: str, cause: str, cure: str) -> PapiError:
    """Builds the exception for what the package itself refuses, worded as the core's are."""
    code = papi.Errno[errno]
    message = f"{call} failed: {cause}. {cure} [{code.symbol}]"
    return from_core(code, (message, code.symbol, call, "", cause, cure))
