/* Once warm, the counting calls allocate nothing and take no page faults. */
#define _GNU_SOURCE
#include "harness.h"

static long allocations;

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__) && !defined(__clang__)
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);

#pragma GCC visibility push(default)
void *malloc(size_t size) {
    allocations++;
    return __libc_malloc(size);
}

void *calloc(size_t count, size_t size) {
    allocations++;
    return __libc_calloc(count, size);
}

void *realloc(void *old, size_t size) {
    allocations++;
    return __libc_realloc(old, size);
}
#pragma GCC visibility pop
#endif

static int64_t count_nothing(papigen_set set) {
    int64_t values[2] = {0};
    OK(papigen_start(set, &error));
    OK(papigen_reset(set, &error));
    OK(papigen_read(set, values, 2, &error));
    OK(papigen_stop(set, values, 2, &error));
    return values[0];
}

static void counting_allocates_nothing(void) {
    papigen_set sets[] = {SET(FAULTS, CLOCK), SET(FAULTS)};
    if (allocations == 0) {
        skip_because("this build does not replace malloc");
    }
    allocations = 0;
    for (int i = 0; i < 100; i++) {
        count_nothing(sets[i / 2 % 2]);
    }
    EQUAL(allocations, 0);
}

static void an_empty_measurement_takes_no_page_faults(void) {
    if (is_sanitized) {
        skip_because("a sanitizer takes page faults of its own");
    }
    count_nothing(SET(FAULTS, CLOCK));
    for (int i = 0; i < 100; i++) {
        papigen_set set = SET(FAULTS, CLOCK);
        EQUAL(count_nothing(set), 0);
        OK(papigen_close(set, &error));
    }
}

MAIN(TEST(counting_allocates_nothing, PLAIN),
     TEST(an_empty_measurement_takes_no_page_faults, PLAIN))
