/* Sampling beside threads, forks and the program's signals. */
#define _GNU_SOURCE
#include "profiler_checks.h"

#include <dlfcn.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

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

static void close_under_another_thread(void) {
    job own = {.profiler = new_profiler(FAULTS, 1)};
    pthread_t thread = spawn(fault_until_told, &own);
    while (!own.has_started) {
        usleep(100);
    }
    OK(papigen_profiler_close(own.profiler, &error));
    own.should_end = true;
    pthread_join(thread, NULL);
}

static void closing_is_safe_while_another_thread_samples(void) {
    close_under_another_thread();
    size_t before = open_descriptors();
    for (int round = 0; round < 100; round++) {
        close_under_another_thread();
    }
    EQUAL(open_descriptors(), before);
}

/* A signal that every thread of the program blocks must wait for it, and not go to the collector.
 */
static void signals_are_left_to_the_program(void) {
    sigset_t all, pending;
    papigen_profiler profiler = new_profiler(FAULTS, 2);
    OK(papigen_profiler_start(profiler, &error));
    CHECK(sigfillset(&all) == 0 && pthread_sigmask(SIG_BLOCK, &all, NULL) == 0);
    CHECK(kill(getpid(), SIGUSR1) == 0);
    touch(2000);
    OK(papigen_profiler_stop(profiler, &error));
    CHECK(sigpending(&pending) == 0);
    for (int number = 1; number <= SIGRTMAX; number++) {
        EQUAL(sigismember(&pending, number) == 1, number == SIGUSR1);
    }
    IN_RANGE(samples_in(profiler, FAULTS, "touch_pages"), 998, 1002);
    OK(papigen_profiler_close(profiler, &error));
}

static void profile_in_child(void *argument) {
    papigen_profiler inherited = *(papigen_profiler *)argument;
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

static _Thread_local bool pauses_in_sort;
static atomic_bool has_closed;

/* Naming sorts each module's addresses, so this can hold a thread in the middle of it. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
__attribute__((visibility("default"))) void qsort(void *items, size_t count, size_t size,
                                                  int (*compare)(const void *, const void *)) {
    if (pauses_in_sort) {
        pauses_in_sort = false;
        sem_post(&has_tried);
        while (sem_wait(&may_end) != 0) {
        }
    }
    void (*sort)(void *, size_t, size_t, int (*)(const void *, const void *)) = NULL;
    *(void **)&sort = dlsym(RTLD_NEXT, "qsort");
    sort(items, count, size, compare);
}

static void *name_slowly(void *profiler) {
    pauses_in_sort = true;
    IN_RANGE(samples_in(*(papigen_profiler *)profiler, FAULTS, "touch_pages"), 198, 202);
    return NULL;
}

static void *close_profiler(void *profiler) {
    OK(papigen_profiler_close(*(papigen_profiler *)profiler, &error));
    has_closed = true;
    return NULL;
}

static void use_parents_profiler(void *profiler) {
    FAILS(papigen_profiler_start(*(papigen_profiler *)profiler, &error), PAPI_ENOEVST, "parent");
}

static void only_its_own_profiler_waits_for_naming(void) {
    job named = {.profiler = new_profiler(FAULTS, 10)},
        other = {.profiler = new_profiler(FAULTS, 10)};
    CHECK(sem_init(&has_tried, 0, 0) == 0 && sem_init(&may_end, 0, 0) == 0);
    sample_pages(&named);
    pthread_t namer = spawn(name_slowly, &named.profiler);
    CHECK(sem_wait(&has_tried) == 0);
    pthread_t closer = spawn(close_profiler, &named.profiler);
    on_new_thread(sample_pages, &other);
    IN_RANGE(samples_in(other.profiler, FAULTS, "touch_pages"), 198, 202);
    in_child(use_parents_profiler, &named.profiler);
    CHECK(!has_closed);
    sem_post(&may_end);
    pthread_join(namer, NULL);
    pthread_join(closer, NULL);
    OK(papigen_profiler_close(other.profiler, &error));
}

static void a_filter_that_hides_the_modules_is_named(void) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    papigen_profiler profiler = new_profiler(FAULTS, 10);
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT(steps), steps}) !=
            0) {
        skip_because("this kernel has no seccomp filters");
    }
    char *text = NULL;
    FAILS(papigen_profiler_start(profiler, &error), PAPI_EPERM, "Allow process_vm_readv");
    FAILS(papigen_profiler_describe(profiler, &text, &error), PAPI_EPERM, "Allow process_vm_readv");
}

MAIN(TEST(only_its_own_profiler_waits_for_naming, PLAIN),
     TEST(a_filter_that_hides_the_modules_is_named, PLAIN),
     TEST(signals_are_left_to_the_program, PLAIN),
     TEST(running_out_of_locked_memory_is_an_error, PLAIN),
     TEST(a_forked_child_profiles_without_disturbing_its_parent, PLAIN),
     TEST(threads_and_profilers_add_up_apart, PLAIN),
     TEST(closing_is_safe_while_another_thread_samples, PLAIN))
