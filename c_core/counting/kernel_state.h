/* The state of the kernel's engine: the list of groups that it has open for some counters. */
#ifndef PG_COUNTING_KERNEL_STATE_H
#define PG_COUNTING_KERNEL_STATE_H

#include "counting/engine.h"
#include "counting/group.h"

typedef struct pg_kernel_state {
    pg_group *groups;
} pg_kernel_state;

static inline pg_kernel_state *pg_kernel(const pg_counters *counters) {
    return counters->state;
}

/* Appends an empty group with room for `size` members. Returns NULL when out of memory. */
pg_group *pg_group_add(pg_counters *counters, size_t size);
void pg_group_link(pg_counters *counters, pg_group *group);
/* Closes a group that is no longer in the list. */
void pg_group_close(pg_counters *counters, pg_group *group, bool is_inherited);
/* Closes `first` and the groups after it. */
void pg_groups_close_from(pg_counters *counters, pg_group *first, bool is_inherited);
void pg_groups_close(pg_counters *counters, bool is_inherited);

#endif
