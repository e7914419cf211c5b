/* The kernel's engine, with events of sockets added in. A box has few counters, so all sets of the
 * process share one descriptor for it, which always runs, and each set subtracts its own baseline.
 * The kernel's engine counts such a term's placeholder, and so keeps its place in a reading. */
#include "base/descriptors.h"
#include "base/permissions.h"
#include "counting/kernel_open.h"

#include <errno.h>
#include <unistd.h>

extern const pg_engine pg_kernel_engine;

/* What `read` gives for a box, or the sum over boxes. */
typedef struct reading {
    uint64_t count, enabled, running;
} reading;

typedef struct term_state {
    pg_boxes *boxes; /* NULL unless they are open for this term */
    reading latest, baseline;
} term_state;

typedef struct socket_state {
    pg_kernel_state kernel;
    term_state terms[];
} socket_state;

static term_state *state_of(const pg_counters *counters, size_t term) {
    return &((socket_state *)counters->state)->terms[term];
}

static bool accepts(const pg_plan *plan) {
    bool has_any = false;
    for (size_t i = 0; i < plan->count; i++) {
        has_any |= pg_counts_sockets(plan->events[i]);
    }
    return has_any && pg_kernel_engine.accepts(plan);
}

static void close_first(const pg_boxes *boxes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        close(boxes->each[i].descriptor);
    }
}

/* Gives 0 or an errno. */
static int open_boxes(pg_boxes *boxes) {
    for (size_t i = 0; boxes->users == 0 && i < boxes->count; i++) {
        pg_box *box = &boxes->each[i];
        struct perf_event_attr request = box->encoding.request;
        request.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
        box->descriptor = pg_descriptors_open_for(request, PG_ANY, box->encoding.cpu, -1);
        if (box->descriptor < 0) {
            int why = errno;
            close_first(boxes, i);
            return why;
        }
    }
    boxes->users++;
    return 0;
}

static int refuse(const pg_event *event, int why, pg_refusal *refusal, const char *call,
                  papigen_error *error) {
    if (why == EACCES || why == EPERM) {
        return pg_fail_permission(event->name, "a whole socket", 0, call, error);
    }
    if (why == EINVAL) {
        return pg_fail_event(error, PAPI_EINVAL, call, event->name,
                             "Its events and format folders in sysfs show what it takes.",
                             "the kernel refused it (%s)", strerror(why));
    }
    errno = why;
    return pg_refuse_errno(refusal, event);
}

static int open_all(pg_counters *counters, const pg_plan *plan, pg_refusal *refusal,
                    const char *call, papigen_error *error) {
    for (size_t i = 0; i < counters->term_count; i++) {
        pg_boxes *boxes = counters->terms[i].event->boxes;
        int why = boxes ? open_boxes(boxes) : 0;
        if (why) {
            return refuse(counters->terms[i].needed_by, why, refusal, call, error);
        }
        state_of(counters, i)->boxes = boxes;
    }
    int status = pg_kernel_engine.open(counters, plan, refusal, call, error);
    counters->fast_group = NULL;
    return status;
}

static void close_all(pg_counters *counters, bool is_inherited) {
    pg_kernel_engine.close(counters, is_inherited);
    for (size_t i = 0; i < counters->term_count; i++) {
        pg_boxes *boxes = state_of(counters, i)->boxes;
        if (boxes && --boxes->users == 0) {
            close_first(boxes, boxes->count);
        }
    }
}

static int fetch(pg_counters *counters) {
    for (size_t i = 0; i < counters->term_count; i++) {
        term_state *term = state_of(counters, i);
        reading sum = {0}, one = {0};
        for (size_t box = 0; term->boxes && box < term->boxes->count; box++) {
            long length =
                pg_system_call(SYS_read, term->boxes->each[box].descriptor, (long)&one, sizeof one);
            if (length != sizeof one) {
                counters->failure = (pg_failure){PG_LOST, counters->terms[i].needed_by,
                                                 length < 0 ? (int)-length : 0};
                return PAPI_ESYS;
            }
            sum = (reading){sum.count + one.count, sum.enabled + one.enabled,
                            sum.running + one.running};
        }
        term->latest = sum;
    }
    return PAPI_OK;
}

/* `status` is that of the kernel's engine, which has filled `raw`. */
static int add_sockets(pg_counters *counters, int status, int64_t *raw) {
    status = status == PAPI_OK ? fetch(counters) : status;
    for (size_t i = 0; i < counters->term_count && status == PAPI_OK; i++) {
        const term_state *term = state_of(counters, i);
        uint64_t enabled = term->latest.enabled - term->baseline.enabled;
        uint64_t running = term->latest.running - term->baseline.running;
        if (running < enabled) {
            counters->failure = (pg_failure){PG_PARTIAL, counters->terms[i].needed_by,
                                             (int)(100.0 * (double)running / (double)enabled)};
            status = PAPI_ECNFLCT;
        } else if (term->boxes) {
            double count = (double)(term->latest.count - term->baseline.count);
            raw[i * pg_values_per_term(counters->is_multiplexed) + PG_COUNT] =
                (int64_t)(count * term->boxes->scale);
        }
    }
    return status;
}

static int set_baselines(pg_counters *counters, bool was_just_read) {
    int status = was_just_read ? PAPI_OK : fetch(counters);
    for (size_t i = 0; i < counters->term_count; i++) {
        state_of(counters, i)->baseline = state_of(counters, i)->latest;
    }
    return status;
}

static int start(pg_counters *counters, const char *call, papigen_error *error) {
    int status = set_baselines(counters, false);
    return status == PAPI_OK ? pg_kernel_engine.start(counters, call, error)
                             : pg_explain_failure(&counters->failure, status, call, error);
}

static int read_all(pg_counters *counters, int64_t *raw) {
    return add_sockets(counters, pg_kernel_engine.read(counters, raw), raw);
}

static int reset(pg_counters *counters, bool was_just_read) {
    int status = set_baselines(counters, was_just_read);
    return status == PAPI_OK ? pg_kernel_engine.reset(counters, was_just_read) : status;
}

static int stop(pg_counters *counters, int64_t *raw) {
    return add_sockets(counters, pg_kernel_engine.stop(counters, raw), raw);
}

const pg_engine pg_socket_engine = {.accepts = accepts,
                                    .open = open_all,
                                    .close = close_all,
                                    .start = start,
                                    .read = read_all,
                                    .reset = reset,
                                    .stop = stop,
                                    .state_size = sizeof(socket_state),
                                    .term_state_size = sizeof(term_state)};
