/* Users' lists of events, which sets, measures, recorders and profilers all take. */
#define _GNU_SOURCE
#include "recording.h"

static papigen_event_choice *choose(const char *list, bool skip_unavailable) {
    papigen_event_choice *choice = NULL;
    OK(papigen_choose_events(&list, list != NULL, skip_unavailable, false, &choice, &error));
    return choice;
}

static void check_labels(const char *list, const char *expected) {
    papigen_event_choice *choice = choose(list, false);
    char labels[256] = "";
    for (size_t i = 0; i < choice->labels_count; i++) {
        size_t used = strlen(labels);
        snprintf(labels + used, sizeof labels - used, "%s%s", i ? " " : "", choice->labels[i]);
    }
    papigen_free(choice);
    SAME_TEXT(labels, expected);
}

static void a_list_has_perfs_syntax(void) {
    check_labels(" faults ,\r\n task-clock,", "faults task-clock");
    check_labels("{faults,minor-faults}:u,task-clock", "faults:u minor-faults:u task-clock");
    check_labels("faults/name=a/,minor-faults/name='b'/u", "a b");
    check_labels("faults/name=a/:u", "a");
    /* No machine has this PMU, and what is left out shows where each item ended. */
    papigen_event_choice *choice =
        choose("no/x=1,y=2,name=a/,no/name=b,x=3/,{no/x=4,y=5/,nonesuch}:u,none/name=c/k", true);
    const char *items[] = {"no/x=1,y=2/", "no/x=3/", "no/x=4,y=5/u", "nonesuch:u", "none:k"};
    EQUAL(choice->left_out_count, COUNT(items));
    for (size_t i = 0; i < COUNT(items); i++) {
        SAME_TEXT(choice->left_out[i], items[i]);
    }
    papigen_free(choice);

    FAILS(papigen_choose_events(NAMES("{faults,cs"), true, false, &choice, &error), PAPI_EINVAL,
          "braces");
    FAILS(papigen_choose_events(NAMES("{@os}:u"), true, false, &choice, &error), PAPI_EINVAL,
          "no modifiers");
    FAILS(papigen_choose_events(NAMES(""), false, false, &choice, &error), PAPI_EINVAL, "empty");
    FAILS(papigen_choose_events(NAMES("faults,page-falts"), false, false, &choice, &error),
          PAPI_ENOEVNT, "page-falts");
    FAILS(papigen_choose_events(NAMES("faults", "faults"), false, true, &choice, &error),
          PAPI_ECNFLCT, "");
    char many[2 * 5000 + 1] = "";
    for (size_t i = 0; i + 1 < sizeof many; i++) {
        many[i] = i % 2 ? ',' : 'x';
    }
    FAILS(papigen_choose_events(NAMES(many), true, false, &choice, &error), PAPI_ECOUNT, "4096");
}

static void a_group_follows_the_named_events_and_repeats_none(void) {
    papigen_event_choice *choice = choose("@os,faults,nonesuch", true);
    SAME_TEXT(choice->labels[0], "faults");
    SAME_TEXT(choice->labels[1], "task-clock");
    for (size_t i = 0; i < choice->events_count; i++) {
        CHECK(strcmp(choice->events[i], FAULTS) != 0);
    }
    SAME_TEXT(choice->left_out[0], "nonesuch");
    CHECK(choice->metrics_count > 0 && choice->formulas_count == choice->metrics_count);
    papigen_free(choice);
}

static void no_list_means_the_variable_or_else_the_defaults(void) {
    const char **defaults;
    size_t count;
    OK(papigen_default_events(&defaults, &count, &error));
    papigen_event_choice *choice = choose(NULL, false);
    EQUAL(choice->events_count, count);
    SAME_TEXT(choice->events[0], defaults[0]);
    papigen_free(choice);
    papigen_free(defaults);
    setenv("PAPI_EVENTS", "minor-faults, cpu-clock", 1);
    check_labels(NULL, "minor-faults cpu-clock");
}

static void touch_1000(void *has_run) {
    *(bool *)has_run = true;
    touch(1000);
}

static void sets_and_measures_take_lists(void) {
    papigen_set set = SET("faults");
    OK(papigen_add_events(set, NAMES("@os"), &error));
    const char **names;
    size_t count;
    OK(papigen_event_names(set, &names, &count, &error));
    papigen_event_choice *choice = choose("faults,@os", false);
    EQUAL(count, choice->events_count);
    SAME_TEXT(names[1], CLOCK);
    papigen_free(names);

    int64_t values[16];
    bool has_run = false;
    FAILS(papigen_measure(touch_1000, &has_run, NAMES("@os"), values, NULL, &error), PAPI_EBUF,
          "papigen_choose_events");
    FAILS(papigen_measure(touch_1000, &has_run, NAMES("faults,", "cs,task-clock"), values, NULL,
                          &error),
          PAPI_EBUF, "of its own");
    FAILS(papigen_measure(touch_1000, &has_run, NULL, 0, values, NULL, &error), PAPI_EBUF,
          "no events");
    CHECK(!has_run && count <= COUNT(values));
    OK(papigen_measure(touch_1000, &has_run, choice->events, count, values, NULL, &error));
    ABOUT(values[0], 1000);
    papigen_free(choice);
}

static void a_profiler_takes_what_it_can_sample(void) {
    papigen_profiler profiler;
    OK(papigen_profiler_create(0, &profiler, &error));
    FAILS(papigen_profiler_add_event(profiler, "@os", -5, 0, &error), PAPI_ENOSUPP, "");
    CONTAINS(error.message, "negative");
    OK(papigen_profiler_add_event(profiler, "@os", 0, 0, &error));
    char *text;
    OK(papigen_profiler_describe(profiler, &text, &error));
    CONTAINS(text, CLOCK);
    CONTAINS(text, FAULTS);
    papigen_free(text);
    OK(papigen_profiler_top(profiler, 0, &text, &error));
    CONTAINS(text, "Left out");
    CHECK(!strstr(text, "Left out cpus"));
    papigen_free(text);
    OK(papigen_profiler_close(profiler, &error));
}

MAIN(TEST(a_list_has_perfs_syntax, PLAIN),
     TEST(a_group_follows_the_named_events_and_repeats_none, PLAIN),
     TEST(no_list_means_the_variable_or_else_the_defaults, PLAIN),
     TEST(sets_and_measures_take_lists, PLAIN), TEST(a_profiler_takes_what_it_can_sample, PLAIN))
