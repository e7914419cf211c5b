/* What the profiler's test programs share. */
#ifndef PROFILER_CHECKS_H
#define PROFILER_CHECKS_H

#include "harness.h"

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

static inline int64_t all_samples(papigen_profiler profiler) {
    papigen_profile_entry *entries = NULL;
    size_t count = 0;
    OK(papigen_profiler_modules(profiler, &entries, &count, &error));
    int64_t samples = 0;
    while (count > 0) {
        samples += entries[--count].samples;
    }
    papigen_free(entries);
    return samples;
}

static inline bool warns_of(papigen_profiler profiler, const char *words) {
    const char **warnings = NULL;
    size_t count = 0;
    bool is_found = false;
    OK(papigen_profiler_warnings(profiler, &warnings, &count, &error));
    for (size_t i = 0; i < count; i++) {
        is_found |= strstr(warnings[i], words) != NULL;
    }
    papigen_free((void *)warnings);
    return is_found;
}

#endif
