/* What the profiler's test programs share. */
#ifndef PROFILER_CHECKS_H
#define PROFILER_CHECKS_H

#include "harness.h"

#include <signal.h>
#include <time.h>

#define OVERFLOW_SIGNAL (SIGRTMIN + 2)

/* For tests that need more samples than the kernel's buffer holds. */
static inline void need_every_signal(void) {
    if (is_sanitized) {
        skip_because("a sanitizer may delay signals and merge them");
    }
}

static inline void mask_signal(int how) {
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, OVERFLOW_SIGNAL);
    pthread_sigmask(how, &only, NULL);
}

static inline int64_t cpu_nanoseconds(void) {
    struct timespec now;
    CHECK(clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now) == 0);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

/* With a NULL event it has none. */
static inline papigen_profiler new_profiler(const char *event, int64_t period) {
    papigen_profiler profiler = 0;
    OK(papigen_profiler_create(0, &profiler, &error));
    if (event) {
        OK(papigen_profiler_add_event(profiler, event, period, PAPI_PROFIL_POSIX, &error));
    }
    return profiler;
}

/* The samples of a function, or with NULL the unattributed ones. */
static inline int64_t samples_in(papigen_profiler profiler, const char *event,
                                 const char *function) {
    papigen_profile_entry *entries = NULL;
    size_t count = 0;
    OK(papigen_profiler_functions(profiler, &entries, &count, &error));
    int64_t samples = 0;
    for (size_t i = 0; i < count; i++) {
        if (strcmp(entries[i].event, event) == 0 &&
            (function ? strcmp(entries[i].function, function) == 0 : !entries[i].module[0])) {
            samples += entries[i].samples;
        }
    }
    papigen_free(entries);
    return samples;
}

/* Whether it warns of a late signal. Any other warning fails the test. */
static inline bool warns_of_signal(papigen_profiler profiler) {
    const char **warnings = NULL;
    size_t count = 0;
    OK(papigen_profiler_warnings(profiler, &warnings, &count, &error));
    CHECK(count == 0 || (count == 1 && strstr(warnings[0], "blocked the profiler's signal")));
    papigen_free((void *)warnings);
    return count == 1;
}

#endif
