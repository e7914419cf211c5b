/* Multiplexing, inheritance, attaching and domains, by exact counts of page faults. */
#define _GNU_SOURCE
#include "harness.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

static void *touch_a_thousand(void *unused) {
    touch(1000);
    return unused;
}

static void inheritance_works_when_set_after_the_events(void) {
    papigen_set set = SET(FAULTS);
    bool inherits = false;
    int64_t value = 0;
    OK(papigen_set_inherit(set, true, &error));
    OK(papigen_get_inherit(set, &inherits, &error));
    CHECK(inherits);
    on_new_thread(touch_a_thousand, NULL);
    for (int run = 0; run < 2; run++) {
        OK(papigen_start(set, &error));
        on_new_thread(touch_a_thousand, NULL);
        OK(papigen_read(set, &value, 1, &error));
        IN_RANGE(value, 1000, 1800);
        OK(papigen_reset(set, &error));
        on_new_thread(touch_a_thousand, NULL);
        value = 5;
        OK(papigen_accum(set, &value, 1, &error));
        IN_RANGE(value, 1005, 1800);
        touch(300);
        ABOUT(stop_one(set), 300);
    }
    OK(papigen_set_inherit(set, false, &error));
    OK(papigen_start(set, &error));
    on_new_thread(touch_a_thousand, NULL);
    ABOUT(stop_one(set), 0);
}

static void multiplexing_admits_more_events(void) {
    papigen_set set = SET(CLOCK, FAULTS);
    bool is_multiplexed = false;
    int state = 0;
    int64_t values[3];
    FAILS(papigen_add_event(set, "minor-faults", &error), PAPI_ECNFLCT, "too many events");
    CONTAINS(error.cure, "multiplex");
    OK(papigen_set_multiplex(set, &error));
    OK(papigen_add_event(set, "minor-faults", &error));
    OK(papigen_get_multiplex(set, &is_multiplexed, &error));
    CHECK(is_multiplexed);
    OK(papigen_start(set, &error));
    touch(1000);
    OK(papigen_stop(set, values, 3, &error));
    ABOUT(values[1], 1000);
    ABOUT(values[2], 1000);
    OK(papigen_state(set, &state, &error));
    EQUAL(state, PAPI_STOPPED | PAPI_MULTIPLEXING);
    OK(papigen_cleanup_eventset(set, &error));
    OK(papigen_get_multiplex(set, &is_multiplexed, &error));
    CHECK(!is_multiplexed);
}

/* An event that is tied to one CPU has a turn only while the thread is there. */
static papigen_set multiplexed_on_one_cpu(int *its_cpu, int *other_cpu) {
    int cpus[2];
    find_two_cpus(cpus);
    *its_cpu = cpus[0];
    *other_cpu = cpus[1];
    char name[64];
    snprintf(name, sizeof name, FAULTS ":cpu=%d", *its_cpu);
    papigen_set set = SET(CLOCK);
    OK(papigen_set_multiplex(set, &error));
    OK(papigen_add_event(set, name, &error));
    return set;
}

static void an_event_that_had_no_turn_is_an_error(void) {
    int its_cpu = 0;
    int other_cpu = 0;
    int64_t values[] = {-1, -1};
    papigen_set set = multiplexed_on_one_cpu(&its_cpu, &other_cpu);
    move_to(other_cpu);
    OK(papigen_start(set, &error));
    touch(1000);
    FAILS(papigen_read(set, values, 2, &error), PAPI_ECNFLCT, "no turn");
    CONTAINS(error.event, FAULTS);
    FAILS(papigen_accum(set, values, 2, &error), PAPI_ECNFLCT, "no turn");
    CHECK(values[0] == -1 && values[1] == -1);
    move_to(its_cpu);
    touch(1000);
    move_to(other_cpu);
    OK(papigen_read(set, values, 2, &error));
    CHECK(values[1] >= 1000);
    OK(papigen_reset(set, &error));
    touch(1000);
    FAILS(papigen_stop(set, values, 2, &error), PAPI_ECNFLCT, "no turn");
    FAILS(papigen_read(set, values, 2, &error), PAPI_ENOTRUN, "not running");
}

static void an_estimate_owes_nothing_to_an_earlier_run(void) {
    int its_cpu = 0;
    int other_cpu = 0;
    int64_t values[2];
    papigen_set set = multiplexed_on_one_cpu(&its_cpu, &other_cpu);
    move_to(other_cpu);
    OK(papigen_start(set, &error));
    touch(4000);
    move_to(its_cpu);
    OK(papigen_stop(set, values, 2, &error));
    OK(papigen_start(set, &error));
    touch(1000);
    OK(papigen_stop(set, values, 2, &error));
    ABOUT(values[1], 1000);
}

/* An event that the kernel has put out of its counter reads as an empty file does. */
static void empty_the_counters(void) {
    int empty = open("/dev/null", O_RDONLY);
    for (int descriptor = 0; descriptor < 256; descriptor++) {
        uint64_t id = 0;
        if (ioctl(descriptor, PERF_EVENT_IOC_ID, &id) == 0) {
            CHECK(dup2(empty, descriptor) == descriptor);
        }
    }
}

static void check_that_a_failed_read_shows(papigen_set set) {
    int64_t value = 0;
    OK(papigen_start(set, &error));
    OK(papigen_read(set, &value, 1, &error));
    empty_the_counters();
    FAILS(papigen_read(set, &value, 1, &error), PAPI_ESYS, "no count");
    FAILS(papigen_reset(set, &error), PAPI_ESYS, "no count");
}

static void a_failed_read_of_a_multiplexed_set_is_an_error(void) {
    papigen_set set = SET(FAULTS);
    OK(papigen_set_multiplex(set, &error));
    check_that_a_failed_read_shows(set);
}

static void a_failed_read_of_an_inheriting_set_is_an_error(void) {
    papigen_set set = SET(FAULTS);
    OK(papigen_set_inherit(set, true, &error));
    check_that_a_failed_read_shows(set);
}

static sem_t is_ready, may_go;

/* It counts for itself too, and ends while the other set is still attached to it. */
static void *be_watched(void *thread) {
    papigen_set own = SET(FAULTS);
    OK(papigen_start(own, &error));
    *(int64_t *)thread = syscall(SYS_gettid);
    sem_post(&is_ready);
    sem_wait(&may_go);
    touch(2000);
    return NULL;
}

static void an_attached_set_counts_the_other_thread(void) {
    int64_t thread = 0;
    int64_t reported = 0;
    papigen_set set = SET(FAULTS);
    sem_init(&is_ready, 0, 0);
    sem_init(&may_go, 0, 0);
    pthread_t watched = spawn(be_watched, &thread);
    sem_wait(&is_ready);
    FAILS(papigen_detach(set, &error), PAPI_EINVAL, "not attached");
    FAILS(papigen_attach(set, -1, &error), PAPI_EINVAL, "thread ID");
    FAILS(papigen_attach(set, INT32_MAX, &error), PAPI_ESYS, "no thread");
    OK(papigen_attach(set, thread, &error));
    OK(papigen_get_attach(set, &reported, &error));
    EQUAL(reported, thread);
    OK(papigen_start(set, &error));
    ABOUT(count_touching(SET(FAULTS), 500), 500);
    sem_post(&may_go);
    pthread_join(watched, NULL);
    ABOUT(stop_one(set), 2000);
    OK(papigen_detach(set, &error));
    ABOUT(count_touching(set, 700), 700);
}

static void a_set_on_a_cpu_counts_every_thread_there(void) {
    int cpu = sched_getcpu();
    int reported = 0;
    move_to(cpu);
    papigen_set set = SET(FAULTS);
    FAILS(papigen_attach_cpu(set, 1 << 20, &error), PAPI_EINVAL, "no CPU");
    need_whole_cpu();
    OK(papigen_attach_cpu(set, cpu, &error));
    OK(papigen_get_cpu(set, &reported, &error));
    EQUAL(reported, cpu);
    OK(papigen_start(set, &error));
    on_new_thread(touch_a_thousand, NULL);
    CHECK(stop_one(set) >= 1000);
}

static void libpapis_engine_refuses_what_it_counts_wrongly(void) {
    papigen_set set = SET(FAULTS);
    FAILS(papigen_set_multiplex(set, &error), PAPI_ENOSUPP, "libpapi's engine cannot multiplex");
    FAILS(papigen_set_inherit(set, true, &error), PAPI_ENOSUPP, "libpapi's engine cannot inherit");
    ABOUT(count_touching(set, 1000), 1000);
    CONTAINS(doctor(), "libpapi's, because PAPIGEN_ENGINE asks for it");
}

static void libpapis_engine_attaches(void) {
    an_attached_set_counts_the_other_thread();
}

static void the_domain_works_when_set_after_the_events(void) {
    papigen_set set = SET(FAULTS);
    int domain = 0;
    FAILS(papigen_eventset_set_domain(set, 0, &error), PAPI_EINVAL, "not a domain");
    need_kernel_domain();
    OK(papigen_eventset_set_domain(set, PAPI_DOM_KERNEL, &error));
    OK(papigen_eventset_get_domain(set, &domain, &error));
    EQUAL(domain, PAPI_DOM_KERNEL);
    IN_RANGE(count_touching(set, 1000), 0, 50);
    ABOUT(count_touching(SET(FAULTS), 1000), 1000);
    OK(papigen_eventset_set_domain(set, PAPI_DOM_ALL, &error));
    ABOUT(count_touching(set, 1000), 1000);
}

static void defaults_apply_to_later_sets_only(void) {
    papigen_set earlier = SET(FAULTS);
    int value = 0;
    OK(papigen_set_granularity(PAPI_GRN_THR, &error));
    FAILS(papigen_set_cmp_granularity(3, 0, &error), PAPI_EINVAL, "not a granularity");
    OK(papigen_get_cmp_granularity(0, &value, &error));
    EQUAL(value, PAPI_GRN_THR);
    FAILS(papigen_eventset_set_granularity(earlier, PAPI_GRN_PROC, &error), PAPI_EINVAL,
          "granularity");
    OK(papigen_eventset_get_granularity(earlier, &value, &error));
    EQUAL(value, PAPI_GRN_THR);
    FAILS(papigen_set_cmp_domain(PAPI_DOM_USER, 999, &error), PAPI_ENOCMP, "no component 999");
    need_kernel_domain();
    OK(papigen_set_domain(PAPI_DOM_KERNEL, &error));
    OK(papigen_get_cmp_domain(0, &value, &error));
    EQUAL(value, PAPI_DOM_KERNEL);
    IN_RANGE(count_touching(SET(FAULTS), 1000), 0, 50);
    OK(papigen_add_event(earlier, CLOCK, &error));
    OK(papigen_remove_event(earlier, CLOCK, &error));
    ABOUT(count_touching(earlier, 1000), 1000);
}

static void context_switches_are_never_a_false_zero(void) {
    papigen_set set = 0;
    OK(papigen_create_eventset(&set, &error));
    if (!may_count_kernel()) {
        FAILS(papigen_add_event(set, "cs", &error), PAPI_EPERM, "kernel");
        return;
    }
    OK(papigen_add_named_event(set, "cs", &error));
    OK(papigen_start(set, &error));
    for (int i = 0; i < 10; i++) {
        usleep(1000);
    }
    CHECK(stop_one(set) >= 5);
    FAILS(papigen_eventset_set_domain(set, PAPI_DOM_USER, &error), PAPI_EINVAL, "always 0");
    papigen_set bare = SET("perf::CS:k");
    OK(papigen_start(bare, &error));
    usleep(20000);
    CHECK(stop_one(bare) >= 1);
}

static void an_event_with_no_domain_is_never_a_false_zero(void) {
    papigen_set set = SET(FAULTS);
    FAILS(papigen_eventset_set_domain(set, PAPI_DOM_SUPERVISOR, &error), PAPI_EINVAL, "nothing");
    FAILS(papigen_add_event(set, FAULTS ":u=0", &error), PAPI_EINVAL, "nothing to count");
    FAILS(papigen_add_event(set, FAULTS ":u=n:k=F", &error), PAPI_EINVAL, "nothing to count");
    FAILS(papigen_add_event(set, "cs:k=n", &error), PAPI_EINVAL, "always 0");
    ABOUT(count_touching(SET(FAULTS ":u=y"), 1000), 1000);
    if (may_count_kernel()) {
        OK(papigen_add_event(set, FAULTS ":u=0:k=1", &error));
    }
}

MAIN(TEST(inheritance_works_when_set_after_the_events, PLAIN),
     TEST(multiplexing_admits_more_events, STAND_IN_PMU, "STAND_IN_PMU_GROUP=2"),
     TEST(an_event_that_had_no_turn_is_an_error, TWO_CPUS),
     TEST(an_estimate_owes_nothing_to_an_earlier_run, TWO_CPUS),
     TEST(a_failed_read_of_a_multiplexed_set_is_an_error, PLAIN),
     TEST(a_failed_read_of_an_inheriting_set_is_an_error, PLAIN),
     TEST(an_attached_set_counts_the_other_thread, PLAIN),
     TEST(a_set_on_a_cpu_counts_every_thread_there, PLAIN),
     TEST(libpapis_engine_refuses_what_it_counts_wrongly, LIBPAPI_ENGINE),
     TEST(libpapis_engine_attaches, LIBPAPI_ENGINE, STAND_IN_PMU),
     TEST(the_domain_works_when_set_after_the_events, PLAIN),
     TEST(defaults_apply_to_later_sets_only, PLAIN),
     TEST(an_event_with_no_domain_is_never_a_false_zero, PLAIN),
     TEST(context_switches_are_never_a_false_zero, PLAIN))
