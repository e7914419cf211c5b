#define _GNU_SOURCE
#include "harness.h"

#include <dirent.h>
#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <link.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>

enum { SKIPPED = 77, MOST_SECONDS = 240, NOBODY = 65534 };

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
const bool is_sanitized = true;
#elif defined(__has_feature)
const bool is_sanitized = __has_feature(address_sanitizer) || __has_feature(thread_sanitizer);
#else
const bool is_sanitized = false;
#endif

_Thread_local papigen_error error;
static int (*touch_pages)(long);
void (*run_instructions)(long);

/* The stand-in PMU is preloaded ahead of the sanitizers' runtimes, and children start threads. */
__attribute__((visibility("default"))) const char *__asan_default_options(void) {
    return "verify_asan_link_order=0";
}

__attribute__((visibility("default"))) const char *__tsan_default_options(void) {
    return "die_after_fork=0:halt_on_error=1:atexit_sleep_ms=50";
}

/* libpapi is never shut down, and loses a little of what it allocates. */
__attribute__((visibility("default"))) const char *__lsan_default_suppressions(void) {
    return "leak:libpapi.so\nleak:libpfm.so\n";
}

__attribute__((visibility("default"))) const char *__lsan_default_options(void) {
    return "print_suppressions=0";
}

void give_up(const char *file, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s:%d: ", file, line);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    _exit(EXIT_FAILURE);
}

void skip_because(const char *reason) {
    fprintf(stderr, "skipped: %s\n", reason);
    _exit(SKIPPED);
}

void check_contains(const char *text, const char *part, const char *file, int line) {
    if (!strstr(text, part)) {
        give_up(file, line, "\"%s\" does not contain \"%s\"", text, part);
    }
}

void check_status(int status, int expected, const char *text, const char *file, int line) {
    if (status != expected) {
        give_up(file, line, "expected %d, and got %d %s", expected, status,
                status ? error.message : "");
    }
    if (status != PAPI_OK) {
        if (error.code != status || !error.call[0] || !error.cause[0] || !error.cure[0]) {
            give_up(file, line, "the error record is incomplete: %s", error.message);
        }
        check_contains(error.message, text, file, line);
    }
}

void check_range(int64_t value, int64_t low, int64_t high, const char *file, int line) {
    if (value < low || value > high) {
        give_up(file, line, "%lld is not in %lld..%lld", (long long)value, (long long)low,
                (long long)high);
    }
}

static const char *build_folder(void) {
    const char *folder = getenv("PAPIGEN_TEST_BUILD");
    return folder ? folder : "build";
}

void *support_library(const char *name) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/support/lib%s.so", build_folder(), name);
    void *library = dlopen(path, RTLD_NOW);
    if (!library) {
        give_up(__FILE__, __LINE__, "%s", dlerror());
    }
    return library;
}

void find_function(void *library, const char *name, void *pointer) {
    void *address = dlsym(library, name);
    CHECK(address);
    memcpy(pointer, &address, sizeof address);
}

static int open_if_libpapi(struct dl_phdr_info *info, size_t size, void *path) {
    (void)size;
    *(const char **)path = info->dlpi_name;
    return strstr(info->dlpi_name, "libpapi.so") != NULL;
}

void *raw_libpapi(void) {
    int level = 0;
    const char *path = NULL;
    OK(papigen_is_initialized(&level, &error));
    CHECK(dl_iterate_phdr(open_if_libpapi, (void *)&path));
    return dlopen(path, RTLD_NOW);
}

bool is_slow(void) {
    return is_sanitized || getenv("PAPIGEN_TEST_GUEST_CPUS");
}

void touch(long pages) {
    CHECK(touch_pages(pages) == 0);
}

static bool kernel_says(const char *question) {
    int (*ask)(void) = NULL;
    find_function(support_library("instructions"), question, (void *)&ask);
    return ask();
}

bool has_pmu(void) {
    return kernel_says("expects_pmu");
}

static bool pmu_lists(const char *event) {
    char pattern[PATH_MAX];
    glob_t found = {0};
    snprintf(pattern, sizeof pattern, "/sys/bus/event_source/devices/arm*/events/%s", event);
    bool is_listed = glob(pattern, 0, NULL, &found) == 0;
    globfree(&found);
    return is_listed;
}

bool pmu_lacks_branches(void) {
    return pmu_lists("cpu_cycles") && !pmu_lists("br_*");
}

void need_pmu(void) {
    find_function(support_library("instructions"), "run_instructions", (void *)&run_instructions);
    if (!has_pmu()) {
        skip_because("this machine has no hardware counters");
    }
}

bool may_count_kernel(void) {
    return kernel_says("kernel_domain_is_permitted");
}

void need_kernel_domain(void) {
    if (!may_count_kernel()) {
        skip_because("this user may not count in the kernel");
    }
}

void need_whole_cpu(void) {
    if (!kernel_says("whole_cpu_is_permitted")) {
        skip_because("this user may not count a whole CPU");
    }
}

papigen_set set_of(const char *const *events, size_t count) {
    papigen_set set = 0;
    OK(papigen_create_eventset(&set, &error));
    OK(papigen_add_events(set, events, count, &error));
    return set;
}

int64_t stop_one(papigen_set set) {
    int64_t count = -1;
    OK(papigen_stop(set, &count, 1, &error));
    return count;
}

int64_t count_touching(papigen_set set, long pages) {
    OK(papigen_start(set, &error));
    touch(pages);
    return stop_one(set);
}

int64_t cpu_nanoseconds(void) {
    struct timespec now;
    CHECK(clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now) == 0);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

void move_to(int cpu) {
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(cpu, &only);
    CHECK(sched_setaffinity(0, sizeof only, &only) == 0);
}

void find_two_cpus(int cpus[2]) {
    cpu_set_t allowed;
    CHECK(sched_getaffinity(0, sizeof allowed, &allowed) == 0 && CPU_COUNT(&allowed) >= 2);
    for (int cpu = 0, found = 0; found < 2; cpu++) {
        if (CPU_ISSET(cpu, &allowed)) {
            cpus[found++] = cpu;
        }
    }
}

const char *doctor(void) {
    static char *report;
    papigen_free(report);
    OK(papigen_doctor(&report, &error));
    return report;
}

pthread_t spawn(void *(*work)(void *), void *argument) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, work, argument) == 0);
    return thread;
}

void on_new_thread(void *(*work)(void *), void *argument) {
    CHECK(pthread_join(spawn(work, argument), NULL) == 0);
}

static int wait_for(pid_t child) {
    int status = 0;
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void in_child(void (*work)(void *), void *argument) {
    pid_t child = fork();
    if (child == 0) {
        alarm(MOST_SECONDS);
        work(argument);
        _exit(EXIT_SUCCESS);
    }
    EQUAL(wait_for(child), 0);
}

size_t open_descriptors(void) {
    DIR *folder = opendir("/proc/self/fd");
    CHECK(folder);
    size_t count = 0;
    while (readdir(folder)) {
        count++;
    }
    closedir(folder);
    return count;
}

void drop_privileges(void) {
    raw_libpapi(); /* It may lie where that user cannot read. */
    if (geteuid() == 0 && (setgid(NOBODY) != 0 || setuid(NOBODY) != 0)) {
        skip_because("there is no unprivileged user to become");
    }
    prctl(PR_SET_DUMPABLE, 1);
}

int paranoia(void) {
    char line[32] = "";
    FILE *file = fopen("/proc/sys/kernel/perf_event_paranoid", "r");
    CHECK(file && fgets(line, sizeof line, file));
    fclose(file);
    return (int)strtol(line, NULL, 10);
}

static void apply_setting(const char *setting) {
    char name[64];
    char value[2 * PATH_MAX];
    const char *given = strchr(setting, '=') + 1;
    const char *rest = strchr(given, '/');
    snprintf(name, sizeof name, "%.*s", (int)(given - 1 - setting), setting);
    if (strncmp(given, "$BUILD", strlen("$BUILD")) == 0) {
        snprintf(value, sizeof value, "%s%s", build_folder(), rest);
    } else if (given[0] == '$') {
        snprintf(value, sizeof value, "%s%s", beside_tests("support"), rest);
    } else {
        snprintf(value, sizeof value, "%s", given);
    }
    setenv(name, value, 1);
}

const char *beside_tests(const char *name) {
    static char path[PATH_MAX];
    const char *file = __FILE__;
    snprintf(path, sizeof path, "%.*s../%s", (int)(strlen(file) - strlen("harness.c")), file, name);
    return path;
}

static bool needs_two_cpus(const test *candidate) {
    for (size_t i = 0; i < COUNT(candidate->settings) && candidate->settings[i]; i++) {
        if (strcmp(candidate->settings[i], TWO_CPUS) == 0) {
            return true;
        }
    }
    return false;
}

static bool has_two_cpus(void) {
    cpu_set_t allowed;
    CHECK(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
    return CPU_COUNT(&allowed) >= 2;
}

/* test-arm shares the tests out among its guests. */
static bool is_left_out(const test *candidate) {
    const char *cpus = getenv("PAPIGEN_TEST_GUEST_CPUS");
    return cpus && needs_two_cpus(candidate) != (strcmp(cpus, "2") == 0);
}

static void run_apart(void **state) {
    const test *chosen = *state;
    if (needs_two_cpus(chosen) && !has_two_cpus()) {
        CHECK(!getenv("PAPIGEN_TEST_GUEST_CPUS"));
        fprintf(stderr, "skipped: this test may use only one CPU\n");
        skip();
    }
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        for (size_t i = 0; i < COUNT(chosen->settings) && chosen->settings[i]; i++) {
            apply_setting(chosen->settings[i]);
        }
        execl("/proc/self/exe", "test", chosen->name, (char *)NULL);
        _exit(EXIT_FAILURE);
    }
    int status = wait_for(child);
    if (status == SKIPPED) {
        skip();
    }
    assert_int_equal(status, EXIT_SUCCESS);
}

static bool is_asked_for(const test *candidate, int argc, char **argv) {
    for (int i = 2; i < argc; i++) {
        if (strcmp(argv[i], candidate->name) == 0) {
            return true;
        }
    }
    return argc == 1;
}

int run_tests_apart(const test *tests, size_t count, int argc, char **argv) {
    struct CMUnitTest units[64];
    size_t chosen = 0;
    CHECK(count <= COUNT(units));
    for (size_t i = 0; i < count; i++) {
        if (argc > 1 && strcmp(argv[1], tests[i].name) == 0) {
#ifndef __x86_64__
            if (getenv("POSED_CPU")) {
                skip_because("only x86-64 can pose as another CPU");
            }
#endif
            alarm(MOST_SECONDS);
            find_function(support_library("pages"), "touch_pages", (void *)&touch_pages);
            touch(1);
            tests[i].run();
            return EXIT_SUCCESS;
        }
        if (is_asked_for(&tests[i], argc, argv) && !is_left_out(&tests[i])) {
            units[chosen++] =
                (struct CMUnitTest){tests[i].name, run_apart, .initial_state = (void *)&tests[i]};
        }
    }
    CHECK(argc == 1 || (strcmp(argv[1], "--only") == 0 && chosen > 0));
    return _cmocka_run_group_tests(argv[0], units, chosen, NULL, NULL) ? EXIT_FAILURE
                                                                       : EXIT_SUCCESS;
}
