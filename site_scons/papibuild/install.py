"""Installs the C library, and what each language adds to it."""

from pathlib import Path

from papibuild.commands import output
from papibuild.languages import LANGUAGES
from papibuild.layout import Layout


def install(layout: Layout, prefix: Path) -> None:
    output(["cmake", "--install", layout.build / "cmake", "--prefix", prefix])
    for language in LANGUAGES.values():
        if obstacle := language.obstacle():
            print(obstacle)
        elif language.install:
            language.install(layout, prefix)
    print(f"Installed into {prefix}")
