"""Stubs, help, lazy loading, and what hand-written classes are built on."""

import inspect
import pydoc
import re
from pathlib import Path

import papi
import pytest
from papi._constant_names import CONSTANTS, ERRORS
from workloads import FAULTS, run_python

FOLDER = str(Path(papi.__file__).resolve().parents[1])

PROGRAM = """
import array
import papi

with papi.measure("perf::PAGE-FAULTS", papi.Event.TOT_CYC) as counts:
    pass
faults: int = counts["page-faults"] + counts[papi.TOT_CYC]
with papi.create_eventset() as events:
    events.add("perf::PAGE-FAULTS", papi.Event.TOT_CYC, 5)
    events.read_into(array.array("q", [0]))
    values: tuple[int, ...] = events.stop()
    events.read_into([0])  # wrong
    events.add(1.5)  # wrong
size: int = papi.get_hardware_info().mem_hierarchy.level[0].cache[0].size
papi.get_hardware_info().ncpu = 1  # wrong
names: list[str] = [event.symbol for event in papi.Event if event.counts_here]
rate: float = papi.ipc().ipc
try:
    papi.no_such_function()  # wrong
except papi.ENOEVNTError as error:
    cure: str = error.cure
"""


@pytest.fixture
def mypy(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: run_python("-m", *arguments, MYPYPATH=FOLDER, PYTHONPATH=FOLDER)


def test_stubs_match_the_package(mypy):
    # The stubs of a tree for several releases also have the names that this one lacks.
    absent = [name for name in (*CONSTANTS, *ERRORS) if not hasattr(papi, name)]
    members = [".".join(CONSTANTS[name][1:]) for name in absent if name in CONSTANTS]
    allowed = [*absent, *members, "__all__"] if absent else []
    Path("allowed").write_text("".join(f"papi.{name}\n" for name in allowed))
    done = mypy("mypy.stubtest", "papi", "--allowlist", "allowed", "--ignore-unused-allowlist")
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_type_checker_finds_a_program_s_mistakes(mypy):
    Path("program.py").write_text(PROGRAM)
    output = mypy("mypy", "--strict", "program.py").stdout
    wrong = [number for number, line in enumerate(PROGRAM.split("\n"), 1) if "# wrong" in line]
    assert re.findall(r"^(\S+): error", output, re.M) == [f"program.py:{each}" for each in wrong]


def test_everything_public_has_help():
    for name in papi.__all__:
        value = getattr(papi, name)
        assert isinstance(value, int) or value.__doc__, name
    text = pydoc.plain(pydoc.render_doc(papi))
    for expected in ("read_into(self, values, /)", "PAPI_get_real_cyc", "class HardwareInfo"):
        assert expected in text
    assert list(inspect.signature(papi.set_cmp_domain).parameters) == ["domain", "component"]


def test_a_first_count_imports_nothing_that_it_does_not_need():
    program = f"""
import sys
before = set(sys.modules)
import papi
assert "libpapi" not in open("/proc/self/maps").read()
with papi.measure("{FAULTS}") as counts:
    pass
counts["{FAULTS}"]
print(*sorted(name for name in set(sys.modules) - before if not name.startswith("papi")))
assert not {{"papi._constants", "papi._records"}} & set(sys.modules)
"""
    done = run_python("-S", "-c", program, PYTHONPATH=FOLDER)
    assert (done.stdout, done.stderr) == ("__future__\n", "")


def test_an_idiom_class_owns_its_fast_methods():
    assert papi.EventSet.read_into.__objclass__ is papi.EventSet


def test_with_no_descriptor_left_the_error_is_still_papis():
    program = f"""
import os, papi, resource
papi.EventSet({FAULTS!r}).close()
resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))
try:
    while True:
        last = os.open(os.devnull, os.O_RDONLY)
except OSError:
    pass
try:
    papi.EventSet("task-clock").start()
except papi.ECOUNTError as error:
    os.close(last)
    assert error.code == papi.ECOUNT and type(error) is papi._errors.class_for(papi.ECOUNT)
    print(error.cause)
"""
    done = run_python("-c", program)
    assert "out of file descriptors" in done.stdout, done.stderr
