"""Builds and tests against each real PAPI release."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from papibuild import crossings, releases
from papibuild.checks import conclude, outcome
from papibuild.commands import BuildError, Command, Environment, last_line, output
from papibuild.layout import PYTHON, ROOT, Layout
from papibuild.suites import BINDINGS, ESSENTIALS, Suites

LANGUAGES = ["c", *BINDINGS]
_CLOSING_LINE = re.compile(r"^ok\s.*|^\[ +PASSED.*|^.*tests (?:successful|failed).*", re.MULTILINE)


def check(layout: Layout, chosen: str | None) -> None:
    versions = chosen.split(",") if chosen else list(releases.SOURCES)
    for unknown in set(versions) - releases.SOURCES.keys():
        raise BuildError(f"cannot fetch PAPI {unknown}; choose from {', '.join(releases.SOURCES)}")
    rows = [["PAPI and tree", "build", *LANGUAGES]]
    notes = []
    runnable = {}
    for version in versions:
        print(f"==== PAPI {version}")
        try:
            release = releases.fetch(version, layout.build / "releases")
        except BuildError as error:
            print(error)
            notes.append(f"{version} was NOT CHECKED: {last_line(str(error))}")
            continue
        notes += _caveats(release)
        for name, tree in {"committed": ROOT, "generated": None}.items():
            folder = layout.build / f"matrix/{version}-{name}"
            cell = Layout(folder, release.prefix, tree, is_hasty=True)
            print(f"---- {version}, {name} tree")
            results = list(_results(cell, release))
            rows.append([f"{version} {name}", *results])
            if tree and results[0] == "ok" and not release.cannot_run:
                runnable[version] = cell
    if len(rows) == 1:
        raise BuildError("no release could be fetched")
    for name, crossing in crossings.checks(runnable):
        print(f"==== {name}")
        rows.append([name, outcome(crossing)])
    conclude(rows, notes)


def _caveats(release: releases.Release) -> Iterator[str]:
    if release.cannot_run:
        yield f"{release.version} was compiled against but NOT RUN: {release.cannot_run}"
    elif release.rebound:
        yield f"{release.version} ran with its glibc 2.38 imports rebound to this machine's glibc."


def _results(cell: Layout, release: releases.Release) -> Iterator[str]:
    built = outcome(partial(_build, cell))
    yield built
    suites = Suites(cell, ESSENTIALS, execute=_run_briefly)
    for language in LANGUAGES:
        [(_, test)] = suites.checks(language)
        yield outcome(test) if built == "ok" and not release.cannot_run else "not run"


def _build(cell: Layout) -> None:
    settings = [f"build={cell.build}", f"papi={cell.papi}", f"tree={cell.given_tree or ''}"]
    env = cell.tool_environment()
    env["CFLAGS"] = f"{env['CFLAGS']} -Werror"  # lint sees only one release's header
    targets = [*LANGUAGES, "support", "c-tests-plain"]
    output([PYTHON, "-m", "SCons", "-Q", *settings, *targets], env, ROOT)


def _run_briefly(command: Command, env: Environment, cwd: Path) -> None:
    """Shows only a runner's closing lines, unless it fails."""
    if printed := output(command, env, cwd):
        print(*_CLOSING_LINE.findall(printed) or [last_line(printed)], sep="\n")
