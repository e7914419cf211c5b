#include "counting/libpapi_engine.h"

#include "base/lock.h"
#include "libpapi/openings.h"
#include "libpapi/own_sets.h"
#include "libpapi/patches.h"
#include "libpapi/registration.h"

static const char use_kernel[] = "The kernel's engine can: the doctor report says why it is off.";

static int check_term(const pg_plan *plan, const pg_event *event, const pg_event *term,
                      const char *call, papigen_error *error) {
    const char *cause = NULL;
    if (term->is_ours) {
        cause = term->is_kernel_only ? "libpapi finds tracepoints only under debugfs"
                                     : "libpapi does not take names from sysfs";
    } else if (pg_topdown_role_of(term) == PG_TOPDOWN_METRIC) {
        cause = "libpapi would read a topdown metric's register as if it held a count";
    } else if (term->is_corrected) {
        cause = "libpfm encodes it as another event";
    } else if (pg_cpu_is_hybrid() && !plan->has_cpu &&
               (!term->is_encoded || pg_is_core_event(&term->encoding.request))) {
        cause = "libpapi would count it on only one of this CPU's kinds of core";
    } else if (term != event && term->is_kernel_only && plan->engine != PG_BEST_ENGINE) {
        cause = "libpapi would leave the kernel out, the only place where it happens";
    }
    return cause ? pg_fail_event(error, PAPI_ENOSUPP, call, event->name, use_kernel, "%s", cause)
                 : PAPI_OK;
}

int pg_libpapi_check(const pg_plan *plan, const char *call, papigen_error *error) {
    for (size_t i = 0; i < plan->count && plan->engine != PG_BEST_ENGINE; i++) {
        if (plan->events[i]->is_composite && !plan->events[i]->counted_code) {
            return pg_fail_event(error, PAPI_ENOSUPP, call, plan->events[i]->name,
                                 "Count its terms.", "libpapi cannot compute its formula rightly");
        }
    }
    if (!pg_component(pg_plan_component(plan))->is_perf_events) {
        return PAPI_OK;
    }
    if (plan->multiplex || plan->inherit || plan->process) {
        return pg_fail(error, PAPI_ENOSUPP, call, use_kernel, "libpapi's engine cannot %s",
                       plan->multiplex ? "multiplex: it scales by the wrong times"
                       : plan->inherit ? "inherit: it ignores reads that fail"
                                       : "count a whole process");
    }
    int status = PAPI_OK;
    for (size_t i = 0; i < plan->count && pg_component(pg_plan_component(plan))->is_cpu; i++) {
        const pg_event *event = plan->events[i];
        for (size_t term = 0; term < event->term_count && status == PAPI_OK; term++) {
            status = check_term(plan, event, event->terms[term], call, error);
        }
    }
    return status;
}

static int add(const pg_counters *counters, const pg_term *term, pg_refusal *refusal) {
    int status = pg_own_set_add(pg_libpapi(counters)->number, term->event->counted_code);
    if (status == PAPI_ECNFLCT) {
        /* The conflict may be only with this thread's idle counters. */
        pg_yield_counters();
        status = pg_own_set_add(pg_libpapi(counters)->number, term->event->counted_code);
    }
    *refusal = (pg_refusal){.event = term->needed_by, .no_free_counter = status == PAPI_ECNFLCT};
    return status;
}

/* libpapi takes these steps in only one order: the component, then the options, then the events. */
int pg_libpapi_open(pg_counters *counters, const pg_plan *plan, pg_refusal *refusal,
                    const char *call, papigen_error *error) {
    pg_set_options options = {.component = pg_plan_component(plan),
                              .domain = pg_plan_domain(plan),
                              .granularity = pg_plan_granularity(plan),
                              .multiplex = plan->multiplex,
                              .inherit = plan->inherit,
                              .attach = plan->attach,
                              .cpu = plan->has_cpu ? plan->cpu : -1};
    bool opens_descriptors = pg_component(options.component)->is_perf_events;
    pg_libpapi(counters)->number = PAPI_NULL;
    counters->is_multiplexed = false; /* libpapi returns no times */
    counters->descriptors = opens_descriptors ? counters->term_count : 0;
    int status =
        opens_descriptors ? pg_patch_require(PG_PATCH_SYSCALL, NULL, call, error) : PAPI_OK;
    status = status ? status : pg_own_set_create(&pg_libpapi(counters)->number, call, error);
    if (status != PAPI_OK) {
        return status;
    }
    pg_openings_take_refusal();
    status = pg_own_set_configure(pg_libpapi(counters)->number, &options, &refusal->option);
    for (size_t i = 0; i < counters->term_count && status == PAPI_OK; i++) {
        status = add(counters, &counters->terms[i], refusal);
    }
    refusal->kernel_error = pg_openings_take_refusal();
    return status;
}

void pg_libpapi_close(pg_counters *counters, bool is_inherited) {
    if (!is_inherited && pg_libpapi(counters)->number != PAPI_NULL) {
        pg_own_set_destroy(pg_libpapi(counters)->number,
                           counters->is_running || counters->is_broken);
    }
}

int pg_libpapi_start(pg_counters *counters, const char *call, papigen_error *error) {
    pg_yield_counters();
    int status = pg_own_set_start(pg_libpapi(counters)->number);
    if (status == PAPI_EISRUN && pg_thread_has_parents_sets()) {
        return pg_fail(error, status, call,
                       "Stop counting before the fork, or count on a new thread, or have the "
                       "program give pthread_self to PAPI_thread_init.",
                       "this thread was counting when it forked, and libpapi cannot forget that "
                       "because the program identifies threads by their kernel IDs");
    }
    if (status == PAPI_EISRUN) {
        return pg_fail(error, status, call,
                       "Stop that first, or count all of the events in one set.",
                       "this thread is already counting events of the same component through "
                       "libpapi, in a set, a region, a rate call or PAPI's own regions");
    }
    /* libpapi may have closed the descriptors and failed to reopen them. */
    counters->must_reopen |= status != PAPI_OK;
    if (status == PAPI_ECOUNT) {
        return pg_fail(error, status, call, "Close some sets or files, or raise `ulimit -n`.",
                       "the process is out of file descriptors, and each event needs one");
    }
    return pg_check_status(status, call, error);
}

static int check(pg_counters *counters, int status, const int64_t *raw) {
    counters->failure = (pg_failure){.kind = PG_FAILED};
    /* libpapi reports a short read, as from lost counters, only as PAPI_ESYS. */
    if (status == PAPI_ESYS) {
        counters->failure = (pg_failure){PG_LOST, counters->terms[0].needed_by, 0};
    }
    for (size_t i = 0; i < counters->term_count && status == PAPI_OK; i++) {
        if (raw[i] < 0 && !counters->terms[i].event->formula) {
            counters->failure = (pg_failure){PG_NEGATIVE, counters->terms[i].needed_by, 0};
            status = PAPI_EBUG;
        }
    }
    return status;
}

static int read_set(pg_counters *counters, int64_t *raw) {
    return check(counters, pg_own_set_read(pg_libpapi(counters)->number, raw), raw);
}

static int reset(pg_counters *counters, bool was_just_read) {
    (void)was_just_read;
    counters->failure = (pg_failure){.kind = PG_FAILED};
    return pg_own_set_reset(pg_libpapi(counters)->number);
}

int pg_libpapi_stop(pg_counters *counters, int64_t *raw) {
    int status = pg_own_set_stop(pg_libpapi(counters)->number, raw);
    counters->is_broken = status != PAPI_OK;
    counters->must_reopen |= status != PAPI_OK;
    return status;
}

static int stop(pg_counters *counters, int64_t *raw) {
    return check(counters, pg_libpapi_stop(counters, raw), raw);
}

static bool accepts(const pg_plan *plan) {
    return pg_component(pg_plan_component(plan))->is_perf_events;
}

const pg_engine pg_libpapi_engine = {.accepts = accepts,
                                     .check = pg_libpapi_check,
                                     .open = pg_libpapi_open,
                                     .close = pg_libpapi_close,
                                     .start = pg_libpapi_start,
                                     .read = read_set,
                                     .reset = reset,
                                     .stop = stop,
                                     .state_size = sizeof(pg_libpapi_state),
                                     .uses_libpapi = true};
