"""Runs each language's tests with its usual runner."""

import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from papibuild import sanitizers
from papibuild.checks import Check, SkippedError, run_checks
from papibuild.commands import BuildError, Command, Environment, output, run
from papibuild.layout import PYTHON, ROOT, Layout
from papibuild.toolchains import class_path, go_modfile, java, jdk_tool, junit_class_path

BINDINGS = ["go", "java", "python"]

# The files of tests/integration that build packages of their own, the slowest first.
_INSTALLS = [
    "build",
    "packages",
    "go_package",
    "python_package",
    "new_declarations",
    "go_kinds",
    "java_package",
    "java_kinds",
]
_INSTALL_FILES = [f"integration/test_{name}.py" for name in _INSTALLS]
ESSENTIALS = ("counting", "constants")
_LIST_CORE_PMUS = Path(__file__).with_name("core_pmus.py")


@dataclass(frozen=True)
class Suites:
    layout: Layout
    only: Sequence[str] = ()  # if any, just the tests that have one of these words in their name
    variables: Environment = field(default_factory=dict)
    execute: Callable[[Command, Environment, Path], object] = run

    def c(self, variant: sanitizers.Variant = sanitizers.PLAIN) -> None:
        if obstacle := variant.obstacle():
            raise SkippedError(obstacle)
        programs = variant.programs(self.layout)
        programs = [file for file in programs if re.search("|".join(self.only), file.name)]
        if not programs:
            raise BuildError("found no C test to run")
        failed = []
        for program in programs:
            try:
                self._run([*variant.launcher(), program])
            except BuildError as error:
                failed.append(str(error))
        if failed:
            raise BuildError("\n".join(failed))

    def go(self) -> None:
        module = ROOT / "tests/go"
        pattern = "|".join(self.only).title() or "."
        modfile = go_modfile(self.layout, module)
        listing = ["go", "test", modfile, "-list", pattern, "./..."]
        if not re.search("^Test", output(listing, self._environment(), module), re.MULTILINE):
            raise BuildError("found no Go test to run")
        self._run(["go", "test", modfile, "-count=1", "-v", "-run", pattern, "./..."], module)

    def java(self) -> None:
        classes = self.layout.build / "java-tests"
        shutil.rmtree(classes, ignore_errors=True)
        path = class_path(self.layout.jar, junit_class_path(), classes)
        sources = sorted(ROOT.glob("tests/java/**/*.java"))
        self._run([jdk_tool("javac"), "-encoding", "UTF-8", "-cp", path, "-d", classes, *sources])
        only = [rf"--include-classname=(.*\.)?{word.title()}.*" for word in self.only]
        launcher = "org.junit.platform.console.ConsoleLauncher"
        options = [f"--scan-classpath={classes}", "--fail-if-no-tests", "--disable-banner", *only]
        plain = "--disable-ansi-colors"
        self._run([*java(path), "-Xcheck:jni", launcher, *options, plain])

    def pytest(self, name: str) -> object:
        only = ["-k", " or ".join(self.only)] if self.only else []
        only += [f"--ignore=tests/{file}" for file in _INSTALL_FILES if name == "integration"]
        return self._run([PYTHON, "-m", "pytest", "-q", "-rfEs", *only, f"tests/{name}"])

    def checks(self, name: str) -> Iterator[Check]:
        if name == "c":
            for variant in [sanitizers.PLAIN] if self.only else sanitizers.VARIANTS:
                yield f"c ({variant.name})", partial(self.c, variant)
        elif name == "unknown-cpu":
            yield from self._with_core_pmu_hidden()
        elif name == "libpapi-engine":  # the C tests choose their own engines
            other = Suites(self.layout, ["scenarios"], {"PAPIGEN_ENGINE": "libpapi"})
            for language in BINDINGS:
                yield from ((f"{n}, libpapi's engine", c) for n, c in other.checks(language))
        else:
            yield name, {"go": self.go, "java": self.java}.get(name, partial(self.pytest, name))

    def _with_core_pmu_hidden(self) -> Iterator[Check]:
        # Where libpfm knows no core PMU the list is empty, and the CPU is unknown already.
        libraries = [self.layout.papi / "lib"] if self.layout.papi else []
        pmus = output([PYTHON, _LIST_CORE_PMUS, *libraries]).strip()
        hidden = Suites(self.layout, ESSENTIALS, {"LIBPFM_DISABLED_PMUS": pmus} if pmus else {})
        for language in ["c", *BINDINGS]:
            for name, check in hidden.checks(language):
                yield f"{name}, CPU unknown to libpfm", check

    def _environment(self) -> Environment:
        return {**self.layout.test_environment(), **self.variables}

    def _run(self, command: Command, cwd: Path = ROOT) -> object:
        return self.execute(command, self._environment(), cwd)


def runner(*names: str, meanwhile: Sequence[str] = ()) -> Callable[[Layout], None]:
    """The named suites take turns. Those of `meanwhile` run beside them, and report last."""

    def run_all(layout: Layout) -> None:
        quiet = Suites(layout, execute=output)
        run_checks(
            (check for name in names for check in Suites(layout).checks(name)),
            [(name, partial(quiet.pytest, name)) for name in meanwhile],
        )

    return run_all


run_tests = runner(
    "c", *BINDINGS, "unknown-cpu", "libpapi-engine", meanwhile=["integration", "generator"]
)
run_installs = runner(meanwhile=_INSTALL_FILES)
