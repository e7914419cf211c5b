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

/* What makes a member's count grow, for software_reads.c. */
typedef enum pg_growth {
    PG_IN_HARDWARE,
    PG_WITH_TIME,
    PG_WITH_FAULTS,
    PG_WITH_SWITCHES,
    PG_UNWATCHABLE,
} pg_growth;

typedef struct pg_member {
    int descriptor;
    size_t term;
    const struct perf_event_mmap_page *page; /* for user-space reads, or NULL */
    uint64_t checked_count;                  /* the last count that a check looked at */
    pg_growth growth;
    uint64_t anchor; /* its count in the watcher's anchor */
} pg_member;

/* The system's time, and what the watcher's page said just after it. */
typedef struct pg_moment {
    int64_t ns;
    uint64_t head; /* of the ring, which each fault moves on */
    uint32_t lock; /* it changes whenever the thread is scheduled in */
} pg_moment;

/* software_reads.h explains it. Zero is for a group that cannot have one. */
typedef struct pg_watcher {
    bool is_on;
    bool ran_ahead; /* a clock was given too high, so reads fail until the next reset or start */
    bool in_user, in_kernel; /* where the members count faults */
    bool counts_some_faults; /* a member counts only some of the faults that the watcher sees */
    unsigned growths;        /* a bit for each pg_growth among the members */
    const volatile struct perf_event_mmap_page *page; /* NULL until it is opened */
    pg_moment anchor, before_read;
    int64_t anchor_wall_ns; /* by CLOCK_MONOTONIC, if the group has a clock */
    uint64_t head_limit;    /* the anchor holds for heads below this, so 0 means no anchor */
    uint64_t given_ns;      /* how far past the anchor the clocks were last given */
    uint64_t saved_reads;   /* since it was turned on */
    uint64_t off_at;        /* the head at which the kernel turns it off */
    int64_t anchor_cost_ns, least_cost_ns; /* of the anchor's real read, and of the quickest */
    /* It is turned on when `patience` real reads in a row have seen no new fault. */
    unsigned patience, quiet_reads;
    uint64_t last_faults, last_enabled; /* of the last real reading */
    unsigned pages;                     /* of locked memory */
    int descriptor;
} pg_watcher;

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
    pg_watcher watcher;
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

#endif
