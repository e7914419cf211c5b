"""Levels, shared counts and formulas, in sets, recorders and merged reports."""

import array
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import papi
import pytest
from workloads import FAULTS, ROOT, load_software_events, on_another_thread, touch_pages

COUNT = "sde:::papigen::COUNT"


def rewritten(report, path, **changes):
    """Writes the report as another process's."""
    document = json.loads(report.json())
    document["recordings"][0].update(changes)
    path.write_text(json.dumps({**document, "sources": [path.name]}))
    return path


@pytest.mark.fresh
@pytest.mark.covers("event_kind", "event_unit", "Report.kinds", "Report.units")
def test_a_level_has_its_last_value_and_its_range(tmp_path):
    library, level = load_software_events(), f"{COUNT}=Instant"
    kinds = [papi.event_kind(each) for each in (FAULTS, COUNT, level, "sde:::papigen::LEVEL")]
    assert kinds == ["thread", "process", "level", "level"]
    assert (papi.event_unit("task-clock"), papi.event_unit(FAULTS)) == ("ns", "count")
    library.sde_events_add(500)
    recorder = papi.Recorder(level, "task-clock=delta")
    for change in 200, -600, 200:
        with recorder.region("work"):
            library.sde_events_add(change)
    report = papi.Report.read(recorder.report().write(tmp_path / "run.json"))
    assert (report.kinds(), report.units()) == (("level", "thread"), ("count", "ns"))
    assert report.count(level, ["work"]) == 300
    document = json.loads(report.json())
    assert (document["format"], document["totals"][0]["parts"]) == (
        3,
        {f"{COUNT}=instant": [100, 700]},
    )
    assert "is a level" in report.table()
    assert "Highest region" in report.html()
    with papi.EventSet(level) as events:
        events.start()
        assert events.accum() == events.accum() == (300,)
        values = array.array("q", [5])
        for _ in range(3):
            library.sde_events_add(10)
            events.accum_into(values)
        assert list(values) == [330]


@pytest.mark.fresh
def test_a_count_that_falls_is_an_error_unless_it_may():
    library = load_software_events()
    with papi.EventSet(COUNT) as events:
        events.start()
        library.sde_events_add(-5)
        with pytest.raises(papi.EINVALError, match="it fell"):
            events.read()
    with papi.measure(f"{COUNT}=delta") as counts:
        library.sde_events_add(-5)
    assert list(counts.values()) == [-5]
    recorder = papi.Recorder(COUNT)
    with recorder.region("rise"):
        library.sde_events_add(100)
    with pytest.raises(papi.EINVALError, match="=instant"), recorder.region("fall"):
        library.sde_events_add(-5)
    assert [total.is_partial for total in recorder.report().totals()] == [False, True]


@pytest.mark.fresh
def test_another_threads_start_leaves_a_count_alone():
    library = load_software_events()

    def count_too():
        with papi.measure(COUNT):
            pass

    with papi.measure(COUNT) as counts:
        library.sde_events_add(1000)
        on_another_thread(count_too)
        library.sde_events_add(30)
    assert counts[COUNT] == 1030


@pytest.mark.fresh
@pytest.mark.covers("Report._describe", "Report._add_recording")
def test_a_shared_count_is_added_only_over_those_that_do_not_share_it(tmp_path):
    library = load_software_events()
    recorder = papi.Recorder(COUNT)
    together = threading.Barrier(4, action=lambda: library.sde_events_add(5))

    def work(_):
        with recorder.region("work"):
            together.wait()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    report = recorder.report()
    assert [row.counts[0] for row in report.rows()] == [5] * 4
    assert report.count(COUNT, ["work"]) == 5
    recorder.reset()
    with recorder.region("later"):
        library.sde_events_add(7)
    twice = [rewritten(recorder.report(), tmp_path / f"{name}.json") for name in "ab"]
    assert papi.Report.read(*twice).count(COUNT, ["later"]) == 14
    places = [{"process": 1}, {"process": 2}, {"process": 1, "host": "other"}]
    files = [rewritten(report, tmp_path / f"{i}.json", **place) for i, place in enumerate(places)]
    assert papi.Report.read(*files).count(COUNT, ["work"]) == 15
    files[0].write_text(files[0].read_text().replace('"kind": "process"', '"kind": "node"'))
    with pytest.raises(papi.EINVALError, match="another kind or unit"):
        papi.Report.read(*files)
    for file in files:
        file.write_text(file.read_text().replace('"kind": "process"', '"kind": "node"'))
    merged = papi.Report.read(*files).write(tmp_path / "all.json")
    assert papi.Report.read(merged).count(COUNT, ["work"]) == 10


@pytest.mark.fresh(PAPI_CSV_EVENT_FILE=ROOT / "tests/support/derived.csv", LIBPFM_FORCE_PMU="perf")
def test_a_quotient_is_computed_from_the_summed_terms(tmp_path):
    kinds = [papi.event_kind(each) for each in ("PAPI_L1_TCM", "PAPI_L2_TCM", "PAPI_L2_DCM")]
    assert kinds == ["thread", "thread", "formula"]
    with papi.EventSet("PAPI_L2_DCM") as events:
        values = array.array("q", [0])
        events.start()
        touch_pages(100)
        events.accum_into(values)
        touch_pages(100)
        with pytest.raises(papi.EINVALError, match="cannot be added up"):
            events.accum_into(values)
        assert (*values, *events.read()) == (1000, 1000)
    recorder = papi.Recorder("PAPI_L2_DCM")

    def work():
        with recorder.region("work"):
            touch_pages(100)

    work()
    on_another_thread(work)
    files = [rewritten(recorder.report(), tmp_path / f"{i}.json", process=i) for i in (1, 2)]
    for report in recorder.report(), papi.Report.read(*files):
        [total] = report.totals()
        assert (total.counts[0], total.ranks.counts[0].maximum) == (1000, 1000)
    files[0].write_text(files[0].read_text().replace("N1|/|", "N7|/|"))
    with pytest.raises(papi.EINVALError, match="unsound"):
        papi.Report.read(files[0])
