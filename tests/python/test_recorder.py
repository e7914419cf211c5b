"""Recorder and Region: blocks, decorators, generators and asyncio."""

import asyncio
import gc
import json
import multiprocessing
import os

import papi
import pytest
from workloads import FAULTS, assert_faults, on_another_thread, touch_pages

covers = pytest.mark.covers


@pytest.fixture
def recorder():
    with papi.Recorder(FAULTS) as made:
        yield made


def totals(recorder):
    return {"/".join(total.region): total for total in recorder.report().totals()}


def assert_total(recorder, path, calls, pages):
    total = totals(recorder)[path]
    assert (total.calls, total.is_partial) == (calls, False)
    assert_faults(total.counts[0], pages)


@covers("_recorder_new", "Recorder.report", "Recorder.close")
def test_counting_nested_blocks_and_decorated_functions():
    recorder = papi.Recorder(FAULTS)

    @recorder.region("load")
    def load(pages):
        """Loads."""
        touch_pages(pages)
        return pages

    with recorder.region("solve"):
        touch_pages(200)
        assert load(300) + load(pages=400) == 700
    on_another_thread(load, 500)
    assert (load.__name__, load.__doc__) == ("load", "Loads.")
    assert_total(recorder, "solve", 1, 900)
    assert_total(recorder, "solve/load", 2, 700)
    assert_total(recorder, "load", 1, 500)
    recorder.close()
    with pytest.raises(papi.ENOEVSTError):
        load(1)


def test_an_exception_ends_the_region_and_recursion_counts_once(recorder):
    @recorder.region("walk")
    def walk(depth):
        touch_pages(100)
        return walk(depth - 1) if depth else 1 / 0

    with pytest.raises(ZeroDivisionError):
        walk(4)
    assert_total(recorder, "walk", 5, 500)


@covers("Recorder.reset")
def test_an_empty_region_counts_no_faults_after_the_first(recorder):
    for _ in range(3):
        recorder.reset()
        for _ in range(1000):
            with recorder.region("empty"):
                pass
    assert (totals(recorder)["empty"].calls, totals(recorder)["empty"].counts) == (1000, (0,))


@covers("Recorder.begin", "Recorder.end")
def test_misuse_is_explained(recorder):
    async def stream():
        yield

    with pytest.raises(TypeError, match="needs a name"):
        recorder.region(len)
    with pytest.raises(TypeError, match="can decorate"):
        recorder.region("stream")(stream)
    with pytest.raises(papi.EINVALError, match="innermost"), recorder.region("outer"):
        recorder.begin("forgotten")
    recorder.end("forgotten")
    recorder.end("outer")
    assert totals(recorder)["outer/forgotten"].calls == 1
    with pytest.raises(ValueError, match="NUL"):
        recorder.region("a\0b")


@covers("Recorder._pause")
def test_a_decorated_generator_counts_only_its_own_steps(recorder):
    @recorder.region("produce")
    def produce():
        with recorder.region("batch"):
            for _ in range(3):
                touch_pages(100)
                try:
                    yield "item"
                except KeyError:
                    yield "caught"
        return "done"

    def relay():
        yield (yield from produce())

    items = []
    for item in relay():
        touch_pages(500)
        items.append(item)
    assert items == ["item", "item", "item", "done"]
    assert_total(recorder, "produce/batch", 1, 300)

    unfinished = produce()
    assert (next(unfinished), unfinished.throw(KeyError())) == ("item", "caught")
    unfinished.close()
    assert_total(recorder, "produce", 2, 400)


async def work(pages):
    for _ in range(2):
        touch_pages(pages // 2)
        await asyncio.sleep(0)
    return pages


def test_decorated_coroutines_count_only_their_own_work(recorder):
    @recorder.region("outer")
    async def outer():
        with recorder.region("inner"):
            return await work(200)

    async def main():
        cancelled = asyncio.ensure_future(recorder.region("idle")(asyncio.sleep)(60))
        small = recorder.region("small")(work)
        results = await asyncio.gather(outer(), small(100), work(2000), small(300))
        cancelled.cancel()
        return results

    assert asyncio.run(main()) == [200, 100, 2000, 300]
    assert_total(recorder, "outer/inner", 1, 200)
    assert_total(recorder, "small", 2, 400)
    assert_total(recorder, "idle", 1, 0)


@covers("Recorder._abandon")
def test_a_block_that_awaits_among_other_tasks_is_an_error(recorder):
    async def awaiting():
        with recorder.region("shared"):
            await work(1000)

    async def brief():
        with recorder.region("brief"):
            touch_pages(300)

    async def main():
        return await asyncio.gather(awaiting(), brief(), awaiting(), return_exceptions=True)

    first, none, second = asyncio.run(main())
    assert none is None
    assert all(isinstance(error, papi.ENOSUPPError) for error in (first, second))
    assert "across an await" in first.cause
    assert_total(recorder, "brief", 1, 300)
    shared = totals(recorder)["shared"]
    assert (shared.calls, shared.counts, shared.is_partial) == (0, (0,), True)


def test_a_task_that_is_alone_may_await_the_work_that_it_starts(recorder):
    async def main():
        with recorder.region("all"):
            await asyncio.gather(recorder.region("part")(work)(400), work(600))

    asyncio.run(main())
    recorder.reset()
    asyncio.run(main())
    assert_total(recorder, "all", 1, 1000)
    assert_total(recorder, "all/part", 1, 400)


def test_a_discarded_task_leaves_other_regions_alone(recorder):
    async def stuck():
        with recorder.region("wait"):
            await asyncio.get_running_loop().create_future()

    async def main():
        asyncio.get_running_loop().set_exception_handler(lambda *_: None)
        task = asyncio.ensure_future(stuck())
        await asyncio.sleep(0)
        await asyncio.sleep(0)
        with recorder.region("wait"):
            del task
            gc.collect()

    asyncio.run(main())
    assert (totals(recorder)["wait"].calls, recorder.report().warnings()) == (1, ())


def test_forked_workers_write_files_that_merge(recorder, tmp_path):
    def worker():
        with recorder.region("child"):
            touch_pages(2000)
        recorder.report().write(tmp_path / "{pid}.json")

    with recorder.region("parent"):
        touch_pages(100)
    for _ in range(2):
        process = multiprocessing.get_context("fork").Process(target=worker)
        process.start()
        process.join()
    assert recorder.report().write(tmp_path / "{pid}.json").endswith(f"/{os.getpid()}.json")
    merged = json.loads(papi.Report.read(*tmp_path.iterdir()).json())
    calls = {total["region"][0]: total["calls"] for total in merged["totals"]}
    assert calls == {"parent": 1, "child": 2}
