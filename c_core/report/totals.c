/* Puts a report's rows in order, and combines them over threads and ranks as each event's kind
 * asks. */
#define _GNU_SOURCE
#include "report/report.h"

#include <stdlib.h>
#include <string.h>

static int compare_rows(const void *left, const void *right) {
    const pg_row *a = *(pg_row *const *)left, *b = *(pg_row *const *)right;
    if (a->rank != b->rank) {
        return PG_COMPARE(a->rank, b->rank);
    }
    return a->thread != b->thread ? PG_COMPARE(a->thread, b->thread)
           : a->total != b->total ? PG_COMPARE(a->total->order, b->total->order)
                                  : PG_COMPARE(a->recording, b->recording);
}

static pg_kind kind_of(const pg_report *report, size_t figure) {
    bool is_event = figure >= PG_FIRST_COUNT && figure < pg_figure_count(report);
    return is_event ? report->columns[figure - PG_FIRST_COUNT].kind : PG_THREADS_COUNT;
}

/* The rows' own terms gave them values, so their sums nearly always do. */
static int64_t compute(const pg_column *column, const double *terms) {
    double value = pg_formula_value(column->formula, terms);
    return pg_fits_int64(value) ? (int64_t)value : 0;
}

int64_t pg_formula_count(const pg_column *column, const int64_t *figures) {
    double terms[PG_MAX_FORMULA_STEPS];
    for (size_t i = 0; i < column->part_count; i++) {
        terms[i] = (double)figures[column->first_part + i];
    }
    return compute(column, terms);
}

static void join(const pg_report *report, pg_row *first, const pg_row *row) {
    pg_join_times(first, row);
    for (size_t i = 0; i < report->events.count && row->figures[PG_WALL] > 0; i++) {
        const pg_column *column = &report->columns[i];
        int64_t *value = &first->figures[PG_FIRST_COUNT + i];
        int64_t *parts = &first->figures[column->first_part];
        const int64_t *more = &row->figures[column->first_part];
        if (column->kind == PG_LEVEL) {
            bool is_first = first->figures[PG_WALL] == 0;
            *value = row->figures[PG_FIRST_COUNT + i];
            parts[0] = is_first || more[0] < parts[0] ? more[0] : parts[0];
            parts[1] = is_first || more[1] > parts[1] ? more[1] : parts[1];
        } else if (column->kind == PG_FORMULA) {
            for (size_t term = 0; term < column->part_count; term++) {
                parts[term] += more[term];
            }
            *value = pg_formula_count(column, first->figures);
        }
    }
    for (size_t figure = 0; figure < pg_figure_count(report); figure++) {
        first->figures[figure] += kind_of(report, figure) < PG_LEVEL ? row->figures[figure] : 0;
    }
    for (size_t figure = pg_first_work(report); figure < pg_all_figures(report); figure++) {
        first->figures[figure] += row->figures[figure];
    }
    first->is_partial |= row->is_partial;
}

void pg_number_regions(pg_report *report) {
    size_t order = 0;
    for (pg_region *region = &report->regions.root; (region = pg_tree_next(region));) {
        ((pg_total *)region)->order = order++;
    }
}

static void clear_totals(pg_report *report) {
    pg_number_regions(report);
    for (pg_region *region = &report->regions.root; (region = pg_tree_next(region));) {
        pg_total *total = (pg_total *)region;
        total->elapsed_ns = total->most_elapsed_ns = total->cpu_ns = total->other_cpu_ns = 0;
        total->is_elapsed_estimate = total->has_own_rows = false;
        total->timed_calls = 0;
        total->members[PG_THREADS] = total->members[PG_RANKS] = 0;
        memset(total->sums, 0, pg_all_figures(report) * sizeof *total->sums);
        memset(total->figures, 0, pg_all_figures(report) * sizeof *total->figures);
    }
    report->members[PG_THREADS] = report->members[PG_RANKS] = 0;
}

/* The kernel reuses thread IDs, and a rank, a thread and a region are to name one row. */
static void join_equal_rows(pg_report *report) {
    size_t kept = 0;
    for (size_t i = 0; i < report->row_count; i++) {
        pg_row *row = report->rows[i];
        pg_row *first = kept ? report->rows[kept - 1] : NULL;
        if (!first || first->rank != row->rank || first->thread != row->thread ||
            first->total != row->total ||
            (report->has_kinds && first->recording != row->recording)) {
            report->rows[kept++] = row;
            continue;
        }
        join(report, first, row);
        free(row);
    }
    report->row_count = kept;
}

static void observe(pg_figure_total *seen, pg_among among, int64_t value) {
    bool is_first = seen->members[among]++ == 0;
    seen->least[among] = is_first || value < seen->least[among] ? value : seen->least[among];
    seen->most[among] = is_first || value > seen->most[among] ? value : seen->most[among];
    seen->sum[among] += value;
}

static int64_t value_in_rank(const pg_report *report, const pg_total *total, size_t figure) {
    const pg_figure_total *seen = &total->figures[figure];
    pg_kind kind = kind_of(report, figure);
    if (kind != PG_FORMULA) {
        return kind == PG_THREADS_COUNT ? seen->in_rank
               : kind == PG_LEVEL       ? seen->in_rank / seen->rows_in_rank
                                        : seen->most_in_rank;
    }
    const pg_column *column = &report->columns[figure - PG_FIRST_COUNT];
    double terms[PG_MAX_FORMULA_STEPS];
    for (size_t i = 0; i < column->part_count; i++) {
        terms[i] = (double)total->figures[column->first_part + i].in_rank;
    }
    return compute(column, terms);
}

static void finish_rank(const pg_report *report, pg_total *total) {
    if (total->members[PG_THREADS] == 0) {
        return;
    }
    for (size_t figure = 0; figure < pg_all_figures(report); figure++) {
        pg_figure_total *seen = &total->figures[figure];
        if (seen->rows_in_rank > 0) {
            observe(seen, PG_RANKS, value_in_rank(report, total, figure));
        }
        seen->in_rank = seen->rows_in_rank = 0;
    }
    total->members[PG_RANKS]++;
}

static void add_row(const pg_report *report, const pg_row *row) {
    pg_total *total = row->total;
    if (row->rank != total->rank) {
        finish_rank(report, total);
        total->rank = row->rank;
    }
    for (size_t figure = 0; figure < pg_all_figures(report); figure++) {
        pg_figure_total *seen = &total->figures[figure];
        int64_t value = row->figures[figure];
        bool is_sum = figure < pg_figure_count(report) ? kind_of(report, figure) < PG_LEVEL
                                                       : figure >= pg_first_work(report);
        bool is_copy = row->thread == PG_TIMED_CALLS && kind_of(report, figure) == PG_LEVEL;
        /* Until a call has ended, a row has no level and no quotient. */
        if (is_sum || (row->figures[PG_WALL] > 0 && !is_copy)) {
            total->sums[figure] += value;
            seen->in_rank += value;
            bool is_most = seen->rows_in_rank++ == 0 || value > seen->most_in_rank;
            seen->most_in_rank = is_most ? value : seen->most_in_rank;
            seen->estimated += row->thread == PG_TIMED_CALLS ? value : 0;
            /* The sum of many threads would pass for one that is overloaded. */
            if (row->thread >= 0 || !total->has_own_rows || !is_sum) {
                observe(seen, PG_THREADS, value);
            }
        }
    }
    total->timed_calls += row->figures[PG_CALLS] - pg_counted_calls(row);
    total->members[PG_THREADS]++;
    total->is_partial |= row->is_partial;
}

typedef struct sharing {
    const pg_report *report;
    pg_kind kind;
    bool tells_viewers_apart;
} sharing;

/* Rows are equal if they are of one region and see the same counter. */
static int compare_sharers(const void *left, const void *right, void *context) {
    const sharing *how = context;
    const pg_row *a = *(pg_row *const *)left, *b = *(pg_row *const *)right;
    /* Rows of processes in one recording are runs, one after another. */
    int by_thread = how->tells_viewers_apart && !how->report->counts_processes
                        ? PG_COMPARE(a->thread, b->thread)
                        : 0;
    if (a->total != b->total || a->recording == b->recording) {
        return a->total != b->total ? PG_COMPARE(a->total->order, b->total->order) : by_thread;
    }
    const pg_recording *one = &how->report->recordings[a->recording];
    const pg_recording *other = &how->report->recordings[b->recording];
    int order = strcmp(one->texts.items[PG_HOST], other->texts.items[PG_HOST]);
    if (order != 0 || (how->kind == PG_NODE_COUNT && !how->tells_viewers_apart)) {
        return order;
    }
    return (order = PG_COMPARE(one->numbers[PG_PROCESS], other->numbers[PG_PROCESS])) ? order
                                                                                      : by_thread;
}

/* Takes the most that any thread saw in all its rows, and adds up only those that share nothing. */
static void total_shared(pg_report *report, size_t figure) {
    sharing how = {report, kind_of(report, figure), false}, viewers = {report, how.kind, true};
    pg_row **rows = report->rows;
    qsort_r(rows, report->row_count, sizeof(pg_row *), compare_sharers, &viewers);
    for (size_t i = 0; i < report->row_count; i++) {
        rows[i]->total->sums[figure] = 0;
    }
    for (size_t first = 0, i = 0; first < report->row_count; first = i) {
        int64_t most = INT64_MIN;
        while (i < report->row_count && compare_sharers(&rows[first], &rows[i], &how) == 0) {
            int64_t seen = 0;
            for (size_t own = i;
                 i < report->row_count && compare_sharers(&rows[own], &rows[i], &viewers) == 0;
                 i++) {
                seen += rows[i]->figures[figure];
            }
            most = seen > most ? seen : most;
        }
        rows[first]->total->sums[figure] += most;
    }
}

static void total_by_kind(pg_report *report) {
    for (size_t figure = PG_FIRST_COUNT; figure < pg_figure_count(report); figure++) {
        const pg_column *column = &report->columns[figure - PG_FIRST_COUNT];
        if (column->kind == PG_PROCESS_COUNT || column->kind == PG_NODE_COUNT) {
            total_shared(report, figure);
        }
        for (pg_region *region = &report->regions.root;
             column->kind >= PG_LEVEL && (region = pg_tree_next(region));) {
            pg_total *total = (pg_total *)region;
            int64_t rows = total->figures[figure].members[PG_THREADS];
            total->sums[figure] = rows == 0 ? 0
                                  : column->kind == PG_LEVEL
                                      ? total->sums[figure] / rows
                                      : pg_formula_count(column, total->sums);
        }
    }
    qsort(report->rows, report->row_count, sizeof(pg_row *), compare_rows);
}

void pg_report_sum(pg_report *report) {
    clear_totals(report);
    if (report->row_count > 0) {
        qsort(report->rows, report->row_count, sizeof(pg_row *), compare_rows);
    }
    join_equal_rows(report);
    for (size_t i = 0; i < report->row_count; i++) {
        report->rows[i]->total->has_own_rows |= report->rows[i]->thread >= 0;
    }
    const pg_row *previous = NULL;
    for (size_t i = 0; i < report->row_count; previous = report->rows[i++]) {
        const pg_row *row = report->rows[i];
        bool is_new_rank = !previous || previous->rank != row->rank;
        report->members[PG_RANKS] += is_new_rank;
        report->members[PG_THREADS] += is_new_rank || previous->thread != row->thread;
        add_row(report, row);
    }
    for (pg_region *region = &report->regions.root; (region = pg_tree_next(region));) {
        finish_rank(report, (pg_total *)region);
    }
    if (report->has_kinds && report->row_count > 0) {
        total_by_kind(report);
    }
    pg_total_times(report);
    report->is_summed = true;
}

const pg_total *pg_report_next(const pg_report *report, const pg_total *total) {
    do {
        total = (pg_total *)pg_tree_next(total ? &total->region : &report->regions.root);
    } while (total && total->members[PG_THREADS] == 0);
    return total;
}

papigen_spread pg_spread(const pg_total *total, size_t figure, pg_among among) {
    int64_t members = total->figures[figure].members[among];
    return (papigen_spread){
        .minimum = total->figures[figure].least[among],
        .mean = members ? (double)total->figures[figure].sum[among] / (double)members : 0,
        .maximum = total->figures[figure].most[among],
    };
}

bool pg_has_timed_calls(const pg_report *report) {
    const pg_total *total = NULL;
    while ((total = pg_report_next(report, total)) && total->timed_calls == 0) {
    }
    return total != NULL;
}
