"""Where a build's inputs and results are, and the environment in which its tools run."""

import hashlib
import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from papigen.locate import header_in, installed_header

ROOT = Path(__file__).resolve().parents[2]
PYTHON = sys.executable
_CACHING_COMPILERS = "/usr/lib/ccache"


def digest(files: Iterable[Path]) -> str:
    """Changes when any of the files is renamed or edited."""
    total = hashlib.sha256()
    for file in sorted(files):
        total.update(os.fsencode(file) + hashlib.sha256(file.read_bytes()).digest())
    return total.hexdigest()


def staged(prefix: Path) -> Path:
    """Where an installation into the prefix puts its files."""
    return Path(os.environ.get("DESTDIR", "") + str(prefix))


def tool_environment() -> dict[str, str]:
    """The user's environment, with the generator, the pinned Python tools and ccache in reach."""
    env = dict(os.environ, PYTHONPATH=str(ROOT / "generator"))
    folders = [str(Path(PYTHON).parent), _CACHING_COMPILERS, env.get("PATH", os.defpath)]
    env["PATH"] = os.pathsep.join(folders)
    # The tests start Python hundreds of times, and it would compile the same modules each time.
    env.pop("PYTHONDONTWRITEBYTECODE", None)
    env.pop("PAPI_DIR", None)  # papi= overrides it, so it is passed on only through a Layout
    return env


@dataclass(frozen=True)
class Layout:
    build: Path
    papi: Path | None = None  # an install prefix; None is the system's PAPI
    given_tree: Path | None = None  # None generates one from that PAPI's header
    is_hasty: bool = False  # leaves the bindings' C unoptimised, which builds faster

    @property
    def tree(self) -> Path:
        return self.given_tree or self.build / "tree"

    @property
    def library(self) -> Path:
        return self.build / "lib/libpapigen.so"

    @property
    def jar(self) -> Path:
        return self.build / "java/papi.jar"

    @property
    def python_module(self) -> Path:
        return self.build / "python/papi/_papi.abi3.so"

    @cached_property
    def headers_digest(self) -> str:
        """Identifies the PAPI by content, since an upgrade may keep paths and bring old dates."""
        header = header_in(self.papi) if self.papi else installed_header()
        return digest(header.parent.glob("papi*.h") if header else [])

    @property
    def papi_defines(self) -> list[str]:
        """Flags for C that includes papigen.h. A tree from one header knows its PAPI already."""
        if not (self.papi and self.given_tree):
            return []
        return [
            f'-DPAPIGEN_PAPI_HEADER="{self.papi}/include/papi.h"',
            f'-DPAPIGEN_PAPI_PREFIX="{self.papi}"',
        ]

    @property
    def rebuild_define(self) -> str:
        """Makes Go's cache and make, which can miss a changed papi.h, see a changed flag."""
        return f"-DPAPI_HEADERS_{self.headers_digest[:16]}"

    @property
    def c_flags(self) -> list[str]:
        """For C programs that use the core."""
        includes = [f"-I{self.tree}/c_core/include"]
        includes += [f"-I{self.papi}/include"] if self.papi else []
        return ["-O2", "-g", "-Wall", "-Wextra", "-pthread", *includes, *self.papi_defines]

    def tool_environment(self) -> dict[str, str]:
        env = tool_environment()
        if self.is_hasty:
            for name in "CFLAGS", "CGO_CFLAGS":
                env[name] = f"{env.get(name, '')} -O0 -fno-lto"
        return env

    def build_environment(self) -> dict[str, str]:
        env = self.tool_environment()
        if self.papi and self.given_tree:
            env["PAPI_DIR"] = str(self.papi)
        flags = (f"'{flag}'" for flag in [self.rebuild_define, *self.papi_defines])
        env["CGO_CPPFLAGS"] = " ".join([env.get("CGO_CPPFLAGS", ""), *flags]).strip()
        env["CGO_ENABLED"] = "1"
        return env

    def test_environment(self) -> dict[str, str]:
        env = self.build_environment()
        if self.papi:
            env["PAPI_DIR"] = str(self.papi)
            env["PAPIGEN_TEST_HEADERS"] = str(self.papi / "include")
        env["PAPIGEN_TEST_TREE"] = str(self.tree)
        env["PAPIGEN_TEST_BUILD"] = str(self.build)
        env["PYTHONPATH"] = os.pathsep.join([str(self.build / "python"), env["PYTHONPATH"]])
        return env
