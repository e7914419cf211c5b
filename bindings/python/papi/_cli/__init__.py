"""The command line. A command is a module with a docstring, add_arguments() and run()."""

from __future__ import annotations

import argparse
import gc
import io
import os
import signal
import sys
from types import ModuleType

import papi

_COMMANDS = (
    "stat",
    "simulate",
    "profile",
    "report",
    "compare",
    "events",
    "groups",
    "doctor",
    "selftest",
)


class _Formatter(argparse.HelpFormatter):
    """Has a fixed width, because finding the terminal's takes a tenth of a short command's time."""

    def __init__(self, prog: str) -> None:
        super().__init__(prog, width=80)


def _load(command: str) -> ModuleType:
    __import__(f"papi._cli.{command}")
    return sys.modules[f"papi._cli.{command}"]


def _parser() -> argparse.ArgumentParser:
    is_module = os.path.basename(sys.argv[0]) == "__main__.py"
    parser = argparse.ArgumentParser(
        prog="python -m papi" if is_module else "papi",
        description="Performance counters through PAPI.",
        formatter_class=_Formatter,
    )
    parser.add_argument("--version", action="version", version=f"papi {papi.__version__}")
    commands = parser.add_subparsers(
        dest="command", required=True, metavar="{" + ",".join(_COMMANDS) + "}"
    )
    # Loading the others would slow the start of a short command.
    for name in [name for name in _COMMANDS if [name] == sys.argv[1:2]] or _COMMANDS:
        module = _load(name)
        module.add_arguments(
            commands.add_parser(
                name, help=module.__doc__, description=module.__doc__, formatter_class=_Formatter
            )
        )
    return parser


def main() -> int:
    """Runs a command, and gives its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = _parser().parse_args()
    try:
        status: int = _load(arguments.command).run(arguments)
        if sys.stdout:
            sys.stdout.flush()
    except BrokenPipeError:
        _drop_output()
        return 128 + signal.SIGPIPE
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except (papi.PapiError, OSError) as error:
        print(f"papi {arguments.command}: {error}", file=sys.stderr)
        _drop_output()
        return 1
    gc.freeze()  # which spares the exit a collection
    return status


def _drop_output() -> None:
    """Keeps Python from trying a failed write again as it exits, and reporting it."""
    try:
        if sys.stdout:
            sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
