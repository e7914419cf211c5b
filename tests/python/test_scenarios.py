"""Runs the table of scenarios that every language shares. See tests/scenarios/README.md."""

import array
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import unquote

import papi
import pytest
from workloads import ROOT, touch_pages


def read_scenarios():
    scenarios = {}
    for line in (ROOT / "tests/scenarios/scenarios.txt").read_text().splitlines():
        if line.startswith("scenario "):
            steps = scenarios[line.split()[1]] = []
        elif line.strip() and not line.startswith("#"):
            steps.append([part.strip() for part in line.split("|")])
    assert scenarios
    if os.environ.get("PAPIGEN_ENGINE"):
        scenarios = {name: s for name, s in scenarios.items() if not name.startswith("nesting")}
    return [pytest.param(steps, id=name) for name, steps in scenarios.items()]


def perform(sets, call, name, *words):
    events = [{"%%": "", "long": "x" * 1024}.get(word, unquote(word)) for word in words]
    if call == "touch":
        return touch_pages(int(name))
    if call == "new":
        sets[name] = papi.EventSet(*events)
        return None
    target = sets[name]
    if call == "accum":
        values = array.array("q", [int(words[0])] * target.num_events())
        target.accum_into(values)
        return values
    if call.endswith("_short"):
        short = array.array("q", [0] * (target.num_events() - 1))
        return getattr(target, call.replace("_short", "_into"))(short)
    method = {"cleanup": "cleanup_eventset", "names": "event_names"}.get(call, call)
    return getattr(target, method)(*events)


def end(thread):
    task = f"/proc/self/task/{thread.submit(threading.get_native_id).result()}"
    thread.shutdown()
    while os.path.exists(task):
        time.sleep(0.001)


def check(outcome, step, kind, *words):
    if kind == "error":
        error = outcome.exception()
        assert type(error) is getattr(papi, f"{words[0]}Error"), step
        assert " ".join(words[1:]) in str(error), step
    elif kind == "counts":
        assert len(outcome.result()) == len(words), step
        for count, (low, high) in zip(outcome.result(), (word.split("..") for word in words)):
            assert int(low) <= count <= int(high or count), step
    elif kind == "names":
        assert outcome.result() == words, step
    else:
        assert (kind, outcome.exception()) == ("ok", None), step


@pytest.mark.parametrize("steps", read_scenarios())
def test_scenario(steps):
    sets, threads = {}, {}
    try:
        for name, call, expected in steps:
            thread = threads.setdefault(name, ThreadPoolExecutor(1))
            if call == "exit":
                end(threads.pop(name))
            else:
                check(thread.submit(perform, sets, *call.split()), call, *expected.split())
    finally:
        for events in sets.values():
            events.close()
        for thread in threads.values():
            end(thread)
