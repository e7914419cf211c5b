"""Prints, as JSON, what a simulated Python program counts and what it is refused."""

import ctypes
import json
import sys
import threading
import time

import papi

run_instructions = ctypes.CDLL(sys.argv[1]).run_instructions


def counted(amount):
    with papi.measure("PAPI_TOT_INS") as counts:
        run_instructions(amount)
    return counts


def refusal(call, *arguments):
    try:
        call(*arguments)
    except papi.PapiError as error:
        return error.cause
    return ""


def on_another_thread():
    thread = threading.Thread(target=run_instructions, args=[4_000_000])
    thread.start()
    thread.join()


_, less, more = (counted(amount) for amount in (2, 2, 2_000_002))
with papi.measure() as defaults:
    on_another_thread()

recorder = papi.Recorder("PAPI_TOT_INS")
nested = []
for pause in [1e-5, 1e-5, 1e-5, 3e-3]:
    recorder.reset()
    recorder.begin("outer")
    for _ in range(10):
        time.sleep(pause)
        recorder.begin("inner")
        recorder.end("inner")
    recorder.end("outer")
    nested.append(recorder.report().count("PAPI_TOT_INS", ["outer"]))
recorder.report().write("python.json")
for name, work in [("here", lambda: run_instructions(4_000_000)), ("moved", on_another_thread)]:
    recorder.reset()
    with recorder.region("work"):
        work()
    recorder.report().write(f"{name}.json")

events = ["task-clock", "page-faults", "PAPI_BR_INS", "PAPI_L2_DCM", "instructions:k"]
found = {
    "more": more["PAPI_TOT_INS"] - less["PAPI_TOT_INS"],
    "defaults": defaults,
    "coverage": defaults.coverage,
    "groups": papi.Recorder("@caches,@branches").report().ratios(),
    "nested": nested,
    "model": papi.simulated_model(),
    "refusals": {event: refusal(papi.EventSet, event) for event in events},
    "rate": refusal(lambda: papi.Recorder(metrics={"rate": "{PAPI_TOT_INS} / wall_ns"})),
    "profiler": refusal(papi.Profiler, "PAPI_TOT_INS"),
    "own_regions": refusal(papi.hl_region_begin, "region"),
}
print(json.dumps(found))
