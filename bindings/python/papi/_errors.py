"""The exceptions: one class for each of PAPI's error codes, under PapiError."""

from __future__ import annotations

import papi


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
    if code not in _classes:
        bases = (PapiError, ValueError) if errno is papi.Errno.EINVAL else (PapiError,)
        attributes = {
            "__module__": "papi",
            "__doc__": errno.description or f"A failure with the code {errno.symbol}.",
            "code": errno,
            "name": errno.symbol,
        }
        _classes.setdefault(code, type(f"{errno.name}Error", bases, attributes))
    return _classes[code]


def from_core(code: int, texts: tuple[str, ...]) -> PapiError:
    """Builds the exception for an error record. The extension calls this."""
    error = class_for(code)(texts[0])
    error.code = papi.Errno._of(code)
    error.name, error.call, error.event, error.cause, error.cure = texts[1:]
    return error


def refusal(errno: str, call: str, cause: str, cure: str) -> PapiError:
    """Builds the exception for what the package itself refuses, worded as the core's are."""
    code = papi.Errno[errno]
    message = f"{call} failed: {cause}. {cure} [{code.symbol}]"
    return from_core(code, (message, code.symbol, call, "", cause, cure))
