/* Sorts a plan's terms into groups, and opens them for one thread or one CPU. */
#ifndef PG_COUNTING_KERNEL_OPEN_H
#define PG_COUNTING_KERNEL_OPEN_H

#include "counting/kernel_state.h"
#include "counting/requests.h"

/* perf_event_open's special values for a thread or a CPU. */
enum { PG_ANY = -1, PG_THIS_THREAD = 0 };

/* What to open, and for which target. */
typedef struct pg_opening {
    pg_counters *counters;
    const pg_plan *plan;
    pg_refusal *refusal;
    int thread, cpu;
    int domain;
    bool counts_itself; /* the target is the calling thread, without inheritance */
    bool inherits;
} pg_opening;

/* Adds the target's groups to the counters. */
int pg_open_target(const pg_opening *opening);
/* Fails unless the plan's hardware events get counters all at once. Groups for other threads are
 * not pinned, so they would show that only after the work, by their times. */
int pg_prove_fit(const pg_opening *opening);
/* Refuses the group, for which the PMU has no free counters. */
int pg_refuse_group(const pg_opening *opening, const pg_group *group);
/* Saves errno in the refusal, and returns the matching PAPI status. */
int pg_refuse_errno(pg_refusal *refusal, const pg_event *event);

#endif
