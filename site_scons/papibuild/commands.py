"""Runs other programs."""

import os
import shlex
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

Command = Sequence[str | Path]
Environment = Mapping[str, str]


class BuildError(Exception):
    """A step failed. The message is all that the user needs, so it gets no traceback."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status  # of the program that failed, if one did


def run(command: Command, env: Environment | None = None, cwd: Path | None = None) -> None:
    """Runs a command with its output on the terminal."""
    _check(_start(command, env, cwd, None, None))


def output(
    command: Command,
    env: Environment | None = None,
    cwd: Path | None = None,
    with_errors: bool = True,
) -> str:
    """Runs a command and returns what it printed, which is shown only if it fails."""
    done = _start(command, env, cwd, subprocess.PIPE, subprocess.STDOUT if with_errors else None)
    _check(done)
    return done.stdout


def attempt(
    command: Command, env: Environment | None = None, cwd: Path | None = None
) -> subprocess.CompletedProcess[str]:
    """Runs a command that may fail. Both of its streams are in stdout."""
    return _start(command, env, cwd, subprocess.PIPE, subprocess.STDOUT)


def compiler() -> list[str]:
    return shlex.split(os.environ.get("CC") or "cc")


def last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]


def _start(
    command: Command,
    env: Environment | None,
    cwd: Path | None,
    stdout: int | None,
    stderr: int | None,
) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            [str(word) for word in command],
            env=env,
            cwd=cwd,
            stdout=stdout,
            stderr=stderr,
            text=True,
            errors="replace",
            check=False,
        )
    except FileNotFoundError as error:
        raise BuildError(f"cannot find {error.filename}") from None


def _check(done: subprocess.CompletedProcess[str]) -> None:
    if done.returncode != 0:
        shown = shlex.join(done.args[:8]) + (" ..." if len(done.args) > 8 else "")
        message = f"{shown} ended with status {done.returncode}\n{done.stdout or ''}"
        raise BuildError(message.strip(), done.returncode)
