"""Showing users' text and numbers to people."""

from __future__ import annotations

MOST_LISTED = 20


def printable(text: str) -> str:
    """Spells out the characters that are invisible, or that a terminal would obey."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def number(value: float | None) -> str:
    """Whole from a thousand up, and otherwise to four digits. None and NaN are no value."""
    if value is None or value != value:
        return "-"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e19 else f"{value:.4g}"


def many(count: int, noun: str) -> str:
    """Such as "1 run" or "2 runs"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: list[str]) -> str:
    """The first few, with commas between them."""
    rest = f" and {len(names) - MOST_LISTED:,} more" * (len(names) > MOST_LISTED)
    return ", ".join(names[:MOST_LISTED]) + rest


def columns(lines: list[list[str]], left: int = 1) -> list[str]:
    """Aligns cells to the right, but for that many at the end of each line."""
    shown = [[printable(cell) for cell in line] for line in lines]
    widths = [max(map(len, column)) for column in zip(*shown)]
    first_left = len(widths) - left
    return [
        "  ".join(
            cell.rjust(width) if place < first_left else cell.ljust(width)
            for place, (cell, width) in enumerate(zip(line, widths))
        ).rstrip()
        for line in shown
    ]
