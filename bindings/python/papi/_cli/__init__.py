"""The command line. A command is a module with a docstring, add_arguments() and run()."""

from __future__ import annotations

import argparse
import io
import os
import signal
import sys

import papi
from papi._cli import doctor, events, report

_COMMANDS = {
    "doctor": doctor,
    "events": events,
    "report": report,
}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m papi", description="Performance counters through PAPI."
    )
    parser.add_argument("--version", action="version", version=f"papi {papi.__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, module in _COMMANDS.items():
        module.add_arguments(
            commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        )
    return parser


def main() -> int:
    """Runs a command, and gives its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = _parser().parse_args()
    try:
        status: int = _COMMANDS[arguments.command].run(arguments)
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
    return status


def _drop_output() -> None:
    """Keeps Python from trying a failed write again as it exits, and reporting it."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
