"""Run a command on a simulated CPU, whose instructions and cache misses it can count."""

from __future__ import annotations

import argparse
import errno
import os
import time

import papi
from papi._cli.launch import Command, LaunchError
from papi._cli.stat_output import say
from papi._simulation import Simulation, valgrind


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's arguments."""
    parser.add_argument("words", nargs=argparse.REMAINDER, metavar="-- COMMAND...")
    parser.set_defaults(refuse=parser.error)


def run(arguments: argparse.Namespace) -> int:
    """Gives the command's status."""
    words = arguments.words[1:] if arguments.words[:1] == ["--"] else arguments.words
    if not words:
        arguments.refuse("give a command")
    try:
        if papi.simulated_model():  # Then its children are simulated already.
            return _finish(Command(words))
        with Simulation() as simulation:
            return _finish(SimulatedCommand(simulation, words))
    except LaunchError as error:
        say(f"papi simulate: {error}")
        return error.status


def _finish(command: Command) -> int:
    with command:
        command.release()
        command.wait()
    return command.status


class SimulatedCommand(Command):
    """A command under Callgrind. Waiting for it shows progress on a terminal."""

    _FIRST_SECONDS, _MOST_SECONDS = 2, 60

    def __init__(self, simulation: Simulation, words: list[str]) -> None:
        _check_executable(words[0])
        if not simulation.has_commands:
            say(f"papi: counts are simulated ({simulation.model}). The run will be much slower.")
        super().__init__(simulation.command(words), valgrind.repeatable)
        self.name, self.simulation = words[0], simulation
        self._start = time.monotonic()
        self._next_seconds = self._FIRST_SECONDS

    def wait(self, deadline: float | None = None) -> bool:
        """Writes whole lines, and few, because the command shares the terminal."""
        while os.isatty(2) and (due := self._start + self._next_seconds) < (deadline or due + 1):
            if super().wait(due):
                return True
            say(f"papi: still simulating, after {self._next_seconds} s")
            self._next_seconds += min(self._next_seconds, self._MOST_SECONDS)
        return super().wait(deadline)


def _check_executable(name: str) -> None:
    """Valgrind's own failure would look like a run of the command."""
    paths = [os.path.join(folder, name) for folder in ([""] if "/" in name else os.get_exec_path())]
    if not any(os.path.isfile(path) and os.access(path, os.X_OK) for path in paths):
        exists = name and any(map(os.path.exists, paths))
        raise LaunchError(name, errno.EACCES if exists else errno.ENOENT)
