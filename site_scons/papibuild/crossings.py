"""The matrix's checks that are built with one PAPI and run with another."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from difflib import unified_diff
from functools import cache, partial
from pathlib import Path

from papibuild import products, tree
from papibuild.checks import Check, SkippedError
from papibuild.commands import BuildError, attempt, compiler, output
from papibuild.demo import compile_examples
from papibuild.layout import ROOT, Layout, tool_environment
from papibuild.releases import Release

_SOURCES = ROOT / "tests/matrix"
# A real release, one that it claims to be, and what must give it away.
_IMPOSTORS = [
    ("7.0", "99.1", "found PAPI 99.1"),
    ("7.0", "6.0", "PAPI_component_info_t"),
    ("7.2", "7.1", "_info_t"),
]


def checks(built: Layout, releases: Sequence[Release]) -> Iterator[Check]:
    yield "each header, on each release", partial(_every_pair, built, releases)
    yield "a tree from each header compiles", partial(_generated_trees, releases)
    runnable = {release.version: release for release in releases if not release.cannot_run}
    for real, claimed, clue in _IMPOSTORS:
        check = partial(_impostor, built, runnable.get(real), claimed, clue)
        yield f"{real} passed off as {claimed}", check
    yield "run with no PAPI", partial(_no_papi, built)


_examples = cache(compile_examples)


def _describer(build: Layout) -> Path:
    program = build.build / "describe"
    source = [_SOURCES / "describe.c", "-o", program]
    output([*compiler(), *build.c_flags, *map(str, source), *products.link_flags(build.build)])
    return program


def _every_pair(built: Layout, releases: Sequence[Release]) -> None:
    """Through an adapter, a release must look as it does to a build with its own header."""
    programs = {"no": _describer(built)}
    for release in releases:
        build = Layout(built.build / release.version, release.prefix, built.tree, is_hasty=True)
        products.library_with(build, build.build, ["-Werror"])
        programs[release.version] = _describer(build)
    for release in (each for each in releases if not each.cannot_run):
        env = {**tool_environment(), "PAPI_DIR": str(release.prefix)}
        seen = {name: output([program], env).splitlines() for name, program in programs.items()}
        for name, lines in seen.items():
            if difference := list(unified_diff(seen[release.version], lines, n=0, lineterm="")):
                shown = "\n".join(difference[:20])
                raise BuildError(f"with {name} header, {release.version} differs:\n{shown}")
        print(f"{release.version}: {len(seen)} builds agree on {len(seen['no'])} lines")


def _generated_trees(releases: Sequence[Release]) -> None:
    def compile_one(release: Release) -> None:
        with tempfile.TemporaryDirectory() as folder:
            generate = ["generate", "--lang=c", f"--papi={release.prefix}", f"--out={folder}"]
            output([*tree.PAPIGEN, *generate], tool_environment())
            core = Path(folder, "c_core")
            flags = ["-std=c11", "-Wall", "-Wextra", "-Werror", f"-I{core}", f"-I{core}/include"]
            output([*compiler(), *flags, "-fsyntax-only", *core.rglob("*.c")])

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(compile_one, releases))


def _impostor(built: Layout, real: Release | None, claimed: str, clue: str) -> None:
    if real is None:
        raise SkippedError("needs that release")
    with tempfile.TemporaryDirectory() as prefix:
        library, libraries = Path(prefix, f"lib/libpapi.so.{claimed}"), real.prefix / "lib"
        library.parent.mkdir()
        major, minor = claimed.split(".")
        flags = [f"-DMAJOR={major}", f"-DMINOR={minor}", f"-I{real.prefix}/include"]
        link = ["-Wl,--no-as-needed", f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lpapi", "-ldl"]
        source = _SOURCES / "impostor.c"
        output([*compiler(), "-shared", "-fPIC", *flags, source, "-o", library, *link])
        _expect_refusal(built, prefix, [f"found PAPI {claimed}", clue])


def _no_papi(built: Layout) -> None:
    with tempfile.TemporaryDirectory() as empty:
        _expect_refusal(built, empty, ["found no PAPI"])


def _expect_refusal(build: Layout, papi_dir: str, clues: list[str]) -> None:
    """Each language's example must fail, naming the releases, the place and the cure."""
    env = {**build.test_environment(), "PAPI_DIR": papi_dir}
    for language, command in _examples(build).items():
        done = attempt(command, env)
        # The paths hold version numbers too, which must not pass for the message's own.
        words = re.sub(r"\S*/\S*", "", done.stdout)
        explained = papi_dir in done.stdout and all(
            w in words for w in [*clues, "need PAPI 6.0", "rebuild"]
        )
        if done.returncode <= 0 or not explained:
            raise BuildError(f"{language} ended with status {done.returncode}:\n{done.stdout}")
        print(f"{language}: {next(line for line in done.stdout.splitlines() if papi_dir in line)}")
