"""PapiError. Its subclasses are made from the constants, whose enums in turn catch it."""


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
