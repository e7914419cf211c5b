"""Building and running programs that profile themselves, and reading what they write."""

import os
import re
import subprocess
from pathlib import Path

import papi

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PAPIGEN_TEST_BUILD", ROOT / "build"))
TREE = Path(os.environ.get("PAPIGEN_TEST_TREE", BUILD / "tree"))


def run(*command, cwd=None, status=0, **variables):
    done = subprocess.run(
        command,
        cwd=cwd,
        env={**os.environ, **variables},
        capture_output=True,
        timeout=900,
        check=False,
    )
    printed = (done.stdout + done.stderr).decode(errors="replace")
    assert done.returncode == status, printed
    return printed


def c_flags():
    flags = [
        f"-I{TREE}/c_core/include",
        f"-L{BUILD}/lib",
        f"-Wl,-rpath,{BUILD}/lib",
        "-lpapigen",
        "-ldl",
    ]
    prefix = os.environ.get("PAPI_DIR")
    return [*flags, f"-I{prefix}/include"] if prefix else flags


def build_java(folder, source):
    """Gives the command that runs it."""
    tools = f"{home}/bin/" if (home := os.environ.get("JAVA_HOME")) else ""
    path = f"{BUILD}/java/papi.jar:{folder}"
    run(f"{tools}javac", "-J-XX:TieredStopAtLevel=1", "-cp", path, "-d", folder, source)
    return [f"{tools}java", "--enable-native-access=ALL-UNNAMED", "-cp", path, source.stem]


def load(*folders):
    profiler = papi.Profiler()
    for folder in folders:
        profiler.merge(folder / "run.profile")
    return profiler


def share(folder, pattern):
    """Of the samples that were taken, those whose stack matches."""
    load(folder).write_collapsed(folder / "run.folded")
    lines = [line.rpartition(" ") for line in (folder / "run.folded").read_text().splitlines()]
    taken = [(stack, int(n)) for stack, _, n in lines if stack not in ("[lost]", "[unattributed]")]
    return sum(n for stack, n in taken if re.search(pattern, stack)) / sum(n for _, n in taken)


def may_sample_kernel():
    try:
        with papi.Profiler("task-clock:u=1:k=1"):
            return True
    except papi.PapiError:
        return False


def pprof(folder, *options):
    return run("go", "tool", "pprof", *options, "run.pprof", cwd=folder)
