"""Adds up the counts of a simulation's processes, each of which has a Callgrind of its own.

A forked child starts with a copy of its parent's counts, and exec starts a new Callgrind that
reuses the old one's file names. So each waits at its start until the ledger has dealt with that.
The ledger runs in a process of its own, in the simulation's folder.
"""

from __future__ import annotations

import contextlib
import errno
import os
import re
import select
import signal
import socket
import struct
import subprocess
import time
from collections import defaultdict

from papi._simulation import valgrind

# The core's side of these is in base/simulation.c.
_QUESTION = struct.Struct("3i")
_ANSWER = struct.Struct(f"{valgrind.COUNTS + 3}q")
_POLL_SECONDS, _LONGEST_POLL_SECONDS = 0.01, 0.2
_PATIENCE_SECONDS = 30
# vgdb reaches a process through three files, which Valgrind makes one after another.
_VGDB_FILES = 3
_VGDB_FILE = re.compile(r"new-\D+(\d+)-")


def _look(pid: int) -> tuple[int, int | None]:
    """Gives its parent and, unless it has ended, the clock tick of its start: IDs are reused."""
    try:
        with open(f"/proc/{pid}/stat", "rb") as file:
            fields = file.read().rpartition(b")")[2].split()
    except OSError:
        return 0, None
    has_ended = not fields or (fields[0] in b"ZX" and int(fields[17]) <= 1)
    return (0, None) if has_ended else (int(fields[1]), int(fields[19]))


class _Process:
    """One process, through all the programs that it executes."""

    def __init__(self, pid: int, birth: int | None, ancestors: list[_Process]) -> None:
        self.pid = pid
        self.birth = birth
        self.death = float("inf")
        self.ancestors = ancestors
        self.programs = 0  # how many it has begun under Callgrind
        self.dumps = 0  # how many of the current program's have been taken
        self.waits_for_exec = False
        # Of it and its descendants: the sum of their dumps, and how often some went missing.
        self.dumped = [0] * valgrind.COUNTS
        self.losses = 0

    def is_alive(self) -> bool:
        return self.birth is not None and _look(self.pid)[1] == self.birth

    def kill(self) -> None:
        if self.is_alive():
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)

    def is_new_fork(self) -> bool:
        return self.programs == 1 and bool(self.ancestors)

    def counts_for(self) -> list[_Process]:
        is_left_out = self.waits_for_exec and self.is_new_fork()
        return self.ancestors if is_left_out else [self, *self.ancestors]

    def take_dump(self, suffix: str) -> bool:
        counts = valgrind.take_dump(f"{self.pid}.out{suffix}")
        for each in self.counts_for() if counts else []:
            valgrind.add(each.dumped, counts or [])
        return counts is not None

    def take_dumps(self, last: float = float("inf")) -> None:
        while self.dumps < last and self.take_dump(f".{self.dumps + 1}"):
            self.dumps += 1

    def lose(self) -> None:
        for each in self.counts_for():
            each.losses += 1

    def is_reachable(self) -> bool:
        """exec deletes the program's own name for the file, which leaves only the ledger's."""
        return self.is_alive() and any(os.stat(name).st_nlink > 1 for name in self.links())

    def links(self) -> list[str]:
        return [name for name in os.listdir() if re.match(rf"known-\D+{self.pid}-", name)]

    def tell(self, *command: str) -> str | None:
        """Gives Callgrind's answer to a command, or None, as when the program ends first."""
        words = ["vgdb", "--vgdb-prefix=./known", f"--pid={self.pid}", *command]
        deadline = time.monotonic() + _PATIENCE_SECONDS
        try:
            vgdb = subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        except OSError:
            return None
        with vgdb:
            while True:
                try:
                    answer = vgdb.communicate(timeout=0.5)[0].decode(errors="replace")
                    return answer if vgdb.returncode == 0 else None
                except subprocess.TimeoutExpired:
                    if not self.is_reachable() or time.monotonic() > deadline:
                        vgdb.kill()


class Ledger:
    """Follows the processes that `launcher` starts under Callgrind, and their descendants."""

    def __init__(self, launcher: int) -> None:
        self._launcher = launcher
        self._processes: dict[int, _Process] = {}
        self._running: list[_Process] = []
        self._complaints: list[str] = []
        self._last_change = time.monotonic()
        self._server = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._server.bind("ledger")
        self._server.listen(socket.SOMAXCONN)

    def serve(self, until: socket.socket | None) -> None:
        """Works until that socket can be read, or with none until all processes have ended."""
        sockets = [self._server, until] if until else [self._server]
        try:
            while until or self._running:
                # Looking takes CPU time from the program, so it gets rarer while nothing happens.
                quiet = time.monotonic() - self._last_change
                pause = min(_POLL_SECONDS + quiet / 50, _LONGEST_POLL_SECONDS)
                ready = select.select(sockets, [], [], pause)[0]
                self._catch_up()
                if self._server in ready:
                    self._answer()
                elif ready:
                    return
        except Exception:
            # One that waits for the ledger would wait for ever, deaf to Ctrl-C.
            for process in self._running:
                process.kill()
            raise

    def is_idle(self) -> bool:
        """Tells whether all processes have ended."""
        return not self._running

    def complaints(self) -> str:
        """Gives what Valgrind said of the programs that it could not run."""
        return "".join(f"{line}\n" for line in dict.fromkeys(self._complaints))

    def _catch_up(self) -> None:
        for process in [each for each in self._running if not each.is_alive()]:
            self._end(process)
        files: dict[int, list[str]] = defaultdict(list)
        for name in os.listdir():
            if name.endswith(".log"):
                self._follow(int(name[: -len(".log")]))
            elif found := _VGDB_FILE.match(name):
                files[int(found[1])].append(name)
        for pid, names in files.items():
            # The process may have ended, or called exec, since the listing.
            with contextlib.suppress(FileNotFoundError):
                if sum(os.stat(name).st_nlink == 1 for name in names) == _VGDB_FILES:
                    self._begin(self._follow(pid), names)

    def _follow(self, pid: int) -> _Process:
        known = self._processes.get(pid)
        if known and known.death == float("inf"):
            return known
        parent, birth = _look(pid)
        is_first = parent == self._launcher
        ancestors = [] if is_first or birth is None else self._ancestors(parent, birth)
        process = self._processes[pid] = _Process(pid, birth, ancestors)
        self._running.append(process)
        return process

    def _ancestors(self, parent: int, birth: int) -> list[_Process]:
        known = self._processes.get(parent)
        if known and known.is_alive():
            return [known, *known.ancestors]
        # Its parent was one of those that have ended since its birth. It counts for the ancestors
        # that they share, and the others' totals are in doubt.
        lines = [
            [each, *each.ancestors]
            for each in self._processes.values()
            if each.death >= birth and not each.is_alive()
        ]
        in_any = {each for line in lines for each in line}
        in_all = in_any.intersection(*lines)
        for each in in_any - in_all:
            each.losses += 1
        return list(in_all)

    def _begin(self, process: _Process, vgdb_files: list[str]) -> None:
        """Lets a process go on after a fork or an exec."""
        self._last_change = time.monotonic()
        process.take_dumps()
        # Go calls exec with no function, and does next to nothing between a fork and that.
        if process.programs and not process.dumps and not process.is_new_fork():
            process.lose()
        for each in process.ancestors + [process] * bool(process.programs):
            if each in self._running:
                open(f"{each.pid}.family", "wb").close()  # from now on it must ask the ledger
        process.programs += 1
        process.dumps = 0
        # Under these second names, a later command cannot reach the next program by mistake.
        for name in process.links():
            os.unlink(name)
        for name in vgdb_files:
            os.link(name, name.replace("new", "known", 1))
        if process.tell("zero") is None and process.is_reachable():
            self._complaints.append(f"vgdb could not start process {process.pid}, so it was killed")
            process.kill()

    def _end(self, process: _Process) -> None:
        self._last_change = time.monotonic()
        process.take_dumps()
        if not process.take_dump("") and process.programs:
            process.lose()
        process.death = time.clock_gettime(time.CLOCK_BOOTTIME) * os.sysconf("SC_CLK_TCK")
        self._running.remove(process)
        self._complaints += valgrind.complaints(f"{process.pid}.log")
        for name in os.listdir():
            if re.match(rf"\D*{process.pid}[-.]", name):
                os.unlink(name)

    def _answer(self) -> None:
        asker = self._server.accept()[0]
        with asker, contextlib.suppress(ConnectionError, struct.error):  # as when it is killed
            asker.send(_ANSWER.pack(*self._add_up(*_QUESTION.unpack(asker.recv(64)))))

    def _add_up(self, pid: int, asker: int, from_exec: int) -> list[int]:
        parent = _look(pid)[0]
        if parent == self._launcher or parent in self._processes:
            self._follow(pid)  # which may have yet to reach Callgrind
        top = self._processes.get(pid)
        if not top:
            return [0] * (valgrind.COUNTS + 2) + [errno.ESRCH]
        top.waits_for_exec |= bool(from_exec)
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while (total := self._running_total(top, asker)) is None:
            if time.monotonic() > deadline:
                return [0] * (valgrind.COUNTS + 2) + [errno.ETIMEDOUT]
            time.sleep(_POLL_SECONDS)
            self._catch_up()
        valgrind.add(total, top.dumped)
        includes_asker = any(each.pid == asker for each in self._family(top))
        return [*total, top.losses, includes_asker, 0]

    def _family(self, top: _Process) -> list[_Process]:
        return [each for each in self._running if each.programs and top in each.counts_for()]

    def _running_total(self, top: _Process, asker: int) -> list[int] | None:
        """Gives what is not in dumps yet, or None while a process is ending or calling exec."""
        total = [0] * valgrind.COUNTS
        for process in self._family(top):
            if process.pid == asker:
                process.take_dumps()
                continue
            answer = process.tell("status", "internal") if process.is_reachable() else ""
            if not (status := valgrind.read_status(answer or "")):
                return None
            process.take_dumps(status[0])
            valgrind.add(total, status[1])
        return total
