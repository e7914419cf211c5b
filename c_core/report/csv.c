/* A report's rows as CSV. */
#include "report/report.h"

#include <inttypes.h>

static void add_header(pg_text *out, const pg_report *report, bool has_timed_calls) {
    pg_text_add(out, "rank,thread,region,name,depth,calls,wall_ns");
    for (size_t i = 0; i < report->events.count; i++) {
        pg_text_add(out, ",");
        pg_text_csv(out, report->events.items[i]);
    }
    for (size_t i = 0; i < report->work.count; i++) {
        pg_text_add(out, ",");
        pg_text_csv(out, report->work.items[i]);
    }
    for (size_t i = 0; i < report->ratio_count; i++) {
        pg_text_add(out, ",");
        (report->ratios[i].is_built_in ? pg_text_add : pg_text_csv)(out, report->ratios[i].name);
    }
    pg_text_add(out, ",partial,multiplexed");
    pg_text_add(out, has_timed_calls ? ",counted_calls,estimated" : "");
    pg_text_add(out, *report->model ? ",simulated\n" : "\n");
}

static void add_path(pg_text *out, const pg_region *region) {
    pg_text path = {0};
    pg_add_region_path(&path, region);
    pg_text_csv(out, pg_text_string(&path));
    out->failed |= path.failed;
    pg_text_free(&path);
}

static void add_row(pg_text *out, const pg_report *report, const pg_row *row,
                    bool has_timed_calls) {
    const pg_region *region = &row->total->region;
    pg_text_printf(out, "%d,%" PRId64 ",", row->rank, row->thread);
    add_path(out, region);
    pg_text_add(out, ",");
    pg_text_csv(out, region->name);
    pg_text_printf(out, ",%zu", region->depth);
    for (size_t i = 0; i < pg_figure_count(report); i++) {
        pg_text_printf(out, ",%" PRId64, row->figures[i]);
    }
    for (size_t i = pg_first_work(report); i < pg_all_figures(report); i++) {
        pg_text_printf(out, ",%" PRId64, row->figures[i]);
    }
    for (size_t i = 0; i < report->ratio_count; i++) {
        pg_text_add(out, ",");
        pg_print_ratio(out, report, i, row->figures, row->figures[PG_WALL], "");
    }
    pg_text_add(out, row->is_partial ? ",true" : ",false");
    pg_text_add(out, report->is_multiplexed ? ",true" : ",false");
    if (has_timed_calls) {
        pg_text_printf(out, ",%" PRId64 ",%s", pg_counted_calls(row),
                       row->thread == PG_TIMED_CALLS ? "true" : "false");
    }
    if (*report->model) {
        pg_text_add(out, ",");
        pg_text_csv(out, report->model);
    }
    pg_text_add(out, "\n");
}

void pg_report_csv(const pg_report *report, pg_text *out) {
    bool has_timed_calls = pg_has_timed_calls(report);
    add_header(out, report, has_timed_calls);
    for (size_t i = 0; i < report->row_count; i++) {
        add_row(out, report, report->rows[i], has_timed_calls);
    }
}
