/* What a report knows beside its figures: its events' kinds, and the processes that made it. */
#define _GNU_SOURCE
#include "report/report.h"

#include "events/events.h"

#include <stdlib.h>
#include <string.h>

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

void pg_report_add_recording(pg_report *report, int64_t process,
                             const char *const texts[PG_RECORDING_TEXTS]) {
    pg_recording *grown =
        realloc(report->recordings, (report->recording_count + 1) * sizeof *grown);
    if (!grown) {
        report->failed = true;
        return;
    }
    report->recordings = grown;
    pg_recording *added = &grown[report->recording_count++];
    *added = (pg_recording){.process = process};
    for (size_t i = 0; i < PG_RECORDING_TEXTS; i++) {
        pg_report_note(report, &added->texts, texts[i]);
    }
}

void pg_report_free_facts(pg_report *report) {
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
}

int papigen_report_describe(papigen_report report, const char *kind, const char *unit,
                            const char *formula, int term_count, papigen_error *error) {
    const char *call = "report_describe";
    int status;
    pg_report *found = pg_report_find(report, unit && formula ? kind : NULL, &status, call, error);
    if (!found) {
        return status;
    }
    size_t event = 0;
    while (event < found->events.count && found->columns[event].unit) {
        event++;
    }
    pg_kind known = 0;
    while (known < PG_KINDS && strcmp(pg_kind_name(known), kind) != 0) {
        known++;
    }
    if (event == found->events.count || found->regions.count > 0 || known == PG_KINDS ||
        !pg_report_describe(found, event, known, unit, formula, (size_t)term_count)) {
        status = pg_fail(error, PAPI_EINVAL, call, "Leave it out.",
                         "the kind or the formula of event %zu is unsound", event + 1);
    }
    pg_leave();
    return status;
}

int papigen_report_add_recording(papigen_report report, int64_t process, const char *host,
                                 const char *command, const char *start, const char *job,
                                 papigen_error *error) {
    int status;
    pg_report *found = pg_report_find(report, host && command && start ? job : NULL, &status,
                                      "report_add_recording", error);
    if (found) {
        pg_report_add_recording(found, process, (const char *[]){host, command, start, job});
        pg_leave();
    }
    return status;
}
