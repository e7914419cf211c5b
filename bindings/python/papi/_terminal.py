"""Showing users' text to people."""


def printable(text: str) -> str:
    """Spells out the characters that are invisible, or that a terminal would obey."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
