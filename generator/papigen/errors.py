"""The one error that the command reports without a traceback."""


class InputError(Exception):
    """Something the user gave is unusable. The text says where, why, and the cure."""

    def __init__(self, problem: str, cure: str, *, file: object = None, line: int = 0) -> None:
        place = "" if file is None else f"{file}:{line}: " if line else f"{file}: "
        super().__init__(f"{place}{problem}\n  {cure}")
