"""Runs each language's tests with its usual runner."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from papibuild import sanitizers
from papibuild.checks import Check, NoTestError, SkippedError, run_checks, run_side_by_side
from papibuild.commands import BuildError, Environment, output, run
from papibuild.languages import LANGUAGES
from papibuild.layout import PYTHON, ROOT, Layout
from papibuild.selection import Selection

# The slowest come first in both lists, so that no core is left idle at the end.
_SLOWEST = ["integration", "python", "c", "generator", "java"]
ALL = list(dict.fromkeys([*_SLOWEST, *LANGUAGES, "unknown-cpu", "libpapi-engine"]))
# The files of tests/integration that build packages of their own.
INSTALLS = [
    f"integration/test_{name}.py"
    for name in [
        "build",
        "packages",
        "go_package",
        "python_package",
        "new_declarations",
        "go_kinds",
        "java_package",
        "java_kinds",
    ]
]
ESSENTIALS = ("counting", "constants")
_LIST_CORE_PMUS = Path(__file__).with_name("core_pmus.py")


@dataclass(frozen=True)
class Suites(Selection):
    variants: Sequence[sanitizers.Variant] = (sanitizers.PLAIN,)

    def c(self, variant: sanitizers.Variant) -> str:
        chosen = {
            variant.program(self.layout, source): tests
            for source, tests in sanitizers.chosen_tests(self.only).items()
            if self.only or re.search("|".join(self.subjects), source.name)
        }
        if not chosen:
            raise NoTestError
        if obstacle := variant.obstacle():
            raise SkippedError(obstacle)
        printed, failed = "", []
        for program, tests in chosen.items():
            try:
                printed += self.run([*variant.launcher(), program, *tests])
            except BuildError as error:
                failed.append(str(error))
        if failed:
            raise BuildError("\n".join(failed))
        return printed

    def checks(self, name: str) -> Iterator[Check]:
        if name == "c":
            yield from ((f"c ({each.name})", partial(self.c, each)) for each in self.variants)
        elif name == "unknown-cpu":
            hidden = self._subset(ESSENTIALS, self._hiding_core_pmus())
            for language in ["c", *LANGUAGES]:
                yield from ((f"{n}, CPU unknown to libpfm", c) for n, c in hidden.checks(language))
        elif name == "libpapi-engine":  # the C tests choose their own engines
            other = self._subset(["scenarios"], {"PAPIGEN_ENGINE": "libpapi"})
            for language in LANGUAGES:
                yield from ((f"{n}, libpapi's engine", c) for n, c in other.checks(language))
        elif name in LANGUAGES:
            yield name, partial(LANGUAGES[name].test, self)
        else:
            ignored = [f"--ignore=tests/{file}" for file in INSTALLS if name == "integration"]
            yield name, partial(self.pytest, name, *ignored)

    def _subset(self, subjects: Sequence[str], variables: Environment) -> "Suites":
        return replace(self, subjects=subjects, variables=variables, variants=[sanitizers.PLAIN])

    def _hiding_core_pmus(self) -> Environment:
        # Where libpfm knows no core PMU the list is empty, and the CPU is unknown already.
        libraries = [self.layout.papi / "lib"] if self.layout.papi else []
        pmus = output([PYTHON, _LIST_CORE_PMUS, *libraries]).strip()
        return {"LIBPFM_DISABLED_PMUS": pmus} if pmus else {}


def runner(
    names: Sequence[str], only: Sequence[str], variants: Sequence[sanitizers.Variant]
) -> Callable[[Layout], None]:
    """A single suite prints as it goes. Several run side by side, and each prints as it ends."""

    def run_all(layout: Layout) -> None:
        is_alone = len(names) == 1
        suites = Suites(layout, execute=run if is_alone else output, only=only, variants=variants)
        checks = [check for name in names for check in suites.checks(name)]
        empty: list[str] = []
        if only:
            checks = [(name, partial(_unless_empty, check, name, empty)) for name, check in checks]
        (run_checks if is_alone else run_side_by_side)(checks)
        if len(empty) == len(checks):
            raise BuildError(f"no test has {' or '.join(only)} in its name, or in its file's")

    return run_all


def record_release(layout: Layout) -> None:
    run([PYTHON, "tests/compat/record.py"], layout.test_environment(), ROOT)


def _unless_empty(check: Callable[[], object], name: str, empty: list[str]) -> object:
    """What only= names may well lie in another suite."""
    try:
        return check()
    except NoTestError:
        empty.append(name)
        raise SkippedError("no test of that name") from None
