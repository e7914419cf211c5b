"""Work with known counts, and the settings that tests share."""

import contextlib
import ctypes
import mmap
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import papi
import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PAPIGEN_TEST_BUILD", ROOT / "build"))
TREE = Path(os.environ.get("PAPIGEN_TEST_TREE", BUILD / "tree"))

FAULTS = "perf::PAGE-FAULTS"
MINOR_FAULTS = "perf::MINOR-FAULTS"
CLOCK = "perf::TASK-CLOCK"

INSTRUCTIONS = ctypes.CDLL(str(BUILD / "support/libinstructions.so"))

# For the `fresh` mark.
STAND_IN_PMU = {"LD_PRELOAD": BUILD / "support/libstand_in_pmu.so"}
STAND_IN_PRESETS = {
    "PAPI_CSV_EVENT_FILE": ROOT / "tests/support/presets.csv",
    "LIBPFM_FORCE_PMU": "perf",
}


def posed(cpu, **settings):
    """The variables that pose as a CPU of support/posed_cpus.py, with those of posed_cpu.c."""
    variables = {"LD_PRELOAD": BUILD / "support/libposed_cpu.so", "POSED_CPU": cpu, **settings}
    return {name: str(value) for name, value in variables.items()}


def need_posing(cpu):
    """Skips the test where that CPU cannot be posed."""
    if os.uname().machine != "x86_64":
        pytest.skip("only x86-64 can pose as another CPU")
    if cpu in ("alder-lake", "big-little") and not {0, 1} <= os.sched_getaffinity(0):
        pytest.skip("a posed hybrid CPU needs CPUs 0 and 1")


def touch_pages(count):
    """Causes that many page faults."""
    with mmap.mmap(-1, count * mmap.PAGESIZE, flags=mmap.MAP_PRIVATE) as memory:
        with contextlib.suppress(OSError):  # a kernel with no huge pages
            memory.madvise(mmap.MADV_NOHUGEPAGE)
        for offset in range(0, len(memory), mmap.PAGESIZE):
            memory[offset] = 1


def assert_faults(counted, touched):
    """The interpreter adds a few faults of its own."""
    __tracebackhide__ = True
    assert touched <= counted <= touched + 50


def count_faults(pages):
    with papi.measure(FAULTS) as counts:
        touch_pages(pages)
    return counts[FAULTS]


def on_another_thread(function, *arguments):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


@contextlib.contextmanager
def kernel_task_clock(threads):
    """Gives a reader of the threads' summed task clock, from the kernel. 0 is this thread."""
    clocks = [INSTRUCTIONS.open_task_clock(int(thread)) for thread in threads]
    try:
        yield lambda: sum(int.from_bytes(os.read(clock, 8), sys.byteorder) for clock in clocks)
    finally:
        for clock in clocks:
            os.close(clock)


def open_descriptors():
    return len(os.listdir("/proc/self/fd"))


def need_kernel_domain():
    if not INSTRUCTIONS.kernel_domain_is_permitted():
        pytest.skip("this user may not count in the kernel")


def need_whole_cpu():
    if not INSTRUCTIONS.whole_cpu_is_permitted():
        pytest.skip("this user may not count a whole CPU")


def load_software_events():
    """Defines sde:::papigen::COUNT and LEVEL."""
    library = ctypes.CDLL(str(BUILD / "support/libsde_events.so"))
    library.sde_events_add.argtypes = [ctypes.c_longlong]
    library.sde_events_set_level.argtypes = [ctypes.c_double]
    components = [papi.get_component_info(index).name for index in range(papi.num_components())]
    if not (library.sde_events_available() and "sde" in components):
        pytest.skip("this PAPI has no software-defined events")
    return library


def run_python(*arguments, cwd=None, **variables):
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        env={**os.environ, **variables},
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )
