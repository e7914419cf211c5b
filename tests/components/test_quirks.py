"""Components that start, cache or wrap in their own ways. ./sconsw test-components runs these."""

import os
import re
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import papi
import pytest

ENERGY, LIMIT = "powercap:::ENERGY_UJ:ZONE0", "powercap:::POWER_LIMIT_A_UW:ZONE0"


def write_bytes(count):
    with open(os.devnull, "wb", buffering=0) as sink:
        sink.write(bytes(count))


def test_io_counts_from_each_start_reset_and_accum():
    write_bytes(5000)
    with papi.EventSet("io:::wchar") as events:
        events.start()
        write_bytes(100)
        assert events.accum() == (100,)
        write_bytes(20)
        assert events.read() == (20,)
        events.reset()
        write_bytes(3)
        assert events.stop() == (3,)
    assert (papi.event_kind("io:::wchar"), papi.event_unit("io:::wchar")) == ("process", "bytes")


def test_io_leaves_out_the_reads_that_measure_it():
    with papi.EventSet("io:::rchar", "io:::syscr") as events:
        events.start()
        assert {events.read() for _ in range(10)} == {(0, 0)}


def test_net_gives_packets_to_the_region_that_sent_them():
    recorder = papi.Recorder("net:::lo:tx:bytes")
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as own:
        own.bind(("127.0.0.1", 0))
        with recorder.region("send"):
            for _ in range(100):
                own.sendto(bytes(1000), own.getsockname())
            with ThreadPoolExecutor(1) as pool:
                pool.submit(lambda: papi.EventSet("net:::lo:tx:bytes").start()).result()
    report = recorder.report()
    assert report.count("net:::lo:tx:bytes", ["send"]) >= 100_000
    assert report.kinds() == ("node",)


def test_net_lists_whole_names_and_each_reads_its_own_column():
    def in_proc():
        line = re.search(r"^ *lo:(.*)", Path("/proc/net/dev").read_text(), re.MULTILINE)
        return [int(number) for number in line[1].split()]

    received = "bytes packets errors dropped fifo frame compressed multicast"
    sent = "bytes packets errors dropped fifo colls carrier compressed"
    names = [f"net:::lo:rx:{field}" for field in received.split()]
    names += [f"net:::lo:tx:{field}" for field in sent.split()]
    listed = [event.name for event in papi.events()]
    assert [name for name in listed if name.startswith("net:::lo:")] == names
    before = in_proc()
    with papi.measure(*(f"{name}=instant" for name in names)) as counts:
        pass
    for low, value, high in zip(before, counts.values(), in_proc(), strict=True):
        assert low <= value <= high


def test_net_takes_a_name_as_papi_7_2_lists_it_and_no_other():
    with papi.EventSet("net:::lo:rx:byte") as events:
        assert list(events.event_names()) == ["net:::lo:rx:bytes"]
    for name in "lo:rx:byt", "lo:rx:bytess", "absent:rx:bytes":
        with pytest.raises(papi.ENOEVNTError):
            papi.EventSet(f"net:::{name}")


def test_appio_is_refused_where_it_would_see_no_call():
    with pytest.raises(papi.ENOSUPPError, match="LD_PRELOAD"):
        papi.EventSet("appio:::WRITE_BYTES")


def check_powercap():
    # The component starts only on Intel's CPUs.
    cpus = re.sub(r"(?m)^(vendor_id\s*:).*", r"\1 GenuineIntel", Path("/proc/cpuinfo").read_text())
    Path("/sys/class/cpuinfo").write_text(cpus)
    subprocess.run(["mount", "--bind", "/sys/class/cpuinfo", "/proc/cpuinfo"], check=True)
    zone = Path("/sys/class/powercap/intel-rapl:0")
    zone.mkdir(parents=True)
    files = {"energy_uj": 200_000_000, "max_energy_range_uj": 2**40, "name": "package-0"}
    for name, value in {**files, "constraint_0_power_limit_uw": 65_000_000}.items():
        (zone / name).write_text(f"{value}\n")
    recorder = papi.Recorder(ENERGY, LIMIT)
    together = threading.Barrier(4, action=lambda: (zone / "energy_uj").write_text("205000000\n"))

    def work(_):
        with recorder.region("work"):
            together.wait()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    with recorder.region("idle"):
        pass
    report = recorder.report()
    assert [total.counts for total in report.totals()] == [(5_000_000, 65_000_000), (0, 65_000_000)]
    assert (report.kinds(), report.units()) == (("node", "level"), ("uJ", "uW"))
    with papi.measure(f"{LIMIT}=delta") as counts:
        (zone / "constraint_0_power_limit_uw").write_text("50000000\n")
    assert list(counts.values()) == [-15_000_000]


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="powercap needs an x86 CPU")
def test_powercap_gives_four_threads_the_packages_energy_once():
    mocked = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs none /sys/class && exec "$@"', "sh"]
    if subprocess.call([*mocked, "true"]) != 0:
        pytest.skip("this user may not mount a mock sysfs")
    subprocess.run([*mocked, sys.executable, __file__], check=True)


if __name__ == "__main__":
    check_powercap()
