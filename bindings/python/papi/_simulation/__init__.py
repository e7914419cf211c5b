"""Running commands under Callgrind, with the folder and the ledger that their counts need."""

from __future__ import annotations

import contextlib
import os
import shutil
import socket
import sys
import tempfile
import traceback

from papi._simulation import valgrind
from papi._simulation.ledger import Ledger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn


class Simulation:
    """Serves the children of this process that run a command(), until the `with` block ends."""

    def __init__(self) -> None:
        self.model = valgrind.model()
        self.has_commands = False
        # The core knows a simulation by this prefix.
        self.folder = tempfile.mkdtemp(prefix="papi-simulation-")
        with open(f"{self.folder}/model", "w") as file:
            print(self.model, file=file)
        self._ledger, other_end = socket.socketpair()
        launcher = os.getpid()
        if os.fork() == 0:
            _keep_ledger(self.folder, launcher, other_end)
        other_end.close()
        self._ledger.recv(1)

    def command(self, words: list[str]) -> list[str]:
        """Gives the command that simulates another."""
        self.has_commands = True
        return valgrind.command(self.folder, words)

    def is_running(self) -> bool:
        """Tells whether any of its processes was running at the last read."""
        return any(name.endswith(".log") for name in os.listdir(self.folder))

    def __enter__(self) -> Simulation:
        return self

    def __exit__(self, *_: object) -> None:
        self._ledger.shutdown(socket.SHUT_WR)
        with self._ledger, self._ledger.makefile(errors="replace") as complaints:
            print(complaints.read(), end="", file=sys.stderr)


def _keep_ledger(folder: str, launcher: int, to_launcher: socket.socket) -> NoReturn:
    """Stays for any process that outlives the command, which would hang at its next fork."""
    try:
        # It must get none of the command's signals, and hold none of its pipes open.
        os.setsid()
        os.chdir(folder)
        link = socket.socket(fileno=os.dup2(to_launcher.detach(), 3))
        nothing = os.open(os.devnull, os.O_RDWR)
        for standard in range(3):
            os.dup2(nothing, standard)
        os.closerange(4, max(map(int, os.listdir("/proc/self/fd"))) + 1)
        with link:
            try:
                ledger = Ledger(launcher)
                link.send(b"\n")
                ledger.serve(until=link)
            except Exception:
                link.send(f"\n{traceback.format_exc()}".encode())
                raise
            if ledger.is_idle():
                shutil.rmtree(folder)
            with contextlib.suppress(ConnectionError):  # The launcher may have been killed.
                link.send(ledger.complaints().encode())
        ledger.serve(until=None)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(0)
