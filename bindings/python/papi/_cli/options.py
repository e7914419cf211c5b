"""What the commands that watch a program have in common before it runs."""

from __future__ import annotations

import argparse
import os
from stat import S_ISGID, S_ISUID

from papi._errors import refusal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def at_least(least: int) -> Callable[[str], int]:
    """Gives the type of an argument that is a whole number."""

    def number(text: str) -> int:
        if not (text.isdecimal() and least <= int(text) < 2**31):
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from {least} up")
        return int(text)

    return number


def metric(text: str) -> tuple[str, str]:
    """The type of an argument that is NAME=FORMULA."""
    name, sign, formula = text.partition("=")
    if not sign or "{" in name:
        raise argparse.ArgumentTypeError(f"{text!r} is not like per_call={{page-faults}}/calls")
    return name.strip(), formula.strip()


def add_metrics(parser: argparse.ArgumentParser) -> None:
    """Declares -m."""
    parser.add_argument(
        "-m",
        "--metric",
        action="append",
        default=[],
        type=metric,
        metavar="NAME=FORMULA",
        help="add a metric, such as 'faults_per_ms={page-faults} / (elapsed_ns / 1e6)'",
    )


def command_words(arguments: argparse.Namespace) -> list[str]:
    """Gives the command, which is empty if -p names a process instead."""
    words: list[str] = arguments.words[1:] if arguments.words[:1] == ["--"] else arguments.words
    if bool(words) == bool(arguments.pid):
        arguments.refuse("give either a command, or -p and the ID of a process")
    if words:
        _check_countable(words[0])
    return words


def _check_countable(command: str) -> None:
    """Refuses the usual programs that the kernel stops counting, before a long run."""
    for folder in [""] if "/" in command else os.get_exec_path():
        path = os.path.join(folder, command)
        if os.path.isfile(path) and os.access(path, os.X_OK):
            file = os.stat(path)
            if not os.statvfs(path).f_flag & os.ST_NOSUID and (
                (file.st_mode & S_ISUID and file.st_uid != os.geteuid())
                or (file.st_mode & S_ISGID and file.st_gid != os.getegid())
            ):
                cause = (
                    f"{command} runs as another user or group, and the kernel stops counting then"
                )
                raise refusal("EPERM", "counting", cause, "Run papi as that user.")
            if not os.access(path, os.R_OK, effective_ids=True):
                cause = f"this user may not read {command}, and the kernel stops counting then"
                raise refusal("EPERM", "counting", cause, "Make it readable, or run papi as root.")
            return


def check_output(path: str, option: str = "-o") -> str:
    """Finds the usual mistakes before a long run, and not after it."""
    folder = os.path.dirname(path) or "."
    if not path or os.path.isdir(path):
        return f"{option} needs the name of a file, and not {path!r}"
    if "{" not in folder and not os.path.exists(path) and not os.access(folder, os.W_OK):
        return f"cannot write {path!r}: its folder is missing, or closed to this user"
    return ""


def allow_more_descriptors() -> None:
    """Each event needs one for each thread. A command that is forked later inherits the limit."""
    import resource

    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
