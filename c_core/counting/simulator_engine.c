/* The engine of a simulated program: a count is the difference of two of Callgrind's totals. */
#define _GNU_SOURCE
#include "counting/engine.h"
#include "events/simulated.h"

#include <errno.h>

typedef struct simulator {
    pg_simulated_totals baseline, latest;
    int process; /* or 0 for the calling thread */
    bool from_exec;
    int64_t offsets[]; /* for each term, what was written to it */
} simulator;

static bool accepts(const pg_plan *plan) {
    return pg_is_simulated() && pg_component(pg_plan_component(plan))->is_cpu;
}

static int check(const pg_plan *plan, const char *call, papigen_error *error) {
    if (plan->attach || plan->inherit || pg_plan_granularity(plan) != PAPI_GRN_THR) {
        return pg_fail(error, PAPI_ENOSUPP, call, "Use thread scope or process scope.",
                       "the simulator counts only the calling thread, or a whole process");
    }
    int domain = pg_plan_domain(plan);
    for (size_t i = 0; i < plan->count; i++) {
        const pg_event *event = plan->events[i];
        for (size_t term = 0; term < event->term_count; term++) {
            if (pg_counts_in_kernel(event->terms[term], domain)) {
                return pg_fail_event(error, PAPI_ENOSUPP, call, event->name,
                                     "Count in the user domain.",
                                     "the simulator does not run the kernel's code");
            }
        }
    }
    return PAPI_OK;
}

static int take_totals(pg_counters *counters, pg_simulated_totals *totals) {
    const simulator *state = counters->state;
    int why = state->process ? pg_simulated_process(state->process, state->from_exec, totals)
                             : pg_simulated_thread(totals);
    counters->failure = (pg_failure){.kind = PG_SIMULATOR_SILENT, .detail = why};
    return why == 0 ? PAPI_OK : why == ESRCH ? PAPI_EINVAL : PAPI_ESYS;
}

static int open_counters(pg_counters *counters, const pg_plan *plan, pg_refusal *refusal,
                         const char *call, papigen_error *error) {
    (void)refusal, (void)call, (void)error;
    simulator *state = counters->state;
    state->process = plan->process;
    state->from_exec = plan->from_exec;
    return PAPI_OK;
}

static void close_counters(pg_counters *counters, bool is_inherited) {
    (void)counters, (void)is_inherited;
}

static int reset(pg_counters *counters, bool was_just_read) {
    simulator *state = counters->state;
    pg_hide_from_simulator();
    int status = was_just_read ? PAPI_OK : take_totals(counters, &state->latest);
    if (status == PAPI_OK) {
        state->baseline = state->latest;
        memset(state->offsets, 0, counters->term_count * sizeof *state->offsets);
    }
    pg_show_to_simulator();
    return status;
}

static int start(pg_counters *counters, const char *call, papigen_error *error) {
    int status = reset(counters, false);
    return status ? pg_explain_failure(&counters->failure, status, call, error) : PAPI_OK;
}

static int subtract(pg_counters *counters, int64_t *raw) {
    const simulator *state = counters->state;
    const int64_t *now = state->latest.counts, *before = state->baseline.counts;
    if (state->latest.losses != state->baseline.losses || now[PG_FETCHES] < before[PG_FETCHES]) {
        counters->failure = (pg_failure){.kind = PG_SIMULATOR_LOST};
        return PAPI_ECLOST;
    }
    /* Nothing is multiplexed, and times of 0 leave a count unscaled. */
    size_t width = pg_values_per_term(counters->is_multiplexed);
    memset(raw, 0, counters->term_count * width * sizeof *raw);
    for (size_t term = 0; term < counters->term_count; term++) {
        const int8_t *weights = counters->terms[term].event->simulated->weights;
        raw[term * width] = state->offsets[term];
        for (size_t i = 0; i < PG_SIMULATED_COUNTS; i++) {
            raw[term * width] += weights[i] * (now[i] - before[i]);
        }
    }
    return PAPI_OK;
}

static int read_counters(pg_counters *counters, int64_t *raw) {
    pg_hide_from_simulator();
    simulator *state = counters->state;
    int64_t before = state->latest.counts[PG_FETCHES];
    int status = take_totals(counters, &state->latest);
    /* Some instructions lie between any two reads, unless Callgrind is keeping them apart. */
    if (status == PAPI_OK && !state->process && state->latest.counts[PG_FETCHES] == before) {
        counters->failure = (pg_failure){.kind = PG_IN_SIMULATED_HANDLER};
        status = PAPI_ENOSUPP;
    }
    status = status ? status : subtract(counters, raw);
    pg_show_to_simulator();
    return status;
}

static int write_counters(pg_counters *counters, const pg_plan *plan, const int64_t *values) {
    int status = counters->needs_no_evaluation ? reset(counters, false) : PAPI_ENOSUPP;
    if (status == PAPI_OK) {
        memcpy(((simulator *)counters->state)->offsets, values, plan->count * sizeof *values);
    }
    return status;
}

const pg_engine pg_simulator_engine = {
    .accepts = accepts,
    .check = check,
    .open = open_counters,
    .close = close_counters,
    .start = start,
    .read = read_counters,
    .reset = reset,
    .stop = read_counters,
    .write = write_counters,
    .state_size = sizeof(simulator),
    .term_state_size = sizeof(int64_t),
};
