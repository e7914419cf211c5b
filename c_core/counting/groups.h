/* The kernel's engine: counters in groups, which the kernel starts, stops and reads as one. */
#ifndef PG_COUNTING_GROUPS_H
#define PG_COUNTING_GROUPS_H

#include "base/system_calls.h"
#include "counting/engine.h"

#include <sys/ioctl.h>

/* What `read` gives for a group. */
typedef struct pg_group_reading {
    uint64_t size, enabled, running;
    uint64_t counts[];
} pg_group_reading;

typedef struct pg_member {
    int descriptor;
    size_t term;
    const struct perf_event_mmap_page *page; /* or NULL */
    uint64_t checked_count;                  /* in a group that inherits */
} pg_member;

/* How a group's times show that its counts are whole. */
typedef enum pg_coverage {
    PG_UNCHECKED,
    PG_ALWAYS_RUNS,
    /* It is one of several in a row, one for each kind of core, of which one always runs. */
    PG_SHARES_TIME,
} pg_coverage;

typedef struct pg_group {
    int leader; /* the first member's descriptor */
    int anchor; /* -1, or the descriptor that keeps a followed thread's groups with it */
    int thread; /* as perf_event_open took it */
    size_t size, bytes;
    pg_group_reading *latest, *base;
    pg_coverage coverage;
    bool is_last_kind; /* as is one that does not share its time */
    bool has_pages;
    bool inherits; /* then a read of any member but the leader gives its count alone */
    struct pg_group *previous, *next; /* the first one's previous is the last */
    pg_member members[];
} pg_group;

/* The engine's own two. */
int pg_groups_open(pg_counters *counters, const pg_plan *plan, pg_refusal *refusal,
                   const char *call, papigen_error *error);
void pg_groups_close(pg_counters *counters, bool is_inherited);

/* The sampler opens counters too. */
/* PAPI's rule: the domain holds, unless the name has that qualifier. */
struct perf_event_attr pg_request_in_domain(const pg_event *term, int domain);
/* As pg_descriptors_open_for, but it does without what libpfm adds and the PMU lacks. */
int pg_open_request(struct perf_event_attr request, int thread, int cpu, int leader);
/* Whether this kernel can be told on which kind of core a generic event is to count. */
bool pg_can_choose_kind(const pg_core_kind *kind);

/* Each gives what the kernel does: minus an errno on failure. */
PG_QUICK long pg_group_switch(const pg_group *group, bool is_on) {
    return pg_system_call(SYS_ioctl, group->leader,
                          is_on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}
PG_QUICK long pg_group_fetch(pg_group *group) {
    return pg_system_call(SYS_read, group->leader, (long)group->latest, (long)group->bytes);
}

PG_QUICK void pg_group_rebase(pg_group *group) {
    group->base->enabled = group->latest->enabled;
    group->base->running = group->latest->running;
    for (size_t i = 0; i < group->size; i++) {
        group->base->counts[i] = group->latest->counts[i];
    }
}

/* For an only group. Gives false if anything is amiss, for the engine's own read to find. */
PG_QUICK bool pg_group_read(pg_group *group, int64_t *counts) {
    const pg_group_reading *latest = group->latest, *base = group->base;
    if (__builtin_expect(pg_group_fetch(group) != (long)group->bytes ||
                             latest->enabled - latest->running != base->enabled - base->running,
                         false)) {
        return false;
    }
    for (size_t i = 0, size = group->size; i < size; i++) {
        counts[i] = (int64_t)(latest->counts[i] - base->counts[i]);
    }
    return true;
}

#endif
