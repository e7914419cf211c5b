"""One of four programs that record the same regions. It writes each path that it is given."""

import ctypes
import os
import sys
import threading

import papi

touch = ctypes.CDLL(os.environ["PAGES"]).touch_pages
recorder = papi.Recorder()


@recorder.region("solve")
def solve():
    touch(ctypes.c_long(1000))
    for _ in range(3):
        with recorder.region('=load, "é"'):
            touch(ctypes.c_long(500))


threads = [threading.Thread(target=solve) for _ in range(4)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
for path in sys.argv[1:]:
    recorder.report().write(path)
