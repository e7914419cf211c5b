/* One of libpapi's own event sets, built from a plan on the thread that it is to count. */
#ifndef PG_COUNTING_COUNTERS_H
#define PG_COUNTING_COUNTERS_H

#include "events/events.h"
#include "libpapi/components.h"
#include "libpapi/generated/shim.h"

#include <stdatomic.h>

/* What to count. Zero is each option's default: (pg_plan){.events = events, .count = 2} will do. */
typedef struct pg_plan {
    const pg_event *const *events; /* all of one component */
    size_t count;
    bool has_component; /* otherwise the first event's */
    int component;
    int domain;
    bool is_domain_chosen; /* by the user, for this set */
    int granularity;
    bool multiplex;
    bool inherit;
    int64_t attach; /* a kernel thread ID */
    bool has_cpu;
    int cpu;
} pg_plan;

static inline int pg_plan_component(const pg_plan *plan) {
    if (plan->has_component) {
        return plan->component;
    }
    return plan->count ? plan->events[0]->component : 0;
}

/* Under the lock, for a plan whose component exists. */
int pg_plan_granularity(const pg_plan *plan);

/* Zero it before its first use. Once built it is linked into a list, so it must not move, and must
 * be released before its memory goes. Its owner keeps a release apart from a read or a stop on
 * another thread, as by holding a handle. The core releases it when its thread ends (after the
 * thread_exit hooks) and in a forked child (before the after_fork hooks). */
typedef struct pg_counters {
    int number;      /* libpapi's, for calls such as PAPI_sprofil between build and start */
    uint64_t thread; /* the pg_thread_serial that built it, or 0 if it is not built */
    atomic_bool is_running;
    bool is_attached;
    struct pg_counters *previous, *next;
} pg_counters;

/* Under the lock. Releases what was there, then builds all of the plan or explains why not. */
int pg_counters_build(pg_counters *counters, const pg_plan *plan, const char *call,
                      papigen_error *error);
/* Under the lock: whether the plan can be built. */
int pg_plan_try(const pg_plan *plan, const char *call, papigen_error *error);

/* Succeeds if a trial add accepts the event, and otherwise explains. */
int pg_event_try(const pg_event *event, const char *call, papigen_error *error);

/* Under the lock, on the thread that built it. Call pg_yield_counters first. Fails with
 * PAPI_EISRUN if this thread runs other counters of the same component. */
int pg_counters_start(pg_counters *counters, const char *call, papigen_error *error);

/* Marks a public function that reads counters. Where the kernel guards against speculation, every
 * call that is open across a system call ends in a mispredicted return, at about 1% of a read each.
 * With link-time optimisation, this function therefore becomes part of a binding's glue. */
#define PG_INLINED extern inline __attribute__((always_inline))

/* These two need no lock. They give libpapi's status, for pg_fail_status. */
static inline int pg_counters_read(const pg_counters *counters, int64_t *values) {
    return pg_papi.PAPI_read(counters->number, (long long *)values);
}
/* `values` may be NULL. */
int pg_counters_stop(pg_counters *counters, int64_t *values);

/* Under the lock, on any thread, running or not, built or not. */
void pg_counters_release(pg_counters *counters);

/* Under the lock: whether counters that count this thread are running. */
bool pg_counters_run_here(void);

#endif
