/* Starting, reading and stopping a set. Only a start that must build counters takes the lock. */
#define _GNU_SOURCE
#include "sets/set.h"

#include <string.h>

PG_QUICK int run(pg_set *set, const char *call, papigen_error *error) {
    set->starter = pg_thread_pointer();
    set->lost_its_thread = false;
    return pg_counters_start(&set->counters, call, error);
}

static int prepare(pg_set *set, const char *call, papigen_error *error) {
    if (set->counters.is_running) {
        bool is_here = set->starter == pg_thread_pointer() || set->counters.counts_process;
        return pg_fail(error, PAPI_EISRUN, call, "Stop it first, or use another set.",
                       "the set is already running%s", is_here ? "" : " on another thread");
    }
    if (!set->plan.count) {
        return pg_fail(error, PAPI_EINVAL, call, "Add an event first.", "the set is empty");
    }
    return pg_counters_prepare(&set->counters, &set->plan, call, error);
}

/* For a set that has libpapi's engine only for its methods' sake, when libpapi is busy. */
static int run_on_best_engine(pg_set *set, const char *call, papigen_error *error) {
    pg_plan plan = set->plan;
    plan.engine = PG_BEST_ENGINE;
    pg_counters_release(&set->counters);
    int status = pg_counters_prepare(&set->counters, &plan, call, error);
    set->counters.must_reopen = status == PAPI_OK;
    return status == PAPI_OK ? run(set, call, error) : status;
}

static __attribute__((noinline)) int start_slowly(papigen_set handle, const char *call,
                                                  papigen_error *error) {
    pg_set *set = NULL;
    int status = pg_set_enter(handle, &set, call, error);
    if (status != PAPI_OK) {
        return status;
    }
    status = prepare(set, call, error);
    if (status == PAPI_OK && pg_counters_are_ready(&set->counters)) {
        pg_leave(); /* first, or waking the next in line for the lock would be counted */
        status = run(set, call, error);
        pg_handle_let_go(pg_handle_slot(&pg_sets, handle), handle);
        return status;
    }
    if (status == PAPI_OK && (status = run(set, call, error)) == PAPI_EISRUN &&
        set->counters.has_whole_events) {
        status = run_on_best_engine(set, call, error);
    }
    if (!set->counters.is_running && pg_counters_must_close(&set->counters)) {
        pg_counters_release(&set->counters);
    }
    pg_set_leave(handle);
    return status;
}

PG_INLINED int papigen_start(papigen_set set, papigen_error *error) {
    const char *call = "start";
    pg_slot *slot = pg_handle_hold(&pg_sets, set);
    pg_set *held = slot ? pg_slot_object(slot) : NULL;
    bool is_ready = held && !held->counters.is_running && held->plan.count > 0 &&
                    pg_counters_are_ready(&held->counters);
    int status = is_ready ? run(held, call, error) : PAPI_OK;
    if (slot) {
        pg_handle_let_go(slot, set);
    }
    return is_ready ? status : start_slowly(set, call, error);
}

static inline bool runs_here(const pg_set *set) {
    return atomic_load_explicit(&set->counters.is_running, memory_order_relaxed) &&
           (__builtin_expect(set->starter == pg_thread_pointer(), true) ||
            set->counters.counts_process);
}

int pg_set_refuse_floats(const pg_set *set, const char *cure, const char *call,
                         papigen_error *error) {
    for (size_t i = 0; i < set->plan.count; i++) {
        if (set->plan.events[i]->is_float) {
            return pg_fail_event(error, PAPI_EINVAL, call, set->plan.events[i]->name, cure,
                                 "its value is floating-point, and this call gives integers");
        }
    }
    return PAPI_OK;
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
    int status = pg_set_refuse_floats(set, "Use read_floats and stop_floats.", call, error);
    return status ? status : pg_fail_null(error, call, "values");
}

typedef enum reading { READ, STOP, ACCUMULATE } reading;

PG_QUICK int read_or_stop(pg_counters *counters, reading how, int64_t *raw) {
    return how == STOP ? pg_counters_stop(counters, raw) : pg_counters_read(counters, raw);
}

/* A failure leaves the caller's values as they were. */
static __attribute__((noinline)) int finish_reading(pg_set *set, reading how, int64_t *values) {
    pg_counters *counters = &set->counters;
    int status = pg_counters_evaluate(counters, &set->plan, counters->raw, set->scratch);
    if (status == PAPI_OK && how == ACCUMULATE) {
        status = pg_counters_reset(counters, true);
    }
    for (size_t i = 0; i < set->plan.count && status == PAPI_OK; i++) {
        bool adds = how == ACCUMULATE && set->plan.events[i]->kind != PG_LEVEL;
        uint64_t earlier = adds ? (uint64_t)values[i] : 0;
        values[i] = (int64_t)(earlier + (uint64_t)set->scratch[i]);
    }
    return status;
}

/* The sum of two intervals' quotients is not the quotient of both. */
static int check_addable(const pg_set *set, const int64_t *values, const char *call,
                         papigen_error *error) {
    for (size_t i = 0; i < set->plan.count; i++) {
        if (set->plan.events[i]->kind == PG_FORMULA && values[i] != 0) {
            return pg_fail_event(error, PAPI_EINVAL, call, set->plan.events[i]->name,
                                 "Accumulate its terms, or read it without a reset.",
                                 "its formula is not a sum, so its values cannot be added up");
        }
    }
    return PAPI_OK;
}

PG_QUICK int take(pg_set *set, reading how, int64_t *values, const char *call,
                  papigen_error *error) {
    pg_counters *counters = &set->counters;
    bool is_direct = how != ACCUMULATE && counters->needs_no_evaluation;
    int status = read_or_stop(counters, how, is_direct ? values : counters->raw);
    if (__builtin_expect(!is_direct, false) && status == PAPI_OK) {
        status = finish_reading(set, how, values);
    }
    return status == PAPI_OK ? PAPI_OK : pg_counters_fail(counters, status, call, error);
}

PG_QUICK void let_go(pg_slot *slot, papigen_set handle, reading how) {
    const pg_set *set = pg_slot_object(slot);
    bool must_close = how == STOP && pg_counters_must_close(&set->counters);
    pg_handle_let_go(slot, handle);
    if (must_close) {
        pg_set_close_idle(handle);
    }
}

PG_QUICK int take_counts(papigen_set handle, reading how, int64_t *values, size_t capacity,
                         const char *call, papigen_error *error) {
    pg_slot *slot = pg_handle_hold(&pg_sets, handle);
    if (!slot) {
        return pg_fail_stale_set(handle, call, error);
    }
    pg_set *set = pg_slot_object(slot);
    int status = PAPI_OK;
    if (__builtin_expect(
            runs_here(set) && capacity >= set->plan.count && values && !set->has_floats, true)) {
        status = how == ACCUMULATE ? check_addable(set, values, call, error) : PAPI_OK;
        status = status == PAPI_OK ? take(set, how, values, call, error) : status;
    } else {
        status = fail_unreadable(set, capacity, call, error);
    }
    let_go(slot, handle, how);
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
    return status == PAPI_OK ? papigen_get_real_cyc(cycles, error) : status;
}

int papigen_accum(papigen_set set, int64_t *values, size_t values_capacity, papigen_error *error) {
    return take_counts(set, ACCUMULATE, values, values_capacity, "accum", error);
}

PG_INLINED int papigen_stop(papigen_set set, int64_t *values, size_t values_capacity,
                            papigen_error *error) {
    return take_counts(set, STOP, values, values_capacity, "stop", error);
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
        status = pg_counters_reset(&held->counters, false);
        status = status ? pg_counters_fail(&held->counters, status, call, error) : PAPI_OK;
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
    for (size_t i = 0; floats && i < set->plan.count; i++) {
        if (set->plan.events[i]->is_float) {
            memcpy(&floats[i], &set->scratch[i], sizeof *floats);
        } else {
            floats[i] = (double)set->scratch[i];
        }
    }
    return pg_give_list(floats, set->plan.count, (void *)values, values_count, call, error);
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
    let_go(slot, handle, how);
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
    int component = pg_plan_component(&set->plan);
    const pg_engine *engine = set->counters.engine;
    int status = engine->write ? engine->write(&set->counters, &set->plan, values) : PAPI_ENOSUPP;
    if (status == PAPI_ENOSUPP || status == PAPI_ECMP) {
        return pg_fail(error, status, call, "Reset the set, and add the offset yourself.",
                       "the %s component cannot set counts", pg_component(component)->name);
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
