/* A perf event group: counters that the kernel enables, disables and reads together. */
#ifndef PG_COUNTING_GROUP_H
#define PG_COUNTING_GROUP_H

#include "base/system_calls.h"

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/ioctl.h>

/* The layout in which `read` returns a group. */
typedef struct pg_group_reading {
    uint64_t size, enabled, running;
    uint64_t counts[];
} pg_group_reading;

typedef struct pg_member {
    int descriptor;
    size_t term;
    const struct perf_event_mmap_page *page; /* for user-space reads, or NULL */
    uint64_t checked_count;                  /* the last count that check_members confirmed */
} pg_member;

/* How a group's enabled and running times prove that it missed nothing. */
typedef enum pg_time_check {
    PG_UNCHECKED,
    PG_ALWAYS_RUNS,
    /* There is one group for each kind of core, and their running times must add up. */
    PG_SHARES_TIME,
} pg_time_check;

typedef struct pg_group {
    int leader;     /* the first member's descriptor */
    int swap_guard; /* a descriptor from kernel_follow.c, or -1 */
    int thread;     /* as passed to perf_event_open */
    size_t size, bytes;
    pg_group_reading *latest, *baseline;
    pg_time_check time_check;
    bool is_last_kind; /* the last, or the only, group for its terms */
    bool has_pages;
    bool is_topdown;       /* `slots` leads it, wherever that is among the terms */
    bool has_extra_leader; /* no term is `slots`, so the first member's count is not wanted */
    bool inherits;         /* then reading a member other than the leader returns only its count */
    struct pg_group *previous, *next; /* the first group's `previous` is the last group */
    pg_member members[];
} pg_group;

/* These two return what the system call does, which is minus an errno on failure. */
PG_QUICK long pg_group_switch(const pg_group *group, bool is_on) {
    return pg_system_call(SYS_ioctl, group->leader,
                          is_on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}
PG_QUICK long pg_group_fetch(pg_group *group) {
    return pg_system_call(SYS_read, group->leader, (long)group->latest, (long)group->bytes);
}

PG_QUICK void pg_group_set_baseline(pg_group *group) {
    group->baseline->enabled = group->latest->enabled;
    group->baseline->running = group->latest->running;
    for (size_t i = 0; i < group->size; i++) {
        group->baseline->counts[i] = group->latest->counts[i];
    }
}

/* The fast path of a read. If it returns false, the engine must find out what is wrong. */
PG_QUICK bool pg_group_read(pg_group *group, int64_t *counts) {
    const pg_group_reading *latest = group->latest, *baseline = group->baseline;
    if (__builtin_expect(pg_group_fetch(group) != (long)group->bytes ||
                             latest->enabled - latest->running !=
                                 baseline->enabled - baseline->running,
                         false)) {
        return false;
    }
    for (size_t i = 0, size = group->size; i < size; i++) {
        counts[i] = (int64_t)(latest->counts[i] - baseline->counts[i]);
    }
    return true;
}

#endif
