#include "libpapi/patches.h"

#include "libpapi/imports.h"

typedef enum patch_state { UNTRIED, FOUND, NOT_FOUND } patch_state;

static const struct {
    const char *name;
    const char *feature; /* what depends on it */
} patches[PG_PATCH_COUNT] = {
    [PG_PATCH_PMU_INFO] = {"pfm_get_pmu_info", "counting on a CPU that libpfm does not know"},
    [PG_PATCH_SYSCALL] = {"syscall", "closing libpapi's CPU counters on fork and exec"},
    [PG_PATCH_GETENV] = {"getenv", "correcting PAPI_EVENTS or PAPI_USER_EVENTS_FILE"},
    [PG_PATCH_FOPEN] = {"fopen", "counting with more rights than perf_event_paranoid gives"},
    [PG_PATCH_ATEXIT] = {"__cxa_atexit", "writing PAPI's own regions before the exit"},
    [PG_LAYOUT_PROCESS_ID] = {"process ID", "listing a forked child's libraries"},
    [PG_LAYOUT_SDE_COUNTER] = {"sde counter", "knowing a software-defined event's type"},
};
static patch_state states[PG_PATCH_COUNT];

static bool is_import(pg_patch patch) {
    return patch < PG_LAYOUT_PROCESS_ID;
}

void pg_patch_note(pg_patch layout, bool is_found) {
    states[layout] = is_found ? FOUND : NOT_FOUND;
}

bool pg_patch_apply(pg_patch patch, pg_function replacement, pg_function *original) {
    if (states[patch] == UNTRIED) {
        pg_patch_note(patch, pg_redirect(patches[patch].name, replacement, original));
    }
    return states[patch] == FOUND;
}

int pg_patch_require(pg_patch patch, const char *event, const char *call, papigen_error *error) {
    if (states[patch] != NOT_FOUND) {
        return PAPI_OK;
    }
    return PG_FAIL_ABOUT(event, PAPI_ENOSUPP, "Use an ordinary shared build of PAPI.",
                         is_import(patch)
                             ? "%s needs to redirect libpapi's calls to %s, and they were not found"
                             : "%s needs libpapi's private record of the %s, and it was not found",
                         patches[patch].feature, patches[patch].name);
}

pg_patch_facts pg_patch_describe(pg_patch patch) {
    const char *state = states[patch] == FOUND            ? "in use"
                        : states[patch] == NOT_FOUND      ? "not found"
                        : !is_import(patch)               ? "not needed yet"
                        : pg_imports(patches[patch].name) ? "ready"
                                                          : "not found";
    return (pg_patch_facts){patches[patch].name, patches[patch].feature, state};
}
