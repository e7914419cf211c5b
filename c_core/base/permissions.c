#define _GNU_SOURCE
#include "base/permissions.h"

#include "base/descriptors.h"
#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

int pg_probe_hardware(void) {
    struct perf_event_attr request = {.type = PERF_TYPE_HARDWARE,
                                      .config = PERF_COUNT_HW_INSTRUCTIONS,
                                      .exclude_kernel = 1,
                                      .exclude_hv = 1};
    int descriptor = pg_descriptors_open(request);
    if (descriptor < 0) {
        return errno;
    }
    close(descriptor);
    return 0;
}

bool pg_lacks_hardware(void) {
    int refusal = pg_probe_hardware();
    return refusal == ENOENT || refusal == ENODEV || refusal == EOPNOTSUPP;
}

int pg_paranoia(void) {
    char line[32];
    return pg_read_line(AT_FDCWD, PG_PARANOIA_FILE, line, sizeof line) ? (int)strtol(line, NULL, 10)
                                                                       : PG_NO_PERF_EVENTS;
}

static bool may_count(int thread, int cpu, bool with_kernel) {
    struct perf_event_attr request = {.type = PERF_TYPE_SOFTWARE,
                                      .config = PERF_COUNT_SW_DUMMY,
                                      .disabled = true,
                                      .exclude_kernel = !with_kernel};
    int descriptor = pg_descriptors_open_for(request, thread, cpu, -1);
    return descriptor >= 0 && close(descriptor) == 0;
}

int pg_paranoia_in_effect(void) {
    return may_count(-1, sched_getcpu(), true) ? 0
           : may_count(0, -1, true)            ? 1
           : may_count(0, -1, false)           ? 2
                                               : 3;
}

/* The kernel rejects unknown flags before it looks at any permission. */
bool pg_is_filtered(void) {
    struct perf_event_attr request = {.size = sizeof request, .type = PERF_TYPE_SOFTWARE};
    return syscall(SYS_perf_event_open, &request, 0L, -1L, -1L, ~0UL) < 0 &&
           (errno == EPERM || errno == EACCES);
}

/* The setting is the host's, and a container cannot change it. */
static void advise_sysctl(char *cure, size_t size, int level, const char *rest) {
    snprintf(cure, size, "%s `sysctl kernel.perf_event_paranoid=%d`%s%s",
             geteuid() == 0 ? "Run" : "Have root run", level,
             geteuid() == 0 ? " (for a container, on its host)" : "", rest);
}

static int fail_filtered(const char *event, const char *what, int needed, const char *call,
                         papigen_error *error) {
    char sysctl[160] = "", cure[320];
    if (pg_paranoia() > needed) {
        advise_sysctl(sysctl, sizeof sysctl, needed, " too.");
    }
    snprintf(
        cure, sizeof cure,
        "Allow perf_event_open in the seccomp profile: for Docker, add `--cap-add PERFMON`.%s%s",
        sysctl[0] ? " Without that capability: " : "", sysctl);
    return PG_FAIL_ABOUT(event, PAPI_EPERM, cure,
                         "this user is not permitted to count %s, because a seccomp filter refuses "
                         "the perf_event_open system call to every user",
                         what);
}

int pg_fail_permission(const char *event, const char *what, int needed, const char *call,
                       papigen_error *error) {
    int level = pg_paranoia();
    if (pg_is_filtered()) {
        return fail_filtered(event, what, needed, call, error);
    }
    if (level <= needed) {
        return PG_FAIL_ABOUT(
            event, PAPI_EPERM,
            "Count only this user's own processes, or give the program CAP_PERFMON. In a "
            "container, allow the perf_event_open system call.",
            "this user is not permitted to count %s, although perf_event_paranoid allows it", what);
    }
    /* Root was refused, so it lacks the capability. Above 2, some kernels ask for more than that.
     */
    char cure[256];
    advise_sysctl(cure, sizeof cure, needed,
                  level > 2        ? "."
                  : geteuid() == 0 ? ", or give the program CAP_PERFMON, which it lacks."
                                   : ", or run the program as root.");
    return PG_FAIL_ABOUT(event, PAPI_EPERM, cure,
                         "this user is not permitted to count %s (perf_event_paranoid is %d)", what,
                         level);
}

int pg_fail_unavailable(const char *event, const char *cause, const char *call,
                        papigen_error *error) {
    if (error && pg_lacks_hardware()) {
        return PG_FAIL_ABOUT(
            event, PAPI_ENOEVNT,
            "Software events such as perf::TASK-CLOCK work here. For instructions, branches and "
            "cache misses, run the program under `papi simulate`.",
            "this machine exposes no hardware counters (usual in a VM or container)%s%s",
            cause ? "; besides, " : "", cause ? cause : "");
    }
    return PG_FAIL_ABOUT(event, PAPI_ENOEVNT, "The events listing shows what counts here.", "%s",
                         cause ? cause : "the kernel does not offer this event on this CPU");
}
