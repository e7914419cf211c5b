/* Reads of software events with no system call, beside counters that the test opens itself. */
#define _GNU_SOURCE
#include "harness.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

/* The first four need no privilege. */
enum { USER, MINOR, MAJOR, TASK, KERNEL, ALL, SWITCHES, MIGRATIONS, INSTRUCTIONS, EVENTS };
static const struct {
    const char *name;
    int config;
    bool in_user, in_kernel;
} events[EVENTS] = {
    {FAULTS ":u=1:k=0", PERF_COUNT_SW_PAGE_FAULTS, true, false},
    {"perf::MINOR-FAULTS:u=1:k=0", PERF_COUNT_SW_PAGE_FAULTS_MIN, true, false},
    {"perf::MAJOR-FAULTS:u=1:k=0", PERF_COUNT_SW_PAGE_FAULTS_MAJ, true, false},
    {CLOCK, PERF_COUNT_SW_TASK_CLOCK, true, false},
    {FAULTS ":u=0:k=1", PERF_COUNT_SW_PAGE_FAULTS, false, true},
    {FAULTS ":u=1:k=1", PERF_COUNT_SW_PAGE_FAULTS, true, true},
    {"perf::CONTEXT-SWITCHES", PERF_COUNT_SW_CONTEXT_SWITCHES, true, true},
    {"perf::CPU-MIGRATIONS", PERF_COUNT_SW_CPU_MIGRATIONS, true, true},
    {"perf::INSTRUCTIONS:u=1:k=0", PERF_COUNT_HW_INSTRUCTIONS, true, false},
};

typedef struct reading {
    int64_t size, counts[EVENTS];
} reading;

static int reference = -1;
static int64_t reference_reads;

static void open_reference(int count) {
    for (int i = 0; i < count; i++) {
        struct perf_event_attr request = {.type = i == INSTRUCTIONS ? PERF_TYPE_HARDWARE
                                                                    : PERF_TYPE_SOFTWARE,
                                          .size = sizeof request,
                                          .config = (unsigned)events[i].config,
                                          .read_format = PERF_FORMAT_GROUP,
                                          .disabled = i == 0,
                                          .exclude_user = !events[i].in_user,
                                          .exclude_kernel = !events[i].in_kernel};
        int descriptor = (int)syscall(SYS_perf_event_open, &request, 0L, -1L, (long)reference, 0L);
        CHECK(descriptor >= 0);
        reference = i == 0 ? descriptor : reference;
    }
    CHECK(ioctl(reference, PERF_EVENT_IOC_ENABLE, 0) == 0);
}

static reading real(void) {
    reading now = {0};
    CHECK(read(reference, &now, sizeof now) > 0);
    reference_reads++;
    return now;
}

/* How often this thread has called `read`, apart from reading the reference. */
static int64_t system_reads(void) {
    char text[400] = "";
    int file = open("/proc/thread-self/io", O_RDONLY);
    if (file < 0) {
        skip_because("the kernel does not count a thread's reads");
    }
    CHECK(read(file, text, sizeof text - 1) > 0 && close(file) == 0);
    return strtoll(strstr(text, "syscr:") + strlen("syscr:"), NULL, 10) - reference_reads;
}

static void read_often(papigen_set set, int times) {
    for (int64_t values[EVENTS]; times > 0; times--) {
        OK(papigen_read(set, values, EVENTS, &error));
    }
}

static void spin_for(int64_t nanoseconds) {
    for (int64_t began = cpu_nanoseconds(); cpu_nanoseconds() - began < nanoseconds;) {
    }
}

/* ThreadSanitizer logs calls in a ring, whose fresh pages fault. A watcher waits for reads with no
 * fault, so the ring must have come round once. */
static void fill_the_sanitizers_log(void) {
    for (int i = 0; is_sanitized && i < 1000000; i++) {
        void (*volatile call)(papigen_set, int) = read_often;
        call(0, 0);
    }
}

static bool avoids_the_kernel(papigen_set set) {
    fill_the_sanitizers_log();
    read_often(set, 300);
    int64_t before = system_reads();
    read_often(set, 1000);
    return system_reads() - before < 500;
}

/* A running set, and the real readings just before and just after it last began from zero. */
typedef struct subject {
    size_t count;
    int events[4];
    papigen_set set;
    reading early_zero, late_zero;
    int64_t last[4];
} subject;

static void check_between(subject *it, const int64_t *values, reading before, reading after) {
    for (size_t i = 0; i < it->count; i++) {
        int event = it->events[i];
        int64_t slack = event != TASK ? 0 : is_slow() ? 500000 : 30000;
        IN_RANGE(values[i], before.counts[event] - it->late_zero.counts[event] - slack,
                 after.counts[event] - it->early_zero.counts[event] + slack);
        CHECK(values[i] >= it->last[i]);
        it->last[i] = values[i];
    }
}

/* Begins from zero again, in one of three ways. */
static void zero(subject *it, long how) {
    int64_t values[4] = {0};
    reading before = real();
    OK(how == 0   ? papigen_reset(it->set, &error)
       : how == 1 ? papigen_accum(it->set, values, 4, &error)
                  : papigen_stop(it->set, values, 4, &error));
    if (how > 0) {
        check_between(it, values, before, real());
    }
    if (how > 1) {
        OK(papigen_start(it->set, &error));
    }
    /* Sets that share the PMU open afresh at each start. The reference would count the opening of
     * the new watcher, which the set leaves out. */
    if (how > 1 && (it->events[0] == INSTRUCTIONS || it->events[1] == INSTRUCTIONS)) {
        read_often(it->set, 300);
        before = real();
        OK(papigen_reset(it->set, &error));
    }
    it->late_zero = real();
    it->early_zero = before;
    memset(it->last, 0, sizeof it->last);
}

static void count_in_child(void *unused) {
    (void)unused;
    papigen_set set = SET(FAULTS);
    OK(papigen_start(set, &error));
    read_often(set, 100);
    OK(papigen_reset(set, &error));
    touch(10);
    ABOUT(stop_one(set), 10);
}

static void fault_in_kernel(void) {
    void *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(page != MAP_FAILED && syscall(SYS_uname, page) == 0 && munmap(page, 1) == 0);
}

/* Returns false if it did nothing. */
static bool disturb(subject *one, const int *cpus) {
    long dice = lrand48() % 4000;
    if (dice < 40) {
        touch(dice == 0 ? 1 + lrand48() % 100 : 1 + dice % 2);
    } else if (dice < 50) {
        fault_in_kernel();
    } else if (dice < 52) {
        usleep(50);
    } else if (dice == 52 && cpus && lrand48() % 2 == 0) {
        move_to(cpus[lrand48() % 2]);
    } else if (dice == 53 && lrand48() % 10 == 0) {
        in_child(count_in_child, NULL);
    } else if (dice > 53 && dice < 60) {
        zero(one, dice % 3);
    } else {
        return false;
    }
    return true;
}

/* Reads the nested sets until `wanted` reads have made no system call. */
static void compare(subject *subjects, size_t count, int64_t wanted, const int *cpus) {
    srand48(26);
    for (subject *it = subjects; it < subjects + count; it++) {
        it->set = set_of(&events[it->events[0]].name, 1);
        for (size_t i = 1; i < it->count; i++) {
            OK(papigen_add_events(it->set, &events[it->events[i]].name, 1, &error));
        }
        OK(papigen_start(it->set, &error));
        CHECK(avoids_the_kernel(it->set));
        zero(it, 0);
    }
    papigen_profiler profiler = 0;
    OK(papigen_profiler_create(0, &profiler, &error));
    OK(papigen_profiler_add_event(profiler, CLOCK, 1000000, 0, &error));
    OK(papigen_profiler_start(profiler, &error));
    int64_t reads = 0, first = system_reads();
    for (; reads - (system_reads() - first) < wanted; reads += 1000 * (int64_t)count) {
        IN_RANGE(reads, 0, 10 * wanted);
        reading before = real();
        for (int round = 0; round < 1000; round++) {
            int64_t values[EVENTS][4];
            before = disturb(&subjects[lrand48() % (long)count], cpus) ? real() : before;
            for (size_t i = 0; i < count; i++) {
                OK(papigen_read(subjects[i].set, values[i], 4, &error));
            }
            reading after = real();
            for (size_t i = 0; i < count; i++) {
                check_between(&subjects[i], values[i], before, after);
            }
            before = after;
        }
    }
    OK(papigen_profiler_close(profiler, &error));
}

#define SUBJECT(...)                                                                               \
    {                                                                                              \
        .count = COUNT(((int[]){__VA_ARGS__})), .events = { __VA_ARGS__ }                          \
    }

static void software_reads_agree_with_real_ones(void) {
    need_kernel_domain();
    int cpus[2];
    find_two_cpus(cpus);
    open_reference(INSTRUCTIONS);
    subject subjects[] = {SUBJECT(USER, TASK),
                          SUBJECT(TASK, ALL, SWITCHES, MIGRATIONS),
                          SUBJECT(MINOR, MAJOR, TASK),
                          SUBJECT(KERNEL, USER),
                          SUBJECT(KERNEL),
                          SUBJECT(SWITCHES, MIGRATIONS)};
    compare(subjects, COUNT(subjects), is_sanitized ? 30000 : 1000000, cpus);
}

static void software_reads_need_no_privilege(void) {
    if (paranoia() > 2) {
        skip_because("only root may count here");
    }
    drop_privileges();
    prctl(PR_SET_DUMPABLE, 1); /* or the files in /proc stay root's */
    open_reference(KERNEL);
    subject subjects[] = {SUBJECT(USER, TASK), SUBJECT(MINOR), SUBJECT(TASK)};
    compare(subjects, COUNT(subjects), 20000, NULL);
}

static void software_reads_mix_with_hardware_ones(void) {
    need_pmu();
    need_kernel_domain();
    papigen_set alone = SET(events[INSTRUCTIONS].name);
    OK(papigen_start(alone, &error));
    if (!avoids_the_kernel(alone)) {
        skip_because("hardware counters need a system call here");
    }
    OK(papigen_close(alone, &error));
    open_reference(EVENTS);
    subject subjects[] = {SUBJECT(INSTRUCTIONS, USER, TASK), SUBJECT(SWITCHES, INSTRUCTIONS)};
    compare(subjects, COUNT(subjects), 20000, NULL);
}

static void software_reads_count_none_of_their_set_up(void) {
    papigen_set set = SET(FAULTS, "perf::CPU-CLOCK");
    int64_t first[2], last[2];
    fill_the_sanitizers_log();
    OK(papigen_start(set, &error));
    read_often(set, 2);
    size_t descriptors = open_descriptors();
    spin_for(1000);
    OK(papigen_read(set, first, 2, &error));
    read_often(set, 1000);
    spin_for(5000000);
    OK(papigen_read(set, last, 2, &error));
    IN_RANGE(last[0] - first[0], 0, is_sanitized ? 400 : 0);
    IN_RANGE(last[1] - first[1], 2000000, INT64_MAX);
    EQUAL(open_descriptors(), descriptors + 1);
    OK(papigen_close(set, &error));
    EQUAL(open_descriptors(), descriptors - 2);
}

static void software_reads_cost_short_runs_no_descriptor(void) {
    papigen_set set = SET(FAULTS);
    count_touching(set, 1);
    size_t descriptors = open_descriptors();
    for (int run = 0; run < 100; run++) {
        OK(papigen_start(set, &error));
        read_often(set, 10);
        stop_one(set);
    }
    EQUAL(open_descriptors(), descriptors);
}

/* Starts sets that are read often, and tells how many avoid the kernel. All must count. */
static int count_quick_sets(int resource, rlim_t limit) {
    papigen_set sets[12];
    int quick = 0;
    OK(papigen_init(&error));
    CHECK(setrlimit(resource, &(struct rlimit){limit, limit}) == 0);
    for (size_t i = 0; i < COUNT(sets); i++) {
        sets[i] = SET(FAULTS);
        OK(papigen_start(sets[i], &error));
        quick += avoids_the_kernel(sets[i]);
    }
    for (size_t i = 0; i < COUNT(sets); i++) {
        OK(papigen_reset(sets[i], &error));
        touch(10);
        ABOUT(stop_one(sets[i]), 10);
    }
    return quick;
}

static void software_reads_leave_locked_memory(void) {
    EQUAL(count_quick_sets(RLIMIT_MEMLOCK, 0), 32 * 1024 / (2 * getpagesize()));
}

static void software_reads_leave_descriptors(void) {
    EQUAL(count_quick_sets(RLIMIT_NOFILE, 64), 64 / 16);
}

static void software_reads_take_no_scarce_descriptor(void) {
    while (open("/", O_PATH) < 32) {
    }
    EQUAL(count_quick_sets(RLIMIT_NOFILE, 64), 0);
}

/* prctl pauses the real clock, and leaves no sign in user memory. A read in the pause is right if
 * it happens to ask the kernel, so this tries until one has not. */
static void pause_until_a_failure(bool reads_first) {
    int status = PAPI_OK;
    for (int attempt = 0; status == PAPI_OK; attempt++) {
        IN_RANGE(attempt, 0, 100);
        papigen_set set = SET(CLOCK);
        int64_t in_pause = 0, real_count = 0;
        OK(papigen_start(set, &error));
        CHECK(avoids_the_kernel(set));
        CHECK(prctl(PR_TASK_PERF_EVENTS_DISABLE) == 0);
        spin_for(200000);
        OK(papigen_read(set, &in_pause, 1, &error));
        if (reads_first) {
            spin_for(2000000);
        }
        status = (reads_first ? papigen_read : papigen_stop)(set, &real_count, 1, &error);
        if (status == PAPI_OK) {
            EQUAL(real_count, in_pause);
        } else {
            FAILS(status, PAPI_ECNFLCT, "paused");
            if (reads_first) {
                FAILS(papigen_stop(set, &real_count, 1, &error), PAPI_ECNFLCT, "paused");
            }
            OK(papigen_start(set, &error));
            spin_for(200000);
            IN_RANGE(stop_one(set), 100000, INT64_MAX);
        }
        OK(papigen_close(set, &error));
    }
}

static void software_reads_in_a_pause_are_right_or_fail(void) {
    pause_until_a_failure(true);
    pause_until_a_failure(false);
}

static void software_reads_begin_in_no_pause(void) {
    papigen_set set = SET(FAULTS);
    int64_t before = 0, after = 0;
    OK(papigen_start(set, &error));
    CHECK(prctl(PR_TASK_PERF_EVENTS_DISABLE) == 0);
    read_often(set, 300);
    OK(papigen_read(set, &before, 1, &error));
    touch(5);
    OK(papigen_read(set, &after, 1, &error));
    EQUAL(after, before);
}

MAIN(TEST(software_reads_agree_with_real_ones, TWO_CPUS),
     TEST(software_reads_need_no_privilege, PLAIN),
     TEST(software_reads_mix_with_hardware_ones, PLAIN),
     TEST(software_reads_count_none_of_their_set_up, PLAIN),
     TEST(software_reads_cost_short_runs_no_descriptor, PLAIN),
     TEST(software_reads_leave_locked_memory, PLAIN), TEST(software_reads_leave_descriptors, PLAIN),
     TEST(software_reads_take_no_scarce_descriptor, PLAIN),
     TEST(software_reads_begin_in_no_pause, PLAIN),
     TEST(software_reads_in_a_pause_are_right_or_fail, PLAIN))
