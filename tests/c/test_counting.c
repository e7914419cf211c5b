/* The quick proof that counting works with the PAPI at hand. */
#define _GNU_SOURCE
#include "harness.h"

static void touched_pages_are_counted(void) {
    papigen_set set = SET(CLOCK, FAULTS);
    int64_t values[2];
    int64_t cycles = 0;
    OK(papigen_start(set, &error));
    touch(1000);
    OK(papigen_read_ts(set, values, 2, &cycles, &error));
    ABOUT(values[1], 1000);
    CHECK(cycles > 0);
    touch(500);
    OK(papigen_stop(set, values, 2, &error));
    CHECK(values[0] > 0);
    ABOUT(values[1], 1500);
    OK(papigen_destroy_eventset(set, &error));
}

static void *count_here(void *set) {
    ABOUT(count_touching(*(papigen_set *)set, 1000), 1000);
    return NULL;
}

static void a_set_counts_the_thread_that_starts_it(void) {
    papigen_set set = SET(FAULTS);
    on_new_thread(count_here, &set);
    count_here(&set);
}

static void count_in_child(void *unused) {
    (void)unused;
    IN_RANGE(count_touching(SET(FAULTS), 1000), 1000, 1400);
}

static void a_forked_child_counts(void) {
    OK(papigen_start(SET(CLOCK), &error));
    in_child(count_in_child, NULL);
}

static void an_unknown_cpu_counts(void) {
    ABOUT(count_touching(SET("page-faults"), 1000), 1000);
}

static void the_default_events_count(void) {
    const char **names = NULL;
    size_t count = 0;
    int64_t values[16];
    OK(papigen_default_events(&names, &count, &error));
    papigen_set set = set_of(names, count);
    OK(papigen_start(set, &error));
    touch(100);
    OK(papigen_stop(set, values, COUNT(values), &error));
    CHECK(count > 0 && values[0] > 0);
    papigen_free((void *)names);
}

static void unit_masks_are_enumerated(void) {
    int *codes = NULL;
    size_t count = 0;
    char *name = NULL;
    OK(papigen_enum_event(FAULTS, PAPI_NTV_ENUM_UMASKS, &codes, &count, &error));
    CHECK(count > 0);
    for (size_t i = 0; i < count; i++) {
        OK(papigen_event_code_to_name(PAPIGEN_CODE(codes[i]), &name, &error));
        CONTAINS(name, FAULTS ":");
        papigen_free(name);
    }
    papigen_free(codes);
}

/* Counts a loop with a set of one event: from start to stop, or between two reads. */
static int64_t count_loop(papigen_set set, long instructions, bool by_reads) {
    int64_t least = INT64_MAX; /* A first call binds symbols, and on silicon interrupts count. */
    for (int round = 0; round < 5; round++) {
        int64_t before = 0;
        int64_t after = 0;
        OK(papigen_start(set, &error));
        OK(papigen_read(set, &before, 1, &error));
        run_instructions(instructions);
        OK(papigen_read(set, &after, 1, &error));
        int64_t whole = stop_one(set);
        int64_t count = by_reads ? after - before : whole;
        least = count < least ? count : least;
    }
    return least;
}

static void doubling_a_loop_adds_its_instructions(void) {
    enum { LOOP = 2000000 };
    need_pmu();
    int slack = getenv("PAPIGEN_TEST_REQUIRE_PMU") ? 0 : 1000; /* The emulated PMU is exact. */
    papigen_set set = SET("PAPI_TOT_INS");
    for (int by_reads = 0; by_reads < 2; by_reads++) {
        int64_t once = count_loop(set, LOOP, by_reads);
        IN_RANGE(once, LOOP, LOOP + 100000);
        IN_RANGE(count_loop(set, 2L * LOOP, by_reads) - once, LOOP - slack, LOOP + slack);
    }
}

MAIN(TEST(touched_pages_are_counted, PLAIN), TEST(a_set_counts_the_thread_that_starts_it, PLAIN),
     TEST(a_forked_child_counts, PLAIN), TEST(an_unknown_cpu_counts, GENERIC_CPU),
     TEST(the_default_events_count, PLAIN), TEST(unit_masks_are_enumerated, PLAIN),
     TEST(doubling_a_loop_adds_its_instructions, PLAIN))
