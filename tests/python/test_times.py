"""Elapsed time over threads, processes and hosts, and the limits that rest on times."""

import json
import multiprocessing
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import papi
import pytest
from papi._compare.change import Limit
from papi._compare.comparison import Comparison
from papi._compare.side import Side
from workloads import FAULTS, run_python, touch_pages

SECOND = 10**9


def judge(before, after, limit):
    return Comparison(Side.read(before, []), Side.read(after, []), [Limit.parse(limit)])


def record_team(path, threads, seconds):
    recorder = papi.Recorder(FAULTS, work="items", metrics={"per_s": "1e9*{items}/elapsed_ns"})
    inside = threading.Barrier(threads)

    @recorder.region("kernel")
    def part(_):
        inside.wait()
        time.sleep(seconds)
        recorder.add("items", 1000)

    start = time.monotonic_ns()
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(part, range(threads)))
    return recorder.report().write(path), time.monotonic_ns() - start


def test_a_rate_divides_by_the_time_that_threads_ran_together(tmp_path):
    path, took_ns = record_team(tmp_path / "run.json", 4, 0.1)
    report = papi.Report.read(path)
    [total] = report.totals()
    assert 0.1 * SECOND <= total.elapsed_ns <= min(took_ns, total.wall_ns - 0.25 * SECOND)
    assert total.ratios == (pytest.approx(4000 * SECOND / total.elapsed_ns),)
    assert json.loads(report.json())["totals"][0]["elapsed_ns"] == total.elapsed_ns
    assert "elapsed ms  summed thread ms" in report.table()
    assert list(report.to_pandas(totals=True).elapsed_ns) == [total.elapsed_ns]
    assert all("elapsed_ns" in each for each in papi.find_group("os").formulas)


def test_summed_time_is_refused_when_the_threads_differ(tmp_path):
    (four, _), (one, _) = (
        record_team(tmp_path / f"{threads}.json", threads, seconds)
        for threads, seconds in [(4, 0.05), (1, 0.6)]
    )
    refused = judge(four, one, "wall_ns=500%")
    assert refused.status == 3
    assert "Put the limit on elapsed_ns" in refused.verdicts()[0]
    assert (judge(four, one, "elapsed_ns=5%").status, judge(one, four, "elapsed_ns=5%").status) == (
        1,
        0,
    )
    assert judge(four, one, "per_s=-5%").status == 1


def merged_total(tmp_path, *spans):
    """Each span is a process's host, its first and last second, and its seconds in the region."""
    rows = [
        {
            "rank": index,
            "thread": 1,
            "recording": index,
            "region": ["a"],
            "counts": {},
            "calls": 9,
            "wall_ns": busy * SECOND,
            "elapsed_share_ns": busy * SECOND,
            "first_ns": first * SECOND,
            "last_ns": last * SECOND,
            "lost_calls": 0,
        }
        for index, (_, first, last, busy) in enumerate(spans)
    ]
    recordings = [{"process": 1, "host": span[0]} for span in spans]
    document = {"format": 3, "events": [], "kinds": {}, "recordings": recordings, "rows": rows}
    (tmp_path / "run.json").write_text(json.dumps(document))
    [total] = papi.Report.read(tmp_path / "run.json").totals()
    return total.elapsed_ns / SECOND, total.is_elapsed_estimate


@pytest.mark.parametrize(
    ("spans", "expected"),
    [
        ([("a", 0, 10, 10), ("a", 0, 10, 10)], (10, False)),
        ([("a", 0, 10, 4), ("a", 10, 20, 3), ("a", 50, 51, 1)], (8, False)),
        ([("a", 0, 10, 10), ("a", 9, 20, 11), ("a", 2, 3, 1)], (20, False)),
        ([("a", 0, 10, 4), ("a", 0, 10, 6)], (6, True)),
        ([("a", 0, 10, 4), ("b", 0, 10, 6), ("c", 1, 11, 5)], (6, True)),
        ([("a", 0, 10, 4), ("b", 20, 30, 6)], (10, False)),
    ],
)
def test_processes_and_hosts(tmp_path, spans, expected):
    assert merged_total(tmp_path, *spans) == expected


def test_processes_that_may_have_begun_to_take_turns_pass_no_limit_on_time(tmp_path):
    sides = []
    for name, last in ("together", 10), ("in turns", 36):
        assert merged_total(tmp_path, *[("a", 0, last, 9)] * 4) == (9, True)
        sides.append(str((tmp_path / "run.json").rename(tmp_path / f"{name}.json")))
    assert "up to 4 times as long" in papi.Report.read(sides[1]).table()
    rate = run_python("-m", "papi", "report", sides[1], "-m", "rate=7*elapsed_ns/elapsed_ns")
    assert " ~7 " in rate.stdout
    assert "took turns" in judge(*sides, "elapsed_ns=20%").verdicts()[0]
    assert judge(sides[1], sides[1], "elapsed_ns=20%").status == 0


def test_an_older_file_has_an_elapsed_time_only_for_a_lone_thread(tmp_path):
    row = {"rank": 0, "calls": 1, "wall_ns": 5, "counts": {}, "work": {"elapsed_ns": 7}}
    places = [(1, "one"), (1, "two"), (2, "two")]
    document = {
        "format": 1,
        "events": [],
        "work": ["elapsed_ns"],
        "metrics": {"stored": "{elapsed_ns}", "time": "elapsed_ns"},
        "rows": [{**row, "thread": thread, "region": [name]} for thread, name in places],
    }
    path = tmp_path / "old.json"
    path.write_text(json.dumps(document))
    path = papi.Report.read(path).write(tmp_path / "new.json")
    one, two = papi.Report.read(path).totals()
    assert (one.elapsed_ns, one.ratios, one.cpu_ns) == (5, (7, 5), -1)
    assert (two.elapsed_ns, str(two.ratios)) == (-1, "(14.0, nan)")
    assert judge(path, path, "time=5%").status == 3


def test_a_lost_call_and_a_failed_one_are_fields():
    recorder = papi.Recorder(FAULTS)
    recorder.begin("a")
    recorder._abandon("a")
    with pytest.raises(papi.PapiError):
        recorder.end("a")
    document = json.loads(recorder.report().json())
    assert (document["rows"][0]["calls"], document["rows"][0]["lost_calls"]) == (0, 1)
    assert [(note["code"], note["number"]) for note in document["notes"]] == [("calls_failed", 1)]
    assert document["kinds"][FAULTS]["domain"] == "user"


def record_load(path, load, calls):
    recorder = papi.Recorder(FAULTS)
    with recorder.region("compute"):
        end = time.thread_time() + 0.1
        while time.thread_time() < end:
            pass
    for _ in range(calls):
        with recorder.region("load"):
            load()
        with recorder.region("rest"):
            time.sleep(0.0005)
    return recorder.report().write(path)


@pytest.mark.fresh
@pytest.mark.parametrize("pool", ["threads", "processes"])
@pytest.mark.parametrize(("calls", "pages"), [(1, 2000), (200, 60)])
def test_work_that_leaves_one_region_passes_no_limit(tmp_path, pool, calls, pages):
    here = record_load(tmp_path / "here.json", lambda: touch_pages(pages), calls)
    forks = multiprocessing.get_context("fork")
    with ThreadPoolExecutor(1) if pool == "threads" else ProcessPoolExecutor(1, forks) as workers:

        def elsewhere():
            workers.submit(touch_pages, 2 * pages).result()

        for _ in range(20):
            elsewhere()
        moved = record_load(tmp_path / "moved.json", elsewhere, calls)
    verdicts = judge(here, moved, "page-faults=5%").verdicts()
    assert any("in load: threads or processes that it does not count" in each for each in verdicts)


def test_a_true_saving_passes(tmp_path):
    sides = [
        record_load(tmp_path / f"{pages}.json", lambda pages=pages: touch_pages(pages), 5)
        for pages in (1000, 100)
    ]
    [change] = [
        each
        for each in judge(*sides, "page-faults=5%").changes
        if (each.region, each.name) == (("load",), FAULTS)
    ]
    assert (change.verdict, change.is_unsure, change.fails) == ("fell", False, False)
