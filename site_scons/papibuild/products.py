"""Builds the C library, and the libraries that support the tests."""

import os
from collections.abc import Sequence
from pathlib import Path

from papibuild.commands import compiler, output
from papibuild.layout import PYTHON, ROOT, Layout

POSED_CPUS = ROOT / "tests/support/posed_cpus.py"


def library(layout: Layout) -> None:
    library_with(layout, layout.build, [])


def library_with(layout: Layout, folder: Path, flags: Sequence[str], **variables: str) -> None:
    """Builds folder/lib/libpapigen.so."""
    env = layout.build_environment() | variables
    env["CFLAGS"] = " ".join([env.get("CFLAGS", ""), layout.rebuild_define, *flags])
    work = folder / "cmake"
    (work / "CMakeCache.txt").unlink(missing_ok=True)  # it would keep the last run's settings
    into = f"-DCMAKE_LIBRARY_OUTPUT_DIRECTORY={folder}/lib"
    output(["cmake", "-S", layout.tree / "c_core", "-B", work, into], env)
    output(["cmake", "--build", work, "--parallel", str(os.cpu_count() or 1)], env)


def support_libraries(layout: Layout) -> list[Path]:
    return list(_support_sources(layout))


def support(layout: Layout) -> None:
    for file, source in _support_sources(layout).items():
        output([*compiler(), *layout.c_flags, "-shared", "-fPIC", source, "-o", file, "-ldl"])
    output([PYTHON, POSED_CPUS, layout.build / "support/cpus"])


def _support_sources(layout: Layout) -> dict[Path, Path]:
    sources = sorted(ROOT.glob("tests/support/*.c"))
    return {layout.build / f"support/lib{source.stem}.so": source for source in sources}


def link_flags(folder: Path) -> list[str]:
    """For a program that uses folder/lib/libpapigen.so."""
    return [f"-L{folder}/lib", "-Xlinker", f"-rpath={folder}/lib", "-lpapigen", "-ldl", "-lm"]
