/* Hybrid CPUs, and x86's reads with no system call, on posed CPUs. */
#define _GNU_SOURCE
#include "recording.h"

#include <sched.h>

#define HYBRID POSED("alder-lake"), TWO_CPUS
#define OF_ONE_KIND "perf_raw::r00c0"

static void need_both_kinds(void) {
    int cpus[2];
    find_two_cpus(cpus);
    if (cpus[1] != 1) {
        skip_because("this test may not use CPUs 0 and 1");
    }
    move_to(0);
}

static void *work_on_both_kinds(void *unused) {
    move_to(0);
    touch(1000);
    move_to(1);
    touch(3000);
    move_to(0);
    return unused;
}

static void a_generic_event_is_added_up_over_the_kinds_of_core(void) {
    need_both_kinds();
    for (int option = 0; option < 3; option++) {
        int64_t values[2];
        papigen_set set = SET("PAPI_TOT_INS", FAULTS);
        OK(option == 1   ? papigen_set_inherit(set, true, &error)
           : option == 2 ? papigen_set_multiplex(set, &error)
                         : PAPI_OK);
        OK(papigen_start(set, &error));
        work_on_both_kinds(NULL);
        OK(papigen_stop(set, values, 2, &error));
        ABOUT(values[0], 4000);
        ABOUT(values[1], 4000);
    }
    papigen_recorder recorder = RECORDER("instructions");
    BEGIN(recorder, "work");
    work_on_both_kinds(NULL);
    END(recorder, "work");
    ABOUT(total_of(recorder, "work").counts[0], 4000);
    CONTAINS(doctor(), "cpu_atom, on CPUs 1");
}

static void an_event_of_one_kind_says_so(void) {
    need_both_kinds();
    int64_t value = 0;
    papigen_event_info *info = NULL;
    OK(papigen_get_event_info(OF_ONE_KIND, &info, &error));
    SAME_TEXT(info->note, "It counts only on the cpu_core cores (CPUs 0).");
    papigen_free(info);
    papigen_set set = SET(OF_ONE_KIND);
    OK(papigen_start(set, &error));
    work_on_both_kinds(NULL);
    FAILS(papigen_stop(set, &value, 1, &error), PAPI_ECNFLCT, "only on the cpu_core cores");
    ABOUT(count_touching(set, 1000), 1000);

    papigen_recorder recorder = RECORDER(OF_ONE_KIND);
    BEGIN(recorder, "work");
    work_on_both_kinds(NULL);
    FAILS(papigen_recorder_end(recorder, "work", &error), PAPI_ECNFLCT,
          "Keep the thread on CPUs 0");
    work_on_both_kinds(NULL);
    touch_in(recorder, "work", 500);
    total work = total_of(recorder, "work");
    ABOUT(work.counts[0], 500);
    CHECK(work.calls == 1 && work.is_partial);
}

static void an_event_of_one_kind_is_multiplexed_only_there(void) {
    cpu_set_t everywhere;
    CHECK(sched_getaffinity(0, sizeof everywhere, &everywhere) == 0);
    need_both_kinds();
    papigen_set set = SET(OF_ONE_KIND);
    OK(papigen_set_multiplex(set, &error));
    ABOUT(count_touching(set, 1000), 1000);
    CHECK(sched_setaffinity(0, sizeof everywhere, &everywhere) == 0);
    FAILS(papigen_set_multiplex(SET(OF_ONE_KIND), &error), PAPI_ECNFLCT, "would inflate");
}

static void an_idle_recorders_event_of_one_kind_troubles_no_other(void) {
    need_both_kinds();
    papigen_recorder plain = RECORDER(FAULTS), choosy = RECORDER(OF_ONE_KIND, FAULTS);
    touch_in(plain, "first", 1);
    touch_in(choosy, "work", 1);
    BEGIN(plain, "work");
    work_on_both_kinds(NULL);
    END(plain, "work");
    ABOUT(total_of(plain, "work").counts[0], 4000);
}

static void papis_own_regions_refuse_a_hybrid_cpus_events(void) {
    FAILS(papigen_hl_region_begin("work", &error), PAPI_ENOSUPP, "kinds of core. Use a Recorder");
}

static void libpapis_engine_refuses_a_hybrid_cpus_events(void) {
    FAILS(papigen_query_event("PAPI_TOT_INS", &error), PAPI_ENOSUPP, "kinds of core");
    ABOUT(count_touching(SET(FAULTS), 1000), 1000);
}

static long (*traps)(void);
static void (*schedule)(int is_on);

static papigen_set start_on_x86(void) {
    find_function(support_library("posed_cpu"), "posed_traps", (void *)&traps);
    find_function(support_library("posed_cpu"), "posed_scheduling", (void *)&schedule);
    papigen_set set = SET("instructions", "cycles");
    OK(papigen_start(set, &error));
    return set;
}

/* Gives how many counters it read with rdpmc. */
static long check_read(papigen_set set, long pages) {
    int64_t values[2];
    long before = traps();
    OK(papigen_read(set, values, 2, &error));
    ABOUT(values[0], pages);
    ABOUT(values[1], pages);
    return traps() - before;
}

static void rdpmc_reads_what_is_on_a_counter(void) {
    papigen_set set = start_on_x86();
    touch(1000);
    EQUAL(check_read(set, 1000), 2);
    schedule(false);
    touch(500);
    EQUAL(check_read(set, 1500), 0);
    OK(papigen_reset(set, &error));
    schedule(true);
    touch(1000);
    EQUAL(check_read(set, 1000), 2);
    CONTAINS(doctor(), "with no system call");
}

static void rdpmc_is_given_up_if_it_disagrees_with_the_kernel(void) {
    papigen_set set = start_on_x86();
    CHECK(traps() > 0);
    touch(1000);
    EQUAL(check_read(set, 1000), 0);
    CONTAINS(doctor(), "disagreed with the kernel's count");
}

MAIN(TEST(a_generic_event_is_added_up_over_the_kinds_of_core, HYBRID),
     TEST(an_event_of_one_kind_says_so, HYBRID),
     TEST(an_event_of_one_kind_is_multiplexed_only_there, HYBRID),
     TEST(an_idle_recorders_event_of_one_kind_troubles_no_other, HYBRID),
     TEST(papis_own_regions_refuse_a_hybrid_cpus_events, HYBRID),
     TEST(libpapis_engine_refuses_a_hybrid_cpus_events, HYBRID, LIBPAPI_ENGINE),
     TEST(rdpmc_reads_what_is_on_a_counter, POSED("skylake"), "POSED_RDPMC=true"),
     TEST(rdpmc_is_given_up_if_it_disagrees_with_the_kernel, POSED("skylake"), "POSED_RDPMC=wrong"))
