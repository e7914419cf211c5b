/* Counters, built from a plan on the thread that is to start them, by whichever engine suits it. */
#ifndef PG_COUNTING_COUNTERS_H
#define PG_COUNTING_COUNTERS_H

#include "base/lock.h"
#include "counting/groups.h"
#include "counting/quirks.h"
#include "libpapi/own_sets.h"

/* These need the lock. */

/* Releases what was there, then builds all of the plan or explains why not. */
int pg_counters_build(pg_counters *counters, const pg_plan *plan, const char *call,
                      papigen_error *error);
/* Whether the plan can be built. */
int pg_plan_try(const pg_plan *plan, const char *call, papigen_error *error);
int pg_event_try(const pg_event *event, const char *call, papigen_error *error);
/* Builds the counters, unless those that are there can start on this thread. */
int pg_counters_prepare(pg_counters *counters, const pg_plan *plan, const char *call,
                        papigen_error *error);
/* On any thread, running or not, built or not. */
void pg_counters_release(pg_counters *counters);
/* Whether a set of libpapi's own that counts this thread is running. */
bool pg_libpapi_counts_here(void);

/* The rest is for the thread that built them, or if they are shared for one thread at a time. */

/* Whether they can start with no lock, and with no pg_counters_prepare. */
static inline bool pg_counters_are_ready(const pg_counters *counters) {
    return counters->thread == pg_thread_serial() && counters->engine == &pg_kernel_engine &&
           !counters->needs_new_descriptors && !(counters->pmu_users && *counters->pmu_users > 0);
}

static inline void pg_counters_mark(pg_counters *counters, bool is_running) {
    atomic_store_explicit(&counters->is_running, is_running, memory_order_release);
    if (counters->pmu_users) {
        *counters->pmu_users += is_running ? 1 : -1;
    }
}

/* Once they are ready, or under the lock that prepared them. */
PG_QUICK int pg_counters_start(pg_counters *counters, const char *call, papigen_error *error) {
    pg_group *group = counters->needs_revival ? NULL : counters->only_group;
    pg_counters_mark(counters, true);
    if (group && (pg_group_rebase(group), pg_group_switch(group, true) == 0)) {
        return PAPI_OK;
    }
    int status = counters->engine->start(counters, call, error);
    if (status != PAPI_OK) {
        pg_counters_mark(counters, false);
    }
    return status;
}

/* Those below need no lock. They give a status for pg_counters_fail. */

PG_QUICK int pg_counters_read(pg_counters *counters, int64_t *raw) {
    if (counters->only_group && pg_group_read(counters->only_group, raw)) {
        return PAPI_OK;
    }
    return counters->is_of_other_component ? pg_quirk_read(counters, raw)
                                           : counters->engine->read(counters, raw);
}

static inline int pg_counters_reset(pg_counters *counters, bool was_just_read) {
    return counters->engine->reset(counters, was_just_read);
}

/* They have stopped even if it fails. */
PG_QUICK int pg_counters_stop(pg_counters *counters, int64_t *raw) {
    pg_group *group = counters->only_group;
    int status = group && pg_group_switch(group, false) == 0 && pg_group_read(group, raw)
                     ? PAPI_OK
                     : counters->engine->stop(counters, raw);
    pg_counters_mark(counters, false);
    return status;
}

/* Points `readings` at the raw values of `count` terms. `first` numbers the terms of the plan's
 * events in order. */
void pg_counters_locate(const pg_counters *counters, bool multiplex, size_t first, size_t count,
                        const int64_t **readings);
/* Computes the values of the plan's events from figures of these counters. */
int pg_counters_evaluate(pg_counters *counters, const pg_plan *plan, const int64_t *raw,
                         int64_t *values);

static inline int pg_counters_fail(const pg_counters *counters, int status, const char *call,
                                   papigen_error *error) {
    return pg_explain_failure(&counters->failure, status, call, error);
}

/* Whether their owner must release them once they have nothing to count. */
static inline bool pg_counters_must_close(const pg_counters *counters) {
    return !counters->is_kept || (counters->needs_revival && counters->engine != &pg_kernel_engine);
}

#endif
