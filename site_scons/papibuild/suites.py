"""Runs each language's tests with its usual runner."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from papibuild import sanitizers
from papibuild.checks import Check, NoTestError, SkippedError, run_checks, run_side_by_side
from papibuild.commands import BuildError, Command, Environment, output, run
from papibuild.layout import PYTHON, ROOT, Layout
from papibuild.toolchains import go_modfile, java, jdk_tool, junit_class_path

BINDINGS = ["go", "java", "python"]
# The slowest come first in both lists, so that no core is left idle at the end.
ALL = ["integration", "python", "c", "generator", "java", "go", "unknown-cpu", "libpapi-engine"]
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
_PYTEST_FOUND_NO_TEST = 5


@dataclass(frozen=True)
class Suites:
    layout: Layout
    subjects: Sequence[str] = ()  # if any, just the tests on these: see docs/testing.md
    variables: Environment = field(default_factory=dict)
    execute: Callable[[Command, Environment, Path], str | None] = run
    only: Sequence[str] = ()  # if any, just the tests whose own or file's name has one of these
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
                printed += self._run([*variant.launcher(), program, *tests])
            except BuildError as error:
                failed.append(str(error))
        if failed:
            raise BuildError("\n".join(failed))
        return printed

    def go(self) -> str:
        module = ROOT / "tests/go"
        words = self.only or [subject.title() for subject in self.subjects] or [""]
        tests = [
            test
            for file in module.rglob("*_test.go")
            for test in re.findall(r"^func ((?:Test|Example|Fuzz)\w*)", file.read_text(), re.M)
            if any(word in test or (self.only and word in file.name) for word in words)
        ]
        if not tests:
            raise NoTestError
        pattern = [f"-run=^({'|'.join(tests)})$"] if self.only or self.subjects else []
        go_test = ["go", "test", go_modfile(self.layout, module), "-count=1", "-v"]
        go_test += ["-vet=off"]  # lint runs it
        return self._run([*go_test, *pattern, "./..."], module)

    def java(self) -> str:
        classes = self.layout.java_tests.with_suffix("")
        if self.only:
            chosen = [f"--select-method={method}" for method in _java_methods(classes, self.only)]
            if not chosen:
                raise NoTestError
        else:
            chosen = [f"--scan-classpath={classes}"]
            chosen += [rf"--include-classname=(.*\.)?{word.title()}.*" for word in self.subjects]
        jvm = [*java(self.layout.jar, junit_class_path(), classes), "-Xcheck:jni"]
        options = ["--fail-if-no-tests", "--disable-banner", "--disable-ansi-colors"]
        return self._run([*jvm, "org.junit.platform.console.ConsoleLauncher", *options, *chosen])

    def pytest(self, name: str) -> str:
        words = self.only or self.subjects
        options = ["-k", " or ".join(words)] if words else []
        options += [f"--ignore=tests/{file}" for file in INSTALLS if name == "integration"]
        try:
            return self._run([PYTHON, "-m", "pytest", "-q", "-rfEs", *options, f"tests/{name}"])
        except BuildError as error:
            raise NoTestError if error.status == _PYTEST_FOUND_NO_TEST else error from None

    def checks(self, name: str) -> Iterator[Check]:
        if name == "c":
            yield from ((f"c ({each.name})", partial(self.c, each)) for each in self.variants)
        elif name == "unknown-cpu":
            hidden = self._subset(ESSENTIALS, self._hiding_core_pmus())
            for language in ["c", *BINDINGS]:
                yield from ((f"{n}, CPU unknown to libpfm", c) for n, c in hidden.checks(language))
        elif name == "libpapi-engine":  # the C tests choose their own engines
            other = self._subset(["scenarios"], {"PAPIGEN_ENGINE": "libpapi"})
            for language in BINDINGS:
                yield from ((f"{n}, libpapi's engine", c) for n, c in other.checks(language))
        else:
            yield name, {"go": self.go, "java": self.java}.get(name, partial(self.pytest, name))

    def _subset(self, subjects: Sequence[str], variables: Environment) -> "Suites":
        return replace(self, subjects=subjects, variables=variables, variants=[sanitizers.PLAIN])

    def _hiding_core_pmus(self) -> Environment:
        # Where libpfm knows no core PMU the list is empty, and the CPU is unknown already.
        libraries = [self.layout.papi / "lib"] if self.layout.papi else []
        pmus = output([PYTHON, _LIST_CORE_PMUS, *libraries]).strip()
        return {"LIBPFM_DISABLED_PMUS": pmus} if pmus else {}

    def _run(self, command: Command, cwd: Path = ROOT) -> str:
        env = {**self.layout.test_environment(), **self.variables}
        return self.execute(command, env, cwd) or ""


def _java_methods(classes: Path, words: Sequence[str]) -> Iterator[str]:
    """The methods whose own or class's name has one of the words, as JUnit selects them."""
    for_class = re.compile(r"class ([\w.]+).*?{(.*?)^}", re.DOTALL | re.MULTILINE)
    listing = output([jdk_tool("javap"), *classes.rglob("*Test.class")])
    for owner, body in for_class.findall(listing):
        for method, parameters in re.findall(r" (\w+)(\(.*?\))", body):
            if any(word in f"{owner}#{method}" for word in words):
                yield f"{owner}#{method}{re.sub('<.*?>+', '', parameters)}"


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
