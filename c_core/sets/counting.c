/* Starting, reading and stopping a set. Only starting takes the lock. */
#define _GNU_SOURCE
#include "sets/set.h"

#include "counting/diagnosis.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* Tells living threads apart, where the compiler allows without a call. */
static inline void *this_thread(void) {
#if __GNUC__ >= 11 && (defined(__x86_64__) || defined(__aarch64__))
    return __builtin_thread_pointer();
#else
    return (void *)pthread_self();
#endif
}

static int start(pg_set *set, const char *call, papigen_error *error) {
    if (set->counters.is_running) {
        bool is_here = set->starter == this_thread();
        return pg_fail(error, PAPI_EISRUN, call, "Stop it first, or use another set.",
                       "the set is already running%s", is_here ? "" : " on another thread");
    }
    if (!set->plan.count) {
        return pg_fail(error, PAPI_EINVAL, call, "Add an event first.", "the set is empty");
    }
    if (!set->plan.attach && !set->plan.has_cpu) {
        pg_yield_counters();
    }
    /* Counters count the thread that built them. Inherited ones also keep earlier children, and
     * multiplexed ones would be scaled by the turns of earlier runs. */
    if (set->counters.thread != pg_thread_serial() || set->turns) {
        int status = pg_set_build(set, &set->plan, call, error);
        if (status != PAPI_OK) {
            return status;
        }
        memset(set->baseline, 0, set->plan.count * sizeof *set->baseline);
        pg_turns_clear(set->turns);
    }
    set->starter = this_thread();
    set->lost_its_thread = false;
    return pg_counters_start(&set->counters, call, error);
}

int papigen_start(papigen_set set, papigen_error *error) {
    pg_set *held = NULL;
    int status = pg_set_enter(set, &held, "start", error);
    if (status == PAPI_OK) {
        status = start(held, "start", error);
        pg_set_leave(set);
    }
    return status;
}

static inline bool runs_here(const pg_set *set) {
    return atomic_load_explicit(&set->counters.is_running, memory_order_relaxed) &&
           set->starter == this_thread();
}

static int fail_not_here(const pg_set *set, const char *call, papigen_error *error) {
    if (set->counters.is_running) {
        return pg_fail(error, PAPI_EINVAL, call,
                       "Make this call on that thread. Only closing works from any thread.",
                       "the set was started on another thread, which is the one that it counts");
    }
    return pg_fail(error, PAPI_ENOTRUN, call, "Start it first.", "the set is not running%s",
                   set->lost_its_thread ? ", because the thread that started it has ended" : "");
}

static __attribute__((noinline)) int fail_unreadable(const pg_set *set, size_t capacity,
                                                     const char *call, papigen_error *error) {
    if (!runs_here(set)) {
        return fail_not_here(set, call, error);
    }
    if (capacity < set->plan.count) {
        return pg_fail(error, PAPI_EBUF, call, "Pass room for one count for each event.",
                       "the buffer has room for %zu counts, and the set has %zu events", capacity,
                       set->plan.count);
    }
    for (size_t i = 0; i < set->plan.count; i++) {
        if (set->plan.events[i]->is_float) {
            return pg_fail_event(error, PAPI_EINVAL, call, set->plan.events[i]->name,
                                 "Use read_floats and stop_floats.",
                                 "its value is floating-point, and this call gives integers");
        }
    }
    return pg_fail_null(error, call, "values");
}

typedef enum reading { READ, STOP, ACCUMULATE } reading;

static inline int explain(int status, const char *call, papigen_error *error) {
    return status == PAPI_OK ? PAPI_OK : pg_fail_status(error, status, call);
}

static int read_watched(pg_set *set, reading how, const char *call, papigen_error *error) {
    pg_turns_watch(set->turns);
    int status = how == STOP ? pg_counters_stop(&set->counters, set->scratch)
                             : pg_counters_read(&set->counters, set->scratch);
    pg_turns_watch(NULL);
    return explain(status, call, error);
}

/* Counts from zero again, after read_watched. */
static int reset_watched(pg_set *set, const char *call, papigen_error *error) {
    pg_turns_reset(set->turns);
    if (!set->plan.inherit) {
        return explain(pg_papi.PAPI_reset(set->counters.number), call, error);
    }
    memcpy(set->baseline, set->scratch, set->plan.count * sizeof *set->baseline);
    return PAPI_OK;
}

static __attribute__((noinline)) int take_watched(pg_set *set, reading how, int64_t *values,
                                                  const char *call, papigen_error *error) {
    int status = read_watched(set, how, call, error);
    if (status == PAPI_OK) {
        status = pg_turns_check(set->turns, &set->plan, call, error);
    }
    for (size_t i = 0; i < set->plan.count && status == PAPI_OK; i++) {
        uint64_t earlier = how == ACCUMULATE ? (uint64_t)values[i] : 0;
        values[i] = (int64_t)(earlier + (uint64_t)(set->scratch[i] - set->baseline[i]));
    }
    return status == PAPI_OK && how == ACCUMULATE ? reset_watched(set, call, error) : status;
}

static inline __attribute__((always_inline)) int take(pg_set *set, reading how, int64_t *values,
                                                      const char *call, papigen_error *error) {
    if (__builtin_expect(set->turns != NULL, false)) {
        return take_watched(set, how, values, call, error);
    }
    if (how == ACCUMULATE) {
        return explain(pg_papi.PAPI_accum(set->counters.number, (long long *)values), call, error);
    }
    return explain(how == STOP ? pg_counters_stop(&set->counters, values)
                               : pg_counters_read(&set->counters, values),
                   call, error);
}

static inline __attribute__((always_inline)) int take_counts(papigen_set handle, reading how,
                                                             int64_t *values, size_t capacity,
                                                             const char *call,
                                                             papigen_error *error) {
    pg_slot *slot = pg_handle_hold(&pg_sets, handle);
    if (!slot) {
        return pg_fail_stale_set(handle, call, error);
    }
    pg_set *set = pg_slot_object(slot);
    int status = PAPI_OK;
    if (__builtin_expect(
            runs_here(set) && capacity >= set->plan.count && values && !set->has_floats, true)) {
        status = take(set, how, values, call, error);
    } else {
        status = fail_unreadable(set, capacity, call, error);
    }
    pg_handle_let_go(slot, handle);
    return status;
}

PG_INLINED int papigen_read(papigen_set set, int64_t *values, size_t values_capacity,
                            papigen_error *error) {
    return take_counts(set, READ, values, values_capacity, "read", error);
}

int papigen_read_ts(papigen_set set, int64_t *values, size_t values_capacity, int64_t *cycles,
                    papigen_error *error) {
    const char *call = "read_ts";
    PG_REQUIRE(cycles);
    int status = take_counts(set, READ, values, values_capacity, call, error);
    if (status == PAPI_OK) {
        *cycles = pg_papi.PAPI_get_real_cyc();
    }
    return status;
}

int papigen_accum(papigen_set set, int64_t *values, size_t values_capacity, papigen_error *error) {
    return take_counts(set, ACCUMULATE, values, values_capacity, "accum", error);
}

int papigen_stop(papigen_set set, int64_t *values, size_t values_capacity, papigen_error *error) {
    return take_counts(set, STOP, values, values_capacity, "stop", error);
}

static int reset(pg_set *set, const char *call, papigen_error *error) {
    if (!set->turns) {
        return explain(pg_papi.PAPI_reset(set->counters.number), call, error);
    }
    int status = read_watched(set, READ, call, error);
    if (status == PAPI_OK) {
        status = pg_turns_check_read(set->turns, call, error);
    }
    return status == PAPI_OK ? reset_watched(set, call, error) : status;
}

int papigen_reset(papigen_set set, papigen_error *error) {
    const char *call = "reset";
    pg_slot *slot = pg_handle_hold(&pg_sets, set);
    if (!slot) {
        return pg_fail_stale_set(set, call, error);
    }
    pg_set *held = pg_slot_object(slot);
    int status = PAPI_OK;
    if (runs_here(held)) {
        status = reset(held, call, error);
    } else if (held->counters.is_running) {
        status = fail_not_here(held, call, error);
    }
    pg_handle_let_go(slot, set);
    return status;
}

static int give_floats(pg_set *set, reading how, double **values, size_t *values_count,
                       const char *call, papigen_error *error) {
    if (!runs_here(set)) {
        return fail_not_here(set, call, error);
    }
    /* Reading comes first, so that allocating is not counted. */
    int status = take(set, how, set->scratch, call, error);
    if (status != PAPI_OK) {
        return status;
    }
    double *floats = pg_result_new(set->plan.count, sizeof *floats);
    if (!floats) {
        return pg_fail_memory(error, call);
    }
    for (size_t i = 0; i < set->plan.count; i++) {
        if (set->plan.events[i]->is_float) {
            memcpy(&floats[i], &set->scratch[i], sizeof *floats);
        } else {
            floats[i] = (double)set->scratch[i];
        }
    }
    *values = floats;
    *values_count = set->plan.count;
    return PAPI_OK;
}

static int take_floats(papigen_set handle, reading how, double **values, size_t *values_count,
                       const char *call, papigen_error *error) {
    PG_REQUIRE(values);
    PG_REQUIRE(values_count);
    pg_slot *slot = pg_handle_hold(&pg_sets, handle);
    if (!slot) {
        return pg_fail_stale_set(handle, call, error);
    }
    int status = give_floats(pg_slot_object(slot), how, values, values_count, call, error);
    pg_handle_let_go(slot, handle);
    return status;
}

int papigen_read_floats(papigen_set set, double **values, size_t *values_count,
                        papigen_error *error) {
    return take_floats(set, READ, values, values_count, "read_floats", error);
}

int papigen_stop_floats(papigen_set set, double **values, size_t *values_count,
                        papigen_error *error) {
    return take_floats(set, STOP, values, values_count, "stop_floats", error);
}

static int write_counts(pg_set *set, const int64_t *values, size_t count, const char *call,
                        papigen_error *error) {
    if (!runs_here(set) || count < set->plan.count || !values || set->has_floats) {
        return fail_unreadable(set, count, call, error);
    }
    /* libpapi reads one value for each of the component's counters. */
    const PAPI_component_info_t *component =
        pg_papi.PAPI_get_component_info(pg_plan_component(&set->plan));
    long long *padded = calloc(set->plan.count + (size_t)component->num_cntrs, sizeof *padded);
    if (!padded) {
        return pg_fail_memory(error, call);
    }
    memcpy(padded, values, set->plan.count * sizeof *padded);
    int status = pg_papi.PAPI_write(set->counters.number, padded);
    free(padded);
    if (status == PAPI_ENOSUPP || status == PAPI_ECMP) {
        return pg_fail(error, status, call, "Reset the set, and add the offset yourself.",
                       "the %s component cannot set counts", component->name);
    }
    return status == PAPI_OK ? PAPI_OK : pg_fail_status(error, status, call);
}

int papigen_write(papigen_set set, const int64_t *values, size_t values_count,
                  papigen_error *error) {
    pg_set *held = NULL;
    int status = pg_set_enter(set, &held, "write", error);
    if (status == PAPI_OK) {
        status = write_counts(held, values, values_count, "write", error);
        pg_set_leave(set);
    }
    return status;
}
