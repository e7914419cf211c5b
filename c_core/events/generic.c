#include "events/generic.h"

#include "events/cpus.h"

#define PICK(texts, index) ((index) < sizeof(texts) / sizeof *(texts) ? (texts)[index] : NULL)

/* Each list is in the order of the kernel's numbers. */
static const char *const hardware[] = {
    "CPU cycles, at whatever frequency the CPU ran",
    "Instructions that were completed",
    "Accesses to a cache, whose level depends on the CPU",
    "Misses in a cache, whose level depends on the CPU",
    "Branch instructions that were completed",
    "Branches of every kind that were predicted wrongly",
    "Cycles of the bus clock",
    "Cycles in which the CPU waited for instructions to be fetched and decoded",
    "Cycles in which the CPU waited for data or for an execution unit",
    "CPU cycles at a fixed frequency, whatever the real one",
};
static const char *const software[] = {
    "Time on a CPU, by that CPU's timer",
    "Time that the counted threads spent on a CPU",
    "Page faults, as when memory is touched for the first time",
    "Times that a thread left its CPU, to wait or to make way",
    "Times that a thread moved to another CPU",
    "Page faults that were served from memory",
    "Page faults that had to wait for storage",
    "Unaligned accesses that the kernel had to finish",
    "Instructions that the kernel had to emulate",
    "A placeholder that counts nothing",
    "A channel for BPF programs, which counts nothing",
    "Switches to a thread of another control group",
};
static const char *const caches[] = {
    "the level 1 data cache",       "the level 1 instruction cache",
    "the last level cache",         "the data TLB",
    "the instruction TLB",          "the branch predictor",
    "the local NUMA node's memory",
};
static const char *const operations[] = {"Reads", "Writes", "Prefetches"};
static const char *const results[] = {"went to", "missed"};

/* Where the kernel's maps give one name different meanings. */
enum { DATA_TLB_LOAD_MISSES = 0x10003 };
static const struct {
    const char *cpu;
    uint32_t type, config;
    const char *text;
} meanings[] = {
    {"intel", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES,
     "Accesses to the last level cache"},
    {"intel", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES, "Misses in the last level cache"},
    {"amd", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES, "Accesses to the level 2 cache"},
    {"amd", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES, "Misses in the level 2 cache"},
    {"amd", PERF_TYPE_HW_CACHE, DATA_TLB_LOAD_MISSES,
     "Reads and writes that missed every data TLB"},
    {"arm", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES,
     "Accesses to the level 1 data cache"},
    {"arm", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES, "Misses in the level 1 data cache"},
    {"arm", PERF_TYPE_HW_CACHE, DATA_TLB_LOAD_MISSES, "Misses in the first level of the data TLB"},
    {"arm", PERF_TYPE_RAW, PG_ARM_BRANCHES, "Branch instructions that were completed"},
    {"arm", PERF_TYPE_RAW, PG_ARM_BRANCH_MISSES,
     "Branches of every kind that were predicted wrongly"},
    {"arm", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
     "Branch instructions that were completed, perhaps only those that were taken"},
    {"arm", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES,
     "Branches of every kind that were predicted wrongly, with those that never completed"},
};

bool pg_describe_generic(const pg_event *event, pg_text *description) {
    if (!event->is_encoded || event->is_ours || !IS_NATIVE(event->code)) {
        return false;
    }
    uint32_t type = event->encoding.request.type;
    uint32_t config = (uint32_t)event->encoding.request.config; /* without the kind of core */
    for (size_t i = 0; i < sizeof meanings / sizeof *meanings; i++) {
        if (meanings[i].type == type && meanings[i].config == config &&
            pg_cpu_is(meanings[i].cpu)) {
            pg_text_add(description, meanings[i].text);
            return true;
        }
    }
    const char *cache = PICK(caches, config & 0xff);
    const char *operation = PICK(operations, config >> 8 & 0xff);
    const char *result = PICK(results, config >> 16);
    if (type == PERF_TYPE_HW_CACHE && cache && operation && result) {
        pg_text_printf(description, "%s that %s %s", operation, result, cache);
        return true;
    }
    const char *text = type == PERF_TYPE_HARDWARE   ? PICK(hardware, config)
                       : type == PERF_TYPE_SOFTWARE ? PICK(software, config)
                                                    : NULL;
    pg_text_add(description, text ? text : "");
    return text != NULL;
}

const char *pg_generic_unit(const pg_event *event) {
    if (pg_is_software_clock(event->name)) {
        return "ns";
    }
    bool is_cycles = IS_PRESET(event->code)
                         ? strstr(event->name, "_CYC") != NULL
                         : pg_has_prefix(event->name, "perf::") && strstr(event->name, "CYCLES");
    return is_cycles ? "cycles" : NULL;
}
