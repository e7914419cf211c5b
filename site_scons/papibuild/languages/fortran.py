"""How the build compiles, lints and tests the Fortran module."""

import os
import shlex
import shutil
import tempfile
from pathlib import Path

from papibuild import sources
from papibuild.commands import Command, output, run
from papibuild.language import Language, Product
from papibuild.layout import ROOT, Layout


def _prefix(layout: Layout) -> Path:
    """The module needs an installed C library. The tests use this installation as a user does."""
    return layout.build / "fortran/prefix"


def compiler() -> list[str]:
    return shlex.split(os.environ.get("FC") or "gfortran")


def flags(layout: Layout) -> list[str]:
    """What follows a program's sources."""
    env = {**os.environ, "PKG_CONFIG_PATH": f"{_prefix(layout)}/lib/pkgconfig"}
    return shlex.split(output(["pkg-config", "--cflags", "--libs", "papigen-fortran"], env))


def _build(layout: Layout) -> None:
    prefix, work = _prefix(layout), layout.build / "fortran/cmake"
    shutil.rmtree(prefix, ignore_errors=True)
    (work / "CMakeCache.txt").unlink(missing_ok=True)  # it would keep the last run's settings
    env = layout.build_environment() | {"DESTDIR": ""}
    output(["cmake", "--install", layout.build / "cmake", "--prefix", prefix], env)
    library = f"-Dpapigen_DIR={prefix}/lib/cmake/papigen"
    output(["cmake", "-S", layout.tree / "bindings/fortran", "-B", work, library], env)
    output(["cmake", "--build", work], env)
    output(["cmake", "--install", work, "--prefix", prefix], env)


def _constants(layout: Layout) -> Path:
    return _prefix(layout) / "share/papigen/fortran/papigen_constants.inc"


def _package(layout: Layout) -> Path:
    return _prefix(layout) / "lib/pkgconfig/papigen-fortran.pc"


def _results(layout: Layout) -> list[Path]:
    """A build from before the machine had a compiler is out of date once it has one."""
    return [_constants(layout), *([_package(layout)] if shutil.which(compiler()[0]) else [])]


def _install(layout: Layout, prefix: Path) -> None:
    output(["cmake", "--install", layout.build / "fortran/cmake", "--prefix", prefix])
    if not _package(layout).exists():
        print("The Fortran module is only source, since no compiler was found. FC can name one.")


def _example(layout: Layout, folder: Path) -> Command:
    source, program = ROOT / "examples/fortran/demo.f90", folder / "fortran"
    output([*compiler(), "-O2", source, "-o", program, *flags(layout)], cwd=folder)
    return [program]


def _warnings(layout: Layout) -> None:
    """The module is standard Fortran 2008, and neither it nor its users get a warning."""
    strict = ["-std=f2008", "-pedantic", "-Wall", "-Wextra", "-Werror", "-fopenmp", "-fsyntax-only"]
    with tempfile.TemporaryDirectory() as name:
        module = layout.tree / "bindings/fortran/papigen.f90"
        run([*compiler(), *strict, f"-I{_constants(layout).parent}", module], cwd=Path(name))
        for file in sources.files(ROOT, ["benchmarks", "examples"], ".f90"):
            run([*compiler(), *strict, file], cwd=Path(name))


LANGUAGE = Language(
    name="fortran",
    package=Product(_build, _results),
    links_library=True,
    test=lambda selection: selection.pytest("fortran"),
    example=_example,
    lint={"gfortran warnings": _warnings},
    install=_install,
    variables=["FC", "FFLAGS"],
)
