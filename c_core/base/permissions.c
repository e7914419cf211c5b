#define _GNU_SOURCE
#include "base/permissions.h"

#include "base/descriptors.h"
#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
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
    return pg_read_line(AT_FDCWD, "/proc/sys/kernel/perf_event_paranoid", line, sizeof line)
               ? (int)strtol(line, NULL, 10)
               : PG_NO_PERF_EVENTS;
}

int pg_fail_permission(const char *event, const char *what, int needed, const char *call,
                       papigen_error *error) {
    int level = pg_paranoia();
    if (level <= needed) {
        return PG_FAIL_ABOUT(
            event, PAPI_EPERM,
            "Count only this user's own processes, or give the program CAP_PERFMON. In a "
            "container, allow the perf_event_open system call.",
            "this user is not permitted to count %s, although perf_event_paranoid allows it", what);
    }
    char cure[160];
    snprintf(cure, sizeof cure,
             "Have root run `sysctl kernel.perf_event_paranoid=%d`, or run the program as root.",
             needed);
    return PG_FAIL_ABOUT(event, PAPI_EPERM, cure,
                         "this user is not permitted to count %s (perf_event_paranoid is %d)", what,
                         level);
}

int pg_fail_unavailable(const char *event, const char *cause, const char *call,
                        papigen_error *error) {
    if (error && pg_lacks_hardware()) {
        return PG_FAIL_ABOUT(
            event, PAPI_ENOEVNT, "Software events such as perf::TASK-CLOCK work here.",
            "this machine exposes no hardware counters (usual in a VM or container)%s%s",
            cause ? "; besides, " : "", cause ? cause : "");
    }
    return PG_FAIL_ABOUT(event, PAPI_ENOEVNT, "The events listing shows what counts here.", "%s",
                         cause ? cause : "the kernel does not offer this event on this CPU");
}
