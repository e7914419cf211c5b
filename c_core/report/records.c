/* A report as records. */
#include "report/report.h"

#include <string.h>

static const char *copy_text(void *root, const char *text) {
    return pg_result_text(root, text, strlen(text));
}

/* `member` is the offset of a pg_texts. */
static int give_member(papigen_report report, size_t member, const char ***texts, size_t *count,
                       const char *call, papigen_error *error) {
    int status;
    const pg_report *found = pg_report_use(report, texts ? count : NULL, &status, call, error);
    if (found) {
        const pg_texts *own = (const pg_texts *)((const char *)found + member);
        status = pg_texts_result(own, texts, count, call, error);
        pg_leave();
    }
    return status;
}

int papigen_report_events(papigen_report report, const char ***names, size_t *names_count,
                          papigen_error *error) {
    return give_member(report, offsetof(pg_report, events), names, names_count, "report_events",
                       error);
}

int papigen_report_work(papigen_report report, const char ***names, size_t *names_count,
                        papigen_error *error) {
    return give_member(report, offsetof(pg_report, work), names, names_count, "report_work", error);
}

static int give_sentences(papigen_report report, bool (*find)(const pg_report *, pg_texts *),
                          const char ***texts, size_t *count, const char *call,
                          papigen_error *error) {
    int status;
    const pg_report *found = pg_report_use(report, texts ? count : NULL, &status, call, error);
    if (found) {
        pg_texts lines = {0};
        status = find(found, &lines) ? pg_texts_result(&lines, texts, count, call, error)
                                     : pg_fail_memory(error, call);
        pg_texts_free(&lines);
        pg_leave();
    }
    return status;
}

int papigen_report_warnings(papigen_report report, const char ***warnings, size_t *warnings_count,
                            papigen_error *error) {
    return give_sentences(report, pg_report_warnings, warnings, warnings_count, "report_warnings",
                          error);
}

int papigen_report_coverage(papigen_report report, const char ***lines, size_t *lines_count,
                            papigen_error *error) {
    return give_sentences(report, pg_report_coverage, lines, lines_count, "report_coverage", error);
}

int papigen_report_counts_processes(papigen_report report, bool *counts_processes,
                                    papigen_error *error) {
    int status;
    pg_report *found =
        pg_report_use(report, counts_processes, &status, "report_counts_processes", error);
    if (found) {
        *counts_processes = found->counts_processes;
        pg_leave();
    }
    return status;
}

static int give_columns(papigen_report report, bool are_units, const char ***texts, size_t *count,
                        const char *call, papigen_error *error) {
    int status;
    pg_report *found = pg_report_use(report, texts ? count : NULL, &status, call, error);
    if (found) {
        const char *each[PG_MAX_REGION_EVENTS];
        for (size_t i = 0; i < found->events.count; i++) {
            const pg_column *column = &found->columns[i];
            each[i] = !are_units ? pg_kind_name(column->kind) : column->unit ? column->unit : "";
        }
        status = pg_texts_result(&(pg_texts){(char **)each, found->events.count}, texts, count,
                                 call, error);
        pg_leave();
    }
    return status;
}

int papigen_report_kinds(papigen_report report, const char ***kinds, size_t *kinds_count,
                         papigen_error *error) {
    return give_columns(report, false, kinds, kinds_count, "report_kinds", error);
}

int papigen_report_units(papigen_report report, const char ***units, size_t *units_count,
                         papigen_error *error) {
    return give_columns(report, true, units, units_count, "report_units", error);
}

static int give_ratios(papigen_report report, bool are_formulas, const char ***texts, size_t *count,
                       const char *call, papigen_error *error) {
    int status;
    pg_report *found = pg_report_use(report, texts ? count : NULL, &status, call, error);
    if (found) {
        const char *each[PG_MAX_RATIOS];
        for (size_t i = 0; i < found->ratio_count; i++) {
            each[i] = are_formulas ? found->ratios[i].text : found->ratios[i].name;
        }
        status = pg_texts_result(&(pg_texts){(char **)each, found->ratio_count}, texts, count, call,
                                 error);
        pg_leave();
    }
    return status;
}

int papigen_report_ratios(papigen_report report, const char ***names, size_t *names_count,
                          papigen_error *error) {
    return give_ratios(report, false, names, names_count, "report_ratios", error);
}

int papigen_report_formulas(papigen_report report, const char ***formulas, size_t *formulas_count,
                            papigen_error *error) {
    return give_ratios(report, true, formulas, formulas_count, "report_formulas", error);
}

int papigen_report_is_multiplexed(papigen_report report, bool *multiplexed, papigen_error *error) {
    int status;
    pg_report *found = pg_report_use(report, multiplexed, &status, "report_is_multiplexed", error);
    if (found) {
        *multiplexed = found->is_multiplexed;
        pg_leave();
    }
    return status;
}

int papigen_report_is_simulated(papigen_report report, bool *simulated, papigen_error *error) {
    int status;
    pg_report *found = pg_report_find(report, simulated, &status, "report_is_simulated", error);
    if (found) {
        *simulated = *found->model;
        pg_leave();
    }
    return status;
}

int papigen_report_skipped(papigen_report report, papigen_skipped_event **events,
                           size_t *events_count, papigen_error *error) {
    const char *call = "report_skipped";
    int status;
    pg_report *found = pg_report_use(report, events ? events_count : NULL, &status, call, error);
    if (!found) {
        return status;
    }
    size_t count = found->skipped_events.count;
    papigen_skipped_event *root = pg_result_new(count, sizeof *root);
    for (size_t i = 0; root && i < count; i++) {
        root[i].event = copy_text(root, found->skipped_events.items[i]);
        root[i].reason = copy_text(root, found->skipped_reasons.items[i]);
    }
    pg_leave();
    return pg_give_list(root, count, events, events_count, call, error);
}

static const char **copy_path(void *root, const pg_region *region) {
    const char **path = pg_result_part(root, region->depth, sizeof *path);
    for (; path && region->depth > 0; region = region->parent) {
        path[region->depth - 1] = copy_text(root, region->name);
    }
    return path;
}

static int64_t *copy_counts(void *root, const pg_report *report, const int64_t *figures) {
    int64_t *counts = pg_result_part(root, report->events.count, sizeof *counts);
    for (size_t i = 0; counts && i < report->events.count; i++) {
        counts[i] = figures[PG_FIRST_COUNT + i];
    }
    return counts;
}

static double *copy_ratios(void *root, const pg_report *report, const int64_t *figures,
                           int64_t elapsed_ns) {
    double *ratios = pg_result_part(root, report->ratio_count, sizeof *ratios);
    for (size_t i = 0; ratios && i < report->ratio_count; i++) {
        ratios[i] = pg_ratio_of(report, i, figures, elapsed_ns);
    }
    return ratios;
}

/* Initialises the fields that a row's record and a total's record share. */
#define SHARED_FIELDS(root, report, total, figures, elapsed_ns)                                    \
    .region = copy_path(root, &(total)->region), .region_count = (total)->region.depth,            \
    .calls = (figures)[PG_CALLS], .wall_ns = (figures)[PG_WALL],                                   \
    .counts = copy_counts(root, report, figures), .counts_count = (report)->events.count,          \
    .ratios = copy_ratios(root, report, figures, elapsed_ns),                                      \
    .ratios_count = (report)->ratio_count

int papigen_report_rows(papigen_report report, papigen_region_row **rows, size_t *rows_count,
                        papigen_error *error) {
    const char *call = "report_rows";
    int status;
    pg_report *found = pg_report_use(report, rows ? rows_count : NULL, &status, call, error);
    if (!found) {
        return status;
    }
    size_t count = found->row_count;
    papigen_region_row *root = pg_result_new(count, sizeof *root);
    for (size_t i = 0; root && i < count; i++) {
        const pg_row *row = found->rows[i];
        root[i] = (papigen_region_row){
            SHARED_FIELDS(root, found, row->total, row->figures, row->figures[PG_WALL]),
            .rank = row->rank,
            .thread = row->thread,
            .is_partial = row->is_partial,
            .counted_calls = pg_counted_calls(row),
            .is_estimate = found->is_multiplexed || row->thread == PG_TIMED_CALLS,
        };
    }
    pg_leave();
    return pg_give_list(root, count, rows, rows_count, call, error);
}

static papigen_region_spread copy_spread(void *root, const pg_report *report, const pg_total *total,
                                         pg_among among) {
    papigen_spread *counts = pg_result_part(root, report->events.count, sizeof *counts);
    for (size_t i = 0; counts && i < report->events.count; i++) {
        counts[i] = pg_spread(total, PG_FIRST_COUNT + i, among);
    }
    return (papigen_region_spread){
        .members = total->members[among],
        .calls = pg_spread(total, PG_CALLS, among),
        .wall_ns = pg_spread(total, PG_WALL, among),
        .counts = counts,
        .counts_count = report->events.count,
    };
}

int papigen_report_totals(papigen_report report, papigen_region_total **totals,
                          size_t *totals_count, papigen_error *error) {
    const char *call = "report_totals";
    int status;
    pg_report *found = pg_report_use(report, totals ? totals_count : NULL, &status, call, error);
    if (!found) {
        return status;
    }
    size_t count = 0;
    papigen_region_total *root = pg_result_new(found->regions.count, sizeof *root);
    for (const pg_total *total = NULL; root && (total = pg_report_next(found, total));) {
        root[count++] = (papigen_region_total){
            SHARED_FIELDS(root, found, total, total->sums, total->elapsed_ns),
            .elapsed_ns = total->elapsed_ns,
            .is_elapsed_estimate = total->is_elapsed_estimate,
            .most_elapsed_ns = total->most_elapsed_ns,
            .cpu_ns = total->cpu_ns,
            .other_cpu_ns = total->other_cpu_ns,
            .is_partial = total->is_partial,
            .counted_calls = total->sums[PG_CALLS] - total->timed_calls,
            .is_estimate = found->is_multiplexed || total->timed_calls > 0,
            .threads = copy_spread(root, found, total, PG_THREADS),
            .ranks = copy_spread(root, found, total, PG_RANKS),
        };
    }
    pg_leave();
    return pg_give_list(root, count, totals, totals_count, call, error);
}

static int find_figure(const pg_report *report, const char *name, size_t *figure, const char *call,
                       papigen_error *error) {
    size_t work = pg_texts_find(&report->work, name);
    *figure = work < report->work.count ? pg_first_work(report) + work
                                        : PG_FIRST_COUNT + pg_events_find(&report->events, name);
    if (work < report->work.count || *figure < pg_figure_count(report)) {
        return 0;
    }
    pg_fail(error, PAPI_ENOEVNT, call, "Ask for one of the report's events or work counts.",
            "the report has no counts of %s", pg_show(name).text);
    pg_error_set_event(error, pg_show(name).text);
    return PAPI_ENOEVNT;
}

static int find_total(const pg_report *report, const char *const *path, size_t depth,
                      const pg_total **total, const char *call, papigen_error *error) {
    const pg_region *region = &report->regions.root;
    pg_text shown = {0};
    for (size_t i = 0; i < depth && region; i++) {
        pg_text name = {0};
        pg_text_utf8(&name, path && path[i] ? path[i] : "");
        pg_text_add(&shown, i ? "/" : "");
        pg_text_printable(&shown, pg_text_string(&name));
        region = pg_tree_find(&report->regions, region, pg_text_string(&name));
        pg_text_free(&name);
    }
    int status = 0;
    *total = (const pg_total *)region;
    if (depth == 0 || !region || (*total)->members[PG_THREADS] == 0) {
        status = PAPI_EINVAL;
        pg_fail(error, status, call, "Give each of its names, starting with the outermost region.",
                "the report has no region \"%.400s\"", pg_text_string(&shown));
    }
    pg_text_free(&shown);
    return status;
}

int papigen_report_count(papigen_report report, const char *event, const char *const *region,
                         size_t region_count, int64_t *count, papigen_error *error) {
    const char *call = "report_count";
    int status;
    pg_report *found = pg_report_use(report, event ? count : NULL, &status, call, error);
    if (!found) {
        return status;
    }
    size_t figure;
    const pg_total *total;
    if ((status = find_figure(found, event, &figure, call, error)) == 0 &&
        (status = find_total(found, region, region_count, &total, call, error)) == 0) {
        *count = total->sums[figure];
        if (figure < pg_figure_count(found) && !pg_has_counts(total)) {
            status = pg_fail(error, PAPI_ENOCNTR, call, "Record more calls of it.",
                             "each call of the region was timed, and none was counted");
        }
    }
    pg_leave();
    return status;
}
