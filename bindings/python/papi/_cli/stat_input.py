"""Gives each run of `papi stat` the same input, or refuses."""

from __future__ import annotations

import contextlib
import ctypes
import fcntl
import os
import re
import select
import stat
import termios

from papi._errors import refusal

_IN_ACCESS = 1


def _name(descriptor: int) -> str:
    return f"/dev/fd/{descriptor}" if descriptor else "standard input"


class _File:
    """Each run starts at the place where the first did."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._start = os.lseek(descriptor, 0, os.SEEK_CUR)
        self._version = self._look()

    def _look(self) -> tuple[int, int]:
        facts = os.fstat(self._descriptor)
        return facts.st_size, facts.st_mtime_ns

    def after_run(self, is_last: bool) -> None:
        if is_last:
            return
        if self._look() != self._version:
            cause = f"the file on {_name(self._descriptor)} changed, so the runs' input differs"
            raise refusal("EINVAL", "repeating", cause, "Give the command a copy to change.")
        os.lseek(self._descriptor, self._start, os.SEEK_SET)


class _Stream:
    """A pipe, terminal or socket. What a run takes from it is gone, so no run may take any.

    Keeping a copy to replay would mean reading ahead, and so taking what is meant for another
    reader, such as the rest of a script that the shell is reading.
    """

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._before = self._look()
        self._reads = None
        libc = ctypes.CDLL(None)
        is_socket = stat.S_ISSOCK(os.fstat(descriptor).st_mode)
        if not is_socket and (notifier := libc.inotify_init1(os.O_CLOEXEC | os.O_NONBLOCK)) >= 0:
            if libc.inotify_add_watch(notifier, b"/proc/self/fd/%d" % descriptor, _IN_ACCESS) >= 0:
                self._reads = notifier
            else:
                os.close(notifier)

    def _look(self) -> tuple[bytes, list[tuple[int, int]]]:
        """Gives the number of bytes that wait, and whether the writer has gone."""
        poller = select.poll()
        poller.register(self._descriptor, select.POLLRDHUP)
        with contextlib.suppress(OSError):
            return fcntl.ioctl(self._descriptor, termios.FIONREAD, bytes(4)), poller.poll(0)
        return b"", []

    def _was_read(self) -> bool:
        if self._reads is None:  # The kernel does not tell of reads, so any change may be one.
            return self._look() != self._before
        with contextlib.suppress(BlockingIOError):
            return bool(os.read(self._reads, 4096))
        return False

    def after_run(self, is_last: bool) -> None:
        if self._was_read():
            cause = f"the command read from {_name(self._descriptor)}, which is not a file"
            cure = "Save the input in a file and give it with `< FILE`, or use `< /dev/null`."
            raise refusal("EINVAL", "repeating", f"{cause}, so the runs' input differs", cure)


def inputs_of(words: list[str]) -> list[_File | _Stream]:
    """Standard input, inherited files that are open for reading, and streams such as <(ls)."""
    named = {0, *map(int, re.findall(r"/(?:dev|proc/self)/fd/([0-9]{1,9})", " ".join(words)))}
    found: list[_File | _Stream] = []
    for descriptor in map(int, os.listdir("/proc/self/fd")):
        with contextlib.suppress(OSError):  # The listing's own descriptor has closed.
            access = fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE
            if access == os.O_WRONLY or not os.get_inheritable(descriptor):
                continue
            mode = os.fstat(descriptor).st_mode
            if stat.S_ISREG(mode) or stat.S_ISBLK(mode):
                if descriptor == 0 or access == os.O_RDONLY:
                    found.append(_File(descriptor))
            elif descriptor in named and (not stat.S_ISCHR(mode) or os.isatty(descriptor)):
                found.append(_Stream(descriptor))
    return found
