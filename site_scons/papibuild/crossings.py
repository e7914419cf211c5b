"""The matrix's checks that take two releases: built with one, run with another."""

import re
import tempfile
from collections.abc import Iterator, Mapping
from functools import partial

from papibuild.checks import Check, SkippedError
from papibuild.commands import BuildError, attempt, output
from papibuild.demo import compile_examples
from papibuild.layout import ROOT, Layout
from papibuild.toolchains import java, jdk_tool

Builds = Mapping[str, Layout]

_UNIT_MASKS = ROOT / "tests/matrix/UnitMasks.java"
_UMASKS_MODIFIER = {"7.0": "15", "7.2": "18"}


def checks(builds: Builds) -> Iterator[Check]:
    yield "one Java class, jars for 7.0 and 7.2", partial(_unit_masks, builds)
    yield "run with another PAPI", partial(_another_papi, builds)
    yield "run with no PAPI", partial(_no_papi, builds)


def _unit_masks(builds: Builds) -> None:
    if missing := sorted(_UMASKS_MODIFIER.keys() - builds.keys()):
        raise SkippedError(f"needs {' and '.join(missing)}")
    with tempfile.TemporaryDirectory() as classes:
        output([jdk_tool("javac"), "-cp", builds["7.0"].jar, "-d", classes, _UNIT_MASKS])
        for version, modifier in _UMASKS_MODIFIER.items():
            command = [*java(builds[version].jar, classes), "UnitMasks", modifier]
            printed = output(command, builds[version].test_environment())
            print(f"{version}: {printed.strip()}")


def _another_papi(builds: Builds) -> None:
    if len(builds) < 2:
        raise SkippedError("needs two releases")
    needed, *_, found = builds
    _expect_refusal(builds[needed], str(builds[found].papi), [needed, found])


def _no_papi(builds: Builds) -> None:
    if not builds:
        raise SkippedError("needs a release")
    needed = next(iter(builds))
    with tempfile.TemporaryDirectory() as empty:
        _expect_refusal(builds[needed], empty, [needed])


def _expect_refusal(build: Layout, papi_dir: str, versions: list[str]) -> None:
    """Each language's example must fail, naming the releases, the place and the cure."""
    env = {**build.test_environment(), "PAPI_DIR": papi_dir}
    for language, command in compile_examples(build).items():
        done = attempt(command, env)
        # The paths hold version numbers too, which must not pass for the message's own.
        words = re.sub(r"\S*/\S*", "", done.stdout).lower()
        explained = papi_dir in done.stdout and all(w in words for w in [*versions, "rebuild"])
        if done.returncode <= 0 or not explained:
            raise BuildError(f"{language} ended with status {done.returncode}:\n{done.stdout}")
        print(f"{language}: {next(line for line in done.stdout.splitlines() if papi_dir in line)}")
