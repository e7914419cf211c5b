"""Finds the comment that a header attaches to a declaration."""

import re
from bisect import bisect_left
from itertools import accumulate
from pathlib import Path

from papigen.files import decode, read_input
from papigen.naming import one_line
from papigen.preprocess import Origin

_COMMENT_OR_LITERAL = re.compile(
    r"""/\*.*?\*/|//(?:\\\n|[^\n])*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""", re.DOTALL
)
# What ends each kind of declaration.
MACRO_END = re.compile(r"(?<!\\)\n|\Z")
STATEMENT_END = re.compile(r";|\Z")
ENUMERATOR_END = re.compile(r",|(?=\})|\Z")

_DELIMITERS = re.compile(r"\A(?:/\*+|//+)!?<?|\*+/\Z|^[ \t]*\*+(?=\s)", re.MULTILINE)
_DOXYGEN = re.compile(
    r"(?<!\S)[@\\](?:(?:ingroup|union|struct|class)\s+\w+|defgroup.*|(?:brief|internal)\b|[{}])"
)


class Comments:
    """The comments of all the headers of one PAPI."""

    def __init__(self) -> None:
        self._files: dict[Path, _File] = {}

    def after(self, name: str, origin: Origin, end: re.Pattern[str]) -> str:
        """Returns the comment within the declaration of `name`, or trailing its `end`."""
        return _clean(self._file(origin.file).after(name, origin.line, end))

    def before(self, origin: Origin) -> str:
        """Returns the documentation comment just above a line."""
        return _clean(self._file(origin.file).before(origin.line))

    def _file(self, path: Path) -> "_File":
        if path not in self._files:
            # A #line directive can name a file that does not exist.
            self._files[path] = _File(decode(read_input(path)) if path.is_file() else "")
        return self._files[path]


class _File:
    """One header: its comments by offset, and its code with the comments blanked out."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._spans: list[tuple[int, int]] = []
        self._code = _COMMENT_OR_LITERAL.sub(self._blank, text)
        self._line_starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]

    def _blank(self, match: re.Match[str]) -> str:
        if not match[0].startswith("/"):
            return "_" * len(match[0])
        self._spans.append(match.span())
        return " " * len(match[0])

    def after(self, name: str, line: int, end: re.Pattern[str]) -> str:
        if not 0 < line < len(self._line_starts):
            return ""
        start = self._code.find(name, self._line_starts[line - 1], self._line_starts[line])
        ending = end.search(self._code, start) if start >= 0 else None
        index = bisect_left(self._spans, (start, 0))
        if ending is None or index == len(self._spans):
            return ""
        first, last = self._spans[index]
        if first > ending.start() and self._code[ending.end() : first].strip():
            return ""
        comment = self._text[first:last]
        # On a line of its own, a comment describes what follows, unless it points back.
        line_start = self._text.rfind("\n", 0, first) + 1
        if not self._code[line_start:first].strip() and comment[3:4] != "<":
            return ""
        return comment

    def before(self, line: int) -> str:
        if not 0 < line < len(self._line_starts):
            return ""
        start = self._line_starts[line - 1]
        index = bisect_left(self._spans, (start, 0)) - 1
        if index < 0:
            return ""
        first, last = self._spans[index]
        comment = self._text[first:last]
        is_documentation = comment.startswith(("/**", "/*!", "///")) and comment[3:4] != "<"
        return comment if is_documentation and not self._code[last:start].strip() else ""


def _clean(comment: str) -> str:
    return one_line(_DOXYGEN.sub("", _DELIMITERS.sub("", comment)))
