/* Work counts, metrics, groups, and regions under another thread's. */
#define _GNU_SOURCE
#include "recording.h"

#include <math.h>
#include <stdatomic.h>

#define NO_OWN_GROUPS "XDG_CONFIG_HOME=/no/such/folder", "PAPIGEN_GROUPS="

static papigen_recorder recorder;

static int64_t sum_of(const char *name, const char *const *path, size_t depth) {
    papigen_report report;
    int64_t sum;
    OK(papigen_recorder_report(recorder, &report, &error));
    OK(papigen_report_count(report, name, path, depth, &sum, &error));
    OK(papigen_report_close(report, &error));
    return sum;
}

/* The last ratio of the last region. */
static double last_ratio(void) {
    papigen_report report;
    papigen_region_total *totals;
    size_t count;
    OK(papigen_recorder_report(recorder, &report, &error));
    OK(papigen_report_totals(report, &totals, &count, &error));
    double value = totals[count - 1].ratios[totals[count - 1].ratios_count - 1];
    papigen_free(totals);
    OK(papigen_report_close(report, &error));
    return value;
}

static void *sweep_and_go_on(void *pages) {
    OK(papigen_recorder_begin_under(recorder, NAMES("run", "solve"), "sweep", &error));
    OK(papigen_recorder_add(recorder, "items", *(long *)pages / 10, &error));
    touch(*(long *)pages);
    END(recorder, "sweep");
    FAILS(papigen_recorder_add(recorder, "items", 1, &error), PAPI_ENOTRUN, "no region is open");
    FAILS(papigen_recorder_end(recorder, "solve", &error), PAPI_ENOTRUN, "no region is open");
    touch_in(recorder, "alone", 1);
    return NULL;
}

static void workers_join_the_masters_region(void) {
    recorder = RECORDER(FAULTS);
    OK(papigen_recorder_define_work(recorder, "items", &error));
    BEGIN(recorder, "run");
    BEGIN(recorder, "solve");
    long pages[] = {1000, 3000};
    pthread_t worker = spawn(sweep_and_go_on, &pages[1]);
    OK(papigen_recorder_begin_under(recorder, NAMES("run", "solve"), "sweep", &error));
    touch(pages[0]);
    END(recorder, "sweep");
    pthread_join(worker, NULL);
    END(recorder, "solve");
    END(recorder, "run");

    total together = total_of(recorder, "run/solve/sweep");
    EQUAL(together.threads, 2);
    IN_RANGE(together.counts[0], 4000, 4800);
    EQUAL(total_of(recorder, "run/solve").threads, 1);
    EQUAL(total_of(recorder, "alone").threads, 1);
    EQUAL(total_of(recorder, "sweep").threads, 0);
    CHECK(!together.is_partial && !total_of(recorder, "run").is_partial);
    EQUAL(sum_of("items", NAMES("run", "solve", "sweep")), 300);
    EQUAL(sum_of("items", NAMES("run", "solve")), 0);
    FAILS(papigen_recorder_begin_under(recorder, NULL, 1, "a", &error), PAPI_EINVAL, "parent");
    FAILS(papigen_recorder_begin_under(recorder, NAMES(""), "a", &error), PAPI_EINVAL, "1 to");
    OK(papigen_recorder_close(recorder, &error));
}

static void *end_inside(void *unused) {
    OK(papigen_recorder_begin_under(recorder, NAMES("solve"), "sweep", &error));
    return unused;
}

static void a_thread_that_ends_cuts_only_its_own_region(void) {
    recorder = RECORDER(FAULTS);
    on_new_thread(end_inside, NULL);
    CHECK(total_of(recorder, "solve/sweep").is_partial);
    EQUAL(total_of(recorder, "solve").threads, 0);
    OK(papigen_recorder_close(recorder, &error));
}

static atomic_int finished;

static void *add_often(void *unused) {
    for (int call = 0; call < (is_slow() ? 300 : 5000); call++) {
        BEGIN(recorder, "step");
        OK(papigen_recorder_add(recorder, "items", 3, &error));
        OK(papigen_recorder_add(recorder, "items", 4, &error));
        END(recorder, "step");
    }
    finished++;
    return unused;
}

static void a_report_never_has_work_without_its_call(void) {
    recorder = RECORDER(FAULTS);
    OK(papigen_recorder_define_work(recorder, "items", &error));
    OK(papigen_recorder_define_metric(recorder, "each", "{items} / calls", &error));
    add_often(NULL);
    pthread_t threads[] = {spawn(add_often, NULL), spawn(add_often, NULL)};
    do {
        CHECK(last_ratio() == 7);
    } while (finished < 3);
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
    FAILS(papigen_recorder_define_work(recorder, "bytes", &error), PAPI_EISRUN, "already begun");
    OK(papigen_recorder_close(recorder, &error));
}

/* Seeded. Most are unsound, and each must then say where. */
static void random_formulas_are_read_or_refused(void) {
    static const char *const pieces[] = {"{page-faults}",
                                         "calls",
                                         "2",
                                         ".5",
                                         "1e3",
                                         "+",
                                         "-",
                                         "*",
                                         "/",
                                         "(",
                                         ")",
                                         " ",
                                         "{",
                                         "}",
                                         "|",
                                         "{x}",
                                         "\xe9"};
    unsigned seed = 1, sound = 0;
    for (int round = 0; round < (is_slow() ? 200 : 2000); round++) {
        char formula[200] = "";
        for (int length = 1 + rand_r(&seed) % 5; length > 0; length--) {
            size_t used = strlen(formula);
            snprintf(formula + used, sizeof formula - used, "%s",
                     pieces[(size_t)rand_r(&seed) % COUNT(pieces)]);
        }
        recorder = recorder ? recorder : RECORDER(FAULTS);
        if (papigen_recorder_define_metric(recorder, "m", formula, &error) != 0) {
            CHECK(strstr(error.cause, " at column "));
            continue;
        }
        sound++;
        touch_in(recorder, "work", 1);
        CHECK(!isinf(last_ratio()));
        OK(papigen_recorder_close(recorder, &error));
        recorder = 0;
    }
    CHECK(sound > 5);
    OK(papigen_recorder_close(recorder, &error));
}

static void every_built_in_group_is_sound(void) {
    papigen_event_group *groups;
    size_t count;
    OK(papigen_list_groups(&groups, &count, &error));
    CHECK(count >= 6);
    for (const papigen_event_group *group = groups; group < groups + count; group++) {
        CHECK(group->description[0]);
        char name[64];
        snprintf(name, sizeof name, "@%s", group->name);
        OK(papigen_recorder_new((const char *[]){name}, 1, true, false, &recorder, &error));
        touch_in(recorder, "work", 100);
        const char *table = shown(recorder, papigen_report_table);
        for (size_t i = 0; i < group->events_count; i++) {
            CONTAINS(table, group->events[i]);
        }
        for (size_t i = 0; i < group->left_out_count; i++) {
            CONTAINS(table, group->left_out[i]);
        }
        OK(papigen_recorder_close(recorder, &error));
    }
    papigen_free(groups);
}

static void the_ipc_group_divides_hardware_counts(void) {
    need_pmu();
    recorder = RECORDER("@ipc");
    OK(papigen_recorder_define_metric(recorder, "share", "{tot_ins} / 4e6", &error));
    BEGIN(recorder, "loop");
    run_instructions(4000000);
    END(recorder, "loop");
    CHECK(last_ratio() >= 1 && last_ratio() < 1.01);
    CONTAINS(shown(recorder, papigen_report_json), "\"cpi\": \"{PAPI_TOT_CYC} / {PAPI_TOT_INS}\"");
    OK(papigen_recorder_close(recorder, &error));
}

MAIN(TEST(workers_join_the_masters_region, PLAIN),
     TEST(a_thread_that_ends_cuts_only_its_own_region, PLAIN),
     TEST(a_report_never_has_work_without_its_call, PLAIN),
     TEST(random_formulas_are_read_or_refused, PLAIN),
     TEST(every_built_in_group_is_sound, NO_OWN_GROUPS),
     TEST(every_built_in_group_is_sound, NO_OWN_GROUPS, STAND_IN_PMU),
     TEST(the_ipc_group_divides_hardware_counts, PLAIN))
