/* What the C test programs share. */
#ifndef HARNESS_H
#define HARNESS_H

#include <papigen.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FAULTS "perf::PAGE-FAULTS"
#define CLOCK "perf::TASK-CLOCK"
#define COUNT(array) (sizeof(array) / sizeof *(array))

/* A test runs in a fresh process, so that it meets libpapi uninitialised, may crash or drop its
 * privileges, and may set the environment. `settings` are NAME=VALUE, with $BUILD and $SUPPORT
 * allowed at the start of a value. */
typedef struct test {
    const char *name;
    void (*run)(void);
    const char *settings[5];
} test;
#define TEST(function, ...)                                                                        \
    {                                                                                              \
        #function, function, {                                                                     \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }
#define PLAIN NULL
#define STAND_IN_PMU "LD_PRELOAD=$BUILD/support/libstand_in_pmu.so"
/* Two settings, for a CPU of support/posed_cpus.py. The test skips unless this is x86-64. */
#define POSED(cpu) "LD_PRELOAD=$BUILD/support/libposed_cpu.so", "POSED_CPU=" cpu
#define LIBPAPI_ENGINE "PAPIGEN_ENGINE=libpapi"
#define GENERIC_CPU "LIBPFM_FORCE_PMU=perf"
/* The test skips on one CPU, so test-arm boots a guest with two for it. */
#define TWO_CPUS "PAPIGEN_TEST_CPUS=2"
#define DERIVED_PRESETS "PAPI_CSV_EVENT_FILE=$SUPPORT/derived.csv"
#define SOFTWARE_PRESETS GENERIC_CPU, "PAPI_CSV_EVENT_FILE=$SUPPORT/presets.csv"

/* Runs them all through cmocka, or those that are named after --only. A name by itself runs that
 * test in this process, without its settings. */
int run_tests_apart(const test *tests, size_t count, int argc, char **argv);
#define MAIN(...)                                                                                  \
    int main(int argc, char **argv) {                                                              \
        static const test tests[] = {__VA_ARGS__};                                                 \
        return run_tests_apart(tests, COUNT(tests), argc, argv);                                   \
    }

/* Unlike cmocka's own, these checks work on any thread and in forked children. */
_Noreturn void give_up(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
_Noreturn void skip_because(const char *reason);
void check_status(int status, int expected, const char *text, const char *file, int line);
void check_range(int64_t value, int64_t low, int64_t high, const char *file, int line);
void check_contains(const char *text, const char *part, const char *file, int line);

/* The record that the checked calls fill. */
extern _Thread_local papigen_error error;

#define CHECK(condition) ((condition) ? (void)0 : give_up(__FILE__, __LINE__, "%s", #condition))
#define OK(call) check_status(call, PAPI_OK, "", __FILE__, __LINE__)
#define FAILS(call, code, text) check_status(call, code, text, __FILE__, __LINE__)
#define IN_RANGE(value, low, high) check_range((int64_t)(value), low, high, __FILE__, __LINE__)
#define EQUAL(value, expected) IN_RANGE(value, (int64_t)(expected), (int64_t)(expected))
#define CONTAINS(text, part) check_contains(text, part, __FILE__, __LINE__)
#define SAME_TEXT(text, expected) (CONTAINS(text, expected), CONTAINS(expected, text))

/* A sanitizer takes page faults of its own. */
extern const bool is_sanitized;
#define ABOUT(count, pages) IN_RANGE(count, pages, (pages) + (is_sanitized ? 400 : 50))
/* Under a sanitizer or the emulator, where a long test takes fewer rounds. */
bool is_slow(void);

void touch(long pages);
/* Skips the test if the kernel has no PMU. Otherwise it sets run_instructions, which runs exactly
 * that many, and a fixed few besides. */
void need_pmu(void);
extern void (*run_instructions)(long count);
/* The kernel's own answers, so that a wrong refusal by the core fails a test and does not skip it.
 */
bool has_pmu(void);
bool may_count_kernel(void);
void need_kernel_domain(void);
void need_whole_cpu(void);
/* Whether an Arm PMU, such as the emulated one, lists no branch events. STAND_IN_PMU does not hide
 * that list, so the two generic branch presets are then unavailable. */
bool pmu_lacks_branches(void);
papigen_set set_of(const char *const *events, size_t count);
#define SET(...) set_of((const char *[]){__VA_ARGS__}, COUNT(((const char *[]){__VA_ARGS__})))
/* Stops a set of one event, and gives its count. */
int64_t stop_one(papigen_set set);
/* Starts a set of one event, touches the pages, and stops it. */
int64_t count_touching(papigen_set set, long pages);

/* This thread's CPU time. */
int64_t cpu_nanoseconds(void);
/* Keeps this thread on one CPU. */
void move_to(int cpu);
/* The first two CPUs that a test with TWO_CPUS may use. */
void find_two_cpus(int cpus[2]);
/* The doctor's report. It lasts until the next call. */
const char *doctor(void);

pthread_t spawn(void *(*work)(void *), void *argument);
void on_new_thread(void *(*work)(void *), void *argument);
void in_child(void (*work)(void *), void *argument);

size_t open_descriptors(void);
/* Becomes the user "nobody", if this is root. */
void drop_privileges(void);
int paranoia(void);
/* The path of something in the tests folder. It lasts until the next call. */
const char *beside_tests(const char *name);
/* Loads a library of tests/support. */
void *support_library(const char *name);
/* Fills a function pointer from a library. */
void find_function(void *library, const char *name, void *pointer);
/* The libpapi that the core uses, loaded but not initialised, as a host program would have it. */
void *raw_libpapi(void);

#endif
