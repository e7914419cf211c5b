/* Puts a report's rows in order, and adds them up over threads and ranks. */
#include "report/report.h"

#include <stdlib.h>
#include <string.h>

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_rows(const void *left, const void *right) {
    const pg_row *a = *(pg_row *const *)left, *b = *(pg_row *const *)right;
    if (a->rank != b->rank) {
        return COMPARE(a->rank, b->rank);
    }
    return a->thread != b->thread ? COMPARE(a->thread, b->thread)
                                  : COMPARE(a->total->order, b->total->order);
}

static void clear_totals(pg_report *report) {
    size_t order = 0;
    for (pg_region *region = &report->regions.root; (region = pg_tree_next(region));) {
        pg_total *total = (pg_total *)region;
        total->order = order++;
        total->members[PG_THREADS] = total->members[PG_RANKS] = 0;
        memset(total->sums, 0, pg_figure_count(report) * sizeof *total->sums);
        memset(total->figures, 0, pg_figure_count(report) * sizeof *total->figures);
    }
    report->members[PG_THREADS] = report->members[PG_RANKS] = 0;
}

/* The kernel reuses thread IDs, and a rank, a thread and a region are to name one row. */
static void join_equal_rows(pg_report *report) {
    size_t kept = 0;
    for (size_t i = 0; i < report->row_count; i++) {
        pg_row *row = report->rows[i];
        if (kept == 0 || compare_rows(&report->rows[kept - 1], &row) != 0) {
            report->rows[kept++] = row;
            continue;
        }
        pg_row *first = report->rows[kept - 1];
        for (size_t figure = 0; figure < pg_figure_count(report); figure++) {
            first->figures[figure] += row->figures[figure];
        }
        first->is_partial |= row->is_partial;
        free(row);
    }
    report->row_count = kept;
}

static void observe(pg_total *total, size_t figure, pg_among among, int64_t value) {
    pg_figure_total *seen = &total->figures[figure];
    bool is_first = total->members[among] == 0;
    seen->least[among] = is_first || value < seen->least[among] ? value : seen->least[among];
    seen->most[among] = is_first || value > seen->most[among] ? value : seen->most[among];
}

static void finish_rank(const pg_report *report, pg_total *total) {
    if (total->members[PG_THREADS] == 0) {
        return;
    }
    for (size_t figure = 0; figure < pg_figure_count(report); figure++) {
        observe(total, figure, PG_RANKS, total->figures[figure].in_rank);
        total->figures[figure].in_rank = 0;
    }
    total->members[PG_RANKS]++;
}

static void add_row(const pg_report *report, const pg_row *row) {
    pg_total *total = row->total;
    if (row->rank != total->rank) {
        finish_rank(report, total);
        total->rank = row->rank;
    }
    for (size_t figure = 0; figure < pg_figure_count(report); figure++) {
        total->sums[figure] += row->figures[figure];
        total->figures[figure].in_rank += row->figures[figure];
        observe(total, figure, PG_THREADS, row->figures[figure]);
    }
    total->members[PG_THREADS]++;
    total->is_partial |= row->is_partial;
}

void pg_report_sum(pg_report *report) {
    clear_totals(report);
    if (report->row_count > 0) {
        qsort(report->rows, report->row_count, sizeof(pg_row *), compare_rows);
    }
    join_equal_rows(report);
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
    report->is_summed = true;
}

const pg_total *pg_report_next(const pg_report *report, const pg_total *total) {
    do {
        total = (pg_total *)pg_tree_next(total ? &total->region : &report->regions.root);
    } while (total && total->members[PG_THREADS] == 0);
    return total;
}

papigen_spread pg_spread(const pg_total *total, size_t figure, pg_among among) {
    return (papigen_spread){
        .minimum = total->figures[figure].least[among],
        .mean = (double)total->sums[figure] / (double)total->members[among],
        .maximum = total->figures[figure].most[among],
    };
}
