/* fork and exec, and sharing libpapi with a program that uses it too. */
#define _GNU_SOURCE
#include "harness.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/syscall.h>

/* After a fork, the first write to each old page faults too. */
#define ABOUT_AFTER_FORK(count, pages) IN_RANGE(count, pages, (pages) + 600)

static void count_at_once(void *unused) {
    (void)unused;
    ABOUT_AFTER_FORK(count_touching(SET(FAULTS), 1000), 1000);
}

static void misuse_the_parents_set(void *argument) {
    papigen_set set = *(papigen_set *)argument;
    int64_t value = 0;
    FAILS(papigen_reset(set, &error), PAPI_ENOEVST, "parent process");
    FAILS(papigen_stop(set, &value, 1, &error), PAPI_ENOEVST, "parent process");
    OK(papigen_close(set, &error));
    count_at_once(NULL);
    FAILS(papigen_read(set, &value, 1, &error), PAPI_ENOEVST, "parent process");
    in_child(count_at_once, NULL);
}

static void a_child_cannot_disturb_its_parent(void) {
    papigen_set set = SET(FAULTS);
    OK(papigen_start(set, &error));
    touch(2000);
    in_child(misuse_the_parents_set, &set);
    touch(2000);
    ABOUT_AFTER_FORK(stop_one(set), 4000);
}

static void count_in_another_order(void *code) {
    OK(papigen_close(SET("perf::CPU-CLOCK", "perf::MAJOR-FAULTS"), &error));
    ABOUT_AFTER_FORK(count_touching(SET(PAPIGEN_CODE(*(int *)code)), 1000), 1000);
}

static void native_codes_keep_their_meaning_in_a_child(void) {
    int code = 0;
    OK(papigen_event_name_to_code(FAULTS, &code, &error));
    in_child(count_in_another_order, &code);
}

static atomic_bool should_stop;
static pthread_barrier_t started;

static void *keep_busy(void *unused) {
    papigen_set running = SET(CLOCK);
    OK(papigen_start(running, &error));
    pthread_barrier_wait(&started);
    for (int64_t value = 0; !should_stop; usleep(1)) {
        OK(papigen_close(SET(FAULTS, CLOCK), &error));
        OK(papigen_read(running, &value, 1, &error));
    }
    return unused;
}

static void count_with_nothing_inherited(void *descriptors) {
    EQUAL(open_descriptors(), *(size_t *)descriptors);
    count_at_once(NULL);
}

static void forking_beside_busy_threads_is_safe(void) {
    OK(papigen_init(&error));
    size_t descriptors = open_descriptors();
    pthread_barrier_init(&started, NULL, 3);
    pthread_t threads[] = {spawn(keep_busy, NULL), spawn(keep_busy, NULL)};
    pthread_barrier_wait(&started);
    for (int i = 0; i < 30; i++) {
        in_child(count_with_nothing_inherited, &descriptors);
    }
    should_stop = true;
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
}

static void descriptors_close_on_exec(void) {
    papigen_set set = SET(FAULTS, CLOCK);
    OK(papigen_close(SET(CLOCK), &error)); /* libpapi now reopens the first set as it starts. */
    OK(papigen_start(set, &error));
    int counters = 0;
    for (int descriptor = 0; descriptor < 256; descriptor++) {
        char path[64];
        char target[256] = "";
        snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
        if (readlink(path, target, sizeof target - 1) > 0 && strstr(target, "[perf_event]")) {
            CHECK(fcntl(descriptor, F_GETFD) & FD_CLOEXEC);
            counters++;
        }
    }
    EQUAL(counters, 2);
}

static void libpapis_descriptors_stay_with_the_parent_too(void) {
    forking_beside_busy_threads_is_safe();
    descriptors_close_on_exec();
}

static void find_own_library(void *unused) {
    (void)unused;
    papigen_shared_lib_info *libraries = NULL;
    bool is_listed = false;
    support_library("stand_in_pmu");
    OK(papigen_get_shared_lib_info(&libraries, &error));
    for (size_t i = 0; i < libraries->map_count; i++) {
        is_listed |= strstr(libraries->map[i].name, "stand_in_pmu") != NULL;
    }
    const char *build = getenv("PAPIGEN_TEST_BUILD");
    CHECK(is_listed || (build && strchr(build, ' '))); /* libpapi cuts a path at a space. */
}

static void a_child_describes_itself(void) {
    OK(papigen_init(&error));
    in_child(find_own_library, NULL);
}

static struct {
    int (*library_init)(int);
    int (*thread_init)(unsigned long (*)(void));
    int (*create_eventset)(int *);
    int (*add_named_event)(int, const char *);
    int (*start)(int);
    int (*stop)(int, long long *);
} host;

static unsigned long kernel_thread_id(void) {
    return (unsigned long)syscall(SYS_gettid);
}

static void *count_here(void *unused) {
    ABOUT(count_touching(SET(FAULTS), 1000), 1000);
    return unused;
}

static void be_refused_then_count(void *unused) {
    FAILS(papigen_start(SET(FAULTS), &error), PAPI_EISRUN, "on a new thread");
    on_new_thread(count_here, unused);
}

static void share_with_host(unsigned long (*identify)(void)) {
    void *library = raw_libpapi();
#define FIND(name) find_function(library, "PAPI_" #name, (void *)&host.name)
    FIND(library_init), FIND(thread_init), FIND(create_eventset);
    FIND(add_named_event), FIND(start), FIND(stop);
    EQUAL(host.library_init(PAPI_VER_CURRENT), PAPI_VER_CURRENT);
    CHECK(!identify || host.thread_init(identify) == PAPI_OK);
    int set = PAPI_NULL;
    EQUAL(host.create_eventset(&set), PAPI_OK);
    if (host.add_named_event(set, FAULTS) != PAPI_OK) {
        FAILS(papigen_query_event(FAULTS, &error), PAPI_ENOCMP, "before anything else");
        skip_because("libpapi alone cannot count on this CPU");
    }
    on_new_thread(count_here, NULL);
    on_new_thread(count_here, NULL);
    count_here(NULL);
    long long value = 0;
    EQUAL(host.start(set), PAPI_OK);
    if (getenv("PAPIGEN_ENGINE")) {
        FAILS(papigen_start(SET(CLOCK), &error), PAPI_EISRUN, "already counting");
        touch(1000);
    } else {
        count_here(NULL);
    }
    EQUAL(host.stop(set, &value), PAPI_OK);
    IN_RANGE(value, 1000, 1900);
    in_child(count_at_once, NULL);
    OK(papigen_start(SET(CLOCK), &error));
    in_child(identify == kernel_thread_id ? be_refused_then_count : count_at_once, NULL);
}

static void the_host_may_initialise_first(void) {
    share_with_host(NULL);
}

static void the_host_may_initialise_threads_too(void) {
    share_with_host((unsigned long (*)(void))pthread_self);
}

static void the_host_may_use_kernel_thread_ids(void) {
    share_with_host(kernel_thread_id);
}

MAIN(TEST(a_child_cannot_disturb_its_parent, PLAIN),
     TEST(native_codes_keep_their_meaning_in_a_child, PLAIN),
     TEST(forking_beside_busy_threads_is_safe, PLAIN), TEST(descriptors_close_on_exec, PLAIN),
     TEST(libpapis_descriptors_stay_with_the_parent_too, LIBPAPI_ENGINE),
     TEST(a_child_describes_itself, PLAIN), TEST(the_host_may_initialise_first, PLAIN),
     TEST(the_host_may_initialise_threads_too, LIBPAPI_ENGINE),
     TEST(the_host_may_use_kernel_thread_ids, LIBPAPI_ENGINE))
