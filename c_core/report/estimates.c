/* Gives calls that were only timed the counts of their region's counted calls, on average. */
#include "report/report.h"

#include <string.h>

static bool is_scaled(const pg_column *column) {
    return column->kind == PG_THREADS_COUNT || column->kind == PG_FORMULA;
}

/* A total's sums are free for this until the report is summed. */
void pg_gather_counted_calls(pg_report *report) {
    for (size_t i = 0; i < report->row_count; i++) {
        const int64_t *figures = report->rows[i]->figures;
        int64_t *sums = report->rows[i]->total->sums;
        sums[PG_CALLS] += figures[PG_CALLS];
        for (size_t event = 0; event < report->events.count && figures[PG_WALL] > 0; event++) {
            const pg_column *column = &report->columns[event];
            size_t count = PG_FIRST_COUNT + event, parts = column->first_part;
            if (column->kind == PG_LEVEL) {
                sums[count] = figures[count];
                memcpy(&sums[parts], &figures[parts], column->part_count * sizeof *sums);
            } else if (is_scaled(column)) {
                sums[count] += figures[count];
                for (size_t part = parts; part < parts + column->part_count; part++) {
                    sums[part] += figures[part];
                }
            }
        }
    }
}

bool pg_estimate_counts(const pg_report *report, const pg_total *total, int64_t *figures) {
    int64_t counted_calls = total->sums[PG_CALLS];
    for (size_t event = 0; event < report->events.count && counted_calls > 0; event++) {
        const pg_column *column = &report->columns[event];
        int64_t calls = is_scaled(column) ? figures[PG_CALLS] : counted_calls;
        for (size_t part = 0; part < column->part_count; part++) {
            size_t figure = column->first_part + part;
            figures[figure] = pg_scale(total->sums[figure], calls, counted_calls);
        }
        figures[PG_FIRST_COUNT + event] =
            column->kind == PG_FORMULA
                ? pg_formula_count(column, figures)
                : pg_scale(total->sums[PG_FIRST_COUNT + event], calls, counted_calls);
    }
    return counted_calls > 0 || report->events.count == 0;
}
