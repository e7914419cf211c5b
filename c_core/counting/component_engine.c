/* Counts the events of PAPI's other components, such as io and sde, with a libpapi event set. It
 * subtracts its own baselines, to work around the quirks of some components. */
#define _GNU_SOURCE
#include "counting/libpapi_engine.h"
#include "libpapi/net.h"
#include "libpapi/own_sets.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum quirk {
    NONE,
    NOT_ZEROED,          /* io: a start does not zero it, and it counts its own reads */
    SINCE_BOOT_AT_FIRST, /* powercap: until its first update, it counts from power-on */
    SHARED_ZERO,         /* sde: a start on any thread zeroes it for all threads */
    CACHED,              /* net: like sde, and its values are up to a second old */
};

typedef struct term_state {
    int64_t first;    /* the component's reading at the start */
    int64_t baseline; /* subtracted from each reading */
    bool was_written;
} term_state;

typedef struct component_state {
    pg_libpapi_state set;
    enum quirk quirk;
    term_state terms[];
} component_state;

static component_state *state_of(const pg_counters *counters) {
    return counters->state;
}

static bool accepts(const pg_plan *plan) {
    return !pg_component(pg_plan_component(plan))->is_perf_events;
}

static bool libpapi_wraps_read(void) {
    Dl_info found;
    return dladdr(dlsym(RTLD_DEFAULT, "read"), &found) && strstr(found.dli_fname, "libpapi.so");
}

static int open_set(pg_counters *counters, const pg_plan *plan, pg_refusal *refusal,
                    const char *call, papigen_error *error) {
    pg_libpapi(counters)->number = PAPI_NULL;
    const char *name = pg_component(pg_plan_component(plan))->name;
    state_of(counters)->quirk = strcmp(name, "io") == 0         ? NOT_ZEROED
                                : strcmp(name, "powercap") == 0 ? SINCE_BOOT_AT_FIRST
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
    return pg_libpapi_open(counters, plan, refusal, call, error);
}

static bool is_integer_count(const pg_event *event) {
    return event->kind != PG_LEVEL && !event->is_float;
}

/* Parses a line of /proc/net/dev for an event named net:::DEVICE:rx:FIELD or net:::DEVICE:tx:FIELD.
 * Returns false if the line does not have it. */
static bool read_traffic(const char *name, char *line, int64_t *value) {
    int column = pg_net_column(name);
    line += strspn(line, " ");
    char *rest = strrchr(line, ':');
    size_t length = rest ? (size_t)(++rest - line) : 0;
    if (!rest || strncmp(name + strlen(PG_NET_PREFIX), line, length) != 0) {
        return false;
    }
    for (int i = 0; i <= column; i++) {
        *value = strtoll(rest, &rest, 10);
    }
    return column >= 0;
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

/* Leaves out the core's own reads of the file. The mutex is safe against fork, because the caller
 * holds a handle or the core's lock. */
static int read_own_io(const pg_counters *counters, int64_t *raw) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static int64_t own_bytes, own_calls;
    char text[512] = "\n", key[64];
    int file = open("/proc/self/io", O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return PAPI_ESYS;
    }
    pthread_mutex_lock(&mutex);
    ssize_t length = read(file, text + 1, sizeof text - 2);
    int64_t earlier_bytes = own_bytes, earlier_calls = own_calls++;
    own_bytes += length > 0 ? length : 0;
    pthread_mutex_unlock(&mutex);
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

/* Adds back what sde subtracts from each count, and tries again if a start on another thread
 * changed that amount during the read. */
static int read_with_zeros(const pg_counters *counters, int64_t *raw) {
    for (;;) {
        uint64_t moved = 0;
        for (size_t i = 0; i < counters->term_count; i++) {
            const volatile long long *zero = counters->terms[i].event->sde.zero;
            moved -= zero ? (uint64_t)*zero : 0;
        }
        int status = pg_own_set_read(pg_libpapi(counters)->number, raw);
        for (size_t i = 0; i < counters->term_count && status == PAPI_OK; i++) {
            const volatile long long *zero = counters->terms[i].event->sde.zero;
            uint64_t now = zero ? (uint64_t)*zero : 0;
            raw[i] = (int64_t)((uint64_t)raw[i] + now);
            moved += now;
        }
        if (status != PAPI_OK || moved == 0) {
            return status;
        }
    }
}

static inline int read_component(const pg_counters *counters, int64_t *raw) {
    return state_of(counters)->quirk == SHARED_ZERO ? read_with_zeros(counters, raw)
           : state_of(counters)->quirk == CACHED    ? read_network(counters, raw)
           : state_of(counters)->quirk == NOT_ZEROED
               ? read_own_io(counters, raw)
               : pg_own_set_read(pg_libpapi(counters)->number, raw);
}

/* Tells whether the event is a gauge with =delta. */
static bool is_delta(const pg_event *event) {
    return event->variant_of && event->variant_of->kind == PG_LEVEL;
}

/* Treats powercap's reading as 0 until it first changes. */
static int64_t corrected(const pg_counters *counters, size_t term, int64_t raw) {
    const component_state *state = state_of(counters);
    bool is_stale = state->quirk == SINCE_BOOT_AT_FIRST && raw == state->terms[term].first &&
                    !is_delta(counters->terms[term].event);
    return is_stale ? 0 : raw;
}

static inline int subtract_baselines(pg_counters *counters, int status, int64_t *raw) {
    counters->failure.kind = PG_FAILED;
    for (size_t i = 0; i < counters->term_count && status == PAPI_OK; i++) {
        const pg_event *event = counters->terms[i].event;
        const term_state *term = &state_of(counters)->terms[i];
        if (!is_integer_count(event)) {
            continue;
        }
        raw[i] = (int64_t)((uint64_t)corrected(counters, i, raw[i]) - (uint64_t)term->baseline);
        if (raw[i] < 0 && !event->may_fall && !event->formula && !term->was_written) {
            counters->failure = (pg_failure){PG_DECREASED, counters->terms[i].needed_by, 0};
            status = PAPI_EINVAL;
        }
    }
    return status;
}

/* Makes the counts continue from `values`, or from 0 if that is NULL. */
static int set_baselines(pg_counters *counters, const int64_t *values, bool is_start) {
    counters->failure = (pg_failure){.kind = PG_FAILED};
    bool needs_reading = !is_start || state_of(counters)->quirk != NONE;
    for (size_t i = 0; i < counters->term_count; i++) {
        needs_reading |= is_delta(counters->terms[i].event);
    }
    int status = needs_reading ? read_component(counters, counters->raw) : PAPI_OK;
    for (size_t i = 0; i < counters->term_count && status == PAPI_OK; i++) {
        term_state *term = &state_of(counters)->terms[i];
        int64_t raw = needs_reading ? counters->raw[i] : 0;
        term->first = is_start ? raw : term->first;
        term->was_written = values != NULL;
        term->baseline =
            (int64_t)((uint64_t)corrected(counters, i, raw) - (values ? (uint64_t)values[i] : 0));
    }
    return status;
}

static int start(pg_counters *counters, const char *call, papigen_error *error) {
    int status = pg_libpapi_start(counters, call, error);
    if (status != PAPI_OK || (status = set_baselines(counters, NULL, true)) == PAPI_OK) {
        return status;
    }
    pg_own_set_stop(pg_libpapi(counters)->number, counters->scratch);
    counters->must_reopen = true;
    return pg_check_status(status, call, error);
}

static int read_set(pg_counters *counters, int64_t *raw) {
    return subtract_baselines(counters, read_component(counters, raw), raw);
}

/* Several components ignore a reset, so this moves the baselines instead. Only floating-point
 * values, which have no baseline, need libpapi's reset. */
static int reset(pg_counters *counters, bool was_just_read) {
    bool has_floats = false;
    for (size_t i = 0; i < counters->term_count; i++) {
        has_floats |= counters->terms[i].event->is_float;
    }
    if (has_floats || !was_just_read) {
        counters->failure = (pg_failure){.kind = PG_FAILED};
        int status = has_floats ? pg_own_set_reset(pg_libpapi(counters)->number) : PAPI_OK;
        return status == PAPI_OK ? set_baselines(counters, NULL, false) : status;
    }
    for (size_t i = 0; i < counters->term_count; i++) {
        term_state *term = &state_of(counters)->terms[i];
        term->baseline = (int64_t)((uint64_t)term->baseline + (uint64_t)counters->raw[i]);
    }
    return PAPI_OK;
}

static int stop(pg_counters *counters, int64_t *raw) {
    bool reads_separately =
        state_of(counters)->quirk != NONE && state_of(counters)->quirk != SINCE_BOOT_AT_FIRST;
    int status = reads_separately ? read_component(counters, raw) : PAPI_OK;
    int stopped = pg_libpapi_stop(counters, reads_separately ? counters->scratch : raw);
    return subtract_baselines(counters, status == PAPI_OK ? stopped : status, raw);
}

static int write_set(pg_counters *counters, const pg_plan *plan, const int64_t *values) {
    int status = pg_own_set_write(pg_libpapi(counters)->number, pg_plan_component(plan), values,
                                  plan->count);
    return status == PAPI_OK ? set_baselines(counters, values, false) : status;
}

const pg_engine pg_component_engine = {.accepts = accepts,
                                       .check = pg_libpapi_check,
                                       .open = open_set,
                                       .close = pg_libpapi_close,
                                       .start = start,
                                       .read = read_set,
                                       .reset = reset,
                                       .stop = stop,
                                       .write = write_set,
                                       .state_size = sizeof(component_state),
                                       .term_state_size = sizeof(term_state),
                                       .uses_libpapi = true};
