"""No region or measure takes in the work of another task, a callback or a generator's consumer."""

import asyncio
import contextlib
import functools
import inspect
import threading

import papi
import pytest
import trio
from workloads import FAULTS, assert_faults, run_python, touch_pages


@pytest.fixture
def recorder():
    with papi.Recorder(FAULTS) as made:
        yield made


@pytest.fixture(params=["region", "region_under", "measure", "contextmanager", "class"])
def block(request, recorder):
    """Each way to make something for `with`."""

    @contextlib.contextmanager
    def wrapped():
        with recorder.region("block"):
            yield

    class Wrapper:
        def __enter__(self):
            recorder.region("block").__enter__()

        def __exit__(self, *exception):
            recorder.region("block").__exit__(*exception)

    return {
        "region": lambda: recorder.region("block"),
        "region_under": lambda: recorder.region_under([], "block"),
        "measure": lambda: papi.measure(FAULTS),
        "contextmanager": wrapped,
        "class": Wrapper,
    }[request.param]


def assert_total(recorder, path, calls, pages):
    total = next(each for each in recorder.report().totals() if "/".join(each.region) == path)
    assert (total.calls, total.is_partial) == (calls, False)
    assert_faults(total.counts[0], pages)


def hidden(function):
    @functools.wraps(function)
    def call():
        return function()

    return call


def run_in_asyncio(function):
    asyncio.run(function())


def test_a_block_that_awaits_under_trio_is_refused(block, recorder):
    async def plainly():
        with block():
            try:
                await trio.sleep(0)
            finally:
                touch_pages(1)

    async def on_a_stack():
        with contextlib.ExitStack() as stack:
            stack.enter_context(block())
            await trio.sleep(0)

    for main in (plainly, on_a_stack):
        with pytest.raises(papi.ENOSUPPError, match="across an await"):
            trio.run(main)
    assert all(total.is_partial and not total.calls for total in recorder.report().totals())


@pytest.mark.parametrize(
    ("run", "sleep"), [(trio.run, trio.sleep), (run_in_asyncio, asyncio.sleep)]
)
def test_a_block_between_awaits_counts(run, sleep, block, recorder):
    async def main():
        for _ in range(2):
            await sleep(0)
            with block() as counts:
                touch_pages(300)
            await sleep(0)
        results.append(counts)

    results = []
    run(main)
    if results[0] is None:
        assert_total(recorder, "block", 2, 600)
    else:
        assert_faults(results[0][FAULTS], 300)


def test_decorated_functions_count_only_their_own_work_under_trio(recorder):
    async def work(pages):
        for _ in range(2):
            touch_pages(pages)
            await trio.sleep(0)

    @recorder.region("outer")
    @hidden
    async def outer():
        with recorder.region("inner"):
            await work(200)

    async def main():
        async with trio.open_nursery() as nursery:
            nursery.start_soon(outer)
            nursery.start_soon(work, 2000)

    trio.run(main)
    assert_total(recorder, "outer", 1, 400)
    assert_total(recorder, "outer/inner", 1, 400)


@pytest.mark.parametrize("source", ["task", "callback", "timer", "server", "thread"])
def test_a_block_that_awaits_beside_a_source_of_other_work_is_refused(source, block, tmp_path):
    async def main():
        loop, stop = asyncio.get_running_loop(), threading.Event()
        async with contextlib.AsyncExitStack() as stack:
            if source == "task":
                stack.callback(asyncio.ensure_future(stop_later()).cancel)
            elif source == "callback":
                loop.call_soon(touch_pages, 1)
            elif source == "timer":
                loop.call_later(60, touch_pages, 1)
            elif source == "server":
                stack.callback((await asyncio.start_unix_server(print, tmp_path / "s")).close)
            else:
                thread = threading.Thread(target=stop.wait)
                thread.start()
                stack.callback(thread.join)
                stack.callback(stop.set)
            with block():
                await asyncio.sleep(0)

    async def stop_later():
        await asyncio.Event().wait()

    with pytest.raises(papi.ENOSUPPError, match="across an await"):
        asyncio.run(main())


@pytest.mark.covers("is_plain_code")
def test_a_measure_whose_await_does_not_suspend_counts():
    async def work():
        touch_pages(300)

    async def main():
        asyncio.get_running_loop().call_soon(touch_pages, 2000)
        with papi.measure(FAULTS) as counts:
            await work()
        return counts

    assert_faults(asyncio.run(main())[FAULTS], 300)


def test_a_block_around_a_yield_is_refused(block, recorder):
    def items():
        with block():
            yield

    async def stream():
        with block():
            yield

    async def consume():
        return [item async for item in stream()]

    @recorder.region("consumer")
    def consumer():
        yield list(items())

    for run in (lambda: list(items()), lambda: asyncio.run(consume()), lambda: list(consumer())):
        with pytest.raises(papi.ENOSUPPError, match="across a yield"):
            run()


def test_a_generator_counts_blocks_between_yields_and_in_one_that_it_delegates_to(recorder):
    def inner():
        with recorder.region("across"):
            touch_pages(200)
            yield

    @recorder.region("outer")
    def outer():
        yield from inner()

    def between():
        yield
        with recorder.region("between"):
            touch_pages(300)
        yield

    for _ in (*between(), *(touch_pages(1000) for _ in outer())):
        pass
    assert_total(recorder, "between", 1, 300)
    assert_total(recorder, "outer/across", 1, 200)


@pytest.fixture
def in_a_region(recorder):
    with recorder.region("test"):
        yield
    assert_total(recorder, "test/work", 1, 300)


def test_a_fixture_may_wrap_its_test(in_a_region, recorder):
    recorder.region("work")(touch_pages)(300)


@pytest.mark.filterwarnings("error")
def test_a_returned_coroutine_is_counted_while_it_runs(recorder):
    @recorder.region("handler")
    @hidden
    async def handler():
        touch_pages(300)
        await asyncio.sleep(0)
        touch_pages(300)
        return "done"

    async def main():
        asyncio.get_running_loop().call_soon(touch_pages, 2000)
        asyncio.ensure_future(handler()).cancel()
        return await handler()

    assert asyncio.run(main()) == "done"
    assert_total(recorder, "handler", 2, 600)


def test_a_returned_generator_is_counted_while_it_runs(recorder):
    def receiver():
        while True:
            touch_pages((yield))

    @recorder.region("primed")
    def primed():
        made = receiver()
        next(made)
        return made

    items = recorder.region("items")(lambda: (touch_pages(200) for _ in range(2)))()
    assert inspect.isgenerator(items)
    assert not inspect.isawaitable(items)
    for _ in items:
        touch_pages(1000)
    primed().send(300)
    assert_total(recorder, "items", 1, 400)
    assert_total(recorder, "primed", 1, 300)

    shared = receiver()
    assert recorder.region("getter")(lambda: shared)() is shared


def test_a_returned_async_generator_is_refused(recorder):
    async def stream():
        yield

    with pytest.raises(TypeError, match="cannot count"):
        recorder.region("stream")(hidden(stream))()


def test_a_measure_across_a_switch_of_greenlets_is_refused(tmp_path):
    program = """
import gevent, papi

def count(work):
    try:
        with papi.measure("page-faults") as counts:
            work()
        print(len(counts))
    except papi.ENOSUPPError:
        print("refused")

for work in (gevent.sleep, int):
    gevent.spawn(count, work).join()
"""
    done = run_python("-c", program, cwd=tmp_path)
    assert done.stdout.split() == ["refused", "1"], done.stderr
