/* What a profiler samples, and what it refuses. */
#define _GNU_SOURCE
#include "profiler_checks.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/sendfile.h>

static void sample_pages(papigen_profiler profiler, long pages) {
    OK(papigen_profiler_start(profiler, &error));
    touch(pages);
    OK(papigen_profiler_stop(profiler, &error));
}

static void faults_land_in_the_function_that_took_them(void) {
    papigen_profiler profiler = new_profiler(FAULTS, 100);
    sample_pages(profiler, 20000);
    IN_RANGE(samples_in(profiler, FAULTS, "touch_pages"), 198, 202);
    IN_RANGE(samples_in(profiler, FAULTS, NULL), 0, 2);

    papigen_profile_entry *entries = NULL;
    size_t count = 0;
    OK(papigen_profiler_lines(profiler, &entries, &count, &error));
    CONTAINS(entries[0].file, "pages.c");
    CHECK(entries[0].line > 0 && entries[0].share > 0.98 && entries[0].period == 100);
    papigen_free(entries);
    OK(papigen_profiler_modules(profiler, &entries, &count, &error));
    CHECK(entries[0].module[0] == '/' && !entries[0].function[0] && !entries[0].line);
    papigen_free(entries);

    sample_pages(profiler, 1000);
    IN_RANGE(samples_in(profiler, FAULTS, "touch_pages"), 207, 213);
    OK(papigen_profiler_close(profiler, &error));
}

static void every_fault_can_be_sampled(void) {
    papigen_profiler profiler = new_profiler(FAULTS, 1);
    touch(1);
    sample_pages(profiler, 300);
    IN_RANGE(samples_in(profiler, FAULTS, "touch_pages"), 300, 301);
    OK(papigen_profiler_close(profiler, &error));
}

static void every_bucket_size_keeps_every_sample(void) {
    for (int bytes = 1; bytes <= 65536; bytes *= 2) {
        papigen_profiler profiler = 0;
        OK(papigen_profiler_create(bytes, &profiler, &error));
        OK(papigen_profiler_add_event(profiler, "page-faults", 10, 0, &error));
        sample_pages(profiler, 200);
        IN_RANGE(samples_in(profiler, FAULTS, NULL), 0, 1);
        papigen_profile_entry *entries = NULL;
        size_t count = 0;
        OK(papigen_profiler_modules(profiler, &entries, &count, &error));
        IN_RANGE(entries[0].samples, 19, 30);
        papigen_free(entries);
        OK(papigen_profiler_close(profiler, &error));
    }
    papigen_profiler profiler = 0;
    FAILS(papigen_profiler_create(3, &profiler, &error), PAPI_EINVAL, "power of two");
    FAILS(papigen_profiler_create(-4, &profiler, &error), PAPI_EINVAL, "-4 bytes");
    FAILS(papigen_profiler_create(131072, &profiler, &error), PAPI_EINVAL, "65536");
}

static void the_set_up_is_described(void) {
    papigen_profiler profiler = 0;
    OK(papigen_profiler_create(8, &profiler, &error));
    OK(papigen_profiler_add_event(profiler, FAULTS, 0, PAPI_PROFIL_WEIGHTED, &error));
    char *text = NULL;
    OK(papigen_profiler_describe(profiler, &text, &error));
    CONTAINS(text, "event  perf::PAGE-FAULTS\nperiod 100\n");
    CONTAINS(text, "PAPI_PROFIL_WEIGHTED");
    CONTAINS(text, "PAPI_PROFIL_BUCKET_64");
    CHECK(!strstr(text, "PAPI_PROFIL_BUCKETS"));
    CONTAINS(text, "scale  16384 (8 bytes");
    CONTAINS(text, "/test_profiler\n");
    CONTAINS(text, "not allocated");
    papigen_free(text);

    OK(papigen_profiler_start(profiler, &error));
    OK(papigen_profiler_describe(profiler, &text, &error));
    CONTAINS(text, "libpapi.so");
    CHECK(!strstr(text, "not allocated"));
    papigen_free(text);
    OK(papigen_profiler_close(profiler, &error));
}

static void flags_are_found_by_name(void) {
    const char *spellings[] = {"PAPI_PROFIL_WEIGHTED", "PROFIL_WEIGHTED", "weighted"};
    int flag = 0;
    for (size_t i = 0; i < 3; i++) {
        flag = 0;
        OK(papigen_profile_flag_named(spellings[i], &flag, &error));
        EQUAL(flag, PAPI_PROFIL_WEIGHTED);
    }
    FAILS(papigen_profile_flag_named("PAPI_DOM_USER", &flag, &error), PAPI_EINVAL, "BUCKET_64");
    FAILS(papigen_profile_flag_named("", &flag, &error), PAPI_EINVAL, "no profiling flag");
    FAILS(papigen_profile_flag_named(NULL, &flag, &error), PAPI_EINVAL, "name");
}

static void unsafe_flags_and_periods_are_refused(void) {
    const struct {
        int64_t period;
        int flags, code;
        const char *reason;
    } cases[] = {
        {0, PAPI_PROFIL_FORCE_SW, PAPI_ENOSUPP, "crashes Go"},
        {0, PAPI_PROFIL_BUCKET_16, PAPI_ENOSUPP, "wrap"},
        {0, PAPI_PROFIL_BUCKET_32 | PAPI_PROFIL_WEIGHTED, PAPI_ENOSUPP, "wrap"},
        {0, PAPI_PROFIL_COMPRESS, PAPI_ENOSUPP, "drops samples"},
        {0, PAPI_PROFIL_RANDOM, PAPI_ENOSUPP, "not implemented"},
        {0, PAPI_PROFIL_DATA_EAR, PAPI_ENOSUPP, "Itanium"},
        {0, 1 << 20, PAPI_EINVAL, "not a profiling flag"},
        {99999, 0, PAPI_EINVAL, "starve"},
        {-1, 0, PAPI_EINVAL, "negative"},
        {(int64_t)INT_MAX + 1, 0, PAPI_EINVAL, "too long"},
    };
    papigen_profiler profiler = new_profiler(NULL, 0);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        FAILS(papigen_profiler_add_event(profiler, CLOCK, cases[i].period, cases[i].flags, &error),
              cases[i].code, cases[i].reason);
    }
    FAILS(papigen_profiler_add_event(profiler, "perf::PAGE-FALTS", 0, 0, &error), PAPI_ENOEVNT,
          FAULTS);
    FAILS(papigen_profiler_add_event(profiler, NULL, 0, 0, &error), PAPI_EINVAL, "event");
    FAILS(papigen_profiler_add_event(profiler, "perf::CS", 0, 0, &error), PAPI_ENOSUPP,
          "in the kernel");
    /* Nothing was added, so it samples the task clock alone. */
    char *text = NULL;
    OK(papigen_profiler_start(profiler, &error));
    OK(papigen_profiler_describe(profiler, &text, &error));
    CONTAINS(text, CLOCK);
    CHECK(!strstr(text, FAULTS));
    papigen_free(text);
    OK(papigen_profiler_close(profiler, &error));
}

static __attribute__((noinline)) void spin(void) {
    for (volatile long step = 0; step < 5000000; step++) {
    }
}

static void a_clock_and_faults_are_both_right(void) {
    const char *events[] = {CLOCK, FAULTS, "perf::MINOR-FAULTS"};
    const int64_t periods[] = {500000, 100, 10};
    for (size_t first = 0; first < COUNT(events); first++) {
        papigen_profiler profiler = new_profiler(NULL, 0);
        for (size_t i = 0; i < COUNT(events); i++) {
            size_t at = (first + i) % COUNT(events);
            OK(papigen_profiler_add_event(profiler, events[at], periods[at], 0, &error));
        }
        FAILS(papigen_profiler_add_event(profiler, FAULTS, 10, 0, &error), PAPI_ECNFLCT, "already");
        int64_t spun = 0;
        OK(papigen_profiler_start(profiler, &error));
        for (int round = 0; round < 20; round++) {
            touch(1000);
            spun -= cpu_nanoseconds();
            spin();
            spun += cpu_nanoseconds();
        }
        OK(papigen_profiler_stop(profiler, &error));
        IN_RANGE(samples_in(profiler, FAULTS, "touch_pages"), 198, 202);
        IN_RANGE(samples_in(profiler, events[2], "touch_pages"), 1980, 2020);
        IN_RANGE(samples_in(profiler, CLOCK, "spin") * periods[0], spun / 2, spun * 3 / 2);
        OK(papigen_profiler_close(profiler, &error));
    }
}

static void runs_shorter_than_the_period_carry_their_remainder(void) {
    for (int is_process = 0; is_process <= 1; is_process++) {
        papigen_profiler profiler = new_profiler(FAULTS, 100);
        move_to(sched_getcpu()); /* a process has a period under way on each CPU */
        OK(is_process ? papigen_profiler_attach_process(profiler, 0, &error) : PAPI_OK);
        for (int run = 0; run < 100; run++) {
            sample_pages(profiler, 41);
        }
        IN_RANGE(samples_in(profiler, FAULTS, "touch_pages"), is_sanitized ? 30 : 39, 50);
        OK(papigen_profiler_close(profiler, &error));
    }
}

static void cycles_and_faults_are_sampled_together_beside_a_set(void) {
    enum { PERIOD = 200003, INSTRUCTIONS = 40000000, MOST_IN_A_CYCLE = 8 };
    need_pmu();
    for (int is_process = 0; is_process <= 1; is_process++) {
        papigen_profiler profiler = new_profiler(FAULTS, 10);
        OK(papigen_profiler_add_event(profiler, "perf::CYCLES", PERIOD, 0, &error));
        OK(is_process ? papigen_profiler_attach_process(profiler, 0, &error) : PAPI_OK);
        papigen_set set = SET("perf::INSTRUCTIONS");
        OK(papigen_profiler_start(profiler, &error));
        touch(1000);
        OK(papigen_start(set, &error));
        run_instructions(INSTRUCTIONS);
        IN_RANGE(stop_one(set), INSTRUCTIONS, INSTRUCTIONS + INSTRUCTIONS / 100);
        OK(papigen_profiler_stop(profiler, &error));
        int64_t samples = samples_in(profiler, "perf::CYCLES", "run_instructions");
        CHECK(samples >= INSTRUCTIONS / MOST_IN_A_CYCLE / PERIOD);
        IN_RANGE(samples_in(profiler, "perf::CYCLES", NULL), 0, 2 + samples / 10);
        IN_RANGE(samples_in(profiler, FAULTS, "touch_pages"), 97, 102);
        CHECK(!warns_of(profiler, "a part of the time"));
        OK(papigen_close(set, &error));
        OK(papigen_profiler_close(profiler, &error));
    }
}

/* Work after a call keeps it from becoming a jump. */
static volatile int calls;

static __attribute__((noinline)) void inner_call(void) {
    spin();
    calls++;
}

static __attribute__((noinline)) int compare_slowly(const void *left, const void *right) {
    inner_call();
    return (left > right) - (left < right);
}

/* The C library has no frame pointers. */
static __attribute__((noinline)) void outer_call(void) {
    qsort((int[]){1, 2}, 2, sizeof(int), compare_slowly);
    calls++;
}

static void samples_have_their_callers(void) {
    papigen_profiler profiler = new_profiler(CLOCK, 0);
    OK(papigen_profiler_start(profiler, &error));
    for (int64_t end = cpu_nanoseconds() + 50000000; cpu_nanoseconds() < end;) {
        outer_call();
    }
    OK(papigen_profiler_stop(profiler, &error));
    static char stacks[65536]; /* on the stack, it would push the callers out of the copy */
    char path[] = "/tmp/papigen-stacks-XXXXXX";
    CHECK(close(mkstemp(path)) == 0);
    OK(papigen_profiler_write_collapsed(profiler, path, &error));
    FILE *file = fopen(path, "r");
    CHECK(file && fread(stacks, 1, sizeof stacks - 1, file) > 0);
    CHECK(file && fclose(file) == 0 && unlink(path) == 0);
    CONTAINS(stacks, "compare_slowly;inner_call;spin ");
    for (char *line = strtok(stacks, "\n"); line; line = strtok(NULL, "\n")) {
        CHECK(!strstr(line, ";spin ") ||
              (strstr(line, "outer_call;") && !strstr(line, "[truncated]")));
    }
    OK(papigen_profiler_close(profiler, &error));
}

static void calls_out_of_order_are_errors(void) {
    papigen_profiler profiler = new_profiler(FAULTS, 10);
    papigen_profiler other = new_profiler(CLOCK, 0);
    char *table = NULL;
    FAILS(papigen_profiler_stop(profiler, &error), PAPI_ENOTRUN, "not sampling this thread");
    OK(papigen_profiler_start(profiler, &error));
    FAILS(papigen_profiler_start(profiler, &error), PAPI_EISRUN, "already");
    FAILS(papigen_profiler_stop(other, &error), PAPI_ENOTRUN, "not sampling this thread");
    FAILS(papigen_profiler_top(profiler, 0, &table, &error), PAPI_EISRUN, "1 thread.");
    FAILS(papigen_profiler_add_event(profiler, CLOCK, 0, 0, &error), PAPI_EISRUN, "still sampling");
    touch(1000);
    OK(papigen_profiler_stop(profiler, &error));
    IN_RANGE(samples_in(profiler, FAULTS, "touch_pages"), 98, 102);

    FAILS(papigen_profiler_top(profiler, -1, &table, &error), PAPI_EINVAL, "limit");
    FAILS(papigen_profiler_top(profiler, 0, NULL, &error), PAPI_EINVAL, "table");
    OK(papigen_profiler_close(profiler, &error));
    OK(papigen_profiler_close(profiler, &error));
    FAILS(papigen_profiler_start(profiler, &error), PAPI_ENOEVST, "closed");
    FAILS(papigen_profiler_top(0, 0, &table, &error), PAPI_ENOEVST, "never created");
    OK(papigen_profiler_close(other, &error));
}

/* Unlike the harness's own library, a copy can be unloaded. */
static void *load_copy_of_pages(char *path) {
    Dl_info original;
    CHECK(dladdr(dlsym(support_library("pages"), "touch_pages"), &original));
    int from = open(original.dli_fname, O_RDONLY), to = mkstemp(path);
    CHECK(sendfile(to, from, NULL, INT_MAX) > 0 && close(from) == 0 && close(to) == 0);
    return dlopen(path, RTLD_NOW);
}

/* The second copy takes the addresses of the first, perhaps before the first's samples are read. */
static void code_that_is_replaced_after_a_stop_keeps_its_samples(void) {
    papigen_profiler profiler = new_profiler(FAULTS, 1);
    for (long pages = 30; pages <= 40; pages += 10) {
        char path[] = "/tmp/papigen-pages-XXXXXX";
        void *library = load_copy_of_pages(path);
        int (*touch_pages)(long) = NULL;
        find_function(library, "touch_pages", (void *)&touch_pages);
        CHECK(touch_pages(1) == 0);
        OK(papigen_profiler_start(profiler, &error));
        CHECK(touch_pages(pages) == 0);
        OK(papigen_profiler_stop(profiler, &error));
        CHECK(dlclose(library) == 0 && unlink(path) == 0);
    }
    IN_RANGE(samples_in(profiler, FAULTS, "touch_pages"), 70, 72);
    OK(papigen_profiler_close(profiler, &error));
}

static void two_profilers_sample_one_thread(void) {
    papigen_profiler first = new_profiler(FAULTS, 1), second = new_profiler(FAULTS, 10);
    touch(1);
    OK(papigen_profiler_start(first, &error));
    sample_pages(second, 1000);
    OK(papigen_profiler_stop(first, &error));
    IN_RANGE(samples_in(first, FAULTS, "touch_pages"), 1000, 1001);
    IN_RANGE(samples_in(second, FAULTS, "touch_pages"), 99, 101);
    OK(papigen_profiler_close(first, &error));
    OK(papigen_profiler_close(second, &error));
}

static void a_running_set_is_left_alone(void) {
    papigen_profiler profiler = new_profiler(FAULTS, 10);
    papigen_set set = 0;
    int64_t faults = 0;
    OK(papigen_create_eventset(&set, &error));
    OK(papigen_add_event(set, FAULTS, &error));
    OK(papigen_start(set, &error));
    sample_pages(profiler, 500);
    touch(500);
    OK(papigen_stop(set, &faults, 1, &error));
    CHECK(faults >= 1000);
    IN_RANGE(samples_in(profiler, FAULTS, "touch_pages"), 48, 52);
    OK(papigen_close(set, &error));
    OK(papigen_profiler_close(profiler, &error));
}

static void a_stopped_profiler_leaves_scarce_descriptors_to_the_program(void) {
    papigen_profiler profiler = new_profiler(FAULTS, 10);
    size_t before = open_descriptors();
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){before + 8, before + 8}) == 0);
    for (int run = 0; run < 10; run++) {
        sample_pages(profiler, 15);
        EQUAL(open_descriptors(), before);
    }
    CHECK(all_samples(profiler) >= 15);
    OK(papigen_profiler_close(profiler, &error));
}

MAIN(TEST(a_stopped_profiler_leaves_scarce_descriptors_to_the_program, PLAIN),
     TEST(faults_land_in_the_function_that_took_them, PLAIN),
     TEST(every_fault_can_be_sampled, PLAIN), TEST(every_bucket_size_keeps_every_sample, PLAIN),
     TEST(the_set_up_is_described, PLAIN), TEST(flags_are_found_by_name, PLAIN),
     TEST(unsafe_flags_and_periods_are_refused, PLAIN),
     TEST(a_clock_and_faults_are_both_right, PLAIN),
     TEST(runs_shorter_than_the_period_carry_their_remainder, PLAIN),
     TEST(cycles_and_faults_are_sampled_together_beside_a_set, PLAIN),
     TEST(samples_have_their_callers, PLAIN), TEST(two_profilers_sample_one_thread, PLAIN),
     TEST(code_that_is_replaced_after_a_stop_keeps_its_samples, PLAIN),
     TEST(calls_out_of_order_are_errors, PLAIN), TEST(a_running_set_is_left_alone, PLAIN))
