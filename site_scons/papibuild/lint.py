"""Checks and formats the source, tests included.

Layout is checked in hand-written files. Everything else is checked in the generated tree, where
hand-written and generated code meet.
"""

import hashlib
import os
import re
import shutil
import sysconfig
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from papibuild import layers, sources, tree
from papibuild.checks import run_checks
from papibuild.commands import BuildError, Command, compiler, output, run
from papibuild.languages import LANGUAGES
from papibuild.layout import ROOT, Layout, tool_environment
from papibuild.toolchains import jdk_tool

_C_SUFFIXES = (".c", ".h", ".cpp")


def check(layout: Layout) -> None:
    run_checks(
        [
            ("generated files", partial(tree.regenerate, "--check")),
            (
                "ruff check",
                partial(_tool, "ruff", "check", *_python_files(), *sources.code(layout, ".py")),
            ),
            ("ruff format", partial(_tool, "ruff", "format", "--check", *_python_files())),
            ("mypy", partial(_mypy, layout)),
            (
                "clang-format",
                partial(
                    _tool, "clang-format", "-n", "-Werror", *sources.hand_written(*_C_SUFFIXES)
                ),
            ),
            ("layers", partial(layers.check, layout.tree / "c_core")),
            ("cc warnings", partial(_warnings, layout)),
            ("clang-tidy", partial(_clang_tidy, layout)),
            *(
                (name, partial(step, layout))
                for language in LANGUAGES.values()
                for name, step in language.lint.items()
            ),
        ]
    )


def reformat(_: Layout) -> None:
    _tool("ruff", "check", "--select=I", "--fix", *_python_files())
    _tool("ruff", "format", *_python_files())
    _tool("clang-format", "-i", *sources.hand_written(*_C_SUFFIXES))
    for language in LANGUAGES.values():
        language.reformat()


def _tool(*command: str | Path) -> None:
    run(command, tool_environment(), ROOT)


def _python_files() -> list[Path]:
    return [ROOT / "SConstruct", *sources.hand_written(".py", ".pyi")]


def _mypy(layout: Layout) -> None:
    scripts = sources.files(ROOT, ["benchmarks", "examples"], ".py")
    binding = layout.tree / "bindings/python"
    packages = [ROOT / "generator/papigen", ROOT / "site_scons/papibuild", binding / "papi"]
    _tool("mypy", "--strict", "--scripts-are-modules", *packages, binding / "setup.py", *scripts)


def _compilations(layout: Layout) -> list[tuple[Path, list[str]]]:
    """Each C and C++ source file, with its flags."""
    jdk = Path(shutil.which(jdk_tool("javac")) or "").resolve().parents[1]
    system = [sysconfig.get_path("include"), f"{jdk}/include", f"{jdk}/include/linux"]
    system += [f[2:] for f in output(["pkg-config", "--cflags-only-I", "mpi"]).split()]
    flags = [*layout.c_flags, f"-I{ROOT}/tests/support", *(f"-isystem{path}" for path in system)]
    flags += [f"-I{layout.tree}/bindings/{folder}" for folder in ["java/jni", "python/src"]]
    flags += [f"-I{layout.tree}/c_core"]
    cpp = ["-std=c++17", "-fopenmp", f"-I{layout.tree}/bindings/cpp"]
    return [
        (file, flags + (cpp if file.suffix == ".cpp" else ["-std=c11"]))
        for file in sources.code(layout, ".c", ".cpp")
    ]


def _warnings(layout: Layout) -> None:
    strict = [*compiler(), "-Werror", "-S", "-o", os.devnull]
    version = output([*compiler(), "--version"])
    _check_each(layout, version, lambda file, flags: [*strict, *flags, file])


def _clang_tidy(layout: Layout) -> None:
    tidy = ["clang-tidy", "--quiet", f"--config-file={ROOT}/.clang-tidy"]
    # Clang has no omp.h of its own without libomp, and reads gcc's but for one attribute's form.
    gcc_headers = output([*compiler(), "-print-file-name=include"]).strip()
    openmp = [f"-idirafter{gcc_headers}", "-D__malloc__(...)=__malloc__"]
    _check_each(
        layout,
        output(["clang-tidy", "--version"]) + (ROOT / ".clang-tidy").read_text(),
        lambda file, flags: [*tidy, file, "--", *flags, *(openmp if file.suffix == ".cpp" else [])],
    )


def _check_each(layout: Layout, tool: str, command: Callable[[Path, list[str]], Command]) -> None:
    """A file that passes is left alone until it, its headers, the command or `tool` changes."""
    passes = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "papigen-lint")
    passes.mkdir(parents=True, exist_ok=True)

    def complaint(compilation: tuple[Path, list[str]]) -> str:
        file, flags = compilation
        try:
            rule = output([*compiler(), *flags, "-M", file], with_errors=False)
            inputs = [
                (name, hashlib.sha256(Path(name).read_bytes()).digest())
                for name in _prerequisites(rule)
            ]
            # Without the checkout's path, other checkouts can share the pass.
            key = repr([tool, command(file, flags), inputs]).replace(str(ROOT), "")
            record = passes / hashlib.sha256(key.encode()).hexdigest()
            if not record.exists():
                output(command(file, flags))
                record.touch()
        except BuildError as error:
            return f"{error}\n"
        return ""

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        if complaints := "".join(pool.map(complaint, _compilations(layout))):
            raise BuildError(complaints)


def _prerequisites(rule: str) -> list[str]:
    """The files that a rule for make names after its target."""
    words = re.findall(r"(?:\\[ #]|\S)+", rule.replace("\\\n", ""))
    return [re.sub(r"\\(?=[ #])|\$(?=\$)", "", word) for word in words[1:]]
