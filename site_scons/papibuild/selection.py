"""Which tests a suite is to run, and how it runs its commands."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from papibuild.checks import NoTestError
from papibuild.commands import BuildError, Command, Environment, run
from papibuild.layout import PYTHON, ROOT, Layout

_PYTEST_FOUND_NO_TEST = 5


@dataclass(frozen=True)
class Selection:
    layout: Layout
    subjects: Sequence[str] = ()  # if any, just the tests on these: see docs/testing.md
    variables: Environment = field(default_factory=dict)
    execute: Callable[[Command, Environment, Path], str | None] = run
    only: Sequence[str] = ()  # if any, just the tests whose own or file's name has one of these

    def run(self, command: Command, cwd: Path = ROOT) -> str:
        env = {**self.layout.test_environment(), **self.variables}
        return self.execute(command, env, cwd) or ""

    def pytest(self, name: str, *options: str) -> str:
        """Runs that folder or file of tests/."""
        words = self.only or self.subjects
        chosen = ["-k", " or ".join(words)] if words else []
        pytest = [PYTHON, "-m", "pytest", "-q", "-rfEs"]
        try:
            return self.run([*pytest, *chosen, *options, f"tests/{name}"])
        except BuildError as error:
            raise NoTestError if error.status == _PYTEST_FOUND_NO_TEST else error from None
