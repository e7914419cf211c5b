/* What only a PMU with few counters shows: turns, contention and events that it lacks. */
#define _GNU_SOURCE
#include "recording.h"

#include <linux/perf_event.h>
#include <sched.h>
#include <sys/syscall.h>

#define INSTRUCTIONS "perf::INSTRUCTIONS"
#define ALIAS "perf::PERF_COUNT_HW_INSTRUCTIONS"
#define WITHIN_A_TENTH(value, truth) IN_RANGE(value, (truth) / 10 * 9, (truth) / 10 * 11)
#define NEARLY(value, truth) IN_RANGE(value, truth, (truth) + 50000)

enum { LOOP = 2000000, MOST_COUNTERS = 40, GENERAL_COUNTERS = 6 };

/* They are all the same count, and each takes a counter. */
static const char *const ten[] = {INSTRUCTIONS,
                                  INSTRUCTIONS ":u=1",
                                  INSTRUCTIONS ":k=0",
                                  INSTRUCTIONS ":u=1:k=0",
                                  INSTRUCTIONS ":k=0:u=1",
                                  ALIAS,
                                  ALIAS ":u=1",
                                  ALIAS ":k=0",
                                  ALIAS ":u=1:k=0",
                                  ALIAS ":k=0:u=1"};

/* These tests rely on how many counters it has, and on having them all. */
static void need_emulated_pmu(void) {
    if (!getenv("PAPIGEN_TEST_REQUIRE_PMU")) {
        skip_because("this is not the emulated PMU");
    }
    need_pmu();
}

static void an_estimate_is_right_after_a_reset(void) {
    need_emulated_pmu();
    int64_t values[COUNT(ten)];
    papigen_set set = set_of(NULL, 0);
    FAILS(papigen_add_events(set, ten, COUNT(ten), &error), PAPI_ECNFLCT, "too many events");
    OK(papigen_set_multiplex(set, &error));
    OK(papigen_add_events(set, ten, COUNT(ten), &error));
    OK(papigen_start(set, &error));
    run_instructions(1000);
    FAILS(papigen_read(set, values, COUNT(ten), &error), PAPI_ECNFLCT, "no turn");
    for (int round = 0; round < 3; round++) {
        OK(papigen_reset(set, &error));
        run_instructions(15L * LOOP);
        OK(papigen_read(set, values, COUNT(ten), &error));
        for (size_t i = 0; i < COUNT(ten); i++) {
            IN_RANGE(values[i], 15L * LOOP / 100 * 98, 15L * LOOP / 100 * 102);
        }
    }
}

static void ten_events_are_estimated_over_many_short_regions(void) {
    enum { REGIONS = 3000, EACH = 100000 };
    need_emulated_pmu();
    papigen_recorder recorder;
    OK(papigen_recorder_new(ten, COUNT(ten), false, true, &recorder, &error));
    for (int i = 0; i < REGIONS; i++) {
        BEGIN(recorder, "short");
        run_instructions(EACH);
        END(recorder, "short");
        usleep(i % 10 * 20); /* The rate outside the regions is another. */
    }
    total regions = total_of(recorder, "short");
    EQUAL(regions.calls, REGIONS);
    for (size_t i = 0; i < COUNT(ten); i++) {
        WITHIN_A_TENTH(regions.counts[i], (int64_t)REGIONS * EACH);
    }
}

static void sets_nest_until_the_counters_run_out(void) {
    need_emulated_pmu();
    papigen_set sets[MOST_COUNTERS];
    for (size_t i = 0; i < MOST_COUNTERS; i++) {
        sets[i] = SET("PAPI_TOT_INS");
    }
    papigen_recorder idle = RECORDER("PAPI_TOT_INS");
    touch_in(idle, "done", 0);
    /* The oldest start last, as it is they that could take the others' counters. */
    size_t next = MOST_COUNTERS - 1;
    while (papigen_start(sets[next], &error) == PAPI_OK) {
        CHECK(next-- > 0);
    }
    FAILS(error.code, PAPI_ECNFLCT, "in use");
    CHECK(MOST_COUNTERS - 1 - next >= 6);
    for (size_t i = next + 1; i < MOST_COUNTERS; i++) {
        OK(papigen_reset(sets[i], &error));
        run_instructions(LOOP);
        NEARLY(stop_one(sets[i]), LOOP);
    }
    OK(papigen_start(sets[next], &error));
    run_instructions(LOOP);
    NEARLY(stop_one(sets[next]), LOOP);
}

/* As a watchdog or another tool does, which pins a counter of this CPU. */
static int take_a_counter(void) {
    struct perf_event_attr request = {
        .size = sizeof request, .config = PERF_COUNT_HW_INSTRUCTIONS, .pinned = true};
    int descriptor = (int)syscall(SYS_perf_event_open, &request, -1, sched_getcpu(), -1, 0);
    CHECK(descriptor >= 0);
    return descriptor;
}

static void take_all_counters(bool takes) {
    static int taken[MOST_COUNTERS];
    for (size_t i = 0; i < MOST_COUNTERS; i++) {
        if (takes) {
            taken[i] = take_a_counter();
        } else {
            CHECK(close(taken[i]) == 0);
        }
    }
}

static void contend_for_a_moment(void) {
    take_all_counters(true);
    run_instructions(LOOP);
    take_all_counters(false);
}

static void check_recovery(papigen_set set, int code, const char *cause) {
    int64_t value = -1;
    OK(papigen_start(set, &error));
    contend_for_a_moment();
    FAILS(papigen_read(set, &value, 1, &error), code, cause);
    FAILS(papigen_stop(set, &value, 1, &error), code, cause);
    for (int which = 0; which < 2; which++) {
        papigen_set next = which ? set : SET("PAPI_TOT_INS");
        OK(papigen_start(next, &error));
        run_instructions(LOOP);
        NEARLY(stop_one(next), LOOP);
    }
}

static void a_lost_counter_is_an_error_and_comes_back(void) {
    need_emulated_pmu();
    papigen_set set = SET("PAPI_TOT_INS");
    check_recovery(set, PAPI_ESYS, "another user of the counters");
    OK(papigen_start(set, &error));
    contend_for_a_moment();
    OK(papigen_reset(set, &error));
    run_instructions(LOOP);
    NEARLY(stop_one(set), LOOP);
    OK(papigen_set_inherit(set, true, &error));
    check_recovery(set, PAPI_ECNFLCT, "% of the time");
}

static void a_region_that_lost_its_counter_is_left_out(void) {
    need_emulated_pmu();
    papigen_recorder recorder = RECORDER("PAPI_TOT_INS");
    BEGIN(recorder, "outer");
    BEGIN(recorder, "lost");
    contend_for_a_moment();
    FAILS(papigen_recorder_end(recorder, "lost", &error), PAPI_ESYS, "another user");
    FAILS(papigen_recorder_end(recorder, "outer", &error), PAPI_ESYS, "another user");
    take_all_counters(true);
    CHECK(papigen_recorder_begin(recorder, "refused", &error) != PAPI_OK);
    take_all_counters(false);
    for (int call = 0; call < 2; call++) {
        BEGIN(recorder, "after");
        run_instructions(LOOP);
        END(recorder, "after");
        contend_for_a_moment();
    }
    total outer = total_of(recorder, "outer"), after = total_of(recorder, "after");
    CHECK(outer.is_partial && outer.calls == 0 && !after.is_partial);
    NEARLY(after.counts[0], 2L * LOOP);
}

static papigen_set process_set_of(size_t count) {
    papigen_set set = set_of(NULL, 0);
    OK(papigen_attach_process(set, 0, &error));
    OK(papigen_add_events(set, ten, count, &error));
    return set;
}

static void a_process_refuses_one_event_too_many(void) {
    int64_t values[GENERAL_COUNTERS];
    need_emulated_pmu();
    papigen_set set = process_set_of(GENERAL_COUNTERS);
    FAILS(papigen_add_event(set, ten[GENERAL_COUNTERS], &error), PAPI_ECNFLCT, "too many events");
    papigen_recorder recorder;
    FAILS(papigen_recorder_new_process(ten, GENERAL_COUNTERS + 1, false, false, &recorder, &error),
          PAPI_ECNFLCT, "too many events");
    OK(papigen_start(set, &error));
    run_instructions(LOOP);
    OK(papigen_stop(set, values, GENERAL_COUNTERS, &error));
    NEARLY(values[GENERAL_COUNTERS - 1], LOOP);
}

static void a_process_that_has_no_room_fails_to_start(void) {
    need_emulated_pmu();
    papigen_set process = process_set_of(GENERAL_COUNTERS),
                inheriting = set_of(ten, GENERAL_COUNTERS);
    OK(papigen_set_inherit(inheriting, true, &error));
    int watchdog = take_a_counter();
    FAILS(papigen_start(process, &error), PAPI_ECNFLCT, "too many events");
    FAILS(papigen_start(inheriting, &error), PAPI_ECNFLCT, "too many events");
    close(watchdog);
    papigen_set own = SET("PAPI_TOT_INS");
    OK(papigen_start(own, &error));
    FAILS(papigen_start(process, &error), PAPI_ECNFLCT, "too many events");
    stop_one(own);
    OK(papigen_start(process, &error));
}

static void a_process_keeps_its_software_events_when_the_counters_are_taken(void) {
    need_emulated_pmu();
    take_all_counters(true);
    papigen_recorder recorder;
    FAILS(papigen_recorder_new_process(NAMES(INSTRUCTIONS), false, false, &recorder, &error),
          PAPI_ECNFLCT, "in use");
    OK(papigen_recorder_new_process(NAMES(INSTRUCTIONS, FAULTS), true, false, &recorder, &error));
    touch_in(recorder, "work", 1000);
    ABOUT(total_of(recorder, "work").counts[0], 1000);
}

static void libpapis_engine_counts_again_too(void) {
    need_emulated_pmu();
    check_recovery(SET("PAPI_TOT_INS"), PAPI_ESYS, "another user of the counters");
    a_region_that_lost_its_counter_is_left_out();
}

static void every_listed_hardware_event_counts(void) {
    need_emulated_pmu();
    papigen_event_summary *events = NULL;
    size_t count = 0, presets = 0;
    OK(papigen_events("", false, &events, &count, &error));
    for (size_t i = 0; i < count; i++) {
        const char *name = events[i].name;
        bool is_software = strstr(name, "FAULTS") || strstr(name, "SWITCHES") ||
                           strstr(name, "MIGRATIONS") || strstr(name, "_SW_") ||
                           strcmp(name, "perf::CS") == 0;
        /* The emulator has these and never causes them, and raw events are what the user says. */
        if (!is_software && !strstr(name, "SW_INCR") && !strstr(name, "STALL") &&
            !strstr(name, "IDLE-CYCLES") && !strstr(name, "perf_raw")) {
            papigen_set set = SET(name);
            OK(papigen_start(set, &error));
            run_instructions(LOOP);
            if (stop_one(set) == 0) {
                give_up(__FILE__, __LINE__, "%s is listed, and counts 0", name);
            }
            presets += events[i].is_preset;
        }
    }
    papigen_free(events);
    EQUAL(presets, 2);
    int *codes = NULL;
    OK(papigen_enum_event(PAPIGEN_CODE(PAPI_PRESET_MASK), PAPI_PRESET_ENUM_AVAIL, &codes, &count,
                          &error));
    papigen_free(codes);
    EQUAL(count, 2);
    FAILS(papigen_query_event("PAPI_BR_MSP", &error), PAPI_ENOEVNT, "PMU does not have");
}

static void reads_stay_out_of_the_kernel_where_it_allows(void) {
    need_emulated_pmu();
    FILE *setting = fopen("/proc/sys/kernel/perf_user_access", "r");
    bool is_allowed = setting && fgetc(setting) == '1';
    CHECK(!setting || fclose(setting) == 0);
    int64_t value = 0, least = INT64_MAX;
    papigen_set set = SET("PAPI_TOT_INS"), in_kernel = SET(INSTRUCTIONS ":u=0:k=1");
    OK(papigen_start(set, &error));
    OK(papigen_start(in_kernel, &error));
    for (int round = 0; round < 5; round++) {
        int64_t before = 0, after = 0;
        OK(papigen_read(in_kernel, &before, 1, &error));
        OK(papigen_read(set, &value, 1, &error));
        OK(papigen_read(in_kernel, &after, 1, &error));
        least = after - before < least ? after - before : least;
    }
    EQUAL(least == 0, is_allowed);
    CONTAINS(doctor(), is_allowed ? "with no system call" : "allows no other way");
}

MAIN(TEST(an_estimate_is_right_after_a_reset, PLAIN),
     TEST(ten_events_are_estimated_over_many_short_regions, PLAIN),
     TEST(sets_nest_until_the_counters_run_out, PLAIN),
     TEST(a_lost_counter_is_an_error_and_comes_back, PLAIN),
     TEST(a_region_that_lost_its_counter_is_left_out, PLAIN),
     TEST(a_process_refuses_one_event_too_many, PLAIN),
     TEST(a_process_that_has_no_room_fails_to_start, PLAIN),
     TEST(a_process_keeps_its_software_events_when_the_counters_are_taken, PLAIN),
     TEST(libpapis_engine_counts_again_too, LIBPAPI_ENGINE),
     TEST(every_listed_hardware_event_counts, PLAIN),
     TEST(reads_stay_out_of_the_kernel_where_it_allows, PLAIN))
