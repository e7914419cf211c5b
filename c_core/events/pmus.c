#define _GNU_SOURCE
#include "events/pmus.h"

#include "base/descriptors.h"
#include "base/files.h"
#include "events/spelling.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Arm's numbers for its common events. The kernel never lists CHAIN, which is not an event. */
enum { COMMON_EVENTS = 64, CHAIN = 0x1e, PC_WRITES = 0x0c, MISPREDICTS = 0x10 };
#define BIT(number) (UINT64_C(1) << (number))
/* Every real core has one of these: level 1 data refills and accesses, and predicted branches. */
#define ON_EVERY_REAL_CORE (BIT(0x03) | BIT(0x04) | BIT(MISPREDICTS) | BIT(0x12))

static pg_core_kind kinds[PG_MAX_CORE_KINDS];
static size_t kind_count;

static void learn_arm_events(pg_core_kind *kind, int folder) {
    int events = openat(folder, "events", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = events < 0 ? NULL : fdopendir(events);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        char text[64];
        if (pg_read_line(events, entry->d_name, text, sizeof text) &&
            pg_has_prefix(text, "event=")) {
            unsigned long number = strtoul(text + strlen("event="), NULL, 0);
            kind->common_events |= number < COMMON_EVENTS ? BIT(number) : 0;
            kind->lists_events = true;
        }
    }
    if (listing) {
        closedir(listing);
    }
}

static void learn_pmu(int devices, const char *name) {
    pg_core_kind kind = {0};
    char type[16];
    int folder = openat(devices, name, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) {
        return;
    }
    if (pg_read_line(folder, "cpus", kind.cpus, sizeof kind.cpus) &&
        pg_read_line(folder, "type", type, sizeof type)) {
        snprintf(kind.name, sizeof kind.name, "%.63s", name);
        kind.type = (uint32_t)strtoul(type, NULL, 10);
        if (pg_has_prefix(name, "armv8") || pg_has_prefix(name, "armv9")) {
            learn_arm_events(&kind, folder);
        }
        kinds[kind_count++] = kind;
    }
    close(folder);
}

const pg_core_kind *pg_core_kinds(size_t *count) {
    static bool is_known;
    /* With too few descriptors, a kind could be missed for good. */
    if (!is_known && pg_descriptors_are_left()) {
        DIR *devices = opendir("/sys/bus/event_source/devices");
        const struct dirent *entry = NULL;
        while (devices && kind_count < PG_MAX_CORE_KINDS && (entry = readdir(devices))) {
            learn_pmu(dirfd(devices), entry->d_name);
        }
        if (devices) {
            closedir(devices);
        }
        is_known = true;
    }
    *count = kind_count;
    return kinds;
}

bool pg_cpu_is_hybrid(void) {
    size_t count = 0;
    pg_core_kinds(&count);
    return count > 1;
}

bool pg_core_kind_has_cpu(const pg_core_kind *kind, int cpu) {
    for (const char *next = kind->cpus; *next;) {
        char *end = NULL;
        long first = strtol(next, &end, 10);
        long last = *end == '-' ? strtol(end + 1, &end, 10) : first;
        if (cpu >= first && cpu <= last) {
            return true;
        }
        next = *end == ',' ? end + 1 : "";
    }
    return false;
}

static bool has_generic_type(const struct perf_event_attr *request) {
    return request->type == PERF_TYPE_HARDWARE || request->type == PERF_TYPE_HW_CACHE;
}

static const pg_core_kind *named_kind(const struct perf_event_attr *request) {
    uint64_t type = has_generic_type(request) ? request->config >> 32 : request->type;
    size_t count = 0;
    for (const pg_core_kind *kind = pg_core_kinds(&count); count > 0; kind++, count--) {
        if (kind->type == type) {
            return kind;
        }
    }
    return NULL;
}

/* On Intel the raw type is the P-cores' own. On Arm the kernel gives it to any one kind. */
static bool is_raw_of_no_kind(const struct perf_event_attr *request) {
    return request->type == PERF_TYPE_RAW && pg_cpu_is_hybrid() && !named_kind(request);
}

bool pg_is_generic_event(const struct perf_event_attr *request) {
    return has_generic_type(request)
               ? request->config >> 32 == 0
               : is_raw_of_no_kind(request) && request->config < COMMON_EVENTS;
}

bool pg_is_ambiguous(const struct perf_event_attr *request) {
    return is_raw_of_no_kind(request) && !pg_is_generic_event(request);
}

/* An older kernel chooses a kind itself, and the group's times then reveal any gap. */
bool pg_can_choose_kind(void) {
    int descriptor = pg_descriptors_open(
        (struct perf_event_attr){.config = (uint64_t)kinds[0].type << 32 | PERF_COUNT_HW_CPU_CYCLES,
                                 .exclude_kernel = true});
    if (descriptor >= 0) {
        close(descriptor);
    }
    return descriptor >= 0 || (errno != ENOENT && errno != EINVAL);
}

void pg_aim_at_kind(struct perf_event_attr *request, const pg_core_kind *kind) {
    if (has_generic_type(request)) {
        request->config |= (uint64_t)kind->type << 32;
    } else {
        request->type = kind->type;
    }
}

void pg_aim_if_of_one_kind(struct perf_event_attr *request) {
    if (!has_generic_type(request) || !pg_is_generic_event(request) || !pg_cpu_is_hybrid()) {
        return;
    }
    const pg_core_kind *having = NULL;
    size_t lacking = 0;
    for (size_t i = 0; i < kind_count; i++) {
        struct perf_event_attr trial = {
            .type = request->type, .config = request->config, .exclude_kernel = true};
        pg_aim_at_kind(&trial, &kinds[i]);
        int descriptor = pg_descriptors_open(trial);
        lacking += descriptor < 0 && (errno == ENOENT || errno == EINVAL);
        if (descriptor >= 0) {
            having = &kinds[i];
            close(descriptor);
        }
    }
    if (having && lacking == kind_count - 1) {
        pg_aim_at_kind(request, having);
    }
}

bool pg_is_core_event(const struct perf_event_attr *request) {
    return has_generic_type(request) || request->type == PERF_TYPE_RAW || named_kind(request);
}

const pg_core_kind *pg_only_kind(const struct perf_event_attr *request) {
    return pg_cpu_is_hybrid() ? named_kind(request) : NULL;
}

static bool kind_lacks(const pg_core_kind *kind, const struct perf_event_attr *request) {
    /* An emulator has none of the events that Arm leaves to each design, either. */
    bool has_only_listed = !(kind->common_events & ON_EVERY_REAL_CORE);
    uint64_t number = request->config & 0xffff;
    if (request->type == PERF_TYPE_HW_CACHE) {
        return has_only_listed;
    }
    if (request->type == PERF_TYPE_HARDWARE) {
        uint64_t any_of = number == PERF_COUNT_HW_BRANCH_INSTRUCTIONS
                              ? BIT(PG_ARM_BRANCHES) | BIT(PC_WRITES)
                          : number == PERF_COUNT_HW_BRANCH_MISSES ? BIT(MISPREDICTS)
                                                                  : UINT64_MAX;
        return !(kind->common_events & any_of);
    }
    bool would_be_listed = number > 0 && number < COMMON_EVENTS && number != CHAIN;
    return would_be_listed ? !(kind->common_events & BIT(number)) : has_only_listed;
}

bool pg_pmu_lacks(const struct perf_event_attr *request) {
    const pg_core_kind *named = named_kind(request);
    for (size_t i = 0; i < kind_count && pg_is_core_event(request); i++) {
        if (kinds[i].lists_events && (!named || named == &kinds[i]) &&
            kind_lacks(&kinds[i], request)) {
            return true;
        }
    }
    return false;
}

bool pg_is_inexact_branch_event(const struct perf_event_attr *request) {
    size_t count = 0;
    return request->type == PERF_TYPE_HARDWARE && pg_core_kinds(&count)->lists_events &&
           (request->config == PERF_COUNT_HW_BRANCH_INSTRUCTIONS ||
            request->config == PERF_COUNT_HW_BRANCH_MISSES);
}

unsigned pg_exact_branch_event(const struct perf_event_attr *request) {
    struct perf_event_attr exact = {.type = PERF_TYPE_RAW,
                                    .config = request->config == PERF_COUNT_HW_BRANCH_MISSES
                                                  ? PG_ARM_BRANCH_MISSES
                                                  : PG_ARM_BRANCHES};
    return pg_is_inexact_branch_event(request) && !pg_pmu_lacks(&exact) ? exact.config : 0;
}
