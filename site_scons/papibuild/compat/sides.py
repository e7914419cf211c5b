"""Builds the release and the checkout as users do, each package with its own tool."""

import os
import shlex
import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from papibuild import tree
from papibuild.commands import BuildError, attempt, compiler, output
from papibuild.compat import go
from papibuild.layout import PYTHON, ROOT, Layout, digest
from papibuild.toolchains import jdk_tool

RELEASE = ROOT / "site_scons/released-commit"


@dataclass(frozen=True)
class Side:
    """The packages that were built from one source."""

    folder: Path

    @property
    def prefix(self) -> Path:
        return self.folder / "prefix"

    @property
    def go_exports(self) -> Path:
        return self.folder / "go.exports"

    @property
    def jar(self) -> Path:
        return self.folder / "papi.jar"

    @property
    def site(self) -> Path:
        return self.folder / "site"

    @property
    def python(self) -> list[str]:
        """The start of a command that can import this side's papi and papigen."""
        return ["env", f"PYTHONPATH={self.site}", PYTHON]

    @property
    def programs(self) -> dict[str, list[str]]:
        return {
            "papigen": [*self.python, str(self.site / "bin/papigen")],
            "papi": [*self.python, "-m", "papi"],
            "papi.jar": [jdk_tool("java"), "-jar", str(self.jar)],
        }


def release(layout: Layout, commit: str) -> Side:
    if attempt(["git", "cat-file", "-e", f"{commit}^{{commit}}"], cwd=ROOT).returncode != 0:
        raise BuildError(
            f"git cannot find the released commit {commit}, which {RELEASE.name} names. "
            "Use a full clone; `git fetch --unshallow` completes a shallow one."
        )

    def unpack(side: Side) -> Path:
        archive, source = side.folder / "source.tar", side.folder / "source"
        output(["git", "archive", "--prefix=source/", "-o", archive, commit], cwd=ROOT)
        output(["tar", "-xf", archive], cwd=side.folder)
        _install_generator(side, source)
        return source

    return _cached(layout, "release", commit, unpack)


def checkout(layout: Layout, old: Side) -> Side:
    """Builds a tree that the release generated and the checkout regenerated, as an upgrade does."""

    def upgrade(new: Side) -> Path:
        _install_generator(new, ROOT)
        folder = new.folder / "tree"
        for side in old, new:
            snapshots = sorted(side.site.glob("papigen/snapshots/*.json"))
            sources = [f"--papi={file.stem}" for file in snapshots]
            output([*side.programs["papigen"], "generate", *sources, "--out", folder])
        return folder

    inputs = [*tree.generator_inputs(), ROOT / "pyproject.toml", old.folder / "stamp"]
    return _cached(layout, "checkout", digest(inputs), upgrade)


def _cached(layout: Layout, name: str, version: str, source: Callable[[Side], Path]) -> Side:
    side = Side(layout.build / "compat" / name)
    recipe = digest([Path(__file__), Path(go.__file__)])
    compilers = [output([*compiler(), "--version"]), output(["go", "version"])]
    key = repr([version, recipe, compilers, layout.papi, layout.headers_digest])
    stamp = side.folder / "stamp"
    if not (stamp.exists() and stamp.read_text() == key):
        print(f"Building the {name}")
        shutil.rmtree(side.folder, ignore_errors=True)
        side.folder.mkdir(parents=True)
        _build(side, Layout(side.folder, layout.papi, source(side)))
        stamp.write_text(key)
    return side


def _install_generator(side: Side, source: Path) -> None:
    pip = [PYTHON, "-m", "pip", "install", "--no-index", "--no-deps", "--no-build-isolation"]
    output([*pip, "--target", side.site, source])


def _build(side: Side, layout: Layout) -> None:
    source, work, env = layout.tree, side.folder / "work", layout.build_environment()
    # Optimising would take most of the time, and a package's own flags come after CFLAGS.
    cc = side.folder / "unoptimised-cc"
    cc.write_text(f'#!/bin/sh\nexec {shlex.join(compiler())} "$@" -O0 -fno-lto\n')
    cc.chmod(0o755)
    env |= {"CC": cc.name, "PATH": os.pathsep.join([str(side.folder), env["PATH"]])}

    def library() -> None:
        output(["cmake", "-S", source / "c_core", "-B", work, "-DCMAKE_BUILD_TYPE=Debug"], env)
        output(["cmake", "--build", work], env)
        output(["cmake", "--install", work, "--prefix", side.prefix], env | {"DESTDIR": ""})

    tools, bindings = side.folder.parent / "tools", source / "bindings"
    setup = [PYTHON, "setup.py", "build", "--build-lib", str(side.site)]
    steps: list[Callable[[], object]] = [
        partial(go.export, bindings / "go/papi", side.go_exports, tools, env),
        partial(output, ["sh", bindings / "java/build.sh", side.folder], env),
        partial(output, setup, env, bindings / "python"),
        library,
    ]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for step in [pool.submit(step) for step in steps]:
            step.result()
