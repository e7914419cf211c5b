/* Sampling a whole process, this one or another. */
#define _GNU_SOURCE
#include "profiler_checks.h"

#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

static papigen_profiler process_profiler(const char *event, int64_t period, pid_t process) {
    papigen_profiler profiler = new_profiler(event, period);
    OK(papigen_profiler_attach_process(profiler, process, &error));
    return profiler;
}

static sem_t may_touch;

static void *touch_when_told(void *unused) {
    while (sem_wait(&may_touch) != 0) {
    }
    touch(500);
    return unused;
}

static void touch_in_child(void *unused) {
    (void)unused;
    touch(500);
}

static void *stop_profiler(void *profiler) {
    OK(papigen_profiler_stop(*(papigen_profiler *)profiler, &error));
    return NULL;
}

static void old_threads_new_threads_and_children_are_sampled(void) {
    CHECK(sem_init(&may_touch, 0, 0) == 0);
    papigen_profiler profiler = process_profiler(FAULTS, 1, 0);
    size_t before = open_descriptors();
    for (int run = 1; run <= 2; run++) {
        pthread_t old = spawn(touch_when_told, NULL);
        touch(500);
        OK(papigen_profiler_start(profiler, &error));
        FAILS(papigen_profiler_start(profiler, &error), PAPI_EISRUN, "its process already");
        FAILS(papigen_profiler_attach_process(profiler, 0, &error), PAPI_EISRUN, "its process");
        CHECK(sem_post(&may_touch) == 0 && sem_post(&may_touch) == 0);
        on_new_thread(touch_when_told, NULL);
        pthread_join(old, NULL);
        in_child(touch_in_child, NULL);
        on_new_thread(stop_profiler, &profiler);
        /* A sanitizer takes thousands of faults for each thread, which can fill a buffer. */
        int64_t lost = is_sanitized ? samples_in(profiler, FAULTS, "[lost]") : 0;
        IN_RANGE(samples_in(profiler, FAULTS, "touch_pages"), 1500 * run - lost, 1510 * run);
    }
    FAILS(papigen_profiler_stop(profiler, &error), PAPI_ENOTRUN, "not sampling its process");
    OK(papigen_profiler_close(profiler, &error));
    EQUAL(open_descriptors(), before);
}

static void *touch_a_little(void *unused) {
    touch(40);
    return unused;
}

/* Each thread begins a period of its own, so these give no sample. They must still be shown. */
static void threads_shorter_than_the_period_are_unattributed(void) {
    papigen_profiler profiler = process_profiler(FAULTS, 1000, 0);
    OK(papigen_profiler_start(profiler, &error));
    for (int i = 0; i < 100; i++) {
        on_new_thread(touch_a_little, NULL);
    }
    OK(papigen_profiler_stop(profiler, &error));
    CHECK(all_samples(profiler) >= 4);
    OK(papigen_profiler_close(profiler, &error));
}

/* Samples a child that was there before, while it works and ends. */
static papigen_profiler sample_child(void (*work)(void)) {
    int gate[2];
    char byte = 0;
    OK(papigen_init(&error));
    CHECK(pipe(gate) == 0);
    pid_t child = fork();
    if (child == 0) {
        CHECK(close(gate[1]) == 0 && read(gate[0], &byte, 1) == 1);
        work();
        _exit(0);
    }
    papigen_profiler profiler = process_profiler(FAULTS, 1, child);
    OK(papigen_profiler_start(profiler, &error));
    touch(300);
    CHECK(write(gate[1], &byte, 1) == 1 && waitpid(child, NULL, 0) == child);
    OK(papigen_profiler_stop(profiler, &error));
    return profiler;
}

static void touch_some(void) {
    touch(1000);
}

static void another_process_is_sampled_and_this_one_is_not(void) {
    papigen_profiler profiler = sample_child(touch_some);
    IN_RANGE(samples_in(profiler, FAULTS, "touch_pages"), 1000, 1005);
    CHECK(!warns_of(profiler, "[lost]"));
    OK(papigen_profiler_close(profiler, &error));
}

enum { MORE_THAN_FIT = 40000 };

static void touch_while_the_parent_cannot_read(void) {
    CHECK(kill(getppid(), SIGSTOP) == 0);
    touch(MORE_THAN_FIT);
    CHECK(kill(getppid(), SIGCONT) == 0);
    usleep(300000); /* before Linux 6.0, only the next sample that fits tells of a loss */
    touch(1);
}

static void lost_samples_are_counted_and_shown(void) {
    move_to(sched_getcpu());
    papigen_profiler profiler = sample_child(touch_while_the_parent_cannot_read);
    int64_t lost = samples_in(profiler, FAULTS, "[lost]");
    CHECK(lost > 0 && warns_of(profiler, "[lost]"));
    IN_RANGE(lost + samples_in(profiler, FAULTS, "touch_pages"), MORE_THAN_FIT,
             MORE_THAN_FIT + 500);
    char *table = NULL;
    OK(papigen_profiler_top(profiler, 1, &table, &error));
    CONTAINS(table, "%  [lost]\n");
    papigen_free(table);
    OK(papigen_profiler_close(profiler, &error));
}

static void a_process_that_cannot_be_sampled_is_an_error(void) {
    papigen_profiler profiler = process_profiler(FAULTS, 1, INT32_MAX);
    size_t before = open_descriptors();
    FAILS(papigen_profiler_start(profiler, &error), PAPI_ESYS, "no process 2147483647");
    FAILS(papigen_profiler_attach_process(profiler, -1, &error), PAPI_EINVAL, "-1 is not");
    EQUAL(open_descriptors(), before);

    struct rlimit usual, few;
    CHECK(getrlimit(RLIMIT_NOFILE, &usual) == 0);
    few = (struct rlimit){3, usual.rlim_max};
    OK(papigen_profiler_attach_process(profiler, 0, &error));
    CHECK(setrlimit(RLIMIT_NOFILE, &few) == 0);
    FAILS(papigen_profiler_start(profiler, &error), PAPI_ECOUNT, "ulimit -n");
    CHECK(setrlimit(RLIMIT_NOFILE, &usual) == 0);
    OK(papigen_profiler_close(profiler, &error));
}

static void another_users_process_is_refused(void) {
    if (geteuid() != 0) {
        skip_because("only root can start a process of another user");
    }
    papigen_profiler profiler = process_profiler(FAULTS, 1, getppid());
    drop_privileges();
    FAILS(papigen_profiler_start(profiler, &error), PAPI_EPERM, "that process");
    OK(papigen_profiler_close(profiler, &error));
}

MAIN(TEST(old_threads_new_threads_and_children_are_sampled, PLAIN),
     TEST(threads_shorter_than_the_period_are_unattributed, PLAIN),
     TEST(another_process_is_sampled_and_this_one_is_not, PLAIN),
     TEST(lost_samples_are_counted_and_shown, PLAIN),
     TEST(a_process_that_cannot_be_sampled_is_an_error, PLAIN),
     TEST(another_users_process_is_refused, PLAIN))
