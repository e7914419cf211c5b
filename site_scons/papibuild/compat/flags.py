"""Runs command lines that use every flag of the release, and expects each to succeed."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from shutil import copytree, ignore_patterns

from papibuild.commands import attempt, last_line, output
from papibuild.compat.sides import Side

# They run in order, among the files that stored.write made.
LINES = {
    "papigen": [
        "--version",
        "generate --papi 7.0 --papi 7.2 --lang c,cpp --lang java,python --out merged",
        "generate --papi 7.0 --papi 7.2 --lang c,cpp,java,python --out merged --check",
        "generate --papi snapshot.json --overlay overlay.toml --go-module a/b --lang go --out go",
        "inspect",
        "inspect --papi 7.2 --json",
        "diff 7.1 7.2",
        "diff 6.0 snapshot.json --json",
    ],
    "papi": [
        "--version",
        "doctor",
        "events",
        "events FAULTS --all --json",
        "report report.json",
        "report report.json --csv -o out.csv --html",
        "report report.json snapshot.json --skip-bad --json --output out.txt --html out.html",
    ],
    "papi.jar": ["doctor", "events", "events FAULTS --all --json"],
}


def breaks(old: Side, new: Side, files: Path) -> Iterator[str]:
    for name, lines in LINES.items():
        for word in untried(old.programs[name], lines):
            yield f"no line in flags.py gives {name} its {word}, which the release offers"
        for failure in failures(new.programs[name], ["-h", "--help", *lines], files):
            yield f"{name} {failure}"


def failures(program: list[str], lines: list[str], files: Path) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        copytree(files, folder, ignore=ignore_patterns("tree"), dirs_exist_ok=True)
        for line in lines:
            done = attempt([*program, *line.split()], cwd=Path(folder))
            if done.returncode != 0:
                yield f"{line}: ended with status {done.returncode}: {last_line(done.stdout)}"


def untried(program: list[str], lines: list[str]) -> list[str]:
    """The commands and flags in the program's help that no line uses."""
    usage = output([*program, "--help"])
    commands = re.findall(r"^    (\w+)  ", usage, re.MULTILINE)  # as argparse lists them
    helps = [usage, *(output([*program, command, "--help"]) for command in commands)]
    offered = {*commands, *re.findall(r"(?<![\w-])--?[a-z][\w-]*", " ".join(helps))}
    return sorted(offered - {"-h", "--help", "-jar", "-m", *" ".join(lines).split()})
