#define _GNU_SOURCE
#include "counting/quirks.h"

#include "libpapi/own_sets.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum quirk {
    NONE,
    NOT_ZEROED,     /* io: a start leaves its counts as they were, and it counts its own reads */
    WHOLE_AT_FIRST, /* powercap: until its first tick, it gives the count since power-on */
    SHARED_ZERO,    /* sde: a start on any thread zeroes the count for all */
    CACHED,         /* net: the same, and its values are up to a second old */
};

static bool libpapi_wraps_read(void) {
    Dl_info found;
    return dladdr(dlsym(RTLD_DEFAULT, "read"), &found) && strstr(found.dli_fname, "libpapi.so");
}

int pg_quirk_find(pg_counters *counters, const pg_plan *plan, const char *call,
                  papigen_error *error) {
    const char *name = pg_component(pg_plan_component(plan))->name;
    counters->quirk = strcmp(name, "io") == 0         ? NOT_ZEROED
                      : strcmp(name, "powercap") == 0 ? WHOLE_AT_FIRST
                      : strcmp(name, "sde") == 0      ? SHARED_ZERO
                      : strcmp(name, "net") == 0      ? CACHED
                                                      : NONE;
    if (strcmp(name, "appio") == 0 && plan->count > 0 && !libpapi_wraps_read()) {
        return pg_fail_event(error, PAPI_ENOSUPP, call, plan->events[0]->name,
                             "Count the io component's events. Or, if your libpapi exports read, "
                             "name it in LD_PRELOAD.",
                             "appio sees only the calls that go through libpapi, and this "
                             "program's do not, so it would be 0");
    }
    return PAPI_OK;
}

static bool is_whole_count(const pg_event *event) {
    return event->kind != PG_LEVEL && !event->is_float;
}

/* The name is net:::DEVICE:rx:FIELD or the same with tx. Gives false if the line is another's. */
static bool read_traffic(const char *name, char *line, int64_t *value) {
    static const char *const columns[] = {
        "rx:bytes",      "rx:packets",   "rx:errors",  "rx:dropped",   "rx:fifo",   "rx:frame",
        "rx:compressed", "rx:multicast", "tx:bytes",   "tx:packets",   "tx:errors", "tx:dropped",
        "tx:fifo",       "tx:colls",     "tx:carrier", "tx:compressed"};
    name += strlen("net:::");
    line += strspn(line, " ");
    char *rest = strrchr(line, ':');
    size_t length = rest ? (size_t)(++rest - line) : 0;
    if (!rest || strncmp(name, line, length) != 0) {
        return false;
    }
    for (size_t i = 0; i < sizeof columns / sizeof *columns; i++) {
        long long number = strtoll(rest, &rest, 10);
        if (strcasecmp(name + length, columns[i]) == 0) {
            *value = number;
            return true;
        }
    }
    return false;
}

static int read_network(const pg_counters *counters, int64_t *raw) {
    FILE *file = fopen("/proc/net/dev", "re");
    char line[512];
    size_t found = 0;
    while (file && fgets(line, sizeof line, file)) {
        for (size_t i = 0; i < counters->term_count; i++) {
            found += read_traffic(counters->terms[i].event->counted_name, line, &raw[i]);
        }
    }
    if (file) {
        fclose(file);
    }
    return found == counters->term_count ? PAPI_OK : PAPI_ESYS;
}

/* The caller holds a handle or the core's lock, so no fork comes while this mutex is held. */
static int read_own_io(const pg_counters *counters, int64_t *raw) {
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    static int64_t own_bytes, own_calls;
    char text[512] = "\n", key[64];
    int file = open("/proc/self/io", O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return PAPI_ESYS;
    }
    pthread_mutex_lock(&turn);
    ssize_t length = read(file, text + 1, sizeof text - 2);
    int64_t earlier_bytes = own_bytes, earlier_calls = own_calls++;
    own_bytes += length > 0 ? length : 0;
    pthread_mutex_unlock(&turn);
    close(file);
    for (size_t i = 0; i < counters->term_count; i++) {
        const char *name = pg_without_prefix(counters->terms[i].event->counted_name);
        int size = snprintf(key, sizeof key, "\n%.40s:", name);
        const char *line = strcasestr(text, key);
        if (!line) {
            return PAPI_ESYS;
        }
        raw[i] = strtoll(line + size, NULL, 10);
        raw[i] -= strcasecmp(name, "rchar") == 0 ? earlier_bytes : 0;
        raw[i] -= strcasecmp(name, "syscr") == 0 ? earlier_calls : 0;
    }
    return PAPI_OK;
}

/* A reading is good if no start moved the zeros meanwhile. */
static int read_with_zeros(const pg_counters *counters, int64_t *raw) {
    for (;;) {
        uint64_t moved = 0;
        for (size_t i = 0; i < counters->term_count; i++) {
            const volatile long long *zero = counters->terms[i].event->zero;
            moved -= zero ? (uint64_t)*zero : 0;
        }
        int status = pg_own_set_read(counters->number, raw);
        for (size_t i = 0; i < counters->term_count && status == PAPI_OK; i++) {
            const volatile long long *zero = counters->terms[i].event->zero;
            uint64_t now = zero ? (uint64_t)*zero : 0;
            raw[i] = (int64_t)((uint64_t)raw[i] + now);
            moved += now;
        }
        if (status != PAPI_OK || moved == 0) {
            return status;
        }
    }
}

static int read_raw(const pg_counters *counters, int64_t *raw) {
    return counters->quirk == SHARED_ZERO  ? read_with_zeros(counters, raw)
           : counters->quirk == CACHED     ? read_network(counters, raw)
           : counters->quirk == NOT_ZEROED ? read_own_io(counters, raw)
                                           : pg_own_set_read(counters->number, raw);
}

/* It is a level with =delta. */
static bool is_change(const pg_event *event) {
    return event->variant_of && event->variant_of->kind == PG_LEVEL;
}

static int64_t cure(const pg_counters *counters, size_t term, int64_t raw) {
    const pg_term *its = &counters->terms[term];
    return counters->quirk == WHOLE_AT_FIRST && raw == its->first && !is_change(its->event) ? 0
                                                                                            : raw;
}

static int subtract_zeros(pg_counters *counters, int status, int64_t *raw) {
    counters->failure.kind = PG_FAILED;
    for (size_t i = 0; i < counters->term_count && status == PAPI_OK; i++) {
        const pg_term *term = &counters->terms[i];
        if (!is_whole_count(term->event)) {
            continue;
        }
        raw[i] = (int64_t)((uint64_t)cure(counters, i, raw[i]) - (uint64_t)term->zero);
        if (raw[i] < 0 && !term->event->may_fall && !term->event->formula && !term->was_written) {
            counters->failure = (pg_failure){PG_DECREASED, term->wanted_for, 0};
            status = PAPI_EINVAL;
        }
    }
    return status;
}

static int rebase(pg_counters *counters, const int64_t *values, bool is_start) {
    counters->failure = (pg_failure){.kind = PG_FAILED};
    bool needs_reading = !is_start || counters->quirk != NONE;
    for (size_t i = 0; i < counters->term_count; i++) {
        needs_reading |= is_change(counters->terms[i].event);
    }
    int status = needs_reading ? read_raw(counters, counters->raw) : PAPI_OK;
    for (size_t i = 0; i < counters->term_count && status == PAPI_OK; i++) {
        pg_term *term = &counters->terms[i];
        int64_t raw = needs_reading ? counters->raw[i] : 0;
        term->first = is_start ? raw : term->first;
        term->was_written = values != NULL;
        term->zero =
            (int64_t)((uint64_t)cure(counters, i, raw) - (values ? (uint64_t)values[i] : 0));
    }
    return status;
}

int pg_quirk_started(pg_counters *counters) {
    return rebase(counters, NULL, true);
}

int pg_quirk_rebase(pg_counters *counters, const int64_t *values) {
    return rebase(counters, values, false);
}

int pg_quirk_read(pg_counters *counters, int64_t *raw) {
    return subtract_zeros(counters, read_raw(counters, raw), raw);
}

/* Several components ignore a reset, so it is libpapi's only where the core cannot subtract. */
int pg_quirk_reset(pg_counters *counters, bool was_just_read) {
    bool has_floats = false;
    for (size_t i = 0; i < counters->term_count; i++) {
        has_floats |= counters->terms[i].event->is_float;
    }
    if (has_floats || !was_just_read) {
        counters->failure = (pg_failure){.kind = PG_FAILED};
        int status = has_floats ? pg_own_set_reset(counters->number) : PAPI_OK;
        return status == PAPI_OK ? rebase(counters, NULL, false) : status;
    }
    for (size_t i = 0; i < counters->term_count; i++) {
        pg_term *term = &counters->terms[i];
        term->zero = (int64_t)((uint64_t)term->zero + (uint64_t)counters->raw[i]);
    }
    return PAPI_OK;
}

int pg_quirk_stop(pg_counters *counters, int64_t *raw) {
    bool reads_apart = counters->quirk != NONE && counters->quirk != WHOLE_AT_FIRST;
    int status = reads_apart ? read_raw(counters, raw) : PAPI_OK;
    int stopped = pg_own_set_stop(counters->number, reads_apart ? counters->spare : raw);
    counters->needs_revival = stopped != PAPI_OK;
    counters->needs_new_descriptors |= stopped != PAPI_OK;
    return subtract_zeros(counters, status == PAPI_OK ? stopped : status, raw);
}
