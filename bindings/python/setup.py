"""Builds the extension, with all of c_core compiled into it."""

from __future__ import annotations

import json
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.sdist import sdist

if sys.platform != "linux":
    sys.exit(f"error: papi counts through Linux's perf events, so it cannot run on {sys.platform}.")

HERE = Path(__file__).resolve().parent
# An sdist carries its own copy of what otherwise lies at the root of the tree.
ROOT = HERE if (HERE / "c_core").is_dir() else HERE.parent.parent
CORE = ROOT / "c_core"

# The stable ABI has buffers from 3.11. Older and free-threaded Pythons get a build of their own.
IS_ABI3 = sys.version_info >= (3, 11) and not sysconfig.get_config_var("Py_GIL_DISABLED")

# It lets the glue take in the core's reads: see PG_INLINED in c_core/counting/counters.h.
WHOLE_PROGRAM = "-flto=auto"


def core_files(pattern: str) -> list[Path]:
    """Gives the matching files of every layer of the core."""
    return [*CORE.glob(f"*/{pattern}"), *CORE.glob(f"*/generated/{pattern}")]


def papi_location() -> list[tuple[str, str]]:
    """Gives the macros that point the core at PAPI_DIR, if that is set."""
    if not os.environ.get("PAPI_DIR"):
        return []
    prefix = Path(os.environ["PAPI_DIR"]).resolve()
    header = prefix / "include" / "papi.h"
    if not header.is_file():
        sys.exit(
            f"error: PAPI_DIR is {prefix}, which has no include/papi.h. Set it to the prefix that "
            "PAPI was installed to, or unset it to use the system's PAPI."
        )
    return [
        ("PAPIGEN_PAPI_HEADER", f'"{header}"'),
        ("PAPIGEN_PAPI_PREFIX", json.dumps(str(prefix), ensure_ascii=False)),
    ]


class BuildWithCore(build_ext):
    """Adds the core at build time, because a project's listed sources must lie inside it."""

    def build_extension(self, ext: Extension) -> None:
        """Compiles the extension and the core."""
        if not (CORE / "include/papigen.h").is_file():
            sys.exit(
                f"error: {CORE}/include/papigen.h is missing. Install from bindings/python inside "
                "a whole checkout, or inside a tree written by `papigen generate`."
            )
        ext.sources = sorted({*map(str, ext.sources), *map(str, core_files("*.c"))})
        ext.include_dirs.extend([str(CORE), str(CORE / "include")])
        ext.define_macros.extend(papi_location())
        if self.links_with(WHOLE_PROGRAM):
            ext.extra_compile_args.append(WHOLE_PROGRAM)
            ext.extra_link_args.extend(["-O2", "-Wall", "-Wextra", WHOLE_PROGRAM])
        for flags in ext.extra_compile_args, ext.extra_link_args:
            flags.extend(shlex.split(os.environ.get("CFLAGS", "")))  # last, so that they prevail
        self.force = True  # An earlier build may have been for another PAPI.
        super().build_extension(ext)

    def links_with(self, flag: str) -> bool:
        """Tells whether the compiler and the linker both take the flag."""
        with tempfile.TemporaryDirectory() as folder:
            command = [*self.compiler.linker_so, flag, "-fPIC", "-xc", "-", "-o", f"{folder}/x.so"]
            trial = subprocess.run(command, input=b"int x;", capture_output=True, check=False)
        return trial.returncode == 0


class SdistWithCore(sdist):
    """Makes an sdist that builds by itself."""

    def make_release_tree(self, base_dir: str, files: list[str]) -> None:
        """Lays out the sdist's files, with the core and the licence."""
        super().make_release_tree(base_dir, files)
        for source in (*core_files("*.[ch]"), *ROOT.glob("LICENSE")):
            target = Path(base_dir, source.relative_to(ROOT))
            target.parent.mkdir(parents=True, exist_ok=True)
            if not target.exists():
                shutil.copyfile(source, target)


setup(
    ext_modules=[
        Extension(
            "papi._papi",
            sources=sorted(f"src/{source.name}" for source in HERE.glob("src/*.c")),
            define_macros=[
                ("PAPIGEN_API", ""),
                *([("Py_LIMITED_API", "0x030B0000")] if IS_ABI3 else []),
            ],
            extra_compile_args=[
                "-std=c11",
                "-O2",
                "-fno-plt",
                "-fvisibility=hidden",
                "-Wall",
                "-Wextra",
            ],
            # The core's thread and fork handlers must outlive any attempt to unload it.
            extra_link_args=["-Wl,-z,nodelete"],
            libraries=["dl", "pthread"],
            py_limited_api=IS_ABI3,
        )
    ],
    cmdclass={"build_ext": BuildWithCore, "sdist": SdistWithCore},
    options={"bdist_wheel": {"py_limited_api": "cp311"}} if IS_ABI3 else {},
)
