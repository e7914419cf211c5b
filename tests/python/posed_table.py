"""What the defaults and each group must ask of the kernel on each posed CPU, and what they compute.

Nothing here comes from papigen's output. The sources are those of Linux 6.12 and LIKWID 5.2:
  MAPS    arch/x86/events/{intel,amd}/core.c and drivers/perf/arm_pmuv3.c
  PERF    tools/perf/pmu-events/arch, in the folder that each table names
  LIKWID  perfgroups/skylakeX
  SYSFS   arch/x86/events/rapl.c and intel/uncore_snb{,ep}.c

A request is a raw number, in hex. A generic event stands as its number in MAPS. An event
of a socket is NUMBER*BOXES. A formula is Python, over `xNUMBER` for each count and `ns`.
"""

# MAPS: cycles, instructions, cache-references, cache-misses, branches and branch-misses.
GENERIC = {
    "intel": [0x3C, 0xC0, 0x4F2E, 0x412E, 0xC4, 0xC5],
    "amd": [0x76, 0xC0, 0xFF60, 0x964, 0xC2, 0xC3],
    "arm": [0x11, 0x08, 0x04, 0x03, 0x21, 0x10],
}


def group(requests, **formulas):
    return sorted(requests.split()), formulas


def basics(cycles, instructions, branches, misses):
    return {
        "defaults": group(f"{cycles} {instructions} {branches} {misses}"),
        "ipc": group(
            f"{cycles} {instructions}",
            ipc=f"x{instructions} / x{cycles}",
            cpi=f"x{cycles} / x{instructions}",
        ),
        "branches": group(
            f"{branches} {misses} {instructions}",
            mispredictions_per_branch=f"x{misses} / x{branches}",
            branches_per_instruction=f"x{branches} / x{instructions}",
            branch_mpki=f"1000 * x{misses} / x{instructions}",
        ),
    }


def mpki(instructions, **misses):
    return {
        name: f"1000 * (x{' + x'.join(each.split())}) / x{instructions}"
        for name, each in misses.items()
    }


def caches(instructions, l1d, l2, llc="", llc_accesses=""):
    formulas = mpki(instructions, l1d_mpki=l1d, l2_mpki=l2)
    if llc:
        formulas.update(mpki(instructions, llc_mpki=llc), llc_miss_rate=f"x{llc} / x{llc_accesses}")
    return group(f"{instructions} {l1d} {l2} {llc} {llc_accesses}", **formulas)


def tlb(instructions, data, code):
    formulas = mpki(instructions, data_tlb_mpki=data, instruction_tlb_mpki=code)
    return group(f"{instructions} {data} {code}", **formulas)


def memory(read, write, boxes, size=1):
    """SYSFS gives Intel's a scale, so they are bytes already."""
    return group(
        f"{read}*{boxes} {write}*{boxes}",
        memory_bytes=f"{size} * (x{read} + x{write})",
        read_gb_per_s=f"{size} * x{read} / ns",
        write_gb_per_s=f"{size} * x{write} / ns",
        memory_gb_per_s=f"{size} * (x{read} + x{write}) / ns",
    )


def energy(sockets, has_ram):
    """SYSFS: energy-pkg is 2 and energy-ram is 3."""
    formulas = {"package_joules": "x2 / 1e6", "package_watts": "x2 / 1e6 / (ns / 1e9)"}
    if has_ram:
        formulas.update(memory_joules="x3 / 1e6", memory_watts="x3 / 1e6 / (ns / 1e9)")
    return group(f"2*{sockets} " + has_ram * f"3*{sockets}", **formulas)


def intel_flops(double, single):
    """PERF: FP_ARITH_INST_RETIRED. LIKWID: FLOPS_DP and FLOPS_SP, with a weight for each."""
    sums = {
        name: " + ".join(f"{weight} * x{number}" for number, weight in weights.items())
        for name, weights in {"double_": double, "single_": single}.items()
        if weights
    }
    if single:
        sums[""] = " + ".join(sums.values())
    formulas = {f"{name}mflops": f"1e-6 * ({total}) / (ns / 1e9)" for name, total in sums.items()}
    return group(" ".join([*double, *single]), **formulas)


def slot_shares(dropping, clears=""):
    """PERF: tma_frontend_bound and its siblings. The kernel's four shares add up to `slots`."""
    frontend = f"(x8200 / x400 - x{dropping} / x400)"
    backend = f"(x8300 / x400 + 5 * {f'x{clears}' if clears else 0} / x400)"
    return group(
        f"400 8000 8100 8200 8300 {dropping} {clears}",
        frontend_bound=frontend,
        backend_bound=backend,
        retiring="x8000 / x400",
        bad_speculation=f"1 - ({frontend} + {backend} + x8000 / x400)",
    )


def zen(l1d, prefetches, itlb, width=0):
    """PERF: recommended.json and pipeline.json. LIKWID's RETIRED_SSE_AVX_FLOPS_ALL is f03 too."""
    slots = f"({width} * x76)"
    return {
        **basics("76", "c0", "c2", "c3"),
        "caches": caches("c0", l1d, f"964 {prefetches}"),
        "tlb": tlb("c0", "f045", itlb),
        "flops": group("f03", mflops="1e-6 * xf03 / (ns / 1e9)"),
        "topdown": width
        and group(
            "76 1000001a0 100001ea0 7aa c1",
            frontend_bound=f"x1000001a0 / {slots}",
            backend_bound=f"x100001ea0 / {slots}",
            bad_speculation=f"(x7aa - xc1) / {slots}",
            retiring=f"xc1 / {slots}",
        ),
        "memory": width and memory("10a", "20a", 24, size=64),
        "energy": energy(2, has_ram=False),
    }


# PERF: arm64/common-and-microarch.json.
ARM = {
    **basics("11", "8", "21", "22"),
    "caches": caches("8", "3", "17", "37", "36"),
    "tlb": tlb("8", "34", "35"),
}


def neoverse(slots, vector_bits, frontend_misses, backend_misses, extra_stalls="0"):
    """PERF: the core's metrics.json, over sbsa.json. FP_SCALE_OPS_SPEC is for 128 bits."""
    frontend = f"(x3e - {extra_stalls}) / (x11 * {slots})"
    busy = f"(1 - (x3f - {extra_stalls}) / (x11 * {slots}))"
    return {
        **ARM,
        "flops": group("80c0 80c1", mflops=f"1e3 * (x80c0 * {vector_bits} / 128 + x80c1) / ns"),
        "topdown": group(
            "11 3a 3b 3d 3e 3f 10",
            frontend_bound=f"{frontend} - x10 * {frontend_misses} / x11",
            backend_bound=f"x3d / (x11 * {slots}) - x10 * {backend_misses} / x11",
            bad_speculation=f"(1 - x3a / x3b) * {busy} + x10 * 4 / x11",
            retiring=f"x3a / x3b * {busy}",
        ),
    }


INTEL = basics("3c", "c0", "c4", "c5")
DOUBLE_256, SINGLE_256 = {"1c7": 1, "4c7": 2, "10c7": 4}, {"2c7": 1, "8c7": 4, "20c7": 8}
DOUBLE, SINGLE = {**DOUBLE_256, "40c7": 8}, {**SINGLE_256, "80c7": 16}
# PERF: skylakex and icelakex, and then sapphirerapids and alderlake's cpu_core.
EARLIER = {
    "caches": caches("c0", "151", "1ff1", "412e", "4f2e"),
    "tlb": tlb("c0", "e08 e49", "e85"),
}
LATER = {"caches": caches("c0", "151", "1f25", "412e", "4f2e"), "tlb": tlb("c0", "e12 e13", "e11")}
SKYLAKE = {
    **INTEL,
    **EARLIER,
    "memory": memory("304", "c04", 12),
    "energy": energy(2, has_ram=True),
}
# PERF: tma_info_thread_slots, for less than a whole core.
SKYLAKE_SLOTS = "(4 * (x3c / 2 * (1 + x23c / x13c)))"

# A group that is missing, or 0, must be refused.
TABLE = {
    "skylake": {
        **SKYLAKE,  # with what four counters hold
        "flops": intel_flops(DOUBLE, {}),
        "topdown": group(
            "3c 13c 23c 19c 2c2",
            frontend_bound=f"x19c / {SKYLAKE_SLOTS}",
            retiring=f"x2c2 / {SKYLAKE_SLOTS}",
        ),
    },
    "skylake-no-smt": {
        **SKYLAKE,
        "flops": intel_flops(DOUBLE, SINGLE),
        "topdown": group(
            "3c 13c 23c 19c 2c2 10e 10d",
            frontend_bound=f"x19c / {SKYLAKE_SLOTS}",
            retiring=f"x2c2 / {SKYLAKE_SLOTS}",
            bad_speculation=f"(x10e - x2c2 + 4 * x10d) / {SKYLAKE_SLOTS}",
            backend_bound=f"1 - x19c / {SKYLAKE_SLOTS} - (x10e + 4 * x10d) / {SKYLAKE_SLOTS}",
        ),
    },
    "ice-lake": {
        **INTEL,
        **EARLIER,
        "flops": intel_flops(DOUBLE, SINGLE),
        "topdown": slot_shares("100d", clears="104010d"),
        "memory": memory("f04", "3004", 16),
        "energy": energy(2, has_ram=True),
    },
    "sapphire-rapids": {
        **INTEL,
        **LATER,
        "flops": intel_flops(DOUBLE, SINGLE),
        "topdown": slot_shares("10ad"),
        "memory": memory("cf05", "f005", 16),
        "energy": energy(2, has_ram=True),
    },
    "alder-lake": {
        **INTEL,
        **LATER,
        "flops": intel_flops(DOUBLE_256, SINGLE_256),
        "topdown": slot_shares("10ad"),
        "memory": memory("20ff", "30ff", 2),
        "energy": energy(1, has_ram=False),
    },
    "zen2": zen("c860", "ff71 ff72", "785"),
    "zen3": zen("ff44", "ff71 ff72", "785"),
    "zen4": zen("ff44", "ff71 ff72", "f85", width=6),
    # Its cores are Zen 4, by arch/x86/kernel/cpu/amd.c.
    "mi300a": {**zen("ff44", "ff71 ff72", "f85", width=6), "memory": 0},
    "zen5": zen("ff44", "1f71 1f72", "f85", width=8),
    "neoverse-n1": ARM,
    "neoverse-v1": neoverse(8, 256, 4, 0),
    "neoverse-n2": neoverse(5, 128, 1, 3, extra_stalls="x11"),  # revision r0p0
    "neoverse-v2": neoverse(8, 128, 1, 3),
    "big-little": ARM,
    # Only what all of Intel's CPUs have.
    "unknown": {
        **INTEL,
        "caches": group(
            "c0 412e 4f2e", **mpki("c0", llc_mpki="412e"), llc_miss_rate="x412e / x4f2e"
        ),
        "tlb": group("c0"),
    },
}

# What a hybrid CPU's little cores are asked for too. All other events are the big cores' alone.
ON_LITTLE_CORES = {
    "alder-lake": {"3c", "c0", "c4", "c5", "412e", "4f2e"},
    "big-little": {"11", "8", "21", "22", "3", "17", "37", "36", "34", "35"},
}
