/* A clock that is sampled on its own, whose samples are collected in batches. */
#define _GNU_SOURCE
#include "profiler_checks.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define PERIOD INT64_C(200000)
#define BUFFER_HOLDS INT64_C(511)

/* Spends that many periods of the thread's own time, nearly all of it here. */
static __attribute__((noinline)) void spin(int64_t periods) {
    for (int64_t end = cpu_nanoseconds() + periods * PERIOD; cpu_nanoseconds() < end;) {
        for (volatile long step = 0; step < 50000; step++) {
        }
    }
}

/* The sampled clock also runs while a hypervisor has the CPU, so only a second one can say how many
 * samples are too many. It opens first, because the tests count descriptors. */
static int own_clock;
static int64_t spun_on_cpu, spun_on_clock;

static __attribute__((constructor)) void open_own_clock(void) {
    struct perf_event_attr clock = {.size = sizeof clock,
                                    .type = PERF_TYPE_SOFTWARE,
                                    .config = PERF_COUNT_SW_TASK_CLOCK,
                                    .exclude_kernel = 1};
    own_clock = (int)syscall(SYS_perf_event_open, &clock, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

static int64_t clock_nanoseconds(void) {
    int64_t now = 0;
    CHECK(read(own_clock, &now, sizeof now) == sizeof now);
    return now;
}

static void timed_spin(int64_t periods) {
    spun_on_clock -= clock_nanoseconds();
    spun_on_cpu -= cpu_nanoseconds();
    spin(periods);
    spun_on_cpu += cpu_nanoseconds();
    spun_on_clock += clock_nanoseconds();
}

/* The samples must account for the timed spins since the last check. */
static void check_and_close(papigen_profiler profiler) {
    CHECK(spun_on_cpu > 0);
    IN_RANGE(samples_in(profiler, CLOCK, "spin"), spun_on_cpu / PERIOD * 2 / 3,
             spun_on_clock / PERIOD * 11 / 10);
    spun_on_cpu = spun_on_clock = 0;
    CHECK(!warns_of_signal(profiler));
    OK(papigen_profiler_close(profiler, &error));
}

static papigen_profiler start_clock(void) {
    papigen_profiler profiler = new_profiler(CLOCK, PERIOD);
    OK(papigen_profiler_start(profiler, &error));
    return profiler;
}

static struct sigaction profilers_action;
static volatile sig_atomic_t signals;

static void count_and_pass_on(int signal, siginfo_t *info, void *context) {
    signals++;
    profilers_action.sa_sigaction(signal, info, context);
}

/* Samples the spin, and gives how many samples there were to each signal. */
static int64_t samples_per_signal(papigen_profiler running, int64_t periods) {
    struct sigaction counting = {.sa_sigaction = count_and_pass_on,
                                 .sa_flags = SA_SIGINFO | SA_RESTART};
    mask_signal(SIG_BLOCK);
    CHECK(sigaction(OVERFLOW_SIGNAL, &counting, &profilers_action) == 0);
    mask_signal(SIG_UNBLOCK);
    timed_spin(periods);
    CHECK(sigaction(OVERFLOW_SIGNAL, &profilers_action, NULL) == 0);
    OK(papigen_profiler_stop(running, &error));
    CHECK(signals > 0);
    return samples_in(running, CLOCK, "spin") / signals;
}

static void one_signal_collects_many_samples(void) {
    need_every_signal();
    papigen_profiler profiler = start_clock();
    IN_RANGE(samples_per_signal(profiler, 4 * BUFFER_HOLDS), 4, 32);
    check_and_close(profiler);
}

static int open_anything(void) {
    return open("/", O_PATH);
}

/* Starts with only that many descriptors free, under a limit of that many times those in use. */
static void sample_short_of_descriptors(rlim_t headroom, int free_count) {
    need_every_signal();
    papigen_profiler profiler = new_profiler(CLOCK, PERIOD);
    int lowest_free = open_anything();
    struct rlimit usual;
    CHECK(getrlimit(RLIMIT_NOFILE, &usual) == 0);
    struct rlimit low = {.rlim_cur = headroom * (rlim_t)lowest_free, .rlim_max = usual.rlim_max};
    CHECK(setrlimit(RLIMIT_NOFILE, &low) == 0);
    while (open_anything() >= 0) {
    }
    for (int i = 0; i < free_count; i++) {
        close(lowest_free + i);
    }
    OK(papigen_profiler_start(profiler, &error));
    CHECK(open_anything() == lowest_free + 1);
    CHECK(setrlimit(RLIMIT_NOFILE, &usual) == 0);
    IN_RANGE(samples_per_signal(profiler, 2 * BUFFER_HOLDS), 0, 1);
    check_and_close(profiler);
}

static void scarce_descriptors_are_left_to_the_program(void) {
    sample_short_of_descriptors(3, 3);
}

static void each_sample_signals_if_the_pacer_cannot_open(void) {
    sample_short_of_descriptors(10, 2);
}

static void runs_shorter_than_a_batch_keep_their_samples(void) {
    enum { RUNS = 30, PERIODS = 10 };
    papigen_profiler profiler = new_profiler(CLOCK, PERIOD);
    size_t before = open_descriptors();
    for (int run = 0; run < RUNS; run++) {
        OK(papigen_profiler_start(profiler, &error));
        timed_spin(PERIODS);
        OK(papigen_profiler_stop(profiler, &error));
    }
    EQUAL(open_descriptors(), before);
    check_and_close(profiler);
}

/* Spends half of each round in the kernel, around the round's start. */
static void alternate_with_the_kernel(double periods_in_round) {
    static char bytes[1 << 14];
    int source = open("/dev/urandom", O_RDONLY);
    int64_t round = (int64_t)(periods_in_round * PERIOD);
    papigen_profiler profiler = start_clock();
    for (int64_t start = cpu_nanoseconds(), spent = 0; spent < 4 * BUFFER_HOLDS * PERIOD;
         spent = cpu_nanoseconds() - start) {
        if ((spent + round / 4) % round < round / 2) {
            CHECK(read(source, bytes, sizeof bytes) > 0);
        } else {
            timed_spin(1);
        }
    }
    OK(papigen_profiler_stop(profiler, &error));
    close(source);
    check_and_close(profiler);
}

/* A tick that falls in the kernel sends no signal. These are the periods of the pacer's clocks. */
static void a_loop_in_step_with_the_pacer_loses_nothing(void) {
    need_every_signal();
    alternate_with_the_kernel(26.18034);
    alternate_with_the_kernel(42.36068);
}

static papigen_profiler sample_while_blocking(int64_t periods) {
    papigen_profiler profiler = start_clock();
    mask_signal(SIG_BLOCK);
    timed_spin(periods);
    mask_signal(SIG_UNBLOCK);
    OK(papigen_profiler_stop(profiler, &error));
    return profiler;
}

static void a_full_buffer_is_reported_and_its_losses_are_unattributed(void) {
    need_every_signal();
    check_and_close(sample_while_blocking(100));
    papigen_profiler profiler = sample_while_blocking(3 * BUFFER_HOLDS);
    CHECK(warns_of_signal(profiler));
    CHECK(samples_in(profiler, CLOCK, NULL) >= BUFFER_HOLDS);
    OK(papigen_profiler_close(profiler, &error));
}

static void has_no_more_descriptors_than(void *count) {
    CHECK(open_descriptors() <= *(size_t *)count);
}

static void a_forked_child_leaves_the_parents_pacer_running(void) {
    need_every_signal();
    size_t before = open_descriptors();
    papigen_profiler profiler = start_clock();
    in_child(has_no_more_descriptors_than, &before);
    timed_spin(2 * BUFFER_HOLDS);
    OK(papigen_profiler_stop(profiler, &error));
    check_and_close(profiler);
}

/* A child that runs no fork handlers keeps the pacer open. A signal after the stop would end this
 * process. */
static void no_signal_follows_the_stop_while_a_child_holds_the_pacer(void) {
    int ends[2];
    char nothing = 0;
    CHECK(pipe(ends) == 0);
    papigen_profiler profiler = start_clock();
    pid_t child = (pid_t)syscall(SYS_clone, (long)SIGCHLD, 0L, 0L, 0L, 0L);
    if (child == 0) {
        syscall(SYS_close, ends[1]);
        syscall(SYS_exit, syscall(SYS_read, ends[0], &nothing, 1L));
    }
    OK(papigen_profiler_stop(profiler, &error));
    spin(200);
    close(ends[1]);
    CHECK(child > 0 && waitpid(child, NULL, 0) == child);
    OK(papigen_profiler_close(profiler, &error));
}

static _Atomic papigen_profiler running;
static atomic_bool should_end;

static void *spin_until_told(void *unused) {
    running = start_clock();
    while (!should_end) {
        spin(1);
    }
    spin(40); /* long enough for a pacer that was left running to end the process */
    return unused;
}

static void closing_from_another_thread_ends_the_signals(void) {
    OK(papigen_profiler_close(start_clock(), &error));
    size_t before = open_descriptors();
    for (unsigned round = 0; round < 20; round++) {
        running = 0;
        should_end = false;
        pthread_t thread = spawn(spin_until_told, NULL);
        while (!running) {
            usleep(100);
        }
        usleep(400 * round);
        OK(papigen_profiler_close(running, &error));
        should_end = true;
        pthread_join(thread, NULL);
    }
    EQUAL(open_descriptors(), before);
}

MAIN(TEST(one_signal_collects_many_samples, PLAIN),
     TEST(scarce_descriptors_are_left_to_the_program, PLAIN),
     TEST(each_sample_signals_if_the_pacer_cannot_open, PLAIN),
     TEST(runs_shorter_than_a_batch_keep_their_samples, PLAIN),
     TEST(a_loop_in_step_with_the_pacer_loses_nothing, PLAIN),
     TEST(a_full_buffer_is_reported_and_its_losses_are_unattributed, PLAIN),
     TEST(a_forked_child_leaves_the_parents_pacer_running, PLAIN),
     TEST(no_signal_follows_the_stop_while_a_child_holds_the_pacer, PLAIN),
     TEST(closing_from_another_thread_ends_the_signals, PLAIN))
