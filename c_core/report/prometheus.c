/* A report's totals in Prometheus's text format. docs/servers.md lists the families. */
#include "report/report.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DIGITS = 15 };

typedef struct region_series {
    const pg_total *total;
    pg_text labels;
} region_series;

static void add_label(pg_text *out, const char *name, const char *value) {
    pg_text_printf(out, "%s=\"", name);
    for (; *value; value++) {
        pg_text_add(out, *value == '\n' || *value == '"' || *value == '\\' ? "\\" : "");
        pg_text_bytes(out, *value == '\n' ? "n" : value, 1);
    }
    pg_text_add(out, "\"");
}

/* "a/b" by itself and "b" within "a" have one path, and must not share a series. */
static void label_lengths(pg_text *out, const pg_region *region) {
    const char *names[PG_MAX_REGION_DEPTH];
    pg_region_path(region, names);
    bool has_slash = false;
    for (size_t i = 0; i < region->depth; i++) {
        has_slash |= strchr(names[i], '/') != NULL;
    }
    for (size_t i = 0; has_slash && i < region->depth; i++) {
        pg_text_printf(out, "%s%zu", i ? "," : ",lengths=\"", strlen(names[i]));
    }
    pg_text_add(out, has_slash ? "\"" : "");
}

static void label_region(pg_text *out, const pg_report *report, const pg_total *total) {
    pg_text path = {0};
    pg_add_region_path(&path, &total->region);
    add_label(out, "region", pg_text_string(&path));
    label_lengths(out, &total->region);
    if (*report->model) {
        pg_text_add(out, ",");
        add_label(out, "simulated", report->model);
    }
    out->failed |= path.failed;
    pg_text_free(&path);
}

typedef enum family {
    CALLS,
    COUNTED_CALLS,
    WALL,
    COUNTED_EVENTS,
    WORK,
    EVENTS,
    ELAPSED,
    METRIC,
    PARTIAL,
    FAMILIES
} family;

/* A counter must never fall, so estimates and levels are gauges. */
static const struct {
    const char *name, *type, *label, *help;
} families[FAMILIES] = {
    {"calls_total", "counter", NULL, "Calls that have ended."},
    {"counted_calls_total", "counter", NULL, "Calls that were counted, and not only timed."},
    {"wall_seconds_total", "counter", NULL, "The wall times of all calls, summed."},
    {"counted_events_total", "counter", "event", "Events in the calls that were counted."},
    {"work_total", "counter", "work", "Work that the program added."},
    {"events", "gauge", "event", "Estimates for all calls, levels, and shared or derived events."},
    {"elapsed_seconds", "gauge", NULL, "How long the region was open on any thread."},
    {"metric", "gauge", "metric", "Ratios and metrics."},
    {"partial", "gauge", NULL, "1 if a call is open, or was left out or cut short."},
};

typedef struct writer {
    const pg_report *report;
    pg_text *out;
    family family;
    bool has_heading;
} writer;

static void begin_sample(writer *to, const region_series *series, const char *label_value) {
    const char *name = families[to->family].name;
    if (!to->has_heading) {
        pg_text_printf(to->out, "# HELP papi_region_%s %s\n# TYPE papi_region_%s %s\n", name,
                       families[to->family].help, name, families[to->family].type);
        to->has_heading = true;
    }
    pg_text_printf(to->out, "papi_region_%s{%s", name, pg_text_string(&series->labels));
    if (label_value) {
        pg_text_add(to->out, ",");
        add_label(to->out, families[to->family].label, label_value);
    }
    pg_text_add(to->out, "} ");
}

static void add_integer(writer *to, const region_series *series, const char *label, int64_t value) {
    begin_sample(to, series, label);
    pg_text_printf(to->out, "%" PRId64 "\n", value);
}

static void add_number(writer *to, const region_series *series, const char *label, double value) {
    if (isfinite(value)) {
        begin_sample(to, series, label);
        pg_text_number(to->out, value, DIGITS);
        pg_text_add(to->out, "\n");
    }
}

static void add_seconds(writer *to, const region_series *series, int64_t nanoseconds) {
    if (nanoseconds >= 0 && !*to->report->model) {
        add_number(to, series, NULL, (double)nanoseconds / 1e9);
    }
}

static void add_events(writer *to, const region_series *series) {
    const pg_report *report = to->report;
    const pg_total *total = series->total;
    for (size_t i = 0; i < report->events.count && pg_has_counts(total); i++) {
        const char *event = report->events.items[i];
        bool is_sum = report->columns[i].kind == PG_THREADS_COUNT && !report->is_multiplexed;
        int64_t count = total->sums[PG_FIRST_COUNT + i];
        if (to->family == COUNTED_EVENTS && is_sum) {
            add_integer(to, series, event, count - total->figures[PG_FIRST_COUNT + i].estimated);
        } else if (to->family == EVENTS && (!is_sum || total->timed_calls > 0)) {
            add_integer(to, series, event, count);
        }
    }
}

static void add_samples(writer *to, const region_series *series) {
    const pg_report *report = to->report;
    const pg_total *total = series->total;
    switch (to->family) {
    case CALLS:
        add_integer(to, series, NULL, total->sums[PG_CALLS]);
        break;
    case COUNTED_CALLS:
        add_integer(to, series, NULL, total->sums[PG_CALLS] - total->timed_calls);
        break;
    case WALL:
        add_seconds(to, series, total->sums[PG_WALL]);
        break;
    case ELAPSED:
        add_seconds(to, series, total->elapsed_ns);
        break;
    case WORK:
        for (size_t i = 0; i < report->work.count; i++) {
            add_integer(to, series, report->work.items[i], total->sums[pg_first_work(report) + i]);
        }
        break;
    case METRIC:
        for (size_t i = 0; i < report->ratio_count && pg_has_counts(total); i++) {
            add_number(to, series, report->ratios[i].name,
                       pg_ratio_of(report, i, total->sums, total->elapsed_ns));
        }
        break;
    case PARTIAL:
        add_integer(to, series, NULL, total->is_partial);
        break;
    default:
        add_events(to, series);
    }
}

void pg_report_prometheus(const pg_report *report, pg_text *out) {
    region_series *all = calloc(report->regions.count + 1, sizeof *all);
    out->failed |= !all;
    size_t count = 0;
    for (const pg_total *total = NULL; all && (total = pg_report_next(report, total)); count++) {
        all[count].total = total;
        label_region(&all[count].labels, report, total);
    }
    for (family each = 0; each < FAMILIES; each++) {
        writer to = {.report = report, .out = out, .family = each};
        for (size_t i = 0; i < count; i++) {
            add_samples(&to, &all[i]);
        }
    }
    for (size_t i = 0; i < count; i++) {
        out->failed |= all[i].labels.failed;
        pg_text_free(&all[i].labels);
    }
    free(all);
}
