"""Runs the shared table of scenarios. programs/steps.f90 makes the calls."""

import os
import re
import subprocess
from urllib.parse import unquote

import pytest
from outside import ROOT

TABLE = (ROOT / "tests/scenarios/scenarios.txt").read_text()
SCENARIOS = {
    name: [[part.strip() for part in line.split("|")] for line in re.findall(r"(?m)^[AB].*", body)]
    for name, body in re.findall(r"(?ms)^scenario (\w+)(.*?)(?=^scenario |\Z)", TABLE)
    if not (name.startswith("nesting") and os.environ.get("PAPIGEN_ENGINE") == "libpapi")
}
SPECIAL = {"%%": "", "long": "x" * 1024}


@pytest.fixture(scope="module")
def program(build):
    return build("steps.f90", "-pthread", "-frecursive")


@pytest.fixture(scope="module")
def codes(prefix):
    constants = (prefix / "share/papigen/fortran/papigen_constants.inc").read_text()
    return dict(re.findall(r"PAPI_(E\w+) = (-\d+)", constants))


def as_input(thread, call):
    verb, *words = call.split()
    name = "a" if verb in ("touch", "exit") else words.pop(0)
    arguments = [SPECIAL.get(word, unquote(word)) for word in words]
    return "".join(f"{line}\n" for line in [f"{thread} {verb} {name} {len(words)}", *arguments])


@pytest.mark.parametrize("name", SCENARIOS)
def test_scenario(name, program, codes):
    steps = SCENARIOS[name]
    given = "".join(as_input(thread, call) for thread, call, _ in steps)
    printed = subprocess.run([program], input=given, text=True, stdout=subprocess.PIPE, check=True)
    assert steps
    for (_, call, expected), outcome in zip(steps, printed.stdout.splitlines(), strict=True):
        kind, *wanted = expected.split()
        actual_kind, *actual = outcome.split()
        context = f"{call}: {outcome}"
        assert actual_kind == kind, context
        if kind == "error":
            assert actual[0] == codes[wanted[0]], context
            assert " ".join(wanted[1:]) in outcome, context
        elif kind == "counts":
            for bounds, count in zip(wanted, actual, strict=True):
                low, high = bounds.split("..")
                assert int(low) <= int(count) <= int(high or count), context
        else:
            assert actual == wanted, context
