"""Runs the system's C compiler, which $CC names."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Collection, Sequence
from pathlib import Path

from papigen.errors import InputError

_TIMEOUT_SECONDS = 60


def find_compiler() -> list[str] | None:
    """Returns the compiler's command line, or None if the machine has no compiler."""
    chosen = os.environ.get("CC", "").strip()
    if not chosen:
        return next(([name] for name in ("cc", "gcc", "clang") if shutil.which(name)), None)
    try:
        command = [chosen] if shutil.which(chosen) else shlex.split(chosen)
    except ValueError:
        command = [chosen]
    if not shutil.which(command[0]):
        raise InputError(
            f"the C compiler '{chosen}', which CC names, was not found",
            "Set CC to an installed compiler, or unset it to use cc.",
        )
    return command


def run_preprocessor(
    compiler: Sequence[str],
    arguments: Sequence[str],
    source: str,
    *,
    without: Collection[str] = (),
    folder: Path | None = None,
) -> subprocess.CompletedProcess[str]:
    """Preprocesses `source` in `folder`, hiding the environment variables in `without`."""
    environment = {name: value for name, value in os.environ.items() if name not in without}
    environment["LC_ALL"] = "C"  # callers read the compiler's messages
    program = os.path.abspath(shutil.which(compiler[0]) or compiler[0])
    command = [program, *compiler[1:], "-E", *arguments, "-x", "c", "-"]
    try:
        done = subprocess.run(
            command,
            input=os.fsencode(source),
            capture_output=True,
            env=environment,
            cwd=folder,
            timeout=_TIMEOUT_SECONDS,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        reason = error.strerror if isinstance(error, OSError) else "it did not finish in a minute"
        raise InputError(
            f"cannot run the C compiler '{shlex.join(compiler)}': {reason}",
            "Set CC to a working GCC or Clang.",
        ) from error
    return subprocess.CompletedProcess(
        command, done.returncode, os.fsdecode(done.stdout), os.fsdecode(done.stderr)
    )
