/* Counters are built from a plan by the engine that suits it, on the thread that will start them.
 */
#ifndef PG_COUNTING_COUNTERS_H
#define PG_COUNTING_COUNTERS_H

#include "base/lock.h"
#include "counting/engine.h"
#include "counting/software_reads.h"

/* These need the lock. */

/* Releases any earlier counters, then builds the whole plan or explains why it cannot. */
int pg_counters_build(pg_counters *counters, const pg_plan *plan, const char *call,
                      papigen_error *error);
/* These test whether a plan or an event can be counted, and keep nothing open. */
int pg_plan_try(const pg_plan *plan, const char *call, papigen_error *error);
int pg_event_try(const pg_event *event, const char *call, papigen_error *error);
/* Builds the counters, unless the existing ones can start on this thread. */
int pg_counters_prepare(pg_counters *counters, const pg_plan *plan, const char *call,
                        papigen_error *error);
/* Any thread may call this, on counters in any state. */
void pg_counters_release(pg_counters *counters);
/* Tells whether counters would still take at most a third of the descriptors with this many more,
 * and whether half of the descriptors seem to be free. */
bool pg_counters_have_room(size_t descriptors);
/* Tells whether a libpapi event set is counting this thread. */
bool pg_libpapi_counts_here(void);

/* Only the thread that built the counters may call the functions below. If the counters count a
 * process, any one thread at a time may. */

/* Tells whether these counters would compete for the PMU with others that run on this thread. */
static inline bool pg_counters_share_pmu(const pg_counters *counters) {
    return counters->pmu_users && *counters->pmu_users > 0;
}

/* Tells whether the counters can start without the lock and without pg_counters_prepare. */
static inline bool pg_counters_are_ready(const pg_counters *counters) {
    return counters->thread == pg_thread_serial() && !counters->engine->uses_libpapi &&
           !counters->must_reopen && !pg_counters_share_pmu(counters);
}

static inline void pg_counters_mark(pg_counters *counters, bool is_running) {
    atomic_store_explicit(&counters->is_running, is_running, memory_order_release);
    if (counters->pmu_users) {
        *counters->pmu_users += is_running ? 1 : -1;
    }
}

/* The counters must be ready, or the caller must still hold the lock under which it prepared them.
 */
PG_QUICK int pg_counters_start(pg_counters *counters, const char *call, papigen_error *error) {
    pg_group *group = counters->must_verify_start ? NULL : counters->fast_group;
    pg_counters_mark(counters, true);
    if (group && (pg_group_set_baseline(group), pg_group_switch(group, true) == 0)) {
        return PAPI_OK;
    }
    int status = counters->engine->start(counters, call, error);
    if (status != PAPI_OK) {
        pg_counters_mark(counters, false);
    }
    return status;
}

/* The functions below need no lock. They return a status that pg_counters_fail explains. */

PG_QUICK int pg_counters_read(pg_counters *counters, int64_t *raw) {
    if (counters->fast_group && pg_group_read(counters->fast_group, true, raw)) {
        return PAPI_OK;
    }
    return counters->engine->read(counters, raw);
}

static inline int pg_counters_reset(pg_counters *counters, bool was_just_read) {
    return counters->engine->reset(counters, was_just_read);
}

/* The counters stop even if this fails. */
PG_QUICK int pg_counters_stop(pg_counters *counters, int64_t *raw) {
    pg_group *group = counters->fast_group;
    int status = group && pg_group_switch(group, false) == 0 && pg_group_read(group, false, raw)
                     ? PAPI_OK
                     : counters->engine->stop(counters, raw);
    pg_counters_mark(counters, false);
    return status;
}

/* Points `readings` at the raw values of `count` terms. `first` numbers the terms of the plan's
 * events in order. */
void pg_counters_locate(const pg_counters *counters, bool multiplex, size_t first, size_t count,
                        const int64_t **readings);
/* Computes the values of the plan's events from the counters' raw values. */
int pg_counters_evaluate(pg_counters *counters, const pg_plan *plan, const int64_t *raw,
                         int64_t *values);

static inline int pg_counters_fail(const pg_counters *counters, int status, const char *call,
                                   papigen_error *error) {
    return pg_explain_failure(&counters->failure, status, call, error);
}

/* Tells whether the owner must release the counters as soon as they are idle. */
static inline bool pg_counters_must_close(const pg_counters *counters) {
    return !counters->may_stay_open || counters->is_broken;
}

#endif
