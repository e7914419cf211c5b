"""Checks and formats the source, tests included.

Layout is checked in hand-written files. Everything else is checked in the generated tree, where
hand-written and generated code meet.
"""

import hashlib
import os
import re
import shutil
import sysconfig
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from papibuild import imports, layers, tree
from papibuild.checks import run_checks
from papibuild.commands import BuildError, Command, compiler, output, run
from papibuild.layout import ROOT, Layout, digest, tool_environment
from papibuild.toolchains import class_path, go_modfile, jdk_tool, jmh_class_path, junit_class_path

_IN_TREE = ["c_core", "bindings"]
_BESIDE_TREE = ["benchmarks", "examples", "generator", "site_scons", "tests"]
_C_SUFFIXES = (".c", ".h", ".cpp")


def check(layout: Layout) -> None:
    run_checks(
        [
            ("generated files", partial(tree.regenerate, "--check")),
            (
                "ruff check",
                partial(_tool, "ruff", "check", *_python_files(), *_code(layout, ".py")),
            ),
            ("ruff format", partial(_tool, "ruff", "format", "--check", *_python_files())),
            ("mypy", partial(_mypy, layout)),
            ("clang-format", partial(_tool, "clang-format", "-n", "-Werror", *_own(*_C_SUFFIXES))),
            ("layers", partial(layers.check, layout.tree / "c_core")),
            ("imports", partial(imports.check, layout.tree / "bindings/python/papi")),
            ("cc warnings", partial(_warnings, layout)),
            ("clang-tidy", partial(_clang_tidy, layout)),
            ("gofmt", partial(_gofmt, layout)),
            ("go vet", partial(_go_vet, layout)),
            ("javac", partial(_javac, layout)),
        ]
    )


def reformat(_: Layout) -> None:
    _tool("ruff", "check", "--select=I", "--fix", *_python_files())
    _tool("ruff", "format", *_python_files())
    _tool("clang-format", "-i", *_own(*_C_SUFFIXES))
    _tool("gofmt", "-w", *_own(".go"))


def _tool(*command: str | Path) -> None:
    run(command, tool_environment(), ROOT)


def _files(base: Path, folders: list[str], suffixes: tuple[str, ...]) -> list[Path]:
    files = (file for folder in folders for file in tree.files_under(base / folder))
    return [file for file in files if file.suffix in suffixes and not file.is_symlink()]


def _own(*suffixes: str) -> list[Path]:
    """The hand-written files."""
    files = _files(ROOT, _IN_TREE + _BESIDE_TREE, suffixes)
    return [file for file in files if not tree.is_generated(file)]


def _code(layout: Layout, *suffixes: str) -> list[Path]:
    """The generated tree, and all that uses it."""
    return _files(layout.tree, _IN_TREE, suffixes) + _files(ROOT, _BESIDE_TREE, suffixes)


def _python_files() -> list[Path]:
    return [ROOT / "SConstruct", *_own(".py", ".pyi")]


def _mypy(layout: Layout) -> None:
    sources = _files(ROOT, ["benchmarks", "examples"], (".py",))
    binding = layout.tree / "bindings/python"
    packages = [ROOT / "generator/papigen", ROOT / "site_scons/papibuild", binding / "papi"]
    _tool("mypy", "--strict", "--scripts-are-modules", *packages, binding / "setup.py", *sources)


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
        for file in _code(layout, ".c", ".cpp")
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
    passes = layout.build / "lint"
    passes.mkdir(exist_ok=True)

    def complaint(compilation: tuple[Path, list[str]]) -> str:
        file, flags = compilation
        try:
            rule = output([*compiler(), *flags, "-M", file], with_errors=False)
            inputs = digest(map(Path, _prerequisites(rule)))
            key = repr([tool, command(file, flags), inputs])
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


def _gofmt(layout: Layout) -> None:
    if differences := output(["gofmt", "-d", *_code(layout, ".go")]):
        raise BuildError(differences)


def _go_vet(layout: Layout) -> None:
    env = layout.build_environment()
    run(["go", "vet", "./c_core/...", "./bindings/go/..."], env, layout.tree)
    for system in "linux", "darwin", "windows":
        without_core = {**env, "GOOS": system, "CGO_ENABLED": "0"}
        run(["go", "vet", "./bindings/go/..."], without_core, layout.tree)
    modules = [file.parent for file in _files(ROOT, _BESIDE_TREE, (".mod",))]
    for module in modules:
        run(["go", "vet", go_modfile(layout, module), "./..."], env, module)
    for file in _files(ROOT, _BESIDE_TREE, (".go",)):
        if not any(file.is_relative_to(module) for module in modules):
            run(["go", "vet", file], env, layout.tree)


def _javac(layout: Layout) -> None:
    sources = [file for file in _code(layout, ".java") if file.name != "module-info.java"]
    # Debian's JUnit jars name optional jars that are not installed, hence -path.
    javac = [jdk_tool("javac"), "-Xlint:all,-path", "-Werror", "-encoding", "UTF-8"]
    with tempfile.TemporaryDirectory() as classes:
        path = class_path(junit_class_path(), jmh_class_path(layout))
        run([*javac, "-proc:none", "-cp", path, "-d", classes, *sources])
