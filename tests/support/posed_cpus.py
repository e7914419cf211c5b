"""Describes the CPUs that posed_cpu.c can pose as. The build runs it to write their folders.

Each folder has the CPU's /proc/cpuinfo, its PMUs as /sys/bus/event_source/devices shows them, and a
line for posed_cpu.c. The PMUs follow Linux 6.12: arch/x86/events and drivers/perf/arm_pmuv3.c.
A hybrid CPU has its big core at CPU 0, and its little one at CPU 1.
"""

import shutil
import sys
from pathlib import Path

# posed_cpu.c knows a PMU by its type.
RAW, BIG, LITTLE, POWER, FIRST_BOX = 4, 9, 10, 20, 21

X86_FORMAT = {"event": "config:0-7", "umask": "config:8-15", "cmask": "config:24-31"}
TOPDOWN = {
    "slots": "event=0x00,umask=0x4",
    "topdown-retiring": "event=0x00,umask=0x80",
    "topdown-bad-spec": "event=0x00,umask=0x81",
    "topdown-fe-bound": "event=0x00,umask=0x82",
    "topdown-be-bound": "event=0x00,umask=0x83",
}
ATOM_TOPDOWN = {
    "topdown-retiring": "event=0xc2,umask=0x0",
    "topdown-bad-spec": "event=0x73,umask=0x0",
    "topdown-fe-bound": "event=0x71,umask=0x0",
    "topdown-be-bound": "event=0x74,umask=0x0",
}
ARM_EVENTS = {
    "l1d_cache_refill": 0x03,
    "l1d_cache": 0x04,
    "l1d_tlb_refill": 0x05,
    "inst_retired": 0x08,
    "br_mis_pred": 0x10,
    "cpu_cycles": 0x11,
    "br_pred": 0x12,
    "l2d_cache": 0x16,
    "l2d_cache_refill": 0x17,
    "br_retired": 0x21,
    "br_mis_pred_retired": 0x22,
    "dtlb_walk": 0x34,
    "itlb_walk": 0x35,
    "ll_cache_rd": 0x36,
    "ll_cache_miss_rd": 0x37,
}
ARM_SLOT_EVENTS = {
    "op_retired": 0x3A,
    "op_spec": 0x3B,
    "stall_slot_backend": 0x3D,
    "stall_slot_frontend": 0x3E,
    "stall_slot": 0x3F,
}


def pmu(kind, formats, events=(), **files):
    return {
        "type": kind,
        "perf_event_mux_interval_ms": 1,
        **{f"format/{name}": text for name, text in formats.items()},
        **{f"events/{name}": text for name, text in dict(events).items()},
        **files,
    }


def scaled(scale, unit, events):
    return {
        name + ending: text
        for name, terms in events.items()
        for ending, text in {"": terms, ".scale": scale, ".unit": unit}.items()
    }


def power(sockets, *domains):
    numbers = {"cores": 1, "pkg": 2, "ram": 3}
    events = {f"energy-{domain}": f"event={numbers[domain]:#04x}" for domain in domains}
    events = scaled("2.3283064365386962890625e-10", "Joules", events)
    return {"power": pmu(POWER, {"event": "config:0-7"}, events, cpumask=sockets)}


def boxes(name, count, sockets, events):
    events = scaled("6.103515625e-5", "MiB", events)
    return {
        f"{name}_{box}": pmu(FIRST_BOX + box, X86_FORMAT, events, cpumask=sockets)
        for box in range(count)
    }


def xeon(events, channels, read, write):
    """Two sockets, each with the same boxes."""
    counts = {"cas_count_read": read, "cas_count_write": write}
    return {
        "cpu": pmu(RAW, X86_FORMAT, events),
        **power("0,28", "pkg", "ram"),
        **boxes("uncore_imc", channels, "0,28", counts),
        "uncore_imc_free_running_0": pmu(FIRST_BOX + channels, X86_FORMAT, cpumask="0,28"),
    }


def epyc(channels):
    """Two sockets. Each memory controller is a PMU of its own, on one of them."""
    umc = {"event": "config:0-7", "rdwrmask": "config:8-9"}
    return {
        "cpu": pmu(RAW, {**X86_FORMAT, "event": "config:0-7,32-35"}),
        **power("0,96", "pkg"),
        **{
            f"amd_umc_{box}": pmu(FIRST_BOX + box, umc, cpumask=96 * (box // channels))
            for box in range(2 * channels)
        },
    }


def arm_pmu(kind, cpus, events):
    events = {name: f"event={number:#06x}" for name, number in events.items()}
    return pmu(kind, {"event": "config:0-15"}, events, cpus=cpus)


def x86(vendor, family, model, counters, pmus):
    facts = f"vendor_id\t: {vendor}\ncpu family\t: {family}\nmodel\t\t: {model}\n"
    facts += "model name\t: posed\nstepping\t: 4\ncpu MHz\t\t: 2000.000\n"
    return f"{vendor} {family} {model} {counters}", [facts, facts], pmus


def arm(parts, pmus, revision=1):
    """To libpfm for x86 it is an unknown CPU, so it has only generic and raw events."""
    facts = "CPU implementer\t: 0x41\nCPU architecture: 8\nCPU variant\t: 0x0\n"
    cpus = [f"{facts}CPU part\t: {part:#x}\nCPU revision\t: {revision}\n" for part in parts]
    return "ArmArmArmArm 0 0 6", cpus, pmus


def neoverse(part, events, revision=1):
    return arm([part, part], {"armv8_pmuv3_0": arm_pmu(BIG, "0-63", events)}, revision)


INTEL, AMD = "GenuineIntel", "AuthenticAMD"
SKYLAKE = xeon({}, 6, "event=0x04,umask=0x03", "event=0x04,umask=0x0c")
CPUS = {
    "skylake": x86(INTEL, 6, 0x55, 4, SKYLAKE),
    "skylake-no-smt": x86(INTEL, 6, 0x55, 8, SKYLAKE),
    "ice-lake": x86(
        INTEL, 6, 0x6A, 8, xeon(TOPDOWN, 8, "event=0x04,umask=0x0f", "event=0x04,umask=0x30")
    ),
    "sapphire-rapids": x86(
        INTEL, 6, 0x8F, 8, xeon(TOPDOWN, 8, "event=0x05,umask=0xcf", "event=0x05,umask=0xf0")
    ),
    "alder-lake": x86(
        INTEL,
        6,
        0x9A,
        8,
        {
            "cpu_core": pmu(RAW, X86_FORMAT, TOPDOWN, cpus=0),
            "cpu_atom": pmu(LITTLE, X86_FORMAT, ATOM_TOPDOWN, cpus=1),
            **power("0", "cores", "pkg"),
            **boxes(
                "uncore_imc_free_running",
                2,
                "0",
                {"data_read": "event=0xff,umask=0x20", "data_write": "event=0xff,umask=0x30"},
            ),
        },
    ),
    "zen2": x86(AMD, 0x17, 0x31, 6, epyc(0)),
    "zen3": x86(AMD, 0x19, 0x01, 6, epyc(0)),
    "zen4": x86(AMD, 0x19, 0x11, 6, epyc(12)),
    "mi300a": x86(AMD, 0x19, 0x90, 6, epyc(0)),
    "zen5": x86(AMD, 0x1A, 0x02, 6, epyc(12)),
    "neoverse-n1": neoverse(0xD0C, ARM_EVENTS),
    "neoverse-v1": neoverse(0xD40, ARM_EVENTS | ARM_SLOT_EVENTS),
    "neoverse-n2": neoverse(0xD49, ARM_EVENTS | ARM_SLOT_EVENTS, revision=0),
    "neoverse-v2": neoverse(0xD4F, ARM_EVENTS | ARM_SLOT_EVENTS),
    # Before Armv8.1, a core need not count completed branches.
    "cortex-a72": arm(
        [0xD08, 0xD08],
        {
            "armv8_cortex_a72": arm_pmu(
                BIG, "0-63", {name: number for name, number in ARM_EVENTS.items() if number < 0x20}
            )
        },
    ),
    "big-little": arm(
        [0xD0B, 0xD05],
        {
            "armv8_cortex_a76": arm_pmu(BIG, 0, ARM_EVENTS),
            "armv8_cortex_a55": arm_pmu(LITTLE, 1, ARM_EVENTS),
        },
    ),
    "unknown": x86(INTEL, 6, 0xFE, 8, {"cpu": pmu(RAW, X86_FORMAT)}),
}


def write(folder):
    shutil.rmtree(folder, ignore_errors=True)
    for name, (identity, cpus, pmus) in CPUS.items():
        files = {
            "identity": f"{identity} {sum('cpus' in each for each in pmus.values())}",
            "cpuinfo": "\n".join(f"processor\t: {n}\n{text}" for n, text in enumerate(cpus)),
            "devices/software/type": 1,
        }
        for device, entries in pmus.items():
            files |= {f"devices/{device}/{path}": text for path, text in entries.items()}
        for path, text in files.items():
            (folder / name / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / name / path).write_text(f"{text}\n")


if __name__ == "__main__":
    write(Path(sys.argv[1]))
