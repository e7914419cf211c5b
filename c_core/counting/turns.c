#define _GNU_SOURCE
#include "counting/turns.h"

#include "counting/diagnosis.h"
#include "libpapi/loader.h"
#include "libpapi/session.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pg_function real_read;
static _Thread_local pg_turns *watched;

/* The kernel gives the count, and for a multiplexed event its times. */
static __attribute__((noinline)) ssize_t record_read(pg_turns *turns, int descriptor, void *buffer,
                                                     size_t size) {
    ssize_t length = ((ssize_t(*)(int, void *, size_t))real_read)(descriptor, buffer, size);
    if (length < (ssize_t)sizeof(uint64_t)) {
        turns->has_failed = true;
    } else if ((size_t)length >= sizeof(uint64_t) + sizeof(pg_times) &&
               turns->count < turns->capacity) {
        memcpy(&turns->descriptors[turns->count++].latest, (uint64_t *)buffer + 1,
               sizeof(pg_times));
    }
    return length;
}

static ssize_t watch_read(int descriptor, void *buffer, size_t size) {
    return watched ? record_read(watched, descriptor, buffer, size)
                   : ((ssize_t(*)(int, void *, size_t))real_read)(descriptor, buffer, size);
}

bool pg_turns_new(const pg_plan *plan, pg_turns **turns) {
    static bool is_redirected;
    *turns = NULL;
    if (!(plan->multiplex || plan->inherit) ||
        !strstr(pg_component(pg_plan_component(plan))->name, "perf_event")) {
        return true;
    }
    /* Only now, so that a program with no such set pays nothing. */
    is_redirected = is_redirected || pg_redirect("read", (pg_function)watch_read, &real_read);
    size_t capacity = plan->multiplex ? plan->count * PAPI_MAX_INFO_TERMS : 0;
    *turns = calloc(1, sizeof **turns + capacity * sizeof *(*turns)->descriptors);
    if (*turns) {
        (*turns)->capacity = capacity;
    }
    return *turns != NULL;
}

void pg_turns_clear(pg_turns *turns) {
    if (turns) {
        memset(turns->descriptors, 0, turns->capacity * sizeof *turns->descriptors);
    }
}

void pg_turns_watch(pg_turns *turns) {
    if (turns) {
        turns->count = 0;
        turns->has_failed = false;
    }
    watched = turns;
}

void pg_turns_reset(pg_turns *turns) {
    for (size_t i = 0; i < turns->count; i++) {
        turns->descriptors[i].at_reset = turns->descriptors[i].latest;
    }
}

int pg_turns_check_read(const pg_turns *turns, const char *call, papigen_error *error) {
    if (turns->has_failed) {
        return pg_fail(error, PAPI_ESYS, call,
                       "Count again with fewer events, or while nothing else uses the counters.",
                       "the kernel gave no count for an event, as when it loses its counter or "
                       "the program closes its descriptor");
    }
    return PAPI_OK;
}

int pg_turns_check(const pg_turns *turns, const pg_plan *plan, const char *call,
                   papigen_error *error) {
    int status = pg_turns_check_read(turns, call, error);
    for (size_t i = 0; i < turns->count && status == PAPI_OK; i++) {
        pg_times before = turns->descriptors[i].at_reset;
        pg_times now = turns->descriptors[i].latest;
        if (now.running == before.running && now.enabled != before.enabled) {
            /* A derived preset has several descriptors, and presets may share one. */
            bool is_known = turns->count == plan->count;
            status = pg_fail_event(
                error, PAPI_ECNFLCT, call, is_known ? plan->events[i]->name : "one of the events",
                "Count for longer, as turns come every few milliseconds, or count fewer events.",
                "it has had no turn on the multiplexed counters since the start or the last "
                "reset, so there is nothing to estimate from");
        }
    }
    return status;
}
