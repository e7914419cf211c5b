#include "counting/counters.h"

#include "base/descriptors.h"
#include "counting/diagnosis.h"

#include <stdlib.h>

/* A plan goes to the first engine that accepts it. The last two together accept every plan. */
#define ENGINES(X)                                                                                 \
    X(pg_simulator_engine)                                                                         \
    X(pg_socket_engine) X(pg_kernel_engine) X(pg_libpapi_engine) X(pg_component_engine)

#define DECLARE(engine) extern const pg_engine engine;
#define ADDRESS(engine) &engine,
ENGINES(DECLARE)
static const pg_engine *const engines[] = {ENGINES(ADDRESS)};

/* All counters that are built, from the oldest to the newest. */
static pg_counters *oldest, *newest;
static size_t cached_descriptors; /* of the counters that may stay open while idle */

static void release(pg_counters *counters, bool is_inherited) {
    if (!counters->engine) {
        return;
    }
    cached_descriptors -= counters->may_stay_open ? counters->descriptors : 0;
    counters->engine->close(counters, is_inherited);
    if (counters->is_running) {
        pg_counters_mark(counters, false);
    }
    *(counters->previous ? &counters->previous->next : &oldest) = counters->next;
    *(counters->next ? &counters->next->previous : &newest) = counters->previous;
    free(counters->raw);
    *counters =
        (pg_counters){.release_if_idle = counters->release_if_idle, .owner = counters->owner};
}

void pg_counters_release(pg_counters *counters) {
    release(counters, false);
}

static void release_thread(void) {
    for (pg_counters *counters = oldest, *next = NULL; counters; counters = next) {
        next = counters->next;
        if (counters->thread == pg_thread_serial()) {
            release(counters, false);
        }
    }
}

static void release_inherited(void) {
    while (oldest) {
        release(oldest, true);
    }
}

bool pg_libpapi_counts_here(void) {
    const pg_counters *counters = oldest;
    while (counters && !(counters->thread == pg_thread_serial() && counters->is_running &&
                         counters->engine->uses_libpapi && !counters->counts_others)) {
        counters = counters->next;
    }
    return counters != NULL;
}

bool pg_counters_have_room(size_t descriptors) {
    for (const pg_counters *counters = oldest; counters; counters = counters->next) {
        descriptors += counters->descriptors;
    }
    size_t quarter = pg_descriptors_allowance();
    return descriptors <= quarter + quarter / 3 && pg_descriptors_lowest_free() < 2 * quarter;
}

/* Returns false if no counters are idle. The owner may release its other counters too. */
static bool release_oldest_idle(void) {
    const pg_counters *counters = oldest;
    while (counters && !(counters->may_stay_open && counters->descriptors > 0 &&
                         counters->release_if_idle(counters->owner))) {
        counters = counters->next;
    }
    return counters != NULL;
}

/* Lets new counters stay open while idle. Closes older idle counters if file descriptors run out.
 */
static void try_to_cache(pg_counters *counters) {
    size_t allowance = pg_descriptors_allowance();
    while (counters->descriptors <= allowance &&
           cached_descriptors + counters->descriptors > allowance && release_oldest_idle()) {
    }
    counters->may_stay_open =
        counters->descriptors == 0 || cached_descriptors + counters->descriptors <= allowance;
    cached_descriptors += counters->may_stay_open ? counters->descriptors : 0;
}

static size_t add_term(pg_counters *counters, const pg_event *term, const pg_event *needed_by) {
    size_t index = 0;
    while (index < counters->term_count &&
           (counters->terms[index].event->counted_code != term->counted_code ||
            !pg_events_are_alike(counters->terms[index].event, term))) {
        index++;
    }
    if (index == counters->term_count) {
        counters->terms[counters->term_count++] = (pg_term){.event = term, .needed_by = needed_by};
    }
    return index;
}

/* Makes one allocation for the counters' arrays and the engine's state, and fills in the terms. */
static bool list_terms(const pg_engine *engine, pg_counters *counters, const pg_plan *plan) {
    size_t capacity = 1;
    for (size_t i = 0; i < plan->count; i++) {
        capacity += plan->events[i]->term_count;
    }
    size_t raw_count = capacity * pg_values_per_term(plan->multiplex);
    size_t term_size = sizeof(pg_term) + sizeof(size_t) + engine->term_state_size;
    counters->raw =
        calloc(1, 2 * raw_count * sizeof(int64_t) + capacity * term_size + engine->state_size);
    if (!counters->raw) {
        return false;
    }
    counters->scratch = &counters->raw[raw_count];
    counters->terms = (void *)&counters->scratch[raw_count];
    counters->term_indexes = (void *)&counters->terms[capacity];
    counters->state = &counters->term_indexes[capacity];
    counters->needs_no_evaluation = !plan->multiplex;
    size_t *index = counters->term_indexes;
    for (size_t i = 0; i < plan->count; i++) {
        const pg_event *event = plan->events[i];
        bool is_whole = counters->has_whole_events;
        for (size_t term = 0; term < (is_whole ? 1 : event->term_count); term++) {
            *index++ = add_term(counters, is_whole ? event : event->terms[term], event);
        }
        counters->needs_no_evaluation &= index[-1] == i && (is_whole || !event->formula);
    }
    return true;
}

static int open_with(const pg_engine *engine, pg_counters *counters, const pg_plan *plan,
                     pg_refusal *refusal, const char *call, papigen_error *error) {
    static pg_hooks hooks = {.level = PG_COUNTERS,
                             .thread_exit = release_thread,
                             .thread_gone = release_thread,
                             .after_fork = release_inherited};
    pg_hooks_add(&hooks);
    *refusal = (pg_refusal){0};
    counters->has_whole_events = engine->uses_libpapi && plan->engine != PG_BEST_ENGINE;
    if (!list_terms(engine, counters, plan)) {
        return pg_fail_memory(error, call);
    }
    counters->engine = engine;
    counters->counts_process = plan->process && !engine->uses_libpapi;
    counters->thread = counters->counts_process ? 0 : pg_thread_serial();
    counters->is_multiplexed = plan->multiplex;
    counters->counts_others = plan->attach || plan->has_cpu || plan->process;
    counters->previous = newest;
    *(newest ? &newest->next : &oldest) = counters;
    newest = counters;
    int status = engine->open(counters, plan, refusal, call, error);
    if (status != PAPI_OK) {
        pg_counters_release(counters);
    }
    return status;
}

static const pg_engine *choose_engine(const pg_plan *plan, bool needs_libpapi) {
    const pg_engine *const *engine = engines;
    while ((needs_libpapi && !(*engine)->uses_libpapi) || !(*engine)->accepts(plan)) {
        engine++;
    }
    return *engine;
}

/* Distinguishes an event that does not fit beside the others from one that cannot be counted. */
static bool counts_alone(const pg_engine *engine, const pg_plan *plan, const pg_event *event) {
    pg_plan alone = *plan;
    alone.events = &event;
    alone.count = 1;
    alone.is_trial = true;
    pg_counters trial = {0};
    pg_refusal refusal;
    int status = open_with(engine, &trial, &alone, &refusal, "", NULL);
    pg_counters_release(&trial);
    return status == PAPI_OK;
}

static int build_with(const pg_engine *engine, pg_counters *counters, const pg_plan *plan,
                      const char *call, papigen_error *error) {
    if (engine->check && plan->engine != PG_LIBPAPI_AS_IT_IS) {
        int status = engine->check(plan, call, error);
        if (status != PAPI_OK) {
            return status;
        }
    }
    pg_refusal refusal;
    int status = open_with(engine, counters, plan, &refusal, call, error);
    while (status == PAPI_ECOUNT && release_oldest_idle()) {
        status = open_with(engine, counters, plan, &refusal, call, error);
    }
    if (status == PAPI_OK || (!refusal.event && !refusal.option)) {
        return status;
    }
    bool fits_alone = refusal.event && plan->count > 1 && counts_alone(engine, plan, refusal.event);
    return pg_explain_refusal(plan, &refusal, fits_alone, status, call, error);
}

int pg_counters_build(pg_counters *counters, const pg_plan *plan, const char *call,
                      papigen_error *error) {
    pg_counters_release(counters);
    int status = pg_plan_check(plan, call, error);
    if (status != PAPI_OK) {
        return status;
    }
    const pg_engine *engine = choose_engine(plan, plan->engine == PG_LIBPAPI_AS_IT_IS);
    bool is_second_choice =
        !engine->uses_libpapi && plan->engine == PG_LIBPAPI_IF_SOUND && !pg_is_simulated();
    if (!is_second_choice ||
        build_with(choose_engine(plan, true), counters, plan, call, NULL) != PAPI_OK) {
        status = build_with(engine, counters, plan, call, error);
    }
    if (status == PAPI_OK && counters->release_if_idle && !counters->counts_process) {
        try_to_cache(counters);
    }
    return status;
}

int pg_plan_try(const pg_plan *plan, const char *call, papigen_error *error) {
    pg_counters trial = {0};
    pg_plan tried = *plan;
    tried.is_trial = true;
    int status = pg_counters_build(&trial, &tried, call, error);
    pg_counters_release(&trial);
    return status;
}

int pg_event_try(const pg_event *event, const char *call, papigen_error *error) {
    return pg_plan_try(&(pg_plan){.events = &event, .count = 1}, call, error);
}

int pg_counters_prepare(pg_counters *counters, const pg_plan *plan, const char *call,
                        papigen_error *error) {
    if (pg_counters_share_pmu(counters)) {
        pg_yield_counters();
    }
    /* The kernel schedules pinned groups from the oldest to the newest. If other counters use the
     * PMU, reopen these as the newest, so that they cannot displace the ones that run. */
    if (counters->thread != pg_thread_serial() || counters->must_reopen ||
        pg_counters_share_pmu(counters)) {
        int status = pg_counters_build(counters, plan, call, error);
        if (status != PAPI_OK) {
            return status;
        }
    }
    if (pg_counters_share_pmu(counters)) {
        pg_yield_counters();
    }
    /* If others still use the PMU, there may be no hardware counters left for these. */
    counters->must_verify_start |= pg_counters_share_pmu(counters);
    return PAPI_OK;
}

void pg_counters_locate(const pg_counters *counters, bool multiplex, size_t first, size_t count,
                        const int64_t **readings) {
    size_t width = pg_values_per_term(multiplex);
    for (size_t i = 0; i < count * width; i++) {
        readings[i] = &counters->raw[counters->term_indexes[first + i / width] * width + i % width];
    }
}

int pg_counters_evaluate(pg_counters *counters, const pg_plan *plan, const int64_t *raw,
                         int64_t *values) {
    size_t width = pg_values_per_term(counters->is_multiplexed);
    const size_t *index = counters->term_indexes;
    int status = PAPI_OK;
    for (size_t i = 0; i < plan->count && status == PAPI_OK; i++) {
        const pg_event *event = plan->events[i];
        int64_t own[PG_MAX_TERMS * PG_MULTIPLEXED_VALUES];
        if (counters->has_whole_events) {
            values[i] = raw[*index++];
            continue;
        }
        for (size_t term = 0; term < event->term_count; term++) {
            memcpy(&own[term * width], &raw[*index++ * width], width * sizeof *own);
        }
        status =
            pg_event_value(event, own, counters->is_multiplexed, &values[i], &counters->failure);
    }
    return status;
}
