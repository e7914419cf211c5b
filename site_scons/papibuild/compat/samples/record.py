"""Writes a report and a profile that use all parts of their formats."""

import mmap
import os
import threading

import papi


def touch_pages() -> None:
    with mmap.mmap(-1, 2000 * mmap.PAGESIZE) as memory:
        memory[:: mmap.PAGESIZE] = bytes(2000)


def work() -> None:
    with recorder.region("solve"), recorder.region('lo/ad "é"\t'):
        touch_pages()


os.environ.update(OMPI_COMM_WORLD_RANK="3", OMPI_COMM_WORLD_SIZE="4")
events = "perf::PAGE-FAULTS", "perf::TASK-CLOCK"
recorder = papi.Recorder(*events, "perf::NO-SUCH-EVENT", skip_unavailable=True)
thread = threading.Thread(target=work)
thread.start()
thread.join()
work()
with recorder.region("still open"):
    os.rename(recorder.report().write("report.json"), "report.json")  # drops the rank's suffix
recorder.close()

os.environ["PATH"] = ""  # Without addr2line the profile gets a warning.
with papi.Profiler("perf::PAGE-FAULTS", period=10) as warned:
    touch_pages()
warned.save("warned.profile")
os.environ["PATH"] = os.defpath
with papi.Profiler("perf::TASK-CLOCK", period=100_000) as profile:
    for _ in range(20_000):
        papi.get_real_nsec()  # The core has line numbers.
    touch_pages()
profile.merge("warned.profile")
profile.save("run.profile")
