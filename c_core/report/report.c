/* Filling a report, and its lifetime. */
#define _GNU_SOURCE
#include "report/report.h"

#include "base/handles.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static pg_handles reports;

void pg_report_free(pg_report *report) {
    if (!report) {
        return;
    }
    pg_texts_free(&report->events);
    pg_texts_free(&report->work);
    pg_texts_free(&report->sources);
    pg_texts_free(&report->skipped_events);
    pg_texts_free(&report->skipped_reasons);
    for (size_t i = 0; i < report->row_count; i++) {
        free(report->rows[i]);
    }
    free(report->rows);
    for (size_t i = 0; i < PG_MAX_REGION_EVENTS; i++) {
        free(report->columns[i].unit);
        free(report->columns[i].formula);
    }
    for (size_t i = 0; i < report->recording_count; i++) {
        pg_texts_free(&report->recordings[i].texts);
    }
    free(report->recordings);
    for (size_t i = 0; i < report->ratio_count; i++) {
        pg_metric_free(&report->ratios[i]);
    }
    free(report->ratios);
    for (size_t i = 0; i < report->note_count; i++) {
        pg_texts_free(&report->notes[i].texts);
    }
    free(report->notes);
    pg_tree_free(&report->regions);
    free(report);
}

pg_report *pg_report_new(const char *const *events, size_t count, const char *model) {
    pg_report *report = calloc(1, sizeof *report);
    if (report) {
        for (size_t i = 0; i < count; i++) {
            pg_report_add_text(report, &report->events, events[i]);
        }
        snprintf(report->model, sizeof report->model, "%s", model);
        pg_report_find_ratios(report);
    }
    return report;
}

void pg_report_add_text(pg_report *report, pg_texts *texts, const char *text) {
    report->failed |= !pg_texts_add(texts, text);
}

bool pg_report_describe(pg_report *report, size_t event, pg_kind kind, const char *unit,
                        const char *formula, size_t term_count) {
    pg_column *column = &report->columns[event];
    if (kind == PG_FORMULA &&
        (term_count > PG_MAX_TERMS ||
         !(column->formula = pg_formula_from_postfix(formula, term_count, 0)))) {
        return false;
    }
    column->kind = kind;
    column->unit = strdup(unit);
    column->first_part = pg_first_work(report);
    column->part_count = kind == PG_FORMULA ? term_count : kind == PG_LEVEL ? 2 : 0;
    report->part_count += column->part_count;
    report->has_kinds |= kind != PG_THREADS_COUNT;
    report->failed |= !column->unit;
    return true;
}

void pg_report_add_recording(pg_report *report, const char *const texts[PG_RECORDING_TEXTS],
                             const int64_t numbers[PG_RECORDING_NUMBERS]) {
    pg_recording *grown =
        realloc(report->recordings, (report->recording_count + 1) * sizeof *grown);
    if (!grown) {
        report->failed = true;
        return;
    }
    report->recordings = grown;
    pg_recording *added = &grown[report->recording_count++];
    *added = (pg_recording){0};
    memcpy(added->numbers, numbers, sizeof added->numbers);
    for (size_t i = 0; i < PG_RECORDING_TEXTS; i++) {
        pg_report_add_text(report, &added->texts, texts[i]);
    }
    for (const char *letter = texts[PG_HOST]; *letter; letter++) {
        added->host_hash = 1099511628211 * added->host_hash + (unsigned char)*letter;
    }
}

pg_region *pg_report_region(pg_report *report, pg_region *parent, const char *name) {
    pg_region *region = parent ? pg_tree_find(&report->regions, parent, name) : NULL;
    if (region || !parent) {
        return region;
    }
    pg_text valid = {0};
    pg_text_add(&valid, "");
    pg_text_utf8(&valid, name);
    if (!valid.failed && !(region = pg_tree_find(&report->regions, parent, valid.bytes))) {
        size_t figures = pg_all_figures(report);
        size_t size = sizeof(pg_total) + figures * (sizeof(pg_figure_total) + sizeof(int64_t));
        if ((region = pg_tree_add(&report->regions, parent, valid.bytes, size))) {
            pg_total *total = (pg_total *)region;
            total->sums = (int64_t *)&total->figures[figures];
        }
    }
    pg_text_free(&valid);
    report->failed |= !region;
    return region;
}

void pg_add_region_path(pg_text *out, const pg_region *region) {
    const char *names[PG_MAX_REGION_DEPTH];
    pg_region_path(region, names);
    for (size_t i = 0; i < region->depth; i++) {
        pg_text_add(out, i ? "/" : "");
        pg_text_add(out, names[i]);
    }
}

static bool widen_bound(pg_total *total, const int64_t *figures, size_t count,
                        const pg_row_times *times) {
    int64_t bound, largest = pg_most(pg_most(times->elapsed_share_ns, times->lost_calls),
                                     times->cpu_ns + times->other_cpu_ns);
    largest = pg_most(largest, 0);
    for (size_t i = 0; i < count; i++) {
        if (figures[i] == INT64_MIN) {
            return false;
        }
        largest = llabs(figures[i]) > largest ? llabs(figures[i]) : largest;
    }
    if (__builtin_add_overflow(total->bound, largest, &bound)) {
        return false;
    }
    total->bound = bound;
    return true;
}

static pg_row *new_row(pg_report *report) {
    if (report->row_count == report->row_capacity) {
        size_t capacity = 2 * report->row_capacity + 16;
        pg_row **rows = realloc(report->rows, capacity * sizeof(pg_row *));
        if (!rows) {
            return NULL;
        }
        report->rows = rows;
        report->row_capacity = capacity;
    }
    pg_row *row = malloc(sizeof *row + pg_all_figures(report) * sizeof *row->figures);
    if (row) {
        report->rows[report->row_count++] = row;
    }
    return row;
}

bool pg_report_add(pg_report *report, pg_region *region, int rank, int64_t thread,
                   const int64_t *figures, const pg_row_times *times, bool is_partial) {
    pg_total *total = (pg_total *)region;
    if (total && !widen_bound(total, figures, pg_all_figures(report), times)) {
        return false;
    }
    pg_row *row = total ? new_row(report) : NULL;
    if (row) {
        *row = (pg_row){.total = total,
                        .rank = rank,
                        .thread = thread,
                        .times = *times,
                        .is_partial = is_partial,
                        .recording = report->recording_count - (report->recording_count > 0)};
        memcpy(row->figures, figures, pg_all_figures(report) * sizeof *figures);
    }
    report->failed |= !row;
    report->is_summed = false;
    return true;
}

int pg_report_publish(pg_report *report, papigen_report *handle, const char *call,
                      papigen_error *error) {
    uint64_t made = report && !report->failed ? pg_handle_new(&reports, report) : 0;
    if (!made) {
        pg_report_free(report);
        return pg_fail_memory(error, call);
    }
    *handle = made;
    return 0;
}

pg_report *pg_report_lock(papigen_report handle, int *status, const char *call,
                          papigen_error *error) {
    pg_lock();
    pg_report *report = pg_handle_peek(&reports, handle);
    if (!report) {
        *status = pg_fail(error, PAPI_EINVAL, call, "Ask the recorder for another.",
                          "the report is closed, or was never made");
    } else if (report->failed) {
        *status = pg_fail_memory(error, call);
    } else {
        *status = 0;
        return report;
    }
    pg_leave();
    return NULL;
}

int papigen_report_close(papigen_report report, papigen_error *error) {
    (void)error;
    pg_lock();
    pg_report *closed = pg_handle_remove(&reports, report);
    pg_leave();
    pg_report_free(closed);
    return 0;
}
