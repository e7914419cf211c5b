#define _GNU_SOURCE
#include "counting/values.h"

#include <errno.h>
#include <stdio.h>

/* Scales a multiplexed count to its enabled time. Returns false if it was never scheduled. */
static bool estimate(const int64_t raw[PG_MULTIPLEXED_VALUES], double *count) {
    int64_t enabled = raw[PG_ENABLED], running = raw[PG_RUNNING];
    *count = (double)raw[PG_COUNT];
    if (running > 0 && running < enabled) {
        *count = (double)(int64_t)(*count * (double)enabled / (double)running + 0.5);
    }
    return running > 0 || enabled <= 0;
}

int pg_event_value(const pg_event *event, const int64_t *raw, bool is_multiplexed, int64_t *value,
                   pg_failure *failure) {
    if (!is_multiplexed && !event->formula) {
        *value = raw[PG_COUNT];
        return PAPI_OK;
    }
    double counts[PG_MAX_TERMS] = {0};
    for (size_t i = 0; i < event->term_count; i++) {
        if (!is_multiplexed) {
            counts[i] = (double)raw[i];
        } else if (!estimate(&raw[i * PG_MULTIPLEXED_VALUES], &counts[i])) {
            *failure = (pg_failure){.kind = PG_NEVER_SCHEDULED, .event = event};
            return PAPI_ECNFLCT;
        }
    }
    double result = event->formula ? pg_formula_value(event->formula, counts) : counts[0];
    if (!pg_fits_int64(result)) {
        *failure = (pg_failure){.kind = PG_UNDEFINED, .event = event};
        return PAPI_EINVAL;
    }
    *value = (int64_t)result;
    return PAPI_OK;
}

static int fail_partial(const pg_failure *failure, const char *name, int status, const char *call,
                        papigen_error *error) {
    const pg_event *event = failure->event;
    if (event && event->only_kind) {
        char cure[400];
        snprintf(cure, sizeof cure,
                 "Keep the thread on CPUs %s, or count a generic event such as PAPI_TOT_INS.",
                 event->only_kind->cpus);
        return pg_fail_event(error, status, call, name, cure,
                             "it counts only on the %s cores, and was counted for %d%% of the time",
                             event->only_kind->name, failure->detail);
    }
    return PG_FAIL_ABOUT(name, status,
                         "Count again with fewer events, or multiplex them for estimates. Software "
                         "events keep counting if they have a set or a recorder of their own.",
                         "it was counted for only %d%% of the time, because the counters that it "
                         "needs were in use",
                         failure->detail);
}

int pg_explain_failure(const pg_failure *failure, int status, const char *call,
                       papigen_error *error) {
    const char *event = failure->event ? failure->event->name : NULL;
    switch (failure->kind) {
    case PG_LOST:
        return failure->detail
                   ? PG_FAIL_ABOUT(event, status, "Leave the counters' descriptors open.",
                                   "the kernel gave no count (%s)", strerror(failure->detail))
                   : PG_FAIL_ABOUT(event, status,
                                   "Count again with fewer events, or while nothing else uses the "
                                   "counters.",
                                   "the kernel gave no count, because another user of the "
                                   "counters took those that it needs");
    case PG_PARTIAL:
        return fail_partial(failure, event, status, call, error);
    case PG_NEVER_SCHEDULED:
        return PG_FAIL_ABOUT(
            event, status,
            "Count for longer, as turns come every few milliseconds, or count fewer events.",
            "it has had no turn on the multiplexed counters, so there is nothing to estimate from");
    case PG_NEGATIVE:
        return PG_FAIL_ABOUT(event, status, "Count again, with the kernel's engine if you can.",
                             "libpapi gave a count below 0");
    case PG_DECREASED:
        return PG_FAIL_ABOUT(event, status,
                             "Add =instant to its name if it is a level, or =delta if it may fall.",
                             "it fell, which a count does only if it wraps or is set back");
    case PG_IN_SIMULATED_HANDLER:
        return pg_fail(
            error, status, call, "Count the whole command, with papi stat --simulate.",
            "the simulator does not show a signal handler's work until the process ends");
    case PG_RAN_AHEAD:
        return pg_fail(error, status, call, "Pause with stop and start, and count again.",
                       "the thread's counters were paused, as by prctl, and reads of a clock "
                       "since then were up to 1 ms too high");
    case PG_UNDEFINED:
        return PG_FAIL_ABOUT(event, status, "Count for longer, or count its terms.",
                             "its formula divides by a count of 0, or exceeds 64 bits");
    case PG_SIMULATOR_SILENT:
        return failure->detail == ESRCH
                   ? pg_fail(error, status, call, "Start it from the simulated program.",
                             "that process is not part of this simulation")
                   : pg_fail(error, status, call,
                             "Leave the simulation's folder in place, with room to write. To read "
                             "a running child, allow ptrace.",
                             "the simulator gave no count (%s)", strerror(failure->detail));
    case PG_SIMULATOR_LOST:
        return pg_fail(error, status, call,
                       "End children with another signal, and call exec only in a child.",
                       "the simulator lost counts, as it does when SIGKILL ends a child, or when "
                       "the program itself calls exec in vain");
    default:
        return pg_fail_status(error, status, call);
    }
}
