"""Runs the system's C compiler, which $CC names."""

import os
import re
import resource
import shlex
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path

from papigen.errors import InputError

_TIMEOUT_SECONDS = 60
# papi.h takes a hundredth of a second, and comes to less than 0.1 MB.
_LIMITS = {
    resource.RLIMIT_FSIZE: (2_000_000, "2 MB of output", "File size limit"),
    resource.RLIMIT_CPU: (3, "3 seconds of CPU time", "CPU time limit"),
    resource.RLIMIT_AS: (1_000_000_000, "1 GB of memory", "out of memory|memory exhausted"),
}


class LimitError(InputError):
    """The preprocessor reached a limit."""

    def __init__(self, limit: str) -> None:
        super().__init__(f"the C compiler took more than {limit}", "Set CC to GCC or Clang.")
        self.limit = limit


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
        status, output, messages = _run_within_limits(command, source, environment, folder)
    except (OSError, subprocess.TimeoutExpired) as error:
        reason = error.strerror if isinstance(error, OSError) else "it did not finish in a minute"
        raise InputError(
            f"cannot run the C compiler '{shlex.join(compiler)}': {reason}",
            "Set CC to a working GCC or Clang.",
        ) from error
    for kind, (most, limit, complaint) in _LIMITS.items():
        is_full = kind == resource.RLIMIT_FSIZE and max(len(output), len(messages)) >= most
        if is_full or (status != 0 and re.search(complaint.encode(), messages)):
            raise LimitError(limit)
    if status == -signal.SIGXCPU:
        raise LimitError(_LIMITS[resource.RLIMIT_CPU][1])
    return subprocess.CompletedProcess(command, status, os.fsdecode(output), os.fsdecode(messages))


def _lower_limits() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for kind, (most, _, _) in _LIMITS.items():
        soft, hard = resource.getrlimit(kind)
        if soft == resource.RLIM_INFINITY or soft > most:
            resource.setrlimit(kind, (most, hard))


def _run_within_limits(
    command: Sequence[str], source: str, environment: dict[str, str], folder: Path | None
) -> tuple[int, bytes, bytes]:
    """The output goes to files, because a pipe has no limit on its size."""
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as messages:
        done = subprocess.run(
            command,
            input=os.fsencode(source),
            stdout=output,
            stderr=messages,
            env=environment,
            cwd=folder,
            timeout=_TIMEOUT_SECONDS,
            preexec_fn=_lower_limits,
            check=False,
        )
        output.seek(0)
        messages.seek(0)
        return done.returncode, output.read(), messages.read()
