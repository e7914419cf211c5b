"""Records an unevenly loaded program, prints its report and writes regions.html."""

import hashlib
import threading
import zlib

import papi

recorder = papi.Recorder()


@recorder.region("load")
def load(megabytes: int) -> bytes:
    return bytes(range(256)) * 4096 * megabytes


def process(megabytes: int) -> None:
    with recorder.region("process"):
        data = load(8)
        with recorder.region("checksum"):
            hashlib.sha256(data).digest()
        with recorder.region("compress"):
            zlib.compress(load(megabytes))


threads = [threading.Thread(target=process, args=(size,)) for size in (8, 8, 48, 8)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()

report = recorder.report()
print(report)
print("Wrote", report.write("regions.html"))
