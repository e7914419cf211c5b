"""Builds each package once, with no papi.h in sight, and tests it on each real PAPI release."""

import re
import shutil
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from papibuild import adapter_layouts, crossings, pythons, releases
from papibuild.checks import conclude, outcome
from papibuild.commands import BuildError, Command, Environment, last_line, output
from papibuild.headerless import papi_h_hidden
from papibuild.languages import LANGUAGES
from papibuild.layout import PYTHON, ROOT, Layout
from papibuild.releases import Release
from papibuild.suites import ESSENTIALS, Suites
from papigen import snapshot

_SUITES = ["c", *LANGUAGES]
_SUBJECTS = (
    *ESSENTIALS,
    "enum",
    "_events",
    "info",
    "listings",
    "components",
    "devices",
    "hardware",
    "posed",
    "publish",
)
_CLOSING_LINE = re.compile(r"^ok\s.*|^\[ +PASSED.*|^.*tests (?:successful|failed).*", re.MULTILINE)


def check(layout: Layout, chosen: str | None) -> None:
    known = [*releases.SOURCES, *(python.name for python in pythons.PYTHONS)]
    names = chosen.split(",") if chosen else known
    for unknown in set(names).difference(known):
        raise BuildError(f"cannot fetch {unknown}; choose from {', '.join(known)}")
    versions = [name for name in names if name in releases.SOURCES]
    notes: list[str] = []
    folder = layout.build / "releases"
    fetched = list(_fetch(versions, folder, notes))
    if versions and not fetched:
        raise BuildError("no release could be fetched")
    built = Layout(layout.build / "matrix", given_tree=ROOT, is_hasty=True)
    with papi_h_hidden(built.build / "compiler"):
        print("==== building with no papi.h")
        _build(built, _all_targets() if fetched else ["c", "python", "support"])
        rows = list(_papi_rows(built, fetched)) if fetched else []
        others = [python for python in pythons.PYTHONS if python.name in names]
        rows += pythons.rows(built, others, folder, notes)
    conclude(rows, notes)


def _papi_rows(built: Layout, fetched: Sequence[Release]) -> Iterator[list[str]]:
    yield ["PAPI", "layouts", *_SUITES]
    headers = _headers_for_constants(built, fetched)
    for release in fetched:
        print(f"==== PAPI {release.version}")
        yield [release.version, *_results(built, release, headers)]
    for name, crossing in crossings.checks(built, fetched):
        print(f"==== {name}")
        yield [name, outcome(crossing)]


def _fetch(versions: Sequence[str], folder: Path, notes: list[str]) -> Iterator[Release]:
    for version in versions:
        try:
            release = releases.fetch(version, folder)
        except BuildError as error:
            print(error)
            notes.append(f"{version} was NOT CHECKED: {last_line(str(error))}")
        else:
            notes += _caveats(release)
            yield release


def _caveats(release: Release) -> Iterator[str]:
    if release.cannot_run:
        yield f"{release.version} was compiled against but NOT RUN: {release.cannot_run}"
    elif release.rebound:
        yield f"{release.version} ran with its glibc 2.38 imports rebound to this machine's glibc."


def _headers_for_constants(built: Layout, fetched: Sequence[Release]) -> Path:
    """The build has the newest release's values on every release, so that header is the oracle."""
    for release in fetched:
        if release.version == list(snapshot.bundled())[-1]:
            return release.prefix / "include"
    print("The newest release was not fetched, so constants are NOT CHECKED against its header.")
    folder = built.build / "standin"
    folder.mkdir(exist_ok=True)
    shutil.copy(built.tree / "c_core/include/papigen_standin.h", folder / "papi.h")
    return folder


def _results(built: Layout, release: Release, headers: Path) -> Iterator[str]:
    yield outcome(partial(adapter_layouts.check, built.tree, release))
    variables = {
        "PAPI_DIR": str(release.prefix),
        "PAPIGEN_TEST_HEADERS": str(headers),
        "PAPIGEN_TEST_RELEASE": release.version,
    }
    suites = Suites(built, _SUBJECTS, variables, execute=_run_briefly)
    for language in _SUITES:
        [(_, test)] = suites.checks(language)
        yield "not run" if release.cannot_run else outcome(test)


def _all_targets() -> list[str]:
    tests = [f"{name}-tests" for name, each in LANGUAGES.items() if each.compiled_tests]
    return [*_SUITES, "support", "c-tests-plain", *tests]


def _build(built: Layout, targets: Sequence[str]) -> None:
    env = built.tool_environment()
    env["CFLAGS"] = f"{env['CFLAGS']} -Werror"  # lint never sees the core without a header
    settings = [f"build={built.build}", f"tree={built.tree}"]
    output([PYTHON, "-m", "SCons", "-Q", *settings, *targets], env, ROOT)


def _run_briefly(command: Command, env: Environment, cwd: Path) -> None:
    """Shows only a runner's closing lines, unless it fails."""
    if printed := output(command, env, cwd):
        print(*_CLOSING_LINE.findall(printed) or [last_line(printed)], sep="\n")
