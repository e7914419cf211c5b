"""A greenlet's regions count only its own work. Importing gevent changes a process for good."""

import json
from pathlib import Path

import pytest
from workloads import run_python

PROGRAM = """
import gevent, json, mmap, papi
recorder = papi.Recorder("page-faults")

def touch(pages):
    with mmap.mmap(-1, pages * mmap.PAGESIZE) as memory:
        memory[:: mmap.PAGESIZE] = bytes(pages)

def take_turns():
    for _ in range(2):
        touch(200)
        gevent.sleep(0)

@recorder.region("decorated")
def decorated():
    with recorder.region("inner"):
        take_turns()

def block():
    with recorder.region("block"):
        take_turns()

@recorder.region("generator")
def generator():
    take_turns()
    yield

@recorder.region("unpausable")
def unpausable():
    recorder.begin("plain")
    gevent.sleep(0)
    recorder.end("plain")

def noise():
    for _ in range(3):
        touch(1000)
        gevent.sleep(0)

works = [decorated, decorated, block, lambda: list(generator()), noise]
others = [gevent.spawn(work) for work in works]
recorder.region("main")(take_turns)()
gevent.joinall(others, raise_error=True)
unpausable()
with recorder.region("whole"):
    gevent.spawn(touch, 400).join()
print(recorder.report().json())
"""


@pytest.mark.parametrize("first", ["", "from gevent import monkey; monkey.patch_all()"])
def test_other_greenlets_work_is_left_out(first: str, tmp_path: Path) -> None:
    done = run_python("-c", first + PROGRAM, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    rows = {"/".join(row["region"]): row for row in json.loads(done.stdout)["rows"]}
    calls = {
        "decorated": 2,
        "decorated/inner": 2,
        "block": 1,
        "generator": 1,
        "main": 1,
        "whole": 1,
    }
    for name, count in calls.items():
        assert rows[name]["calls"] == count
        assert 400 * count <= rows[name]["counts"]["perf::PAGE-FAULTS"] <= 400 * count + 150
    assert rows["unpausable"]["partial"]
