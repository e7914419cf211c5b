"""What is asked of Valgrind, and the text that it answers with."""

from __future__ import annotations

import os
import re
import shutil
import subprocess

from papi._errors import refusal

# Callgrind's counts, in the order that the core expects too.
COUNTS = 13
# Size, ways and line size. Callgrind would otherwise take those of the host.
CACHES = ("I1=32768,8,64", "D1=32768,8,64", "LL=8388608,16,64")
MODEL_OPTIONS = (
    "--tool=callgrind",
    "--cache-sim=yes",
    "--branch-sim=yes",
    # Valgrind would otherwise drop a load whose value is not used, as in a walk over memory.
    "--px-default=allregs-at-each-insn",
    "--px-file-backed=allregs-at-each-insn",
    *(f"--{cache}" for cache in CACHES),
)

_CRASH = re.compile(
    r"^(?:==\d+== )?((?:valgrind|Callgrind): |vex \w+->IR: unhandled |.*unhandled \w+-linux sys).*",
    re.MULTILINE,
)


def model() -> str:
    """Names what decides the counts. Valgrind's release sets the features of the simulated CPU."""
    machine = os.uname().machine
    if machine not in ("x86_64", "aarch64"):
        cause = f"the simulator's counts cannot be read on {machine}"
        raise refusal("ENOSUPP", "simulating", cause, "Use an x86-64 or 64-bit Arm machine.")
    if not (shutil.which("valgrind") and shutil.which("vgdb")):
        cure = "Install the package valgrind, as with `apt install valgrind`."
        raise refusal("ENOSUPP", "simulating", "Valgrind and its vgdb are not on the PATH", cure)
    asked = ["valgrind", "--command-line-only=yes", "--tool=callgrind", "--version"]
    answer = subprocess.run(asked, capture_output=True, text=True, errors="replace", check=False)
    version = re.search(r"\d+\.\d+", answer.stdout)
    if not version:
        cause = f"Valgrind does not start ({answer.stderr.strip()})"
        raise refusal("ENOSUPP", "simulating", cause, "Install the package valgrind again.")
    return f"Callgrind {version[0]} {machine} {' '.join(CACHES)}"


def command(folder: str, words: list[str]) -> list[str]:
    """Gives the command that simulates another."""
    pattern = folder.replace("%", "%%")
    return [
        "valgrind",
        "--command-line-only=yes",
        *MODEL_OPTIONS,
        "--trace-children=yes",
        "--fair-sched=yes",  # or a thread that spins can starve the one that it waits for
        "--max-threads=4096",
        f"--log-file={pattern}/%p.log",
        f"--callgrind-out-file={pattern}/%p.out",
        "--dump-line=no",
        # exec would discard the counts so far.
        *(f"--dump-before={name}" for name in ("execve", "execveat", "fexecve", "syscall.Exec")),
        # After each fork and exec, the process waits until the ledger has taken note of it.
        "--vgdb-stop-at=startup",
        f"--vgdb-prefix={folder}/new",
        "--",
        *words,
    ]


def repeatable(environment: dict[bytes, bytes]) -> dict[bytes, bytes]:
    """Adds what makes Python, Go and Java repeat themselves. The user's own settings win."""

    def before(name: bytes, setting: bytes, separator: bytes) -> dict[bytes, bytes]:
        return {name: separator.join(filter(None, [setting, environment.get(name)]))}

    return {
        b"PYTHONHASHSEED": b"0",
        b"GOMAXPROCS": b"1",
        **environment,
        # Callgrind aborts at the signals with which Go preempts a goroutine.
        **before(b"GODEBUG", b"asyncpreemptoff=1", b","),
        # With one processor Java takes the serial collector, unless the program names another.
        **before(b"JAVA_TOOL_OPTIONS", b"-Xbatch -XX:ActiveProcessorCount=1", b" "),
    }


def add(total: list[int], counts: list[int]) -> None:
    """Callgrind leaves out the zeros at the end of a line, so `counts` may be the shorter."""
    for index, count in enumerate(counts):
        total[index] += count


def read_status(text: str) -> tuple[int, list[int]] | None:
    """Gives the number of dumps so far, and what all threads have counted since the last."""
    dumps = re.search(r"^part: (\d+)", text, re.MULTILINE)
    total = [0] * COUNTS
    for line in re.findall(r"^events-\d+:(.*)", text, re.MULTILINE):
        add(total, list(map(int, line.split())))
    return (int(dumps[1]), total) if dumps else None


def take_dump(path: str) -> list[int] | None:
    """Gives the counts of a whole dump, and deletes it."""
    totals = re.search(r"^totals:([ \d]*)\n", _tail(path), re.MULTILINE)
    if not totals:
        return None
    os.unlink(path)
    return list(map(int, totals[1].split()))


def complaints(log: str) -> list[str]:
    """Gives the lines in which Valgrind says that it could not run the program."""
    text = _tail(log, 1 << 17)
    lines = [found[0] for found in _CRASH.finditer(text)]
    if ": unhandled instruction" in text:
        lines.append(
            "papi: the simulated CPU lacks that instruction, as it does all of AVX-512 and SVE. "
            "Build the program without -march=native."
        )
    return lines


def _tail(path: str, size: int = 1024) -> str:
    try:
        with open(path, "rb") as file:
            file.seek(max(os.path.getsize(path) - size, 0))
            return file.read().decode(errors="replace").replace("\0", "")
    except FileNotFoundError:
        return ""
