/* Filling a report, and its lifetime. */
#include "report/report.h"

#include "base/handles.h"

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
    pg_texts_free(&report->warnings);
    pg_texts_free(&report->coverage);
    pg_texts_free(&report->skipped_events);
    pg_texts_free(&report->skipped_reasons);
    for (size_t i = 0; i < report->row_count; i++) {
        free(report->rows[i]);
    }
    free(report->rows);
    pg_report_free_facts(report);
    pg_tree_free(&report->regions);
    free(report);
}

pg_report *pg_report_new(const char *const *events, size_t count) {
    pg_report *report = calloc(1, sizeof *report);
    if (report) {
        for (size_t i = 0; i < count; i++) {
            pg_report_note(report, &report->events, events[i]);
        }
        pg_report_find_ratios(report);
    }
    return report;
}

void pg_report_note(pg_report *report, pg_texts *texts, const char *text) {
    report->failed |= !pg_texts_add(texts, text);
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

static bool widen_bound(pg_total *total, const int64_t *figures, size_t count) {
    int64_t largest = 0, bound;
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
                   const int64_t *figures, bool is_partial) {
    pg_total *total = (pg_total *)region;
    if (total && !widen_bound(total, figures, pg_all_figures(report))) {
        return false;
    }
    pg_row *row = total ? new_row(report) : NULL;
    if (row) {
        *row = (pg_row){.total = total,
                        .rank = rank,
                        .thread = thread,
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

static bool are_present(const char *const *texts, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!texts || !texts[i]) {
            return false;
        }
    }
    return true;
}

int papigen_report_new(const char *const *events, size_t events_count, papigen_report *report,
                       papigen_error *error) {
    const char *call = "report_new";
    if (!report || !are_present(events, events_count)) {
        return pg_fail_null(error, call, report ? "events" : "report");
    }
    if (events_count > PG_MAX_REGION_EVENTS) {
        return pg_fail(error, PAPI_EINVAL, call, "Give fewer.", "a report holds at most %d events",
                       PG_MAX_REGION_EVENTS);
    }
    pg_lock();
    int status = pg_report_publish(pg_report_new(events, events_count), report, call, error);
    pg_leave();
    return status;
}

int papigen_report_add_source(papigen_report report, const char *source, int launched_ranks,
                              bool multiplexed, papigen_error *error) {
    int status;
    pg_report *found = pg_report_find(report, source, &status, "report_add_source", error);
    if (found) {
        pg_report_note(found, &found->sources, source);
        found->is_multiplexed |= multiplexed;
        if (launched_ranks > found->launched_ranks) {
            found->launched_ranks = launched_ranks;
        }
        pg_leave();
    }
    return status;
}

int papigen_report_add_skipped(papigen_report report, const char *name, const char *reason,
                               papigen_error *error) {
    int status;
    pg_report *found =
        pg_report_find(report, name ? reason : NULL, &status, "report_add_skipped", error);
    if (found) {
        pg_report_note(found, &found->skipped_events, name);
        pg_report_note(found, &found->skipped_reasons, reason);
        pg_leave();
    }
    return status;
}

int papigen_report_add_warning(papigen_report report, const char *warning, papigen_error *error) {
    int status;
    pg_report *found = pg_report_find(report, warning, &status, "report_add_warning", error);
    if (found) {
        pg_report_note(found, &found->warnings, warning);
        pg_leave();
    }
    return status;
}

int papigen_report_cover(papigen_report report, bool counts_processes, const char *const *coverage,
                         size_t coverage_count, papigen_error *error) {
    int status;
    pg_report *found = pg_report_find(report, are_present(coverage, coverage_count) ? "" : NULL,
                                      &status, "report_cover", error);
    if (found) {
        found->counts_processes = counts_processes;
        for (size_t i = 0; i < coverage_count; i++) {
            pg_report_note(found, &found->coverage, coverage[i]);
        }
        pg_leave();
    }
    return status;
}

int papigen_report_add_row(papigen_report report, int rank, int64_t thread,
                           const char *const *region, size_t region_count, const int64_t *figures,
                           size_t figures_count, bool is_partial, papigen_error *error) {
    const char *call = "report_add_row";
    int status;
    pg_report *found = pg_report_find(report, are_present(region, region_count) ? figures : NULL,
                                      &status, call, error);
    if (!found) {
        return status;
    }
    if (region_count == 0 || region_count > PG_MAX_REGION_DEPTH) {
        status = pg_fail(error, PAPI_EINVAL, call, "Mend the row.",
                         "a region must have 1 to %d names", PG_MAX_REGION_DEPTH);
    } else if (figures_count != pg_all_figures(found)) {
        status = pg_fail(error, PAPI_EINVAL, call, "Mend the row.", "a row must have %zu figures",
                         pg_all_figures(found));
    } else {
        pg_region *inner = &found->regions.root;
        for (size_t i = 0; i < region_count; i++) {
            inner = pg_report_region(found, inner, region[i]);
        }
        if (!pg_report_add(found, inner, rank, thread, figures, is_partial)) {
            status = pg_fail(error, PAPI_EINVAL, call, "Merge fewer reports.",
                             "the region's totals would not fit in 64 bits");
        }
    }
    pg_leave();
    return status;
}
