"""PAPI's own regions lose nothing silently, and their files are read as reports."""

import json
import os
from pathlib import Path

import papi
import pytest
from workloads import CLOCK, FAULTS, assert_faults, run_python

PRELUDE = """
import mmap, os, papi, resource, signal, threading
def region(name, pages, *inner):
    memory = mmap.mmap(-1, (pages + 1) * mmap.PAGESIZE)
    papi.hl_region_begin(name)
    for page in range(pages):
        memory[page * mmap.PAGESIZE] = 1
    for work in inner:
        work()
    papi.hl_region_end(name)
"""


def run(folder: Path, program: str, events: str = FAULTS) -> str:
    done = run_python("-c", PRELUDE + program, cwd=folder, PAPI_EVENTS=events)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def results(folder: Path) -> "papi.Report":
    return papi.Report.read(*folder.glob("papi_hl_output/*"))


def test_delta_after_instant_is_per_region_and_the_command_reads_it(tmp_path: Path) -> None:
    program = "for _ in range(3): region('outer', 300, lambda: papi.hl_read('outer'))"
    run(tmp_path, program, f"{CLOCK}=Instant,page-faults=delta,minor-faults")
    report = results(tmp_path)
    assert_faults(report.count(FAULTS, ["outer"]), 900)
    assert_faults(report.count("minor-faults", ["outer"]), 900)
    assert [row.calls for row in report.rows()] == [3]
    assert "outer" in run_python("-m", "papi", "report", tmp_path / "papi_hl_output").stdout


def test_regions_that_other_threads_are_inside_end_at_exit(tmp_path: Path) -> None:
    program = """
begun = threading.Barrier(3)
def work(name):
    signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    region(name, 500, begun.wait, threading.Event().wait)
region("finished", 200)
for name in "ab":
    threading.Thread(target=work, args=[name], daemon=True).start()
begun.wait()
"""
    assert run(tmp_path, program) == ""
    report = results(tmp_path)
    for name, pages in [("finished", 200), ("a", 500), ("b", 500)]:
        assert_faults(report.count(FAULTS, [name]), pages)


def test_with_no_events_named_something_counts(tmp_path: Path) -> None:
    run(tmp_path, "region('work', 10)", events="")
    assert results(tmp_path).rows()[0].counts[0] > 0


def test_a_folder_that_cannot_be_written_is_an_error_that_can_be_mended(tmp_path: Path) -> None:
    program = """
def refused(call):
    open("papi_hl_output", "w").close()
    try:
        call()
    except papi.ESYSError as error:
        print(error.cause)
    os.remove("papi_hl_output")
refused(lambda: region("early", 1))
region("work", 100)
refused(papi.hl_finish)
papi.hl_finish()
"""
    assert run(tmp_path, program).count("papi_hl_output (Not a directory)") == 2
    assert_faults(results(tmp_path).count(FAULTS, ["work"]), 100)


def test_a_write_that_fails_at_exit_is_reported(tmp_path: Path) -> None:
    program = "region('work', 1); resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))"
    assert "cannot be written" in run(tmp_path, program)


def call(name: str, parent: int, faults: object) -> dict[str, object]:
    return {"name": name, "parent_region_id": str(parent), "real_time_nsec": "7", FAULTS: faults}


def read(folder: Path, document: object) -> "papi.Report":
    (folder / "rank_000003.json").write_text(json.dumps(document))
    return papi.Report.read(folder / "rank_000003.json")


def test_calls_are_added_up_under_their_parents(tmp_path: Path) -> None:
    inner = call("b", 9, {"region_value": "5", "read_1": "2"})
    regions = {"10": inner, "9": call("a", -1, "20"), "11": call("b", 9, "6")}
    rows = read(tmp_path, {"threads": {"2": {"regions": regions}}}).rows()
    assert [(row.rank, row.thread, *row.region, row.calls, *row.counts) for row in rows] == [
        (3, 2, "a", 1, 20),
        (3, 2, "a", "b", 2, 11),
    ]


@pytest.mark.parametrize("kind", ["instant", "region-average", "a-later-type"])
def test_only_differences_are_added_up(tmp_path: Path, kind: str) -> None:
    power = "nvml:::Card:device_0:gpu_inst_power"
    definitions = {FAULTS: {"type": "delta"}, power: {"type": kind}}
    threads = {"0": {"regions": {"0": {**call("a", -1, "431"), power: "70000.5"}}}}
    report = read(tmp_path, {"event_definitions": definitions, "threads": threads})
    assert [total.counts for total in report.totals()] == [(431,)]
    assert [(each.event, kind in each.reason) for each in report.skipped()] == [(power, True)]


def test_a_file_of_papi_6(tmp_path: Path) -> None:
    region = {"a": {"region_count": "4", "cycles": "6000", FAULTS: {"total": "9", "read_1": "1"}}}
    report = read(tmp_path, {"cpu in mhz": "2000", "threads": [{"id": "8", "regions": [region]}]})
    assert [(row.calls, row.wall_ns, *row.counts) for row in report.rows()] == [(4, 3000, 9)]


@pytest.mark.parametrize(
    ("region", "problem"),
    [
        (call("a", 0, "1"), "its parent"),
        (call("a", -1, "1.5"), "not a whole number"),
        (call("a", -1, "-200"), "fell by 200"),
        ([], "must be an object"),
    ],
)
def test_damage_is_named(tmp_path: Path, region: object, problem: str) -> None:
    with pytest.raises(papi.EINVALError, match=problem):
        read(tmp_path, {"threads": {"0": {"regions": {"0": region}}}})


def test_a_huge_file_is_refused_unread(tmp_path: Path) -> None:
    (tmp_path / "huge.json").write_text("{")
    os.truncate(tmp_path / "huge.json", 1_000_000_001)
    with pytest.raises(papi.EINVALError, match="limit of 1 GB"):
        papi.Report.read(tmp_path / "huge.json")
