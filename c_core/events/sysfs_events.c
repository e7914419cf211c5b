#define _GNU_SOURCE
#include "events/sysfs_events.h"

#include "base/descriptors.h"
#include "base/files.h"
#include "events/spelling.h"

#include <dirent.h>
#include <fcntl.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define DEVICES "/sys/bus/event_source/devices"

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

static int encode(int pmu, const char *name, pg_encoding *encoding, const char *call,
                  papigen_error *error) {
    char line[LINE_SIZE], terms[PG_NAME_SIZE];
    if (pmu < 0 || !pg_read_line(pmu, "type", line, sizeof line)) {
        return pg_fail_event(error, PAPI_ENOEVNT, call, name, DEVICES " has those that it offers.",
                             "the kernel has no PMU of that name");
    }
    const char *first = strchr(name, '/') + 1;
    snprintf(terms, sizeof terms, "%.*s", (int)strcspn(first, "/"), first);
    *encoding = (pg_encoding){.request.type = (uint32_t)strtoul(line, NULL, 10), .cpu = -1};
    const char *refused = apply_terms(pmu, terms, &encoding->request);
    return !refused ? PAPI_OK
                    : pg_fail_event(error, PAPI_ENOEVNT, call, name,
                                    "Its events and format folders in sysfs show what it takes.",
                                    "that PMU does not take \"%.100s\"", refused);
}

/* Counts are whole numbers, so the kernel's large units become small ones. */
static void read_scale(int pmu, const char *name, pg_boxes *boxes) {
    static const struct {
        const char *large, *small;
        double factor;
    } units[] = {{"Joules", "uJ", 1e6}, {"MiB", "bytes", 1 << 20}};
    char path[LINE_SIZE], line[LINE_SIZE];
    const char *event = strchr(name, '/') + 1;
    int length = (int)strcspn(event, ",/");
    snprintf(path, sizeof path, "events/%.*s.scale", length, event);
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    boxes->scale = pg_read_line(pmu, path, line, sizeof line) ? strtod_l(line, NULL, plain) : 1;
    freelocale(plain);
    snprintf(path, sizeof path, "events/%.*s.unit", length, event);
    pg_read_line(pmu, path, boxes->unit, sizeof boxes->unit);
    for (size_t i = 0; i < sizeof units / sizeof *units; i++) {
        if (strcmp(boxes->unit, units[i].large) == 0) {
            snprintf(boxes->unit, sizeof boxes->unit, "%s", units[i].small);
            boxes->scale *= units[i].factor;
        }
    }
}

/* Adds a box for each CPU in the PMU's cpumask, which is a list such as "0,28-29". */
static int add_boxes(int pmu, const char *name, pg_boxes *boxes, const char *call,
                     papigen_error *error) {
    char cpus[4096];
    pg_encoding encoding;
    if (!pg_read_line(pmu, "cpumask", cpus, sizeof cpus)) {
        return PAPI_OK;
    }
    int status = encode(pmu, name, &encoding, call, error);
    read_scale(pmu, name, boxes);
    for (char *rest = cpus, *range; status == PAPI_OK && (range = strsep(&rest, ",")) && *range;) {
        encoding.cpu = (int)strtol(range, &range, 10);
        long last = *range == '-' ? strtol(range + 1, NULL, 10) : encoding.cpu;
        for (; encoding.cpu <= last; encoding.cpu++) {
            pg_box *grown = realloc(boxes->each, (boxes->count + 1) * sizeof *grown);
            if (!grown) {
                return pg_fail_memory(error, call);
            }
            boxes->each = grown;
            grown[boxes->count++] = (pg_box){.encoding = encoding};
        }
    }
    return status;
}

/* As in perf, uncore_imc stands for uncore_imc_0, uncore_imc_1 and so on. */
static bool is_named(const char *device, const char *name) {
    size_t length = strcspn(name, "/");
    if (strncmp(device, name, length) != 0) {
        return false;
    }
    const char *rest = device + length;
    return !*rest || (*rest == '_' && rest[1] && !rest[1 + strspn(rest + 1, "0123456789")]);
}

/* A PMU that cannot be opened is an error, because a sum without it would be too low. */
static int find_boxes(const char *name, pg_boxes *boxes, const char *call, papigen_error *error) {
    DIR *devices = opendir(DEVICES);
    int status = PAPI_OK;
    for (const struct dirent *entry; devices && !status && (entry = readdir(devices));) {
        if (!is_named(entry->d_name, name)) {
            continue;
        }
        int pmu = openat(dirfd(devices), entry->d_name, O_PATH | O_DIRECTORY | O_CLOEXEC);
        status = pmu >= 0 && pg_descriptors_are_left()
                     ? add_boxes(pmu, name, boxes, call, error)
                     : pg_fail_event(error, PAPI_ECOUNT, call, name,
                                     "Close some files, or raise `ulimit -n`.",
                                     "its folder in sysfs cannot be read");
        if (pmu >= 0) {
            close(pmu);
        }
    }
    if (devices) {
        closedir(devices);
    }
    return status;
}

static int encode_for_thread(const char *name, const char *qualifiers, pg_encoding *encoding,
                             const char *call, papigen_error *error) {
    char path[PG_NAME_SIZE + sizeof DEVICES];
    snprintf(path, sizeof path, DEVICES "/%.*s", (int)strcspn(name, "/"), name);
    int pmu = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    int status = encode(pmu, name, encoding, call, error);
    if (pmu >= 0) {
        close(pmu);
    }
    if (status == PAPI_OK && *qualifiers &&
        (*qualifiers != ':' || !pg_read_domains(qualifiers + 1, &encoding->request))) {
        return pg_fail_event(error, PAPI_EINVAL, call, name, "Drop the rest.",
                             "only :u and :k may follow the last slash");
    }
    return status;
}

int pg_sysfs_encode(const char *name, pg_encoding *encoding, pg_boxes **boxes, const char *call,
                    papigen_error *error) {
    const char *qualifiers = strchr(strchr(name, '/') + 1, '/') + 1;
    pg_boxes found = {0};
    int status = find_boxes(name, &found, call, error);
    if (status == PAPI_OK && !found.each) {
        return encode_for_thread(name, qualifiers, encoding, call, error);
    }
    if (status == PAPI_OK && *qualifiers) {
        status = pg_fail_event(error, PAPI_EINVAL, call, name, "Drop what follows the last slash.",
                               "a socket cannot tell user code from the kernel's");
    }
    if (status != PAPI_OK || !(*boxes = malloc(sizeof found))) {
        free(found.each);
        return status ? status : pg_fail_memory(error, call);
    }
    **boxes = found;
    *encoding = (pg_encoding){{.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY}, -1};
    return PAPI_OK;
}
