/* Reads this thread's clocks, page faults, context switches and migrations with no system call.
 *
 * A group that is read often gets a watcher: one more event, whose mapped page changes whenever the
 * thread is scheduled in or takes a page fault. A real reading is then kept as an anchor. Until the
 * thread is next scheduled in, it has neither switched nor migrated, its clocks have run as long as
 * the system's, and the page tells how many faults it took. */
#ifndef PG_COUNTING_SOFTWARE_READS_H
#define PG_COUNTING_SOFTWARE_READS_H

#include "counting/group.h"

/* Notes what the newest member of a group of the calling thread counts. The group can have a
 * watcher once every member is noted, unless one of them rules that out. */
void pg_watcher_add_member(pg_group *group, const struct perf_event_attr *request);
/* Any thread may call this. */
void pg_watcher_close(pg_group *group, bool is_inherited);

/* The rest need no lock. Call them on the group's thread. */

/* Fills `latest` from the anchor, or returns false if a system call is needed. */
bool pg_watcher_read(pg_group *group);
/* One of these follows each real reading, of a running group or of a stopped one. */
void pg_watcher_after_read(pg_group *group);
void pg_watcher_after_stop(pg_group *group);

static inline void pg_watcher_drop_anchor(pg_group *group) {
    group->watcher.head_limit = 0;
    group->watcher.given_ns = 0;
}

/* Fills `latest` in the cheapest way that is right. Returns false if the kernel gave no counts, or
 * if they show that a clock ran ahead. */
PG_QUICK bool pg_group_update(pg_group *group, bool is_running) {
    if (is_running && group->watcher.is_on && pg_watcher_read(group)) {
        return true;
    }
    if (__builtin_expect(pg_group_fetch(group) != (long)group->bytes, false)) {
        pg_watcher_drop_anchor(group);
        return false;
    }
    if (is_running && group->watcher.patience) {
        pg_watcher_after_read(group);
    } else if (!is_running && group->watcher.quiet_reads) {
        pg_watcher_after_stop(group);
    }
    return !group->watcher.ran_ahead;
}

/* Gives the counts since the baseline. Returns false if the group has not run for all that time. */
PG_QUICK bool pg_group_subtract(const pg_group *group, int64_t *counts) {
    const pg_group_reading *latest = group->latest, *baseline = group->baseline;
    if (__builtin_expect(latest->enabled - latest->running != baseline->enabled - baseline->running,
                         false)) {
        return false;
    }
    for (size_t i = 0, size = group->size; i < size; i++) {
        counts[i] = (int64_t)(latest->counts[i] - baseline->counts[i]);
    }
    return true;
}

/* The fast path of a read. If it returns false, the engine must find out what is wrong. */
PG_QUICK bool pg_group_read(pg_group *group, bool is_running, int64_t *counts) {
    return __builtin_expect(pg_group_update(group, is_running), true) &&
           pg_group_subtract(group, counts);
}

/* Reading a clock from the anchor tells the time too, which saves asking for it. Returns that time
 * by CLOCK_MONOTONIC, or 0 if the group was not read so. Until the next anchor it misses any
 * steering of that clock, so it can be slightly before a time that was taken earlier. */
PG_QUICK int64_t pg_group_read_with_time(pg_group *group, int64_t *counts) {
    const pg_watcher *watcher = &group->watcher;
    bool is_read = watcher->head_limit && watcher->anchor_wall_ns && pg_watcher_read(group) &&
                   pg_group_subtract(group, counts);
    return is_read ? watcher->anchor_wall_ns + (int64_t)watcher->given_ns : 0;
}

#endif
