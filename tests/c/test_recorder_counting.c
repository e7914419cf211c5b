/* Named regions on one thread. */
#define _GNU_SOURCE
#include "recording.h"

#define MINOR "perf::MINOR-FAULTS"

static void regions_nest_and_add_up(void) {
    papigen_recorder recorder = RECORDER(FAULTS, CLOCK);
    BEGIN(recorder, "solve");
    touch(500);
    for (int i = 0; i < 3; i++) {
        touch_in(recorder, "load", 300);
    }
    END(recorder, "solve");
    touch(700);
    touch_in(recorder, "load", 200);

    ABOUT(total_of(recorder, "solve").counts[0], 1400);
    ABOUT(total_of(recorder, "load").counts[0], 200);
    total inner = total_of(recorder, "solve/load");
    ABOUT(inner.counts[0], 900);
    EQUAL(inner.calls, 3);
    CHECK(inner.counts[1] > 0 && !inner.is_partial);
}

static void recursion_counts_once(void) {
    papigen_recorder recorder = RECORDER(FAULTS);
    for (int depth = 0; depth < 5000; depth++) {
        BEGIN(recorder, "walk");
    }
    touch_in(recorder, "leaf", 500);
    BEGIN(recorder, "leaf");
    touch_in(recorder, "walk", 500);
    END(recorder, "leaf");
    for (int depth = 0; depth < 5000; depth++) {
        END(recorder, "walk");
    }
    EQUAL(total_of(recorder, "walk").calls, 5000);
    ABOUT(total_of(recorder, "walk").counts[0], 1000);
    ABOUT(total_of(recorder, "walk/leaf").counts[0], 1000);
    ABOUT(total_of(recorder, "walk/leaf/walk").counts[0], 500);
    EQUAL(total_of(recorder, "walk/walk").threads, 0);
}

static void a_mismatched_end_loses_nothing(void) {
    papigen_recorder recorder = RECORDER(FAULTS);
    FAILS(papigen_recorder_end(recorder, "early", &error), PAPI_ENOTRUN, "no region is open");
    BEGIN(recorder, "outer");
    BEGIN(recorder, "in\x1bner");
    touch(500);
    FAILS(papigen_recorder_end(recorder, "outer", &error), PAPI_EINVAL, "is \"in\\x1bner\"");
    END(recorder, "in\x1bner");
    END(recorder, "outer");
    ABOUT(total_of(recorder, "outer/in\x1bner").counts[0], 500);
    CONTAINS(shown(recorder, papigen_report_table), "2 calls to begin or end a region failed");
}

static void bad_names_and_closed_recorders_are_refused(void) {
    papigen_recorder recorder = RECORDER(FAULTS);
    char name[1025] = {0};
    FAILS(papigen_recorder_begin(recorder, name, &error), PAPI_EINVAL, "1 to 1023 bytes");
    memset(name, 'x', 1024);
    FAILS(papigen_recorder_begin(recorder, name, &error), PAPI_EINVAL, "1 to 1023 bytes");
    FAILS(papigen_recorder_begin(recorder, NULL, &error), PAPI_EINVAL, "name");
    FAILS(papigen_recorder_end(recorder, NULL, &error), PAPI_EINVAL, "name");
    BEGIN(recorder, name + 1);
    OK(papigen_recorder_close(recorder, &error));
    OK(papigen_recorder_close(recorder, &error));
    FAILS(papigen_recorder_end(recorder, name + 1, &error), PAPI_ENOEVST, "closed");
    FAILS(papigen_recorder_begin(recorder, "x", &error), PAPI_ENOEVST, "closed");
    FAILS(papigen_recorder_reset(0, &error), PAPI_ENOEVST, "never made");
}

static void the_limits_are_refused_clearly(void) {
    papigen_recorder deep = RECORDER(FAULTS), wide = RECORDER(FAULTS);
    for (int depth = 0; depth < 1024; depth++) {
        BEGIN(deep, depth % 2 ? "a" : "b");
    }
    FAILS(papigen_recorder_begin(deep, "b", &error), PAPI_ECOUNT, "more than 1024 deep");
    END(deep, "a");
    EQUAL(total_of(deep, "b/a").threads, 1);

    for (int i = 0; i < 100000; i++) {
        char name[16];
        snprintf(name, sizeof name, "%d", i);
        BEGIN(wide, name);
        END(wide, name);
    }
    FAILS(papigen_recorder_begin(wide, "more", &error), PAPI_ECOUNT, "100000 distinct regions");
    touch_in(wide, "99999", 1);
    EQUAL(total_of(wide, "99999").calls, 2);
}

static void an_idle_thread_can_start_its_own_set(void) {
    papigen_recorder recorder = RECORDER(FAULTS);
    papigen_set set = SET(FAULTS);
    touch_in(recorder, "work", 300);
    OK(papigen_start(set, &error));
    FAILS(papigen_recorder_begin(recorder, "work", &error), PAPI_EISRUN, "");
    touch(500);
    ABOUT(stop_one(set), 500);

    BEGIN(recorder, "work");
    FAILS(papigen_start(set, &error), PAPI_EISRUN, "");
    touch(300);
    END(recorder, "work");
    ABOUT(total_of(recorder, "work").counts[0], 600);
}

static void sets_and_regions_overlap(void) {
    papigen_recorder recorder = RECORDER(FAULTS);
    papigen_set set = SET(FAULTS);
    touch_in(recorder, "work", 0);
    OK(papigen_start(set, &error));
    touch(100);
    BEGIN(recorder, "work");
    touch(200);
    ABOUT(stop_one(set), 300);
    touch(400);
    END(recorder, "work");
    ABOUT(total_of(recorder, "work").counts[0], 600);
}

static void recorders_share_a_thread(void) {
    papigen_recorder program = RECORDER(FAULTS), library = RECORDER(CLOCK, MINOR);
    BEGIN(program, "main");
    touch(1000);
    BEGIN(library, "call");
    touch(600);
    END(program, "main");
    touch(300);
    END(library, "call");
    ABOUT(total_of(program, "main").counts[0], 1600);
    ABOUT(total_of(library, "call").counts[1], 900);

    BEGIN(program, "rest");
    OK(papigen_recorder_close(library, &error));
    touch(500);
    END(program, "rest");
    ABOUT(total_of(program, "rest").counts[0], 500);
}

static void recorders_that_do_not_fit_together_take_turns(void) {
    papigen_recorder first = RECORDER(FAULTS, CLOCK), second = RECORDER(MINOR, "perf::CPU-CLOCK");
    BEGIN(first, "main");
    touch(1000);
    CHECK(papigen_recorder_begin(second, "call", &error) != 0);
    touch(1000);
    END(first, "main");
    touch_in(second, "call", 500);
    touch_in(first, "after", 300);
    IN_RANGE(total_of(first, "main").counts[0], 2000, 2500);
    CHECK(!total_of(first, "main").is_partial);
    ABOUT(total_of(second, "call").counts[0], 500);
    ABOUT(total_of(first, "after").counts[0], 300);
}

static void reset_keeps_open_calls(void) {
    papigen_recorder recorder = RECORDER(FAULTS);
    touch_in(recorder, "gone", 100);
    touch_in(recorder, "kept", 900);
    BEGIN(recorder, "kept");
    touch(200);
    OK(papigen_recorder_reset(recorder, &error));
    END(recorder, "kept");
    EQUAL(total_of(recorder, "gone").threads, 0);
    EQUAL(total_of(recorder, "kept").calls, 1);
    ABOUT(total_of(recorder, "kept").counts[0], 200);
}

static void events_come_from_the_environment_or_the_defaults(void) {
    papigen_recorder recorder = recorder_of(NULL, 0);
    touch_in(recorder, "work", 100);
    CHECK(total_of(recorder, "work").counts[0] > 0);

    setenv("PAPI_EVENTS", " page-faults , " CLOCK ",", 1);
    CONTAINS(shown(recorder_of(NULL, 0), papigen_report_json), "[\"" FAULTS "\", \"" CLOCK "\"]");
    CONTAINS(shown(RECORDER(CLOCK), papigen_report_json), "[\"" CLOCK "\"]");
    setenv("PAPI_EVENTS", "page-fualts", 1);
    FAILS(papigen_recorder_new(NULL, 0, false, false, &recorder, &error), PAPI_ENOEVNT,
          "PAPI_EVENTS");
}

static void an_unavailable_event_fails_or_is_skipped(void) {
    papigen_recorder recorder;
    FAILS(papigen_recorder_new(NAMES(FAULTS, "nonsense"), false, false, &recorder, &error),
          PAPI_ENOEVNT, "nonsense");
    FAILS(papigen_recorder_new(NAMES(FAULTS, "page-faults"), false, false, &recorder, &error),
          PAPI_ECNFLCT, "twice");
    OK(papigen_recorder_new(NAMES("nonsense", FAULTS), true, false, &recorder, &error));
    touch_in(recorder, "work", 500);
    ABOUT(total_of(recorder, "work").counts[0], 500);
    CONTAINS(shown(recorder, papigen_report_table), "Skipped nonsense: ");

    OK(papigen_recorder_new(NAMES("nonsense"), true, false, &recorder, &error));
    touch_in(recorder, "timed", 1);
    EQUAL(total_of(recorder, "timed").calls, 1);
}

static void components_are_split_into_sets(void) {
    void *library = support_library("sde_events");
    int (*is_available)(void);
    void (*add)(long long);
    int component;
    find_function(library, "sde_events_available", (void *)&is_available);
    find_function(library, "sde_events_add", (void *)&add);
    if (!is_available() || papigen_get_component_index("sde", &component, NULL) == PAPI_ENOCMP) {
        skip_because("this PAPI has no sde component");
    }
    papigen_recorder recorder = RECORDER("sde:::papigen::COUNT", FAULTS);
    add(5);
    BEGIN(recorder, "work");
    add(37);
    touch(500);
    END(recorder, "work");
    EQUAL(total_of(recorder, "work").counts[0], 37);
    ABOUT(total_of(recorder, "work").counts[1], 500);
    FAILS(papigen_recorder_new(NAMES("sde:::papigen::LEVEL"), false, false, &recorder, &error),
          PAPI_EINVAL, "floating-point");
}

static void multiplexed_counts_are_marked(void) {
    papigen_recorder recorder, exact = RECORDER(FAULTS);
    OK(papigen_recorder_new(NAMES(FAULTS, CLOCK), false, true, &recorder, &error));
    BEGIN(recorder, "work");
    touch(1000);
    touch_in(exact, "inner", 500);
    END(recorder, "work");
    ABOUT(total_of(recorder, "work").counts[0], 1500);
    ABOUT(total_of(exact, "inner").counts[0], 500);
    CONTAINS(shown(recorder, papigen_report_table), "  ~");
    CONTAINS(shown(recorder, papigen_report_json), "\"multiplexed\": true");
    CONTAINS(shown(recorder, papigen_report_csv), ",false,true\n");
}

/* An event that is tied to one CPU has a turn only while the thread is there. */
static void a_region_with_no_turn_is_never_zero(void) {
    int cpus[2];
    char tied[64];
    papigen_recorder recorder;
    find_two_cpus(cpus);
    snprintf(tied, sizeof tied, FAULTS ":cpu=%d", cpus[0]);
    OK(papigen_recorder_new(NAMES(tied), false, true, &recorder, &error));
    move_to(cpus[1]);
    touch_in(recorder, "never", 4000);
    move_to(cpus[0]);
    touch_in(recorder, "always", 1000);
    ABOUT(total_of(recorder, "always").counts[0], 1000);
    EQUAL(total_of(recorder, "never").threads, 0);
    CONTAINS(shown(recorder, papigen_report_table), "never on thread");
    CONTAINS(shown(recorder, papigen_report_table), "no turn");
}

static void *touch_no_page(void *recorder) {
    touch_in(*(papigen_recorder *)recorder, "warm", 0);
    touch_in(*(papigen_recorder *)recorder, "work", 0);
    return NULL;
}

static void a_formula_is_computed_from_a_regions_sums(void) {
    papigen_recorder shares = RECORDER("PAPI_L2_DCM", FAULTS), broken = RECORDER("PAPI_L3_DCM");
    for (int call = 0; call < 3; call++) {
        touch_in(shares, "work", 100);
    }
    EQUAL(total_of(shares, "work").counts[0], 1000);
    ABOUT(total_of(shares, "work").counts[1], 300);
    touch_in(broken, "work", 100);
    EQUAL(total_of(broken, "work").threads, 0);
    CONTAINS(shown(broken, papigen_report_table), "divides by a count of 0");

    /* With no fault that thread has no quotient, and so no row. A sanitizer may take one. */
    on_new_thread(touch_no_page, &shares);
    total work = total_of(shares, "work");
    CHECK((work.threads == 1 && work.is_partial) || (is_sanitized && work.threads == 2));
}

MAIN(TEST(regions_nest_and_add_up, PLAIN), TEST(recursion_counts_once, PLAIN),
     TEST(a_mismatched_end_loses_nothing, PLAIN),
     TEST(bad_names_and_closed_recorders_are_refused, PLAIN),
     TEST(the_limits_are_refused_clearly, PLAIN),
     TEST(an_idle_thread_can_start_its_own_set, LIBPAPI_ENGINE),
     TEST(sets_and_regions_overlap, PLAIN), TEST(recorders_share_a_thread, PLAIN),
     TEST(recorders_that_do_not_fit_together_take_turns, STAND_IN_PMU, "STAND_IN_PMU_GROUP=2"),
     TEST(reset_keeps_open_calls, PLAIN),
     TEST(events_come_from_the_environment_or_the_defaults, "PAPI_EVENTS="),
     TEST(an_unavailable_event_fails_or_is_skipped, PLAIN),
     TEST(components_are_split_into_sets, PLAIN), TEST(multiplexed_counts_are_marked, PLAIN),
     TEST(a_region_with_no_turn_is_never_zero, TWO_CPUS),
     TEST(a_formula_is_computed_from_a_regions_sums, GENERIC_CPU, DERIVED_PRESETS))
