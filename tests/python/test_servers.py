"""Recorders in programs that run for ever: taking, resetting, many threads and exporting."""

import json
import os
import resource
import threading
import time

import papi
import pytest
from papi._compare.change import Limit
from papi._compare.comparison import Comparison
from papi._compare.side import Side
from workloads import CLOCK, FAULTS, load_software_events, on_another_thread, touch_pages


@pytest.mark.parametrize("scope", ["thread", "process"])
@pytest.mark.covers("Recorder.take")
def test_taking_keeps_an_open_call_for_the_next_report(scope):
    recorder = papi.Recorder(FAULTS, scope=scope)
    with recorder.region("outer"):
        with recorder.region("inner"):
            touch_pages(300)
        first = recorder.take()
    second = recorder.take()
    for report, region in (first, ("outer", "inner")), (second, ("outer",)):
        [total] = report.totals()
        assert (total.region, total.calls, total.is_partial) == (region, 1, False)
        assert total.counts[0] >= 300
    assert not recorder.take().totals()
    assert json.loads(first.json())["sources"] != json.loads(second.json())["sources"]


def test_a_reset_frees_the_room_of_regions_within_an_open_one():
    recorder = papi.Recorder(FAULTS)
    with recorder.region("main"):
        for number in range(110_000):
            recorder.begin(f"job {number}")
            recorder.end(f"job {number}")
            if number % 50_000 == 0:
                recorder.reset()
    totals = recorder.report().totals()
    assert (len(totals), totals[0].region, totals[0].calls) == (10_000, ("main",), 1)


@pytest.mark.fresh
def test_threads_that_end_come_to_share_a_row(tmp_path):
    library = load_software_events()
    recorder = papi.Recorder(FAULTS, "sde:::papigen::COUNT", work=["items"])

    def serve():
        with recorder.region("request"):
            touch_pages(10)
            library.sde_events_add(1)
            recorder.add("items", 2)

    for _ in range(1500):
        on_another_thread(serve)
    report = papi.Report.read(recorder.report().write(tmp_path / "run.json"))
    [total], ended = report.totals(), report.rows()[0]
    assert (total.calls, total.is_estimate) == (1500, False)
    assert report.count("items", ["request"]) == 3000
    assert 15_000 <= total.counts[0] < 30_000
    # The last thread may not have ended yet. Threads that share a counter are not added up.
    assert (ended.thread, ended.counts[1]) == (-2, 1)
    assert 470 <= ended.calls <= 476
    assert total.threads.calls.maximum < 10
    assert total.elapsed_ns == total.wall_ns
    assert "thread -2" not in report.html()


@pytest.mark.fresh
def test_threads_beyond_the_descriptors_are_timed_and_their_counts_estimated(tmp_path):
    count = 2 * os.cpu_count() + 100
    resource.setrlimit(resource.RLIMIT_NOFILE, (count + 50,) * 2)
    recorder = papi.Recorder(FAULTS, CLOCK, work=["items"], metrics={"each": "{faults}/calls"})
    everyone = threading.Barrier(count, lambda: open(__file__).close())

    def serve():
        with recorder.region("request"):
            everyone.wait()
            with recorder.region("reply"):
                touch_pages(100)
                recorder.add("items", 1)

    threads = [threading.Thread(target=serve) for _ in range(count)]
    for step in "start", "join":
        for thread in threads:
            getattr(thread, step)()
    path = recorder.take().write(tmp_path / "run.json")
    report = papi.Report.read(path)
    request, reply = report.totals()
    assert not report.warnings()
    assert reply.region == ("request", "reply")
    assert reply.calls == report.count("items", reply.region) == count
    assert 0 < reply.counted_calls == request.counted_calls < count
    assert reply.is_estimate
    assert 100 * count <= reply.counts[0] <= 105 * count
    assert reply.threads.counts[0].maximum < 200
    assert request.elapsed_ns < request.wall_ns / 2
    assert f"~{reply.counts[0]:,}" in report.table()
    assert ",counted_calls,estimated\n" in report.csv()
    assert "thread -1" not in report.html()

    counted = sum(row.counts[0] for row in report.rows()[2:] if row.region == reply.region)
    labels = f'{{region="request/reply",event="{FAULTS}"}}'
    assert f"papi_region_counted_events_total{labels} {counted}\n" in report.prometheus()
    assert f"papi_region_events{labels} {reply.counts[0]}\n" in report.prometheus()

    side = Side.read(path, [])
    assert Comparison(side, side, [Limit.parse("each=5%")]).status == 3
    assert Comparison(side, side, [Limit.parse("calls=5%")]).status == 0


@pytest.mark.fresh
def test_a_step_that_was_only_timed_makes_one_report_partial():
    count = 2 * os.cpu_count() + 100
    resource.setrlimit(resource.RLIMIT_NOFILE, (count + 50,) * 2)
    recorder = papi.Recorder(FAULTS, CLOCK)
    everyone = threading.Barrier(count)

    @recorder.region("request")
    def steps():
        yield everyone.wait()

    recorder._begin_for(7, "request")
    threads = [threading.Thread(target=list, args=[steps()]) for _ in range(count)]
    for step in "start", "join":
        for thread in threads:
            getattr(thread, step)()
    [total] = recorder.take().totals()
    assert (total.calls, total.is_partial) == (count, True)

    with recorder.region("request"):
        recorder._end_for(7, "request")
    [total] = recorder.take().totals()
    assert (total.calls, total.is_partial) == (2, False)


def test_a_timed_calls_work_is_reported_with_that_call():
    recorder = papi.Recorder(FAULTS, work=["items"])
    amounts = {1: 5, 2: 100}
    for caller, amount in amounts.items():
        recorder._begin_for(caller, "request")
        recorder._add_for(caller, "items", amount)
    for caller, amount in amounts.items():
        recorder._end_for(caller, "request")
        assert recorder.take().count("items", ["request"]) == amount


@pytest.mark.covers("Recorder._is_timing")
def test_a_region_with_no_counted_call_has_no_count():
    recorder = papi.Recorder(FAULTS)
    recorder._begin_for(7, "waiting")
    assert recorder._is_timing(7)
    recorder._end_for(7, "waiting")
    report = recorder.report()
    assert report.totals()[0].is_partial
    assert "no call of waiting was counted" in report.warnings()[0]
    assert "event=" not in report.prometheus()
    assert "waiting" in report.html()
    with pytest.raises(papi.ENOCNTRError, match="none was counted"):
        report.count(FAULTS, ["waiting"])


def test_an_estimated_clock_stays_within_the_processes_time():
    recorder, start = papi.Recorder(CLOCK), time.process_time_ns()
    with recorder.region("request"):
        touch_pages(5000)
    for caller in range(1, 1000):
        recorder._begin_for(caller, "request")
        recorder._end_for(caller, "request")
    estimate = recorder.report().rows()[0]
    assert estimate.is_estimate
    assert estimate.counts[0] < 2 * (time.process_time_ns() - start)


@pytest.mark.covers("Report.prometheus")
def test_prometheus_reads_back_every_name():
    from prometheus_client import parser

    recorder = papi.Recorder(FAULTS, work=["items"], metrics={"each": "{items} / calls"})
    odd = 'say "hi"\\n\n{é}'
    for name in odd, "a/b":
        with recorder.region(name):
            touch_pages(100)
            recorder.add("items", 3)
    with recorder.region("a"), recorder.region("b"):
        pass
    report = recorder.report()
    samples = [
        ((sample.name, *sample.labels.values()), sample.value)
        for family in parser.text_string_to_metric_families(report.prometheus())
        for sample in family.samples
    ]
    values = dict(samples)
    assert len(values) == len(samples)
    assert values["papi_region_counted_events_total", odd, FAULTS] == report.count(FAULTS, [odd])
    assert values["papi_region_work_total", "a/b", "3", "items"] == 3
    assert values["papi_region_work_total", "a/b", "items"] == 0
    assert values["papi_region_metric", odd, "each"] == 3
    assert values["papi_region_wall_seconds_total", odd] == report.totals()[0].wall_ns / 1e9
