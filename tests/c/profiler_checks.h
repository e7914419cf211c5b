/* What the profiler's test programs share. */
#ifndef PROFILER_CHECKS_H
#define PROFILER_CHECKS_H

#include "harness.h"

/* For tests that need more samples than the kernel's buffer holds. */
static inline void need_every_signal(void) {
    if (is_sanitized) {
        skip_because("a sanitizer may delay signals and merge them");
    }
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

#endif
