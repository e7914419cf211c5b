/* Metrics for benchmark harnesses, which have the sums over many calls and no report. */
#include "base/metric.h"

#include <math.h>
#include <strings.h>

typedef struct counted {
    const char *const *events;
    size_t count;
} counted;

static const char *find_event(void *context, const char *name, size_t *term) {
    const counted *known = context;
    for (size_t i = 0; i < known->count; i++) {
        if (known->events[i] && strcasecmp(known->events[i], name) == 0) {
            *term = PG_FIRST_COUNT + i;
            return known->events[i];
        }
    }
    return NULL;
}

/* Whether the value changes when all terms are doubled. The terms are made up, and all differ, so
 * that counts of 0 cannot hide it. Doubling rounds nothing. */
static bool grows_with_calls(const pg_metric *metric) {
    double once[PG_MAX_FORMULA_STEPS] = {0}, twice[PG_MAX_FORMULA_STEPS] = {0};
    for (size_t i = 0; i < metric->term_count; i++) {
        double term = (double)metric->terms[i];
        once[i] = term * term + 1 / (term + 3);
        twice[i] = 2 * once[i];
    }
    return pg_formula_value(metric->formula, once) != pg_formula_value(metric->formula, twice);
}

int papigen_metric_per_call(const char *formula, const char *const *events, size_t events_count,
                            const int64_t *counts, size_t counts_count, int64_t calls,
                            int64_t elapsed_ns, double *value, bool *is_amount,
                            papigen_error *error) {
    const char *call = "metric_per_call";
    PG_REQUIRE(formula);
    PG_REQUIRE(value);
    PG_REQUIRE(is_amount);
    if (calls < 1 || counts_count != events_count || (events_count > 0 && !(events && counts))) {
        return pg_fail(error, PAPI_EINVAL, call, "Give one count for each event, and the calls.",
                       "there are %zu events, %zu counts and %lld calls", events_count,
                       counts_count, (long long)calls);
    }
    pg_metric metric;
    int status = pg_metric_read(&metric, "the metric", formula, find_event,
                                &(counted){events, events_count}, call, error);
    if (status != PAPI_OK) {
        return status;
    }
    double means[PG_MAX_FORMULA_STEPS] = {0};
    for (size_t i = 0; i < metric.term_count; i++) {
        size_t term = metric.terms[i];
        int64_t sum = term == PG_CALLS                        ? calls
                      : term == PG_WALL || term == PG_ELAPSED ? elapsed_ns
                                                              : counts[term - PG_FIRST_COUNT];
        means[i] = (double)sum / (double)calls;
    }
    *value = pg_formula_value(metric.formula, means);
    *value = isfinite(*value) ? *value : NAN;
    *is_amount = grows_with_calls(&metric);
    pg_metric_free(&metric);
    return PAPI_OK;
}
