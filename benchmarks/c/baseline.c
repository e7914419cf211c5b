#define _GNU_SOURCE
#include "baseline.h"

#include "bare.h"

#include <papi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static _Thread_local enum { READ, START_STOP, HL_REGION, BARE } kind;
static _Thread_local int own_set, leader, member;

static void check(int status) {
    if (__builtin_expect(status != PAPI_OK, 0)) {
        fprintf(stderr, "raw libpapi failed: %s\n", PAPI_strerror(status));
        exit(EXIT_FAILURE);
    }
}

static void open_set(const char *name) {
    own_set = PAPI_NULL;
    check(PAPI_create_eventset(&own_set));
    if (strcmp(name, "raw_sde_read") == 0) {
        check(PAPI_add_named_event(own_set, BASELINE_SDE_EVENT));
    } else {
        check(PAPI_add_named_event(own_set, BASELINE_FIRST_EVENT));
        check(PAPI_add_named_event(own_set, BASELINE_SECOND_EVENT));
    }
}

int baseline_counter(int event, long thread, int its_leader) {
    struct perf_event_attr request = {.type = PERF_TYPE_SOFTWARE,
                                      .size = sizeof request,
                                      .config = (unsigned)event,
                                      .read_format = PERF_FORMAT_GROUP |
                                                     PERF_FORMAT_TOTAL_TIME_ENABLED |
                                                     PERF_FORMAT_TOTAL_TIME_RUNNING,
                                      .disabled = thread == 0 && its_leader < 0,
                                      .inherit = thread != 0,
                                      .exclude_kernel = 1};
    long descriptor = syscall(SYS_perf_event_open, &request, thread, -1L, (long)its_leader, 0L);
    check(descriptor < 0 ? PAPI_ESYS : PAPI_OK);
    return (int)descriptor;
}

void baseline_open(const char *name) {
    if (strncmp(name, "bare_", strlen("bare_")) == 0) {
        kind = BARE;
        leader = baseline_counter(PERF_COUNT_SW_PAGE_FAULTS, 0, -1);
        member = baseline_counter(PERF_COUNT_SW_TASK_CLOCK, 0, leader);
        check(strcmp(name, "bare_read") == 0 ? bare_start(leader) : PAPI_OK);
        return;
    }
    if (strcmp(name, "raw_hl_region") == 0) {
        kind = HL_REGION;
    } else if (strcmp(name, "raw_start_stop") == 0) {
        kind = START_STOP;
        open_set(name);
    } else {
        kind = READ;
        open_set(name);
        check(PAPI_start(own_set));
    }
    baseline_run(1);
}

void baseline_run(long operations) {
    const int set = own_set;
    long long values[2];
    switch (kind) {
    case READ:
        for (long i = 0; i < operations; i++) {
            check(PAPI_read(set, values));
        }
        break;
    case START_STOP:
        for (long i = 0; i < operations; i++) {
            check(PAPI_start(set));
            check(PAPI_stop(set, values));
        }
        break;
    case HL_REGION:
        for (long i = 0; i < operations; i++) {
            check(PAPI_hl_region_begin("empty"));
            check(PAPI_hl_region_end("empty"));
        }
        break;
    case BARE:
        abort(); /* Each driver has its own loop. */
    }
}

void baseline_close(void) {
    if (kind == BARE) {
        close(member);
        close(leader);
        return;
    }
    if (kind == HL_REGION) {
        check(PAPI_hl_stop());
        return;
    }
    if (kind != START_STOP) {
        check(PAPI_stop(own_set, NULL));
    }
    check(PAPI_cleanup_eventset(own_set));
    check(PAPI_destroy_eventset(&own_set));
}

int baseline_leader(void) {
    return leader;
}

void baseline_nothing(void) {}

extern long allocations_so_far(void) __attribute__((weak));

long baseline_allocations(void) {
    if (!allocations_so_far) {
        fputs("the allocation counter is not preloaded\n", stderr);
        exit(EXIT_FAILURE);
    }
    return allocations_so_far();
}
