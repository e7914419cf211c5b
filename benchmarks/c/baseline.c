#include "baseline.h"

#include <papi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local enum { READ, NESTED_READ, START_STOP, HL_REGION } kind;
static _Thread_local int own_set;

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

void baseline_open(const char *name) {
    if (strcmp(name, "raw_hl_region") == 0) {
        kind = HL_REGION;
    } else if (strcmp(name, "raw_start_stop") == 0) {
        kind = START_STOP;
        open_set(name);
    } else {
        kind = strcmp(name, "raw_nested_read") == 0 ? NESTED_READ : READ;
        open_set(name);
        check(PAPI_start(own_set));
    }
    baseline_run(1);
}

/* Functions that only call the next. The empty asm keeps that from becoming a jump. */
#define NEST(outer, inner)                                                                         \
    static __attribute__((noinline)) int outer(int set, long long *values) {                       \
        int status = inner(set, values);                                                           \
        __asm__ volatile("");                                                                      \
        return status;                                                                             \
    }
NEST(nested_1, PAPI_read)
NEST(nested_2, nested_1)
NEST(nested_3, nested_2)
NEST(nested_4, nested_3)
NEST(nested_5, nested_4)
NEST(nested_6, nested_5)

void baseline_run(long operations) {
    const int set = own_set;
    long long values[2];
    switch (kind) {
    case READ:
        for (long i = 0; i < operations; i++) {
            check(PAPI_read(set, values));
        }
        break;
    case NESTED_READ:
        for (long i = 0; i < operations; i++) {
            check(nested_6(set, values));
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
    }
}

void baseline_close(void) {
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

int baseline_set(void) {
    return own_set;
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
