/* What a profiler samples, and what it refuses. */
#define _GNU_SOURCE
#include "profiler_checks.h"

#include <limits.h>

static void sample_pages(papigen_profiler profiler, long pages) {
    OK(papigen_profiler_start(profiler, &error));
    touch(pages);
    OK(papigen_profiler_stop(profiler, &error));
}

static void faults_land_in_the_function_that_took_them(void) {
    papigen_profiler profiler = new_profiler(FAULTS, 100);
    sample_pages(profiler, 20000);
    IN_RANGE(samples_in(profiler, FAULTS, "touch_pages"), 198, 202);
    IN_RANGE(samples_in(profiler, FAULTS, NULL), 0, 2);

    papigen_profile_entry *entries = NULL;
    size_t count = 0;
    OK(papigen_profiler_lines(profiler, &entries, &count, &error));
    CONTAINS(entries[0].file, "pages.c");
    CHECK(entries[0].line > 0 && entries[0].share > 0.98 && entries[0].period == 100);
    papigen_free(entries);
    OK(papigen_profiler_modules(profiler, &entries, &count, &error));
    CHECK(entries[0].module[0] == '/' && !entries[0].function[0] && !entries[0].line);
    papigen_free(entries);

    sample_pages(profiler, 1000);
    IN_RANGE(samples_in(profiler, FAULTS, "touch_pages"), 207, 213);
    OK(papigen_profiler_close(profiler, &error));
}

/* The faults on the histogram's own fresh pages must not show. */
static void every_fault_can_be_sampled(void) {
    papigen_profiler profiler = new_profiler(FAULTS, 1);
    touch(1);
    sample_pages(profiler, 300);
    IN_RANGE(samples_in(profiler, FAULTS, "touch_pages"), 300, 301);
    OK(papigen_profiler_close(profiler, &error));
}

static void every_bucket_size_keeps_every_sample(void) {
    for (int bytes = 1; bytes <= 65536; bytes *= 2) {
        papigen_profiler profiler = 0;
        OK(papigen_profiler_create(bytes, &profiler, &error));
        OK(papigen_profiler_add_event(profiler, "page-faults", 10, 0, &error));
        sample_pages(profiler, 200);
        IN_RANGE(samples_in(profiler, FAULTS, NULL), 0, 1);
        papigen_profile_entry *entries = NULL;
        size_t count = 0;
        OK(papigen_profiler_modules(profiler, &entries, &count, &error));
        IN_RANGE(entries[0].samples, 19, 30);
        papigen_free(entries);
        OK(papigen_profiler_close(profiler, &error));
    }
    papigen_profiler profiler = 0;
    FAILS(papigen_profiler_create(3, &profiler, &error), PAPI_EINVAL, "power of two");
    FAILS(papigen_profiler_create(-4, &profiler, &error), PAPI_EINVAL, "-4 bytes");
    FAILS(papigen_profiler_create(131072, &profiler, &error), PAPI_EINVAL, "65536");
}

static void the_set_up_is_described(void) {
    papigen_profiler profiler = 0;
    OK(papigen_profiler_create(8, &profiler, &error));
    OK(papigen_profiler_add_event(profiler, FAULTS, 0, PAPI_PROFIL_WEIGHTED, &error));
    char *text = NULL;
    OK(papigen_profiler_describe(profiler, &text, &error));
    CONTAINS(text, "event  perf::PAGE-FAULTS\nperiod 100\n");
    CONTAINS(text, "PAPI_PROFIL_WEIGHTED");
    CONTAINS(text, "PAPI_PROFIL_BUCKET_64");
    CHECK(!strstr(text, "PAPI_PROFIL_BUCKETS"));
    CONTAINS(text, "scale  16384 (8 bytes");
    CONTAINS(text, "/test_profiler\n");
    CONTAINS(text, "not allocated");
    papigen_free(text);

    OK(papigen_profiler_start(profiler, &error));
    OK(papigen_profiler_describe(profiler, &text, &error));
    CONTAINS(text, "libpapi.so");
    CHECK(!strstr(text, "not allocated"));
    papigen_free(text);
    OK(papigen_profiler_close(profiler, &error));
}

static void flags_are_found_by_name(void) {
    const char *spellings[] = {"PAPI_PROFIL_WEIGHTED", "PROFIL_WEIGHTED", "weighted"};
    int flag = 0;
    for (size_t i = 0; i < 3; i++) {
        flag = 0;
        OK(papigen_profile_flag_named(spellings[i], &flag, &error));
        EQUAL(flag, PAPI_PROFIL_WEIGHTED);
    }
    FAILS(papigen_profile_flag_named("PAPI_DOM_USER", &flag, &error), PAPI_EINVAL, "BUCKET_64");
    FAILS(papigen_profile_flag_named("", &flag, &error), PAPI_EINVAL, "no profiling flag");
    FAILS(papigen_profile_flag_named(NULL, &flag, &error), PAPI_EINVAL, "name");
}

static void unsafe_flags_and_periods_are_refused(void) {
    const struct {
        int64_t period;
        int flags, code;
        const char *reason;
    } cases[] = {
        {0, PAPI_PROFIL_FORCE_SW, PAPI_ENOSUPP, "crashes Go"},
        {0, PAPI_PROFIL_BUCKET_16, PAPI_ENOSUPP, "wrap"},
        {0, PAPI_PROFIL_BUCKET_32 | PAPI_PROFIL_WEIGHTED, PAPI_ENOSUPP, "wrap"},
        {0, PAPI_PROFIL_COMPRESS, PAPI_ENOSUPP, "drops samples"},
        {0, PAPI_PROFIL_RANDOM, PAPI_ENOSUPP, "not implemented"},
        {0, PAPI_PROFIL_DATA_EAR, PAPI_ENOSUPP, "Itanium"},
        {0, 1 << 20, PAPI_EINVAL, "not a profiling flag"},
        {99999, 0, PAPI_EINVAL, "starve"},
        {-1, 0, PAPI_EINVAL, "negative"},
        {(int64_t)INT_MAX + 1, 0, PAPI_EINVAL, "more than libpapi takes"},
    };
    papigen_profiler profiler = new_profiler(NULL, 0);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        FAILS(papigen_profiler_add_event(profiler, CLOCK, cases[i].period, cases[i].flags, &error),
              cases[i].code, cases[i].reason);
    }
    FAILS(papigen_profiler_add_event(profiler, "perf::PAGE-FALTS", 0, 0, &error), PAPI_ENOEVNT,
          FAULTS);
    FAILS(papigen_profiler_add_event(profiler, NULL, 0, 0, &error), PAPI_EINVAL, "event");
    FAILS(papigen_profiler_add_event(profiler, "perf::CS", 0, 0, &error), PAPI_ENOSUPP,
          "in the kernel");
    FAILS(papigen_profiler_start(profiler, &error), PAPI_EINVAL, "no events");
    OK(papigen_profiler_close(profiler, &error));
}

static __attribute__((noinline)) void spin(void) {
    for (volatile long step = 0; step < 5000000; step++) {
    }
}

/* libpapi alone loses most samples of whichever comes second. */
static void a_clock_and_faults_are_both_right(void) {
    need_every_signal();
    const char *events[] = {CLOCK, FAULTS, "perf::MINOR-FAULTS"};
    const int64_t periods[] = {500000, 100, 10};
    for (size_t first = 0; first < COUNT(events); first++) {
        papigen_profiler profiler = new_profiler(NULL, 0);
        for (size_t i = 0; i < COUNT(events); i++) {
            size_t at = (first + i) % COUNT(events);
            OK(papigen_profiler_add_event(profiler, events[at], periods[at], 0, &error));
        }
        FAILS(papigen_profiler_add_event(profiler, FAULTS, 10, 0, &error), PAPI_ECNFLCT, "already");
        int64_t spun = 0;
        OK(papigen_profiler_start(profiler, &error));
        for (int round = 0; round < 20; round++) {
            touch(1000);
            spun -= cpu_nanoseconds();
            spin();
            spun += cpu_nanoseconds();
        }
        OK(papigen_profiler_stop(profiler, &error));
        IN_RANGE(samples_in(profiler, FAULTS, "touch_pages"), 198, 202);
        IN_RANGE(samples_in(profiler, events[2], "touch_pages"), 1980, 2020);
        IN_RANGE(samples_in(profiler, CLOCK, "spin") * periods[0], spun / 2, spun * 3 / 2);
        OK(papigen_profiler_close(profiler, &error));
    }
}

static void software_and_hardware_events_are_sampled_apart(void) {
    papigen_profiler profiler = new_profiler(FAULTS, 10);
    FAILS(papigen_profiler_add_event(profiler, "perf::CYCLES", 0, 0, &error), PAPI_ECNFLCT,
          "loses samples");
    sample_pages(profiler, 1000);
    IN_RANGE(samples_in(profiler, FAULTS, "touch_pages"), 98, 102);
    OK(papigen_profiler_close(profiler, &error));
}

static void calls_out_of_order_are_errors(void) {
    papigen_profiler profiler = new_profiler(FAULTS, 10);
    papigen_profiler other = new_profiler(CLOCK, 0);
    char *table = NULL;
    FAILS(papigen_profiler_stop(profiler, &error), PAPI_ENOTRUN, "not sampling this thread");
    OK(papigen_profiler_start(profiler, &error));
    FAILS(papigen_profiler_start(profiler, &error), PAPI_EISRUN, "already");
    FAILS(papigen_profiler_start(other, &error), PAPI_EISRUN, "already");
    FAILS(papigen_profiler_stop(other, &error), PAPI_ENOTRUN, "not sampling this thread");
    FAILS(papigen_profiler_top(profiler, 0, &table, &error), PAPI_EISRUN, "1 thread.");
    FAILS(papigen_profiler_add_event(profiler, CLOCK, 0, 0, &error), PAPI_EISRUN, "still sampling");
    touch(1000);
    OK(papigen_profiler_stop(profiler, &error));
    IN_RANGE(samples_in(profiler, FAULTS, "touch_pages"), 98, 102);

    FAILS(papigen_profiler_top(profiler, -1, &table, &error), PAPI_EINVAL, "limit");
    FAILS(papigen_profiler_top(profiler, 0, NULL, &error), PAPI_EINVAL, "table");
    OK(papigen_profiler_close(profiler, &error));
    OK(papigen_profiler_close(profiler, &error));
    FAILS(papigen_profiler_start(profiler, &error), PAPI_ENOEVST, "closed");
    FAILS(papigen_profiler_top(0, 0, &table, &error), PAPI_ENOEVST, "never created");
    OK(papigen_profiler_close(other, &error));
}

static void a_running_set_is_left_alone(void) {
    papigen_profiler profiler = new_profiler(FAULTS, 10);
    papigen_set set = 0;
    int64_t faults = 0;
    OK(papigen_create_eventset(&set, &error));
    OK(papigen_add_event(set, FAULTS, &error));
    OK(papigen_start(set, &error));
    sample_pages(profiler, 500);
    touch(500);
    OK(papigen_stop(set, &faults, 1, &error));
    CHECK(faults >= 1000);
    IN_RANGE(samples_in(profiler, FAULTS, "touch_pages"), 48, 52);
    OK(papigen_close(set, &error));
    OK(papigen_profiler_close(profiler, &error));
}

static void idle_profilers_share_one_counter(void) {
    OK(papigen_profiler_close(new_profiler(FAULTS, 10), &error));
    size_t before = open_descriptors();
    papigen_profiler empty = new_profiler(NULL, 0);
    FAILS(papigen_profiler_add_event(empty, CLOCK, 1, 0, &error), PAPI_EINVAL, "starve");
    EQUAL(open_descriptors(), before);
    papigen_profiler first = new_profiler(FAULTS, 10), second = new_profiler(FAULTS, 10);
    OK(papigen_profiler_add_event(second, CLOCK, 0, 0, &error));
    EQUAL(open_descriptors(), before + 1);
    OK(papigen_profiler_close(empty, &error));
    OK(papigen_profiler_close(first, &error));
    EQUAL(open_descriptors(), before + 1);
    OK(papigen_profiler_close(second, &error));
    EQUAL(open_descriptors(), before);
}

MAIN(TEST(idle_profilers_share_one_counter, PLAIN),
     TEST(faults_land_in_the_function_that_took_them, PLAIN),
     TEST(every_fault_can_be_sampled, PLAIN), TEST(every_bucket_size_keeps_every_sample, PLAIN),
     TEST(the_set_up_is_described, PLAIN), TEST(flags_are_found_by_name, PLAIN),
     TEST(unsafe_flags_and_periods_are_refused, PLAIN),
     TEST(a_clock_and_faults_are_both_right, PLAIN),
     TEST(software_and_hardware_events_are_sampled_apart, STAND_IN_PMU),
     TEST(calls_out_of_order_are_errors, PLAIN), TEST(a_running_set_is_left_alone, PLAIN))
