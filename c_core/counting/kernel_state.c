#include "counting/kernel_state.h"

#include "counting/software_reads.h"
#include "counting/user_reads.h"

#include <stdlib.h>
#include <unistd.h>

void pg_group_link(pg_counters *counters, pg_group *group) {
    pg_group *first = pg_kernel(counters)->groups;
    group->next = NULL;
    group->previous = first ? first->previous : group;
    *(first ? &first->previous->next : &pg_kernel(counters)->groups) = group;
    pg_kernel(counters)->groups->previous = group;
}

pg_group *pg_group_add(pg_counters *counters, size_t size) {
    size_t bytes = sizeof(pg_group_reading) + size * sizeof(uint64_t);
    pg_group *group = calloc(1, sizeof *group + size * sizeof *group->members + 2 * bytes);
    if (!group) {
        return NULL;
    }
    group->leader = group->swap_guard = -1;
    group->bytes = bytes;
    group->latest = (void *)&group->members[size];
    group->baseline = (void *)&group->latest->counts[size];
    pg_group_link(counters, group);
    return group;
}

void pg_group_close(pg_counters *counters, pg_group *group, bool is_inherited) {
    /* A child between fork and exec shares the descriptors, and would keep the group counting. */
    if (!is_inherited && counters->is_running) {
        pg_group_switch(group, false);
    }
    pg_watcher_close(group, is_inherited);
    /* A forked child does not inherit the mapped pages. */
    if (!is_inherited) {
        pg_user_reads_unmap(group);
    }
    /* Close the leader last, or the members would go on counting separately. */
    for (size_t i = group->size; i > 0; i--) {
        close(group->members[i - 1].descriptor);
    }
    if (group->swap_guard >= 0) {
        close(group->swap_guard);
    }
    counters->descriptors -= group->size + (group->swap_guard >= 0);
    free(group);
}

void pg_groups_close_from(pg_counters *counters, pg_group *first, bool is_inherited) {
    if (first == pg_kernel(counters)->groups) {
        pg_kernel(counters)->groups = counters->fast_group = NULL;
    } else if (first) {
        first->previous->next = NULL;
        pg_kernel(counters)->groups->previous = first->previous;
    }
    for (pg_group *group = first, *next = NULL; group; group = next) {
        next = group->next;
        pg_group_close(counters, group, is_inherited);
    }
}

void pg_groups_close(pg_counters *counters, bool is_inherited) {
    pg_groups_close_from(counters, pg_kernel(counters)->groups, is_inherited);
}
