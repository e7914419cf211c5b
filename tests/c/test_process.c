/* Process scope: sets, measures and recorders that count every thread and child. */
#define _GNU_SOURCE
#include "processes.h"
#include "recording.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

/* A sanitizer takes hundreds of faults for each thread and child. */
#define ROUGHLY(count, pages) IN_RANGE(count, pages, (pages) + (is_sanitized ? 5000 : (pages) / 50))

static long pages(void) {
    return is_slow() && !is_sanitized ? 8000 : 20000;
}

/* A thread or a child waits at a gate, touches pages, and ends. */
typedef struct gate {
    int ends[2];
} gate;

static void *touch_when_let(void *argument) {
    char unused;
    CHECK(!argument || read(((gate *)argument)->ends[0], &unused, 1) == 1);
    touch(pages());
    return NULL;
}

static pid_t fork_toucher(gate *held) {
    pid_t child = fork();
    if (child == 0) {
        touch_when_let(held);
        _exit(0);
    }
    return child;
}

static void old_and_new_threads_and_children_add_up_without_privilege(void) {
    OK(papigen_init(&error));
    if (paranoia() > 2) {
        skip_because("this kernel lets no unprivileged user count");
    }
    drop_privileges();
    gate held;
    CHECK(pipe(held.ends) == 0);
    pid_t old_child = fork_toucher(&held);
    pthread_t old_thread = spawn(touch_when_let, &held);
    papigen_set set = process_set(0);
    OK(papigen_start(set, &error));
    CHECK(write(held.ends[1], "go", 2) == 2);
    pthread_join(old_thread, NULL);
    on_new_thread(touch_when_let, NULL);
    CHECK(waitpid(old_child, NULL, 0) > 0 && waitpid(fork_toucher(NULL), NULL, 0) > 0);
    ROUGHLY(faults_at_stop(set), 4 * pages());
}

static void *start_set(void *set) {
    OK(papigen_start(*(papigen_set *)set, &error));
    return NULL;
}

static void *reset_set(void *set) {
    OK(papigen_reset(*(papigen_set *)set, &error));
    return NULL;
}

static void any_thread_may_use_the_set_and_it_outlives_its_starter(void) {
    papigen_set set = process_set(0);
    size_t descriptors = open_descriptors();
    on_new_thread(start_set, &set);
    FAILS(papigen_start(set, &error), PAPI_EISRUN, "already running.");
    on_new_thread(touch_when_let, NULL);
    on_new_thread(reset_set, &set);
    touch(pages());
    ROUGHLY(faults_at_stop(set), pages());
    EQUAL(open_descriptors(), descriptors);
    int64_t pid = 0;
    OK(papigen_get_process(set, &pid, &error));
    EQUAL(pid, getpid());
    OK(papigen_detach(set, &error));
    OK(papigen_start(set, &error));
    on_new_thread(touch_when_let, NULL);
    IN_RANGE(faults_at_stop(set), 0, 1000);
}

static void another_process_is_counted_to_its_end(void) {
    gate held;
    CHECK(pipe(held.ends) == 0);
    pid_t child = fork_toucher(&held);
    papigen_set set = process_set(child);
    OK(papigen_start(set, &error));
    touch(pages());
    siginfo_t ended;
    CHECK(write(held.ends[1], "!", 1) == 1 && waitid(P_PID, child, &ended, WEXITED | WNOWAIT) == 0);
    ROUGHLY(faults_at_stop(set), pages());
    FAILS(papigen_start(set, &error), PAPI_ESYS, "or it has ended");
    CHECK(waitpid(child, NULL, 0) == child);
    FAILS(papigen_attach_process(set, child, &error), PAPI_ESYS, "there is no process");
    FAILS(papigen_attach_process(set, -1, &error), PAPI_EINVAL, "not a process ID");
}

static void a_process_of_another_user_is_refused(void) {
    papigen_set set = SET(FAULTS);
    drop_privileges();
    if (kill(1, 0) == 0) {
        skip_because("process 1 belongs to this user");
    }
    FAILS(papigen_attach_process(set, 1, &error), PAPI_EPERM,
          paranoia() > 2 ? "not permitted" : "not permitted to count process 1");
}

static void too_few_descriptors_is_an_error_that_leaks_none(void) {
    gate held;
    CHECK(pipe(held.ends) == 0);
    for (int i = 0; i < 20; i++) {
        pthread_detach(spawn(touch_when_let, &held));
    }
    papigen_set set = process_set(0);
    size_t descriptors = open_descriptors();
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){descriptors + 20, descriptors + 20}) == 0);
    FAILS(papigen_start(set, &error), PAPI_ECOUNT, "one for each thread");
    papigen_recorder recorder = 0;
    FAILS(papigen_recorder_new_process(NAMES(FAULTS, CLOCK), false, false, &recorder, &error),
          PAPI_ECOUNT, "ulimit -n");
    EQUAL(open_descriptors(), descriptors);
}

static void libpapis_engine_refuses_a_process(void) {
    FAILS(papigen_attach_process(SET(FAULTS), 0, &error), PAPI_ENOSUPP, "a whole process");
}

static void work_on_a_thread(void *unused) {
    on_new_thread(touch_when_let, unused);
}

static void work_in_a_child(void *unused) {
    CHECK(waitpid(fork_toucher(unused), NULL, 0) > 0);
}

static void work_here(void *unused) {
    touch_when_let(unused);
}

static void check_coverage(papigen_work *work, const char *event, bool misses_work, bool is_user) {
    int64_t value;
    char *coverage = NULL;
    OK(papigen_measure(work, NULL, NAMES(event), &value, &coverage, &error));
    EQUAL(strstr(coverage, "use papigen_measure_process.\n") != NULL, misses_work);
    EQUAL(strstr(coverage, "Only user code was counted for " FAULTS) != NULL, is_user);
    papigen_free(coverage);
}

static void a_measure_says_what_it_leaves_out(void) {
    check_coverage(work_on_a_thread, FAULTS, true, true);
    check_coverage(work_in_a_child, CLOCK, true, false);
    check_coverage(work_here, CLOCK, false, false);
    int64_t value;
    char *coverage = NULL;
    OK(papigen_measure_process(work_on_a_thread, NULL, NAMES(FAULTS), &value, &coverage, &error));
    ROUGHLY(value, pages());
    CHECK(!strstr(coverage, "Other threads"));
    papigen_free(coverage);
}

static papigen_recorder recorder;
static pthread_barrier_t together;

static void *touch_in_region(void *name) {
    BEGIN(recorder, name);
    pthread_barrier_wait(&together);
    touch_in(recorder, "inner", pages());
    pthread_barrier_wait(&together);
    END(recorder, name);
    return NULL;
}

static void run_pair(char *one, char *other) {
    pthread_barrier_init(&together, NULL, 2);
    pthread_t thread = spawn(touch_in_region, one);
    touch_in_region(other);
    pthread_join(thread, NULL);
}

static void *work_after_a_region(void *unused) {
    touch_in(recorder, "brief", 1);
    return touch_when_let(unused);
}

static void a_recorder_says_when_threads_with_no_region_did_the_work(void) {
    recorder = RECORDER(FAULTS);
    run_pair("work", "work");
    CHECK(!strstr(shown(recorder, papigen_report_table), "Other threads"));
    BEGIN(recorder, "work");
    work_on_a_thread(NULL);
    END(recorder, "work");
    CONTAINS(shown(recorder, papigen_report_table), "use a recorder with process scope");
    CONTAINS(shown(recorder, papigen_report_json), "Only user code");
    OK(papigen_recorder_reset(recorder, &error));
    touch_in(recorder, "work", pages());
    CHECK(!strstr(shown(recorder, papigen_report_table), "Other threads"));
    on_new_thread(work_after_a_region, NULL);
    CONTAINS(shown(recorder, papigen_report_table), "Other threads");
}

static void calls_that_overlap_count_once(void) {
    OK(papigen_recorder_new_process(NAMES(FAULTS), false, false, &recorder, &error));
    touch(pages());
    run_pair("work", "work");
    total work = total_of(recorder, "work");
    ROUGHLY(work.counts[0], 2 * pages());
    ROUGHLY(total_of(recorder, "work/inner").counts[0], 2 * pages());
    CHECK(work.calls == 2 && work.threads == 1 && !work.is_partial);
    CHECK(!strstr(shown(recorder, papigen_report_table), "do not add"));
    run_pair("left", "right");
    ROUGHLY(total_of(recorder, "left").counts[0], 2 * pages());
    CONTAINS(shown(recorder, papigen_report_table), "do not add them up");
    FAILS(papigen_recorder_end(recorder, "work", &error), PAPI_ENOTRUN, "no region is open");
    OK(papigen_recorder_close(recorder, &error));
    FAILS(papigen_recorder_begin(recorder, "work", &error), PAPI_ENOEVST, "closed");
}

static void *leave_open(void *unused) {
    BEGIN(recorder, "open");
    touch(pages());
    return unused;
}

static void record_in_child(void *unused) {
    (void)unused;
    EQUAL(total_of(recorder, "open").threads, 0);
    touch_in(recorder, "child", pages());
    END(recorder, "outer");
    ROUGHLY(total_of(recorder, "outer/child").counts[0], pages());
    CHECK(total_of(recorder, "outer").is_partial);
}

static void a_process_recorder_survives_a_threads_end_and_a_fork(void) {
    OK(papigen_recorder_new_process(NAMES(FAULTS), false, false, &recorder, &error));
    on_new_thread(leave_open, NULL);
    touch(pages());
    total open = total_of(recorder, "open");
    ROUGHLY(open.counts[0], pages());
    CHECK(open.calls == 1 && open.is_partial);
    BEGIN(recorder, "outer");
    in_child(record_in_child, NULL);
    END(recorder, "outer");
    IN_RANGE(total_of(recorder, "outer").counts[0], pages(), pages() * 3 / 2);
}

static void *run_a_million(void *unused) {
    run_instructions(1000000);
    return unused;
}

static void instructions_are_added_up_over_threads(void) {
    need_pmu();
    papigen_set set = SET("PAPI_TOT_INS");
    OK(papigen_attach_process(set, 0, &error));
    OK(papigen_start(set, &error));
    for (int i = 0; i < 5; i++) {
        on_new_thread(run_a_million, NULL);
    }
    IN_RANGE(stop_one(set), 5000000, is_sanitized ? INT32_MAX : 5100000);
}

static void perfs_sysfs_names_count(void) {
    FAILS(papigen_query_event("nosuch/event=1/", &error), PAPI_ENOEVNT, "no PMU of that name");
    FAILS(papigen_query_event("software/bogus=1/", &error), PAPI_ENOEVNT, "not take \"bogus=1\"");
    FAILS(papigen_query_event("software/config=3/", &error), PAPI_ENOSUPP, "Give its name");
    if (geteuid() != 0 || access("/sys/bus/event_source/devices/msr/events/tsc", R_OK) != 0) {
        skip_because("the rest needs root and x86's msr PMU");
    }
    int64_t ticks[2];
    papigen_set set = SET("MSR/tsc/:k", "msr/event=0x00/:u:k");
    OK(papigen_start(set, &error));
    touch(5000);
    OK(papigen_stop(set, ticks, 2, &error));
    IN_RANGE(ticks[0], 100000, ticks[1] * 11 / 10);
    IN_RANGE(ticks[1], 100000, ticks[0] * 11 / 10);
}

MAIN(TEST(old_and_new_threads_and_children_add_up_without_privilege, PLAIN),
     TEST(any_thread_may_use_the_set_and_it_outlives_its_starter, PLAIN),
     TEST(another_process_is_counted_to_its_end, PLAIN),
     TEST(a_process_of_another_user_is_refused, PLAIN),
     TEST(too_few_descriptors_is_an_error_that_leaks_none, PLAIN),
     TEST(libpapis_engine_refuses_a_process, LIBPAPI_ENGINE),
     TEST(a_measure_says_what_it_leaves_out, PLAIN),
     TEST(a_recorder_says_when_threads_with_no_region_did_the_work, PLAIN),
     TEST(calls_that_overlap_count_once, PLAIN),
     TEST(a_process_recorder_survives_a_threads_end_and_a_fork, PLAIN),
     TEST(instructions_are_added_up_over_threads, PLAIN), TEST(perfs_sysfs_names_count, PLAIN))
