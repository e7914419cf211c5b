"""What our pages and notebook tables have in common."""

from __future__ import annotations

import html
from typing import Iterable

from papi._text import printable


def text(value: str) -> str:
    """Users' text, for an element or an attribute."""
    return html.escape(printable(value))


def cells(tag: str, contents: Iterable[str]) -> str:
    """An element around each piece of HTML."""
    return "".join(f"<{tag}>{each}</{tag}>" for each in contents)


def table(headings: str, lines: Iterable[str]) -> str:
    """A table of that HTML."""
    body = "\n".join(f"<tr>{line}</tr>" for line in lines)
    return f'<div class="scroll"><table><tr>{headings}</tr>\n{body}</table></div>'


def notes(lines: Iterable[str]) -> str:
    """A paragraph for each text."""
    return "".join(f'<p class="note">{text(line)}</p>' for line in lines)


def page(title: str, style: str, body: str) -> str:
    """A page that runs no script and fetches nothing."""
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        '<meta http-equiv="Content-Security-Policy" '
        "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
        f"<title>{title}</title><style>{style}</style></head>\n"
        f"<body><h1>{title}</h1>{body}</body></html>\n"
    )
