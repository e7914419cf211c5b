/* Each way of failing has its own cause and cure. */
#define _GNU_SOURCE
#include "harness.h"

#include <fcntl.h>
#include <sys/resource.h>

static void a_typo_gets_the_nearest_names(void) {
    papigen_set set = SET(CLOCK);
    FAILS(papigen_add_event(set, "tot_cycles", &error), PAPI_ENOEVNT, "Did you mean PAPI_TOT_CYC");
    SAME_TEXT(error.name, "PAPI_ENOEVNT");
    SAME_TEXT(error.call, "add_event");
    SAME_TEXT(error.event, "tot_cycles");
    FAILS(papigen_add_event(set, "page_faults", &error), PAPI_ENOEVNT, FAULTS);
    FAILS(papigen_add_event(set, "nothing:::at_all", &error), PAPI_ENOCMP,
          "without that component");
    FAILS(papigen_add_event(set, "\033[2J%s%n", &error), PAPI_ENOEVNT, "?[2J%s%n");
    EQUAL(papigen_add_event(set, "page_faults", NULL), PAPI_ENOEVNT);
}

static void a_missing_preset_is_told_from_a_typo(void) {
    papigen_event_info *info = NULL;
    OK(papigen_get_event_info("csr_fal", &info, &error));
    if (info->count > 0) {
        skip_because("this CPU has PAPI_CSR_FAL");
    }
    papigen_free(info);
    FAILS(papigen_query_event("csr_fal", &error), PAPI_ENOEVNT, "preset");
}

static void no_pmu_is_told_from_a_missing_preset(void) {
    if (has_pmu()) {
        skip_because("this machine has hardware counters");
    }
    FAILS(papigen_query_event("PAPI_TOT_CYC", &error), PAPI_ENOEVNT,
          "cannot count PAPI_TOT_CYC: this machine exposes no hardware counters");
    CONTAINS(error.cure, CLOCK);
}

static void an_unprivileged_user_counts_and_is_told_what_is_forbidden(void) {
    drop_privileges();
    if (paranoia() > 2 && papigen_query_event(FAULTS, &error) != PAPI_OK) {
        CONTAINS(error.message, "perf_event_paranoid");
        return;
    }
    papigen_set set = SET(FAULTS);
    ABOUT(count_touching(set, 1000), 1000);
    if (paranoia() < 2) {
        skip_because("perf_event_paranoid lets every user count in the kernel");
    }
    FAILS(papigen_add_event(set, "context-switches", &error), PAPI_EPERM, "perf_event_paranoid=1");
    FAILS(papigen_add_event(set, "task-clock:k=1", &error), PAPI_EPERM, "kernel domain");
    FAILS(papigen_eventset_set_domain(set, PAPI_DOM_ALL, &error), PAPI_EPERM, "kernel domain");
    FAILS(papigen_set_domain(PAPI_DOM_ALL, &error), PAPI_EPERM, "kernel domain");
    FAILS(papigen_attach_cpu(set, 0, &error), PAPI_EPERM, "whole CPU");
    ABOUT(count_touching(set, 1000), 1000);
}

static void an_unknown_cpu_is_explained_when_its_cure_is_off(void) {
    char *report = NULL;
    FAILS(papigen_query_event(FAULTS, &error), PAPI_ENOCMP, "libpfm does not know this CPU");
    FAILS(papigen_query_event("tot_cyc", &error), PAPI_ENOCMP, "PAPIGEN_GENERIC_PMU");
    OK(papigen_doctor(&report, &error));
    CONTAINS(report, "Upgrade libpfm");
    papigen_free(report);
}

static void an_unknown_cpu_has_the_generic_presets(void) {
    papigen_event_info *info = NULL;
    int *codes = NULL;
    size_t count = 0;
    CHECK(count_touching(SET("tot_cyc"), 10) > 0);
    OK(papigen_get_event_info("br_msp", &info, &error));
    EQUAL(info->name_count, 1);
    SAME_TEXT(info->name[0], "perf::BRANCH-MISSES");
    papigen_free(info);
    OK(papigen_enum_event(PAPIGEN_CODE(PAPI_PRESET_MASK), PAPI_PRESET_ENUM_AVAIL, &codes, &count,
                          &error));
    EQUAL(count, pmu_lacks_branches() ? 2 : 4);
    papigen_free(codes);
    FAILS(papigen_query_event("l1_dcm", &error), PAPI_ENOEVNT, "does not know this CPU");
}

static struct rlimit allow_no_more_files(void) {
    struct rlimit old;
    int lowest_free = open("/dev/null", O_RDONLY);
    close(lowest_free);
    getrlimit(RLIMIT_NOFILE, &old);
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){(rlim_t)lowest_free, old.rlim_max}) == 0);
    return old;
}

static void running_out_of_descriptors_is_explained_and_passes(void) {
    struct rlimit usual = allow_no_more_files();
    FAILS(papigen_init(&error), PAPI_ECOUNT, "out of file descriptors");
    setrlimit(RLIMIT_NOFILE, &usual);
    papigen_set set = SET(FAULTS);
    allow_no_more_files();
    FAILS(papigen_add_event(set, CLOCK, &error), PAPI_ECOUNT, "ulimit -n");
    SAME_TEXT(error.event, CLOCK);
    setrlimit(RLIMIT_NOFILE, &usual);
    ABOUT(count_touching(set, 1000), 1000);
}

static void stopped_sets_give_up_their_descriptors(void) {
    papigen_set first = SET(FAULTS);
    SET(FAULTS, CLOCK);
    struct rlimit usual = allow_no_more_files();
    for (int i = 0; i < 20; i++) {
        SET(FAULTS, CLOCK);
    }
    ABOUT(count_touching(first, 1000), 1000);
    setrlimit(RLIMIT_NOFILE, &usual);
}

static void a_missing_papi_is_explained(void) {
    const char *needed = ", and found no PAPI";
    char *text = NULL;
    int level = -1;
    FAILS(papigen_init(&error), PAPI_ENOINIT, needed);
    CONTAINS(error.cause, "need PAPI 6.0, 7.0, 7.1");
    CONTAINS(error.cause, "/no/such/[prefix]");
    CONTAINS(error.cure, "go build -a");
    OK(papigen_is_initialized(&level, &error));
    EQUAL(level, PAPI_NOT_INITED);
    OK(papigen_doctor(&text, &error));
    CONTAINS(text, needed);
    papigen_free(text);
}

static void error_codes_are_described_before_initialising(void) {
    const int codes[] = {PAPI_OK, PAPI_ENOEVNT, -9999};
    const char *const parts[] = {"no error", "vent", "-9999"};
    for (size_t i = 0; i < COUNT(codes); i++) {
        char *text = NULL;
        OK(papigen_strerror(codes[i], &text, &error));
        CONTAINS(text, parts[i]);
        papigen_free(text);
    }
    int64_t value = 0;
    FAILS(papigen_read(0, &value, 1, &error), PAPI_ENOEVST, "never created");
    FAILS(papigen_read(UINT64_MAX, &value, 1, &error), PAPI_ENOEVST, "never created");
    FAILS(papigen_start(12345, &error), PAPI_ENOEVST, "never created");
}

static void null_pointers_are_errors(void) {
    papigen_set set = SET(FAULTS);
    int64_t value = 0;
    FAILS(papigen_create_eventset(NULL, &error), PAPI_EINVAL, "NULL");
    FAILS(papigen_add_event(set, NULL, &error), PAPI_EINVAL, "NULL");
    FAILS(papigen_add_events(set, NULL, 1, &error), PAPI_EINVAL, "NULL");
    FAILS(papigen_state(set, NULL, &error), PAPI_EINVAL, "NULL");
    OK(papigen_start(set, &error));
    FAILS(papigen_read(set, NULL, 1, &error), PAPI_EINVAL, "NULL");
    FAILS(papigen_read_ts(set, &value, 1, NULL, &error), PAPI_EINVAL, "NULL");
    FAILS(papigen_stop(set, NULL, 0, &error), PAPI_EBUF, "room");
    FAILS(papigen_write(set, &value, 1, &error), PAPI_ENOSUPP, "cannot set counts");
    stop_one(set);
}

static void a_component_can_be_switched_off_only_at_first(void) {
    FAILS(papigen_disable_component_by_name("no_such", &error), PAPI_ENOCMP, "no such component");
    OK(papigen_disable_component_by_name("perf_event", &error));
    FAILS(papigen_query_event(FAULTS, &error), PAPI_ENOCMP, "perf_event component is off");
    FAILS(papigen_disable_component(0, &error), PAPI_ENOINIT, "too late");
}

static void the_strictest_verbosity_does_not_end_the_process(void) {
    int level = 0;
    FAILS(papigen_set_debug(77, &error), PAPI_EINVAL, "level");
    OK(papigen_set_debug(PAPI_VERB_ESTOP, &error));
    FAILS(papigen_query_event("no-such-event", &error), PAPI_ENOEVNT, "no event");
    OK(papigen_get_debug(&level, &error));
    EQUAL(level, PAPI_VERB_ESTOP);
}

static void the_doctor_reports_on_everything(void) {
    const char *const parts[] = {"generated for",  "libpapi.so",
                                 "PMU tables",     "perf_event_paranoid is",
                                 "0 perf_event ",  "perf::PAGE-FAULTS       yes",
                                 "What to do next"};
    char *report = NULL;
    OK(papigen_doctor(&report, &error));
    for (size_t i = 0; i < COUNT(parts); i++) {
        CONTAINS(report, parts[i]);
    }
    papigen_free(report);
}

static void a_mistyped_engine_is_refused(void) {
    FAILS(papigen_query_event(FAULTS, &error), PAPI_EINVAL, "PAPIGEN_ENGINE is \"perf\"");
    setenv("PAPIGEN_ENGINE", "Kernel", 1);
    CONTAINS(doctor(), "the kernel's, because");
}

MAIN(TEST(a_mistyped_engine_is_refused, "PAPIGEN_ENGINE=perf"),
     TEST(a_typo_gets_the_nearest_names, PLAIN), TEST(a_missing_preset_is_told_from_a_typo, PLAIN),
     TEST(no_pmu_is_told_from_a_missing_preset, PLAIN),
     TEST(an_unprivileged_user_counts_and_is_told_what_is_forbidden, PLAIN),
     TEST(an_unknown_cpu_is_explained_when_its_cure_is_off, GENERIC_CPU, "PAPIGEN_GENERIC_PMU=0"),
     TEST(an_unknown_cpu_has_the_generic_presets, GENERIC_CPU, STAND_IN_PMU),
     TEST(running_out_of_descriptors_is_explained_and_passes, PLAIN),
     TEST(stopped_sets_give_up_their_descriptors, PLAIN),
     TEST(a_missing_papi_is_explained, "PAPI_DIR=/no/such/[prefix]"),
     TEST(error_codes_are_described_before_initialising, PLAIN),
     TEST(null_pointers_are_errors, PLAIN),
     TEST(a_component_can_be_switched_off_only_at_first, PLAIN),
     TEST(the_strictest_verbosity_does_not_end_the_process, PLAIN),
     TEST(the_doctor_reports_on_everything, PLAIN))
