#define _GNU_SOURCE
#include "events/sysfs_events.h"

#include "base/files.h"
#include "events/spelling.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { LINE_SIZE = 256 };
static const char word[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";

bool pg_is_sysfs_name(const char *name) {
    size_t length = strspn(name, word);
    return length > 0 && name[0] != '.' && name[length] == '/' && strchr(&name[length + 1], '/');
}

static bool read_entry(int pmu, const char *folder, const char *name, char line[LINE_SIZE]) {
    char path[LINE_SIZE];
    snprintf(path, sizeof path, "%s/%.200s", folder, name);
    return pg_read_line(pmu, path, line, LINE_SIZE);
}

/* A format tells which bits a value goes to, as "config:0-7,32-35" does. */
static bool place(struct perf_event_attr *request, char *format, uint64_t value) {
    const char *name = strsep(&format, ":");
    __u64 *field = strcmp(name, "config") == 0    ? &request->config
                   : strcmp(name, "config1") == 0 ? &request->config1
                   : strcmp(name, "config2") == 0 ? &request->config2
                                                  : NULL;
    for (char *range; field && (range = strsep(&format, ","));) {
        unsigned long bit = strtoul(range, &range, 10);
        unsigned long last = *range == '-' ? strtoul(range + 1, NULL, 10) : bit;
        for (; bit <= last && bit < 64; bit++, value >>= 1) {
            *field = (*field & ~(UINT64_C(1) << bit)) | (value & 1) << bit;
        }
    }
    return field && value == 0;
}

/* A term is FIELD=VALUE, or a FIELD that is set to 1. */
static bool set_field(int pmu, char *term, struct perf_event_attr *request) {
    char format[LINE_SIZE], *end = "";
    const char *name = strsep(&term, "=");
    uint64_t value = term ? strtoull(term, &end, strncmp(term, "0x", 2) == 0 ? 16 : 10) : 1;
    if (!read_entry(pmu, "format", name, format)) {
        snprintf(format, sizeof format, "%.20s:0-63", name);
    }
    return !*end && end != term && place(request, format, value);
}

/* Gives the first term that the PMU does not take, or NULL. */
static const char *apply_terms(int pmu, char *terms, struct perf_event_attr *request) {
    for (char *term; (term = strsep(&terms, ","));) {
        char named[LINE_SIZE], *fields = named;
        if (!read_entry(pmu, "events", term, named)) {
            snprintf(named, sizeof named, "%s", term);
        }
        while (fields) {
            if (!set_field(pmu, strsep(&fields, ","), request)) {
                return term;
            }
        }
    }
    return NULL;
}

static int encode(int pmu, const char *name, char *terms, pg_encoding *encoding, const char *call,
                  papigen_error *error) {
    char line[LINE_SIZE];
    if (pmu < 0 || !pg_read_line(pmu, "type", line, sizeof line)) {
        return pg_fail_event(error, PAPI_ENOEVNT, call, name,
                             "/sys/bus/event_source/devices has those that it offers.",
                             "the kernel has no PMU of that name");
    }
    if (faccessat(pmu, "cpumask", F_OK, 0) == 0) {
        return pg_fail_event(error, PAPI_ENOSUPP, call, name,
                             "Use PAPI's name for it, which the events listing has.",
                             "that PMU counts for a CPU or a socket, and not for a thread");
    }
    *encoding = (pg_encoding){.request.type = (uint32_t)strtoul(line, NULL, 10), .cpu = -1};
    const char *refused = apply_terms(pmu, terms, &encoding->request);
    return !refused ? PAPI_OK
                    : pg_fail_event(error, PAPI_ENOEVNT, call, name,
                                    "Its events and format folders in sysfs show what it takes.",
                                    "that PMU does not take \"%.100s\"", refused);
}

int pg_sysfs_encode(const char *name, pg_encoding *encoding, const char *call,
                    papigen_error *error) {
    char parts[PG_NAME_SIZE], path[LINE_SIZE], *rest = parts;
    snprintf(parts, sizeof parts, "%s", name);
    snprintf(path, sizeof path, "/sys/bus/event_source/devices/%.100s", strsep(&rest, "/"));
    int pmu = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    int status = encode(pmu, name, strsep(&rest, "/"), encoding, call, error);
    if (pmu >= 0) {
        close(pmu);
    }
    if (status == PAPI_OK && *rest &&
        (*rest != ':' || !pg_read_domains(rest + 1, &encoding->request))) {
        return pg_fail_event(error, PAPI_EINVAL, call, name, "Drop the rest.",
                             "only :u and :k may follow the last slash");
    }
    return status;
}
