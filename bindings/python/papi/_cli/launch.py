"""The command or the running process that a subcommand watches, and waiting for its end."""

from __future__ import annotations

import errno
import os
import signal
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import NoReturn

    from papi._simulation import Simulation

# Whoever sends one of these to us alone means the command, and knows only our process ID.
_PASSED_ON = {
    signal.SIGINT,
    signal.SIGQUIT,
    signal.SIGHUP,
    signal.SIGTERM,
    signal.SIGUSR1,
    signal.SIGUSR2,
}
_STOPPING = {signal.SIGINT, signal.SIGHUP, signal.SIGTERM}
_NOT_FOUND, _NOT_EXECUTABLE = 127, 126


class LaunchError(Exception):
    """A command that could not be run, with the status that a shell gives for that."""

    def __init__(self, command: str, code: int) -> None:
        is_missing = code == errno.ENOENT
        super().__init__(f"{command}: {'command not found' if is_missing else os.strerror(code)}")
        self.status = _NOT_FOUND if is_missing else _NOT_EXECUTABLE


class _Witness:
    """An idle member of our process group. A signal that reaches it has reached the command too."""

    def __init__(self) -> None:
        reader, self._writer = os.pipe()
        try:
            # It inherits our blocked signals, so they stay pending in it.
            actions = [(os.POSIX_SPAWN_DUP2, reader, 0)]
            self._pid = os.posix_spawn("/bin/cat", ["cat"], {}, file_actions=actions)
        except OSError:
            self._pid = 0
        os.close(reader)

    def has_got(self, number: int) -> bool:
        if not self._pid:
            return number in (signal.SIGINT, signal.SIGQUIT)  # which mostly come from a terminal
        with open(f"/proc/{self._pid}/status", "rb") as file:
            pending = file.read().partition(b"ShdPnd:")[2].split()[0]
        return bool(int(pending, 16) >> (number - 1) & 1)

    def end(self) -> None:
        os.close(self._writer)
        if self._pid:
            os.kill(self._pid, signal.SIGKILL)
            os.waitpid(self._pid, 0)


class Command:
    """A child that is held just before its exec. Leaving `with` ends one that was not released."""

    simulation: Simulation | None = None

    def __init__(
        self, arguments: list[str], adapt: Callable[[dict[bytes, bytes]], dict[bytes, bytes]] = dict
    ) -> None:
        self.name = arguments[0]
        self.status = 0
        self.is_interrupted = False
        self._is_released = False
        self._watched = {signal.SIGCHLD, *_not_ignored(_PASSED_ON)}
        environment = adapt(_original_environment())
        os.get_exec_path()  # Its first call imports a module, which would delay the command.
        self._mask = signal.pthread_sigmask(signal.SIG_BLOCK, self._watched)
        # While it is ignored, children leave no status.
        self._on_child = signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        gate, self._gate = os.pipe()
        self._failure, failure = os.pipe()
        self.pid = os.fork()
        if self.pid == 0:
            self._become(arguments, environment, gate, failure)
        os.close(gate)
        os.close(failure)
        self._witness = _Witness()

    def _become(
        self, arguments: list[str], environment: dict[bytes, bytes], gate: int, failure: int
    ) -> NoReturn:
        try:
            os.close(self._gate)
            if os.read(gate, 1):
                # Python changed these as it started.
                signal.signal(signal.SIGPIPE, signal.SIG_DFL)
                signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
                if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
                    signal.signal(signal.SIGINT, signal.SIG_DFL)
                self._restore_signals()
                _execute(arguments, environment)
        except OSError as error:
            os.write(failure, bytes([error.errno or errno.EINVAL]))
        finally:
            os._exit(_NOT_FOUND)

    def _restore_signals(self) -> None:
        signal.signal(signal.SIGCHLD, self._on_child)
        signal.pthread_sigmask(signal.SIG_SETMASK, self._mask)

    def release(self) -> None:
        """Lets the command start, or raises LaunchError."""
        os.write(self._gate, b"!")
        if code := os.read(self._failure, 1):
            raise LaunchError(self.name, code[0])
        self._is_released = True

    def wait(self, deadline: float | None = None) -> bool:
        """Tells whether it ended before that time.monotonic(). Its status is then as a shell's."""
        while True:
            pid, status = os.waitpid(self.pid, os.WNOHANG)
            if pid:
                break
            number = _next_signal(self._watched, deadline)
            if number is None:
                return False
            self.is_interrupted |= number in _STOPPING
            if number in _PASSED_ON:
                self._pass_on(number)
        self.status = os.WEXITSTATUS(status) if os.WIFEXITED(status) else 128 + os.WTERMSIG(status)
        return True

    def _pass_on(self, number: int) -> None:
        if self._witness.has_got(number):
            used, self._witness = self._witness, _Witness()
            used.end()
        else:
            os.kill(self.pid, number)

    def __enter__(self) -> Command:
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self._gate)
        os.close(self._failure)
        self._witness.end()
        if not self._is_released:
            os.waitpid(self.pid, 0)
        while taken := signal.sigtimedwait(self._watched, 0):
            self.is_interrupted |= taken.si_signo in _STOPPING
        self._restore_signals()


class Process:
    """A process that is already running, with the same methods. Ctrl-C ends only the waiting."""

    _POLL_SECONDS = 0.02
    simulation = None

    def __init__(self, pid: int) -> None:
        self.pid = pid
        self.status = 0
        self.is_interrupted = False
        self.name, self._birth = self._look()
        # A script's background jobs ignore SIGINT, and yet that is how scripts stop this one.
        self._watched = {signal.SIGINT, *_not_ignored(_STOPPING)}
        self._mask = signal.pthread_sigmask(signal.SIG_BLOCK, self._watched)

    def _look(self) -> tuple[str, bytes | None]:
        """Gives its name and, unless it has ended, when it started: the kernel reuses IDs."""
        try:
            with open(f"/proc/{self.pid}/stat", "rb") as file:
                name, _, rest = file.read().partition(b"(")[2].rpartition(b")")
        except OSError:
            return "", None
        fields = rest.split()
        has_ended = fields[0] in b"ZX" and int(fields[17]) <= 1
        return os.fsdecode(name), None if has_ended else fields[19]

    def release(self) -> None:
        """It needs no start."""

    def wait(self, deadline: float | None = None) -> bool:
        """Tells whether it ended, or the user interrupted, before that time.monotonic()."""
        while self._birth and self._look()[1] == self._birth:
            pause = time.monotonic() + self._POLL_SECONDS
            if _next_signal(self._watched, min(pause, deadline or pause)):
                self.is_interrupted = True
                break
            if deadline and deadline <= pause:
                return False
        return True

    def __enter__(self) -> Process:
        return self

    def __exit__(self, *_: object) -> None:
        signal.pthread_sigmask(signal.SIG_SETMASK, self._mask)


def outlast_signals() -> None:
    """For when the target has ended: what was meant to stop it must not cost the results."""
    for number in _PASSED_ON - {signal.SIGQUIT}:
        signal.signal(number, signal.SIG_IGN)


def _not_ignored(signals: set[signal.Signals]) -> set[signal.Signals]:
    return {each for each in signals if signal.getsignal(each) != signal.SIG_IGN}


def _next_signal(signals: set[signal.Signals], deadline: float | None) -> int | None:
    if deadline is None:
        return signal.sigwaitinfo(signals).si_signo
    taken = signal.sigtimedwait(signals, max(deadline - time.monotonic(), 0))
    return taken.si_signo if taken else None


def _original_environment() -> dict[bytes, bytes]:
    """Python adds LC_CTYPE to its own in the C locale, and libpapi adds settings for libpfm."""
    with open("/proc/self/environ", "rb") as file:
        entries = (entry.partition(b"=") for entry in file.read().split(b"\0"))
    return {name: value for name, equals, value in entries if name and equals}


def _execute(arguments: list[str], environment: dict[bytes, bytes]) -> None:
    if not arguments[0]:
        raise FileNotFoundError(errno.ENOENT, "")
    try:
        os.execvpe(arguments[0], arguments, environment)
    except OSError as error:
        if error.errno != errno.ENOEXEC:
            raise
    # A script with no #! line is the shell's.
    os.execve("/bin/sh", ["sh", "-c", 'exec "$@"', "sh", *arguments], environment)
