/* Allocation and page faults, seen through a replacement for malloc. */
#define _GNU_SOURCE
#include "recording.h"

#include <malloc.h>
#include <sched.h>
#include <stdatomic.h>

static atomic_long allocations;
static atomic_bool is_reading, should_stop;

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
    size_t old_size = malloc_usable_size(old);
    void *moved = is_reading && old && size > old_size ? __libc_malloc(size) : NULL;
    if (!moved) {
        return __libc_realloc(old, size);
    }
    /* Gives a reader time to trip over the old block. */
    memcpy(moved, old, old_size);
    explicit_bzero(old, old_size);
    usleep(20000);
    free(old);
    return moved;
}
#pragma GCC visibility pop

static void need_own_malloc(void) {
    CHECK(allocations > 0);
}
#else
static void need_own_malloc(void) {
    skip_because("this build does not replace malloc");
}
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
    need_own_malloc();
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

static void *read_until_told(void *unused) {
    papigen_set set = SET(CLOCK);
    OK(papigen_start(set, &error));
    is_reading = true;
    for (int64_t last = 0, now = 0; !should_stop; last = now) {
        OK(papigen_read(set, &now, 1, &error));
        CHECK(now >= last);
    }
    return unused;
}

static void reading_survives_the_growth_of_the_table_of_sets(void) {
    pthread_t reader = spawn(read_until_told, NULL);
    while (!is_reading) {
        sched_yield();
    }
    for (int i = 0; i < 600; i++) {
        papigen_set set = 0;
        OK(papigen_create_eventset(&set, &error));
        OK(papigen_assign_eventset_component(set, 0, &error));
    }
    should_stop = true;
    pthread_join(reader, NULL);
}

static void a_region_already_seen_allocates_nothing_and_takes_no_page_faults(void) {
    papigen_recorder recorders[] = {RECORDER(FAULTS, CLOCK), RECORDER(FAULTS)};
    need_own_malloc();
    for (int round = 0; round < 100; round++) {
        if (round == 1) {
            OK(papigen_recorder_reset(recorders[0], &error));
            allocations = 0;
        }
        BEGIN(recorders[0], "outer");
        BEGIN(recorders[1], "inner");
        END(recorders[1], "inner");
        END(recorders[0], "outer");
    }
    EQUAL(allocations, 0);
    EQUAL(total_of(recorders[0], "outer").calls, 99);
    EQUAL(total_of(recorders[0], "outer").counts[0], 0);
}

MAIN(TEST(a_region_already_seen_allocates_nothing_and_takes_no_page_faults, PLAIN),
     TEST(reading_survives_the_growth_of_the_table_of_sets, LIBPAPI_ENGINE),
     TEST(counting_allocates_nothing, PLAIN),
     TEST(an_empty_measurement_takes_no_page_faults, PLAIN))
