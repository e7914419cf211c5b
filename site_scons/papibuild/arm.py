"""Runs tests in the aarch64 guest, where hardware events count."""

import os
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from papibuild import cross, guest_tests, sanitizers
from papibuild.checks import FAILED, conclude
from papibuild.commands import BuildError
from papibuild.guest import Guest
from papibuild.layout import Layout

GUESTS = {
    "known-cpu": Guest(),
    "unknown-cpu": Guest(cpu="max,pauth=off,sve=off"),  # both are slow to emulate
    "no-user-access": Guest(sysctls={"kernel.perf_user_access": 0}),
    "two-cpus": Guest(cpus=2),
}

# The slowest comes first, so that no core is left idle at the end.
_BINDINGS = {"java": guest_tests.java, "python": guest_tests.python, "go": guest_tests.go}


def check(host: Layout, only: str | None) -> None:
    runs = _chosen(host, only)
    programs = dict.fromkeys(program for program, _ in runs)
    targets = {name if name in _BINDINGS else "c-tests-plain" for name in programs}
    arm = cross.build(host, "support", *sorted(targets))
    tests = {
        name: _BINDINGS[name](arm) if name in _BINDINGS else guest_tests.c(arm, name)
        for name in programs
    }

    def boot(program: str, where: str) -> list[str]:
        name, start = f"{program} on {where}", time.monotonic()
        try:
            printed, result = tests[program](GUESTS[where]), "ok"
        except BuildError as error:
            printed, result = str(error), FAILED
        print(f"==== {name}\n{printed}")
        return [name, f"{time.monotonic() - start:4.0f} s", result]

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        rows = list(pool.map(boot, *zip(*runs, strict=True)))
    conclude(rows)


def _runs(host: Layout) -> Iterator[tuple[str, str]]:
    """Each program, with each guest in which it runs."""
    for binding in _BINDINGS:
        yield from [(binding, "known-cpu"), (binding, "unknown-cpu")]
    for program in sanitizers.PLAIN.programs(host):
        yield program.name, "known-cpu"
        if "counting" in program.name:
            yield from [(program.name, "unknown-cpu"), (program.name, "no-user-access")]
        if "TWO_CPUS" in (sanitizers.TESTS / f"{program.name}.c").read_text():
            yield program.name, "two-cpus"


def _chosen(host: Layout, only: str | None) -> list[tuple[str, str]]:
    """`only` names programs, guests or both. "c" stands for all the C programs."""
    words = set(only.split(",") if only else [])
    guests, programs = words & GUESTS.keys(), words - GUESTS.keys()
    runs = list(_runs(host))
    known = {program for program, _ in runs}
    if "c" in programs:
        programs = (programs - {"c"}) | (known - {*_BINDINGS})
    runs = [(p, g) for p, g in runs if p in (programs or known) and g in (guests or GUESTS)]
    if programs - known or not runs:
        choices = ", ".join(["c", *sorted(known), *GUESTS])
        raise BuildError(f"nothing runs as only={only} asks; choose from {choices}")
    return runs
