#include "counting/counters.h"

#include "base/descriptors.h"
#include "counting/diagnosis.h"

#include <stdlib.h>

/* All that are built, from the oldest on. */
static pg_counters *oldest, *newest;
static size_t kept_descriptors;

static void release(pg_counters *counters, bool is_inherited) {
    if (!counters->engine) {
        return;
    }
    kept_descriptors -= counters->is_kept ? counters->descriptors : 0;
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

static void abandon_all(void) {
    while (oldest) {
        release(oldest, true);
    }
}

bool pg_libpapi_counts_here(void) {
    const pg_counters *counters = oldest;
    while (counters && !(counters->thread == pg_thread_serial() && counters->is_running &&
                         counters->engine == &pg_libpapi_engine && !counters->counts_others)) {
        counters = counters->next;
    }
    return counters != NULL;
}

/* Gives false if none is idle. An owner may release several at once. */
static bool release_oldest_idle(void) {
    const pg_counters *counters = oldest;
    while (counters && !(counters->is_kept && counters->descriptors > 0 &&
                         counters->release_if_idle(counters->owner))) {
        counters = counters->next;
    }
    return counters != NULL;
}

/* Those who count now come before those who did once. */
static void try_to_keep(pg_counters *counters) {
    size_t allowance = pg_descriptors_allowance();
    while (counters->descriptors <= allowance &&
           kept_descriptors + counters->descriptors > allowance && release_oldest_idle()) {
    }
    counters->is_kept =
        counters->descriptors == 0 || kept_descriptors + counters->descriptors <= allowance;
    kept_descriptors += counters->is_kept ? counters->descriptors : 0;
}

static size_t add_term(pg_counters *counters, const pg_event *term, const pg_event *wanted_for) {
    size_t place = 0;
    while (place < counters->term_count &&
           (counters->terms[place].event->counted_code != term->counted_code ||
            !pg_events_are_alike(counters->terms[place].event, term))) {
        place++;
    }
    if (place == counters->term_count) {
        counters->terms[counters->term_count++] =
            (pg_term){.event = term, .wanted_for = wanted_for};
    }
    return place;
}

static bool list_terms(pg_counters *counters, const pg_plan *plan) {
    size_t room = 1;
    for (size_t i = 0; i < plan->count; i++) {
        room += plan->events[i]->term_count;
    }
    size_t raw = room * pg_values_per_term(plan->multiplex);
    counters->raw =
        calloc(1, 2 * raw * sizeof(int64_t) + room * (sizeof(pg_term) + sizeof(size_t)));
    if (!counters->raw) {
        return false;
    }
    counters->spare = &counters->raw[raw];
    counters->terms = (void *)&counters->spare[raw];
    counters->term_indexes = (void *)&counters->terms[room];
    counters->is_plain = !plan->multiplex;
    size_t *place = counters->term_indexes;
    for (size_t i = 0; i < plan->count; i++) {
        const pg_event *event = plan->events[i];
        bool is_whole = counters->has_own_events;
        for (size_t term = 0; term < (is_whole ? 1 : event->term_count); term++) {
            *place++ = add_term(counters, is_whole ? event : event->terms[term], event);
        }
        counters->is_plain &= place[-1] == i && (is_whole || !event->formula);
    }
    return true;
}

static int open_with(const pg_engine *engine, pg_counters *counters, const pg_plan *plan,
                     pg_refusal *refusal, const char *call, papigen_error *error) {
    static pg_hooks hooks = {.level = PG_COUNTERS,
                             .thread_exit = release_thread,
                             .thread_gone = release_thread,
                             .after_fork = abandon_all};
    pg_hooks_add(&hooks);
    *refusal = (pg_refusal){0};
    counters->has_own_events = engine == &pg_libpapi_engine && plan->engine != PG_BEST_ENGINE;
    if (!list_terms(counters, plan)) {
        return pg_fail_memory(error, call);
    }
    counters->engine = engine;
    counters->is_shared = plan->process && engine == &pg_kernel_engine;
    counters->thread = counters->is_shared ? 0 : pg_thread_serial();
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

static const pg_engine *choose_engine(const pg_plan *plan) {
    bool is_kernels = pg_component(pg_plan_component(plan))->is_perf_events &&
                      (plan->count > 0 || !pg_why_libpapi_counts());
    for (size_t i = 0; i < plan->count; i++) {
        is_kernels &= pg_kernel_counts(plan->events[i]);
    }
    return is_kernels && plan->engine != PG_LIBPAPI_AS_IT_IS ? &pg_kernel_engine
                                                             : &pg_libpapi_engine;
}

/* Tells an event that does not fit from one that does not count. */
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
    if (engine == &pg_libpapi_engine && plan->engine != PG_LIBPAPI_AS_IT_IS) {
        int status = pg_libpapi_vouch(plan, call, error);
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
    bool is_crowded = refusal.event && plan->count > 1 && counts_alone(engine, plan, refusal.event);
    return pg_explain_refusal(plan, &refusal, is_crowded, status, call, error);
}

int pg_counters_build(pg_counters *counters, const pg_plan *plan, const char *call,
                      papigen_error *error) {
    pg_counters_release(counters);
    int status = pg_plan_check(plan, call, error);
    if (status != PAPI_OK) {
        return status;
    }
    const pg_engine *engine = choose_engine(plan);
    bool is_second_choice = engine == &pg_kernel_engine && plan->engine == PG_LIBPAPI_IF_SOUND;
    if (!is_second_choice ||
        build_with(&pg_libpapi_engine, counters, plan, call, NULL) != PAPI_OK) {
        status = build_with(engine, counters, plan, call, error);
    }
    if (status == PAPI_OK && counters->release_if_idle && !counters->is_shared) {
        try_to_keep(counters);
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

static bool shares_pmu(const pg_counters *counters) {
    return counters->pmu_users && *counters->pmu_users > 0;
}

int pg_counters_prepare(pg_counters *counters, const pg_plan *plan, const char *call,
                        papigen_error *error) {
    if (shares_pmu(counters)) {
        pg_yield_counters();
    }
    /* The kernel serves pinned groups from the oldest on, so these must be the newest, or they
     * could take the counters of those that are running. */
    if (counters->thread != pg_thread_serial() || counters->needs_new_descriptors ||
        shares_pmu(counters)) {
        int status = pg_counters_build(counters, plan, call, error);
        if (status != PAPI_OK) {
            return status;
        }
    }
    if (shares_pmu(counters)) {
        pg_yield_counters();
    }
    /* That has the start check that they got theirs. */
    counters->needs_revival |= shares_pmu(counters);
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
    const size_t *place = counters->term_indexes;
    int status = PAPI_OK;
    for (size_t i = 0; i < plan->count && status == PAPI_OK; i++) {
        const pg_event *event = plan->events[i];
        int64_t its[PG_MAX_TERMS * PG_MULTIPLEXED_VALUES];
        if (counters->has_own_events) {
            values[i] = raw[*place++];
            continue;
        }
        for (size_t term = 0; term < event->term_count; term++) {
            memcpy(&its[term * width], &raw[*place++ * width], width * sizeof *its);
        }
        status =
            pg_event_value(event, its, counters->is_multiplexed, &values[i], &counters->failure);
    }
    return status;
}
