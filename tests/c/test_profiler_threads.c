/* Sampling beside threads, forks and other users of the signal. */
#define _GNU_SOURCE
#include "profiler_checks.h"

#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>

typedef struct job {
    papigen_profiler profiler;
    bool forgets_to_stop;
    atomic_bool has_started, should_end;
} job;

static void *sample_pages(void *argument) {
    job *own = argument;
    OK(papigen_profiler_start(own->profiler, &error));
    touch(2000);
    if (!own->forgets_to_stop) {
        OK(papigen_profiler_stop(own->profiler, &error));
    }
    return NULL;
}

static void threads_and_profilers_add_up_apart(void) {
    enum { THREADS = 8 };
    papigen_profiler profilers[] = {new_profiler(FAULTS, 10), new_profiler(FAULTS, 20)};
    pthread_t threads[THREADS];
    job jobs[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        jobs[i] = (job){.profiler = profilers[i % 2], .forgets_to_stop = i < 2};
        threads[i] = spawn(sample_pages, &jobs[i]);
    }
    for (size_t i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
    }
    IN_RANGE(samples_in(profilers[0], FAULTS, "touch_pages"), 796, 804);
    IN_RANGE(samples_in(profilers[1], FAULTS, "touch_pages"), 396, 404);
    OK(papigen_profiler_close(profilers[0], &error));
    OK(papigen_profiler_close(profilers[1], &error));
}

static void *fault_until_told(void *argument) {
    job *own = argument;
    OK(papigen_profiler_start(own->profiler, &error));
    own->has_started = true;
    while (!own->should_end) {
        touch(20);
    }
    return NULL;
}

/* The signal is left pending while the profiler closes, and by default it ends the process. */
static void *keep_a_signal_pending(void *argument) {
    job *own = argument;
    OK(papigen_profiler_start(own->profiler, &error));
    mask_signal(SIG_BLOCK);
    touch(20);
    own->has_started = true;
    while (!own->should_end) {
        usleep(100);
    }
    mask_signal(SIG_UNBLOCK);
    return NULL;
}

static void close_under(void *(*work)(void *)) {
    job own = {.profiler = new_profiler(FAULTS, 1)};
    pthread_t thread = spawn(work, &own);
    while (!own.has_started) {
        usleep(100);
    }
    OK(papigen_profiler_close(own.profiler, &error));
    own.should_end = true;
    pthread_join(thread, NULL);
}

static void closing_is_safe_while_another_thread_samples(void) {
    close_under(keep_a_signal_pending);
    size_t before = open_descriptors();
    for (int round = 0; round < 100; round++) {
        close_under(fault_until_told);
    }
    EQUAL(open_descriptors(), before);
}

static volatile sig_atomic_t own_signals;

static void count_signal(int signal) {
    (void)signal;
    own_signals++;
}

static void the_programs_own_handler_works_and_is_restored(void) {
    struct sigaction own = {.sa_handler = count_signal}, usual, found;
    sigaction(OVERFLOW_SIGNAL, &own, &usual);
    papigen_profiler profiler = new_profiler(FAULTS, 10);
    OK(papigen_profiler_start(profiler, &error));
    sigaction(OVERFLOW_SIGNAL, NULL, &found);
    CHECK(found.sa_flags & SA_ONSTACK);
    raise(OVERFLOW_SIGNAL);
    touch(1000);
    OK(papigen_profiler_stop(profiler, &error));

    sigaction(OVERFLOW_SIGNAL, &usual, &found);
    CHECK(found.sa_handler == count_signal && !(found.sa_flags & SA_ONSTACK));
    EQUAL(own_signals, 1);
    IN_RANGE(samples_in(profiler, FAULTS, "touch_pages"), 98, 102);
    OK(papigen_profiler_close(profiler, &error));
}

static void a_thread_that_blocks_the_signal_is_sampled(void) {
    need_every_signal();
    papigen_profiler profiler = new_profiler(FAULTS, 2);
    mask_signal(SIG_BLOCK);
    OK(papigen_profiler_start(profiler, &error));
    touch(2000);
    OK(papigen_profiler_stop(profiler, &error));
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    mask_signal(SIG_UNBLOCK);
    CHECK(sigismember(&mask, OVERFLOW_SIGNAL));
    IN_RANGE(samples_in(profiler, FAULTS, "touch_pages"), 998, 1002);
    OK(papigen_profiler_close(profiler, &error));
}

static bool warns_after_blocking(long pages, int64_t *samples) {
    papigen_profiler profiler = new_profiler(FAULTS, 1);
    OK(papigen_profiler_start(profiler, &error));
    touch(10);
    mask_signal(SIG_BLOCK);
    touch(pages);
    mask_signal(SIG_UNBLOCK);
    OK(papigen_profiler_stop(profiler, &error));
    bool warns = warns_of_signal(profiler);
    *samples = samples_in(profiler, FAULTS, "touch_pages");
    OK(papigen_profiler_close(profiler, &error));
    return warns;
}

static void blocking_the_signal_loses_nothing_unnoticed(void) {
    need_every_signal();
    int64_t samples = 0;
    CHECK(!warns_after_blocking(300, &samples));
    IN_RANGE(samples, 310, 312);
    CHECK(warns_after_blocking(3000, &samples));
}

static void profile_in_child(void *argument) {
    papigen_profiler inherited = *(papigen_profiler *)argument;
    struct sigaction found;
    sigaction(OVERFLOW_SIGNAL, NULL, &found);
    CHECK(found.sa_handler == SIG_DFL);
    FAILS(papigen_profiler_stop(inherited, &error), PAPI_ENOEVST, "parent");
    OK(papigen_profiler_close(inherited, &error));
    job own = {.profiler = new_profiler(FAULTS, 10)};
    sample_pages(&own);
    IN_RANGE(samples_in(own.profiler, FAULTS, "touch_pages"), 198, 202);
}

static void a_forked_child_profiles_without_disturbing_its_parent(void) {
    papigen_profiler profiler = new_profiler(FAULTS, 10);
    OK(papigen_profiler_start(profiler, &error));
    touch(500);
    in_child(profile_in_child, &profiler);
    touch(500);
    OK(papigen_profiler_stop(profiler, &error));
    IN_RANGE(samples_in(profiler, FAULTS, "touch_pages"), 98, 102);
    OK(papigen_profiler_close(profiler, &error));
}

static sem_t has_tried, may_end;
static atomic_bool was_refused;

static void *hold_a_buffer(void *profiler) {
    int status = papigen_profiler_start(*(papigen_profiler *)profiler, &error);
    if (status != PAPI_OK) {
        FAILS(status, PAPI_ENOMEM, "ulimit -l");
        was_refused = true;
    }
    touch(10);
    sem_post(&has_tried);
    while (sem_wait(&may_end) != 0) {
    }
    return NULL;
}

static void running_out_of_locked_memory_is_an_error(void) {
    enum { MOST_THREADS = 800 };
    papigen_profiler profiler = new_profiler(FAULTS, 1);
    CHECK(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){0}) == 0);
    drop_privileges();
    if (paranoia() > 2) {
        skip_because("perf_event_paranoid lets no ordinary user sample");
    }
    CHECK(sem_init(&has_tried, 0, 0) == 0 && sem_init(&may_end, 0, 0) == 0);
    pthread_t threads[MOST_THREADS];
    size_t count = 0;
    while (count < MOST_THREADS && !was_refused) {
        threads[count++] = spawn(hold_a_buffer, &profiler);
        CHECK(sem_wait(&has_tried) == 0);
    }
    for (size_t i = 0; i < count; i++) {
        sem_post(&may_end);
    }
    for (size_t i = 0; i < count; i++) {
        pthread_join(threads[i], NULL);
    }
    if (!was_refused) {
        skip_because("this machine has locked memory for hundreds of sampled threads");
    }
    sample_pages(&(job){.profiler = profiler});
}

MAIN(TEST(blocking_the_signal_loses_nothing_unnoticed, PLAIN),
     TEST(running_out_of_locked_memory_is_an_error, PLAIN),
     TEST(a_forked_child_profiles_without_disturbing_its_parent, PLAIN),
     TEST(threads_and_profilers_add_up_apart, PLAIN),
     TEST(closing_is_safe_while_another_thread_samples, PLAIN),
     TEST(the_programs_own_handler_works_and_is_restored, PLAIN),
     TEST(a_thread_that_blocks_the_signal_is_sampled, PLAIN))
