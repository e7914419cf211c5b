/* What counting straight from the kernel gives on any machine. */
#define _GNU_SOURCE
#include "recording.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>

/* A copy of the core's file, which the loader takes for another library. */
static void *load_second_core(void) {
    Dl_info first;
    char path[64];
    CHECK(dladdr(dlsym(RTLD_NEXT, "papigen_start"), &first));
    int from = open(first.dli_fname, O_RDONLY), to = memfd_create("core", 0);
    while (sendfile(to, from, NULL, 1 << 20) > 0) {
    }
    snprintf(path, sizeof path, "/proc/self/fd/%d", to);
    void *library = dlopen(path, RTLD_NOW);
    CHECK(library);
    return library;
}

static void a_second_copy_of_the_core_counts_beside_this_one(void) {
    __typeof__(papigen_recorder_new) *new_recorder = NULL;
    __typeof__(papigen_recorder_begin) *begin = NULL, *end = NULL;
    void *library = load_second_core();
    find_function(library, "papigen_recorder_new", (void *)&new_recorder);
    find_function(library, "papigen_recorder_begin", (void *)&begin);
    find_function(library, "papigen_recorder_end", (void *)&end);
    papigen_recorder theirs = 0;
    OK(new_recorder(NAMES(FAULTS), false, false, &theirs, &error));
    FAILS(papigen_recorder_reset(theirs, &error), PAPI_ENOEVST, "never made");
    OK(begin(theirs, "library", &error));
    ABOUT(count_touching(SET(FAULTS), 1000), 1000);
    OK(end(theirs, "library", &error));
    ABOUT(count_touching(SET(FAULTS), 500), 500);
}

enum { BURST = 60, LIMIT = 200 };
static pthread_barrier_t together;
static papigen_recorder shared_recorder;

static void *count_then_idle(void *unused) {
    papigen_set set = SET(FAULTS);
    for (int round = 0; round < 2; round++) {
        BEGIN(shared_recorder, "request");
        ABOUT(count_touching(set, 10), 10);
        pthread_barrier_wait(&together);
        END(shared_recorder, "request");
        pthread_barrier_wait(&together);
        pthread_barrier_wait(&together);
    }
    return unused;
}

static void idle_threads_hold_a_quarter_of_the_descriptors_at_most(void) {
    pthread_t threads[BURST];
    shared_recorder = RECORDER(FAULTS, CLOCK);
    size_t before = open_descriptors();
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){LIMIT, LIMIT}) == 0);
    pthread_barrier_init(&together, NULL, BURST + 1);
    for (size_t i = 0; i < BURST; i++) {
        threads[i] = spawn(count_then_idle, NULL);
    }
    for (int round = 0; round < 2; round++) {
        pthread_barrier_wait(&together);
        pthread_barrier_wait(&together);
        IN_RANGE(open_descriptors() - before, LIMIT / 8, LIMIT / 4);
        pthread_barrier_wait(&together);
    }
    for (size_t i = 0; i < BURST; i++) {
        pthread_join(threads[i], NULL);
    }
    total requests = total_of(shared_recorder, "request");
    CHECK(requests.calls == 2L * BURST && requests.counts[0] >= 20L * BURST &&
          !requests.is_partial);
}

static void tracepoints_need_only_tracefs(void) {
    if (unshare(CLONE_NEWNS) != 0 || mount("", "/", "", MS_REC | MS_PRIVATE, NULL) != 0) {
        skip_because("this user may not mount file systems");
    }
    while (umount2("/sys/kernel/debug", MNT_DETACH) == 0 ||
           umount2("/sys/kernel/tracing", MNT_DETACH) == 0) {
    }
    FAILS(papigen_query_event("sched:sched_switch", &error), PAPI_ENOEVNT,
          "tracefs is not mounted");
    if (mount("none", "/sys/kernel/tracing", "tracefs", 0, NULL) != 0) {
        skip_because("this kernel has no tracefs");
    }
    int component = -1;
    papigen_set set = SET("raw_syscalls:sys_enter");
    OK(papigen_get_event_component("raw_syscalls:sys_enter", &component, &error));
    EQUAL(component, 0);
    OK(papigen_start(set, &error));
    for (int i = 0; i < 1000; i++) {
        syscall(SYS_getppid);
    }
    EQUAL(stop_one(set), 1001); /* Stopping is a system call too. */
    FAILS(papigen_query_event("sched:no_such_thing", &error), PAPI_ENOEVNT, "no event");
    FAILS(papigen_query_event("sched:sched_switch:k=0", &error), PAPI_EINVAL, "always 0");
}

static void a_user_defined_event_gets_the_kernel_where_it_needs_it(void) {
    need_kernel_domain();
    papigen_set set = SET("MY_SWITCHES");
    OK(papigen_start(set, &error));
    for (int i = 0; i < 10; i++) {
        usleep(2000);
    }
    CHECK(stop_one(set) >= 5);
}

static void a_division_by_zero_is_an_error(void) {
    int64_t value = -1;
    papigen_set set = SET("PAPI_L3_DCM");
    OK(papigen_start(set, &error));
    OK(papigen_reset(set, &error));
    FAILS(papigen_stop(set, &value, 1, &error), PAPI_EINVAL, "divides by a count of 0");
    EQUAL(value, -1);
}

MAIN(TEST(a_second_copy_of_the_core_counts_beside_this_one, PLAIN),
     TEST(idle_threads_hold_a_quarter_of_the_descriptors_at_most, PLAIN),
     TEST(tracepoints_need_only_tracefs, PLAIN),
     TEST(a_user_defined_event_gets_the_kernel_where_it_needs_it, GENERIC_CPU,
          "PAPI_USER_EVENTS_FILE=$SUPPORT/user_events.csv"),
     TEST(a_division_by_zero_is_an_error, GENERIC_CPU, DERIVED_PRESETS))
