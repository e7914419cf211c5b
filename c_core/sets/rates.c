/* PAPI's rate calls, over the core's own counters, so that they count and explain as sets do. */
#define _GNU_SOURCE
#include "counting/counters.h"
#include "events/names.h"
#include "libpapi/session.h"

#include <string.h>

/* The measured event comes first. The others are NULL where a call does not want them. */
enum { MEASURED, CYCLES, REFERENCE, ROLES };

typedef struct interval {
    int64_t counts[ROLES];
    float real_time, cpu_time;
} interval;

static _Thread_local struct {
    pg_counters counters;
    const pg_event *roles[ROLES];
    const pg_event *events[ROLES];
    pg_plan plan;
    size_t event_indexes[ROLES]; /* of each role among the events */
    int64_t real_ns, cpu_ns;
} last;

static void read_clocks(int64_t *real_ns, int64_t *cpu_ns) {
    papigen_get_real_nsec(real_ns, NULL);
    papigen_get_virt_nsec(cpu_ns, NULL);
}

static int begin(const pg_event *const roles[ROLES], const char *call, papigen_error *error) {
    last.plan = (pg_plan){.events = last.events};
    for (size_t role = 0; role < ROLES; role++) {
        last.roles[role] = roles[role];
        last.event_indexes[role] = roles[role] == roles[MEASURED] ? 0 : last.plan.count;
        if (roles[role] && (role == MEASURED || roles[role] != roles[MEASURED])) {
            last.events[last.plan.count++] = roles[role];
        }
    }
    pg_counters_release(&last.counters);
    int status = pg_counters_prepare(&last.counters, &last.plan, call, error);
    read_clocks(&last.real_ns, &last.cpu_ns);
    if (status == PAPI_OK) {
        status = pg_counters_start(&last.counters, call, error);
    }
    if (status != PAPI_OK) {
        pg_counters_release(&last.counters);
    }
    return status;
}

/* The counts since the last call. After a failure, the next call starts afresh. */
static int take_counts(int64_t counts[ROLES], const char *call, papigen_error *error) {
    pg_counters *counters = &last.counters;
    int status = pg_counters_read(counters, counters->raw);
    status = status ? status : pg_counters_reset(counters, true);
    status = status ? status : pg_counters_evaluate(counters, &last.plan, counters->raw, counts);
    if (status != PAPI_OK) {
        pg_counters_fail(counters, status, call, error);
        pg_counters_release(counters);
    }
    return status;
}

/* A call for other events than the last one starts afresh, as in libpapi. */
static int measure(const pg_event *const roles[ROLES], interval *since, const char *call,
                   papigen_error *error) {
    if (!last.counters.is_running || memcmp(roles, last.roles, sizeof last.roles) != 0) {
        return begin(roles, call, error);
    }
    int64_t counts[ROLES] = {0};
    int status = take_counts(counts, call, error);
    if (status != PAPI_OK) {
        return status;
    }
    int64_t real_ns = 0, cpu_ns = 0;
    read_clocks(&real_ns, &cpu_ns);
    for (size_t role = 0; role < ROLES; role++) {
        since->counts[role] = roles[role] ? counts[last.event_indexes[role]] : 0;
    }
    since->real_time = (float)((double)(real_ns - last.real_ns) / 1e9);
    since->cpu_time = (float)((double)(cpu_ns - last.cpu_ns) / 1e9);
    last.real_ns = real_ns;
    last.cpu_ns = cpu_ns;
    return PAPI_OK;
}

/* Reference cycles are optional: on a CPU that lacks them they stay 0. */
static const pg_event *reference_cycles_event(void) {
    static const pg_event *event;
    static bool is_known;
    if (!is_known && (pg_event_find_code(PAPI_REF_CYC, &event, "", NULL) != PAPI_OK ||
                      event->is_missing || event->is_lacking)) {
        event = NULL;
    }
    is_known = true;
    return event;
}

static int per_cycle(const char *event, bool wants_reference, interval *since, const char *call,
                     papigen_error *error) {
    const pg_event *roles[ROLES] = {[REFERENCE] =
                                        wants_reference ? reference_cycles_event() : NULL};
    int status = pg_event_find(event, &roles[MEASURED], call, error);
    if (status == PAPI_OK) {
        status = pg_event_find_code(PAPI_TOT_CYC, &roles[CYCLES], call, error);
    }
    return status == PAPI_OK ? measure(roles, since, call, error) : status;
}

static float ratio(int64_t count, double divisor) {
    return divisor > 0 ? (float)((double)count / divisor) : 0;
}

static int give_per_cycle(const char *event, float *real_time, float *cpu_time,
                          int64_t *reference_cycles, int64_t *core_cycles, int64_t *count,
                          float *rate, const char *call, papigen_error *error) {
    PG_REQUIRE(real_time);
    PG_REQUIRE(cpu_time);
    PG_REQUIRE(count);
    PG_REQUIRE(rate);
    interval since = {0};
    int status = per_cycle(event, reference_cycles != NULL, &since, call, error);
    if (status == PAPI_OK) {
        *real_time = since.real_time;
        *cpu_time = since.cpu_time;
        *count = since.counts[MEASURED];
        *rate = ratio(*count, (double)since.counts[CYCLES]);
    }
    if (status == PAPI_OK && reference_cycles) {
        *reference_cycles = since.counts[REFERENCE];
        *core_cycles = since.counts[CYCLES];
    }
    return status;
}

int papigen_ipc(float *real_time, float *cpu_time, int64_t *instructions, float *ipc,
                papigen_error *error) {
    const char *call = "ipc";
    PG_RETURN_ENTERED(give_per_cycle("PAPI_TOT_INS", real_time, cpu_time, NULL, NULL, instructions,
                                     ipc, call, error));
}

int papigen_epc(const char *event, float *real_time, float *cpu_time, int64_t *reference_cycles,
                int64_t *core_cycles, int64_t *count, float *epc, papigen_error *error) {
    const char *call = "epc";
    PG_REQUIRE(event);
    PG_REQUIRE(reference_cycles);
    PG_REQUIRE(core_cycles);
    bool is_zero = strcmp(event, "0") == 0 ||
                   (strncmp(event, "0x0", 3) == 0 && !event[2 + strspn(event + 2, "0")]);
    PG_RETURN_ENTERED(give_per_cycle(is_zero ? "PAPI_TOT_INS" : event, real_time, cpu_time,
                                     reference_cycles, core_cycles, count, epc, call, error));
}

static int give_per_second(const char *event, const int allowed[3], const char *cure,
                           float *real_time, float *cpu_time, int64_t *count, float *rate,
                           const char *call, papigen_error *error) {
    PG_REQUIRE(real_time);
    PG_REQUIRE(cpu_time);
    PG_REQUIRE(count);
    PG_REQUIRE(rate);
    const pg_event *roles[ROLES] = {0};
    int status = pg_event_find(event, &roles[MEASURED], call, error);
    if (status != PAPI_OK) {
        return status;
    }
    int code = roles[MEASURED]->code;
    if (code != allowed[0] && code != allowed[1] && code != allowed[2]) {
        return pg_fail_event(error, PAPI_ENOEVNT, call, roles[MEASURED]->name, cure,
                             "%s does not measure that event", call);
    }
    interval since = {0};
    status = measure(roles, &since, call, error);
    if (status == PAPI_OK) {
        *real_time = since.real_time;
        *cpu_time = since.cpu_time;
        *count = since.counts[MEASURED];
        *rate = ratio(*count, (double)since.cpu_time * 1e6);
    }
    return status;
}

int papigen_flips_rate(const char *event, float *real_time, float *cpu_time, int64_t *instructions,
                       float *mflips, papigen_error *error) {
    static const int allowed[] = {PAPI_FP_INS, PAPI_VEC_SP, PAPI_VEC_DP};
    const char *call = "flips_rate";
    PG_RETURN_ENTERED(give_per_second(event, allowed,
                                      "Pass PAPI_FP_INS, PAPI_VEC_SP or PAPI_VEC_DP.", real_time,
                                      cpu_time, instructions, mflips, call, error));
}

int papigen_flops_rate(const char *event, float *real_time, float *cpu_time, int64_t *operations,
                       float *mflops, papigen_error *error) {
    static const int allowed[] = {PAPI_FP_OPS, PAPI_SP_OPS, PAPI_DP_OPS};
    const char *call = "flops_rate";
    PG_RETURN_ENTERED(give_per_second(event, allowed,
                                      "Pass PAPI_FP_OPS, PAPI_SP_OPS or PAPI_DP_OPS.", real_time,
                                      cpu_time, operations, mflops, call, error));
}

static int stop(const char *call, papigen_error *error) {
    if (!last.counters.is_running) {
        return pg_fail(error, PAPI_ENOTRUN, call, "Make a rate call first.",
                       "no rate call is counting on this thread");
    }
    pg_counters_release(&last.counters);
    return PAPI_OK;
}

int papigen_rate_stop(papigen_error *error) {
    const char *call = "rate_stop";
    PG_RETURN_ENTERED(stop(call, error));
}
