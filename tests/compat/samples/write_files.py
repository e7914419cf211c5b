"""Writes a report and a profile that use all the parts of their formats that this papi knows."""

import ctypes
import os
import threading

import papi

touch_pages = ctypes.CDLL("./pages.so").touch_pages
has_metrics = hasattr(papi.Recorder, "define_metric")


def work():
    with recorder.region("solve"), recorder.region('lo/ad "é"\t'):
        touch_pages(2000)
        if has_metrics:
            recorder.add("pages", 2000)


os.environ.update(OMPI_COMM_WORLD_RANK="3", OMPI_COMM_WORLD_SIZE="4")
events = ["perf::PAGE-FAULTS", "perf::TASK-CLOCK", "perf::NO-SUCH-EVENT"]
if has_metrics:
    events.append("PAPI_L2_DCM")  # a quotient, in derived.csv
recorder = papi.Recorder(*events, skip_unavailable=True)
if has_metrics:
    recorder.define_work("pages")
    recorder.define_metric("per_page", "{page-faults} / {pages}")
thread = threading.Thread(target=work)
thread.start()
thread.join()
work()
with recorder.region("still open"):
    os.rename(recorder.report().write("report.json"), "report.json")  # drops the rank's suffix

warned = papi.Profiler("perf::PAGE-FAULTS", period=10)
warned.add_event("task-clock:u=1", 100_000)  # The time in the kernel gets a warning.
with warned:
    touch_pages(2000)
warned.save("warned.profile")
with papi.Profiler("perf::MINOR-FAULTS", period=7) as profile:
    touch_pages(2000)
profile.merge("warned.profile")
profile.save("run.profile")
