#include "selection/defaults.h"

#include "counting/counters.h"
#include "events/names.h"
#include "libpapi/session.h"

static bool has_usual_meaning(const pg_event *event) {
    return !event->is_encoded || !pg_is_inexact_branch_event(&event->encoding.request);
}

/* Keeps each of the names that counts along with those kept before it. */
static size_t keep_countable(const char *const *names, const pg_event **kept, const char *call,
                             papigen_error *error) {
    size_t count = 0;
    for (; *names; names++) {
        if (pg_event_find(*names, &kept[count], call, error) == PAPI_OK &&
            has_usual_meaning(kept[count]) &&
            pg_plan_try(&(pg_plan){.events = kept, .count = count + 1}, call, error) == PAPI_OK) {
            count++;
        }
    }
    return count;
}

int pg_default_events(const pg_event *events[PG_MAX_DEFAULT_EVENTS], size_t *count,
                      const char *call, papigen_error *error) {
    /* The presets for branches mean different things on different CPUs and releases of PAPI. */
    static const char *const hardware[] = {"PAPI_TOT_CYC", "PAPI_TOT_INS", "perf::BRANCHES",
                                           "perf::BRANCH-MISSES", NULL};
    static const char *const software[] = {"perf::TASK-CLOCK", "perf::PAGE-FAULTS", NULL};
    static const char *const simulated[] = {
        "PAPI_TOT_CYC", "PAPI_TOT_INS", "PAPI_BR_CN", "PAPI_BR_MSP",
        "PAPI_L1_DCM",  "PAPI_L3_TCM",  NULL};
    papigen_error why = {0};
    *count = keep_countable(pg_is_simulated() ? simulated : hardware, events, call, NULL);
    if (*count == 0) {
        *count = keep_countable(software, events, call, &why);
    }
    if (*count == 0 && error) {
        *error = why;
    }
    return *count ? PAPI_OK : why.code;
}

static int give_defaults(const char ***names, size_t *names_count, const char *call,
                         papigen_error *error) {
    const pg_event *events[PG_MAX_DEFAULT_EVENTS];
    size_t count = 0;
    int status = pg_default_events(events, &count, call, error);
    return status == PAPI_OK ? pg_give_names(events, count, names, names_count, call, error)
                             : status;
}

int papigen_default_events(const char ***names, size_t *names_count, papigen_error *error) {
    const char *call = "default_events";
    PG_RETURN_ENTERED(give_defaults(names, names_count, call, error));
}

int papigen_available(bool *available, papigen_error *error) {
    const char *call = "available";
    PG_REQUIRE(available);
    *available = false;
    if (pg_enter(call, NULL) == PAPI_OK) {
        const pg_event *events[PG_MAX_DEFAULT_EVENTS];
        size_t count = 0;
        *available = pg_default_events(events, &count, call, NULL) == PAPI_OK;
        pg_leave();
    }
    return PAPI_OK;
}
