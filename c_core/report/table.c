/* A report as aligned text. A region's name comes last on its line, so that no character in it,
 * however wide, can shift a column. */
#include "report/report.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MOST_COLUMNS = PG_MAX_FIGURES + PG_MAX_WORK + PG_MAX_RATIOS + 3, MOST_LISTED_THREADS = 16 };

/* A section is drawn twice: first to measure its columns, then to print them. */
typedef struct grid {
    const pg_report *report;
    pg_among among; /* for the section that shows a spread */
    pg_text *out;   /* NULL while measuring */
    pg_text cell;
    size_t column;
    bool shows_counted_calls;
    bool is_estimate; /* the counts on this line are, because some calls were only timed */
    size_t widths[MOST_COLUMNS];
} grid;

static void end_cell(grid *grid) {
    size_t *width = &grid->widths[grid->column++];
    if (grid->out) {
        pg_text_printf(grid->out, "%*s  ", (int)*width, pg_text_string(&grid->cell));
    } else if (grid->cell.size > *width) {
        *width = grid->cell.size;
    }
    grid->cell.size = 0;
    pg_text_add(&grid->cell, "");
}

static void put_text(grid *grid, const char *text) {
    pg_text_printable(&grid->cell, text);
    end_cell(grid);
}

static void add_grouped(pg_text *text, int64_t number) {
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRId64, number);
    for (int i = 0; i < length; i++) {
        if (i > (number < 0) && (length - i) % 3 == 0) {
            pg_text_add(text, ",");
        }
        pg_text_bytes(text, &digits[i], 1);
    }
}

static void put_integer(grid *grid, int64_t number) {
    add_grouped(&grid->cell, number);
    end_cell(grid);
}

static void put_figure(grid *grid, size_t figure, int64_t value) {
    if (figure == PG_WALL) {
        int64_t microseconds = value / 1000 + (value % 1000 >= 500);
        add_grouped(&grid->cell, microseconds / 1000);
        pg_text_printf(&grid->cell, ".%03d", (int)(microseconds % 1000));
    } else {
        bool is_estimate =
            figure >= PG_FIRST_COUNT && (grid->report->is_multiplexed || grid->is_estimate);
        pg_text_add(&grid->cell, is_estimate ? "~" : "");
        add_grouped(&grid->cell, value);
    }
    end_cell(grid);
}

static void put_mean(grid *grid, size_t figure, papigen_spread spread) {
    /* The comparisons keep the conversion in range. */
    double rounded = spread.mean + (spread.mean < 0 ? -0.5 : 0.5);
    put_figure(grid, figure,
               rounded >= (double)spread.maximum   ? spread.maximum
               : rounded <= (double)spread.minimum ? spread.minimum
                                                   : (int64_t)rounded);
}

static void put_ratio(grid *grid, double value, bool is_estimate) {
    if (isnan(value)) { /* before any comparison, which may trap */
        put_text(grid, "-");
        return;
    }
    double size = value < 0 ? -value : value;
    pg_text_add(&grid->cell, is_estimate ? "~" : "");
    if (size >= 999.5 && size < 1e15) {
        add_grouped(&grid->cell, (int64_t)(value + (value < 0 ? -0.5 : 0.5)));
    } else {
        pg_text_number(&grid->cell, value, 3);
    }
    end_cell(grid);
}

/* The summed time says something more only where a region has several threads. */
static bool shows_summed_time(const pg_report *report) {
    return report->members[PG_THREADS] > 1;
}

/* `row` is NULL for the region's total. */
static void put_figures(grid *grid, const pg_total *region, const pg_row *row) {
    const pg_report *report = grid->report;
    const pg_total *total = row ? NULL : region;
    const int64_t *figures = row ? row->figures : region->sums;
    int64_t elapsed_ns = total ? total->elapsed_ns : figures[PG_WALL];
    int64_t counted_calls = row ? pg_counted_calls(row) : figures[PG_CALLS] - region->timed_calls;
    grid->is_estimate = counted_calls < figures[PG_CALLS];
    put_integer(grid, figures[PG_CALLS]);
    if (grid->shows_counted_calls) {
        put_integer(grid, counted_calls);
    }
    if (elapsed_ns < 0) {
        put_text(grid, "-");
    } else {
        pg_text_add(&grid->cell, total && total->is_elapsed_estimate ? "~" : "");
        put_figure(grid, PG_WALL, elapsed_ns);
    }
    if (total && shows_summed_time(report)) {
        put_figure(grid, PG_WALL, figures[PG_WALL]);
    }
    for (size_t i = PG_FIRST_COUNT; i < pg_figure_count(report); i++) {
        if (pg_has_counts(region)) {
            put_figure(grid, i, figures[i]);
        } else {
            put_text(grid, "-");
        }
    }
    for (size_t i = pg_first_work(report); i < pg_all_figures(report); i++) {
        put_integer(grid, figures[i]);
    }
    for (size_t i = 0; i < report->ratio_count; i++) {
        const pg_metric *ratio = &report->ratios[i];
        put_ratio(grid, pg_has_counts(region) ? pg_ratio_of(report, i, figures, elapsed_ns) : NAN,
                  grid->is_estimate || (report->is_multiplexed && !ratio->is_built_in) ||
                      (total && total->is_elapsed_estimate && pg_metric_uses(ratio, PG_ELAPSED)));
    }
}

static void end_line(grid *grid, size_t depth, const char *name, bool is_partial) {
    if (grid->out) {
        pg_text_printf(grid->out, "%*s", 2 * ((int)depth - 1), "");
        pg_text_printable(grid->out, name);
        pg_text_add(grid->out, is_partial ? " (partial)\n" : "\n");
    }
    grid->column = 0;
    grid->is_estimate = false;
}

static void end_header(grid *grid, bool is_of_totals, bool has_ratios) {
    const pg_report *report = grid->report;
    put_text(grid, "calls");
    if (has_ratios && grid->shows_counted_calls) {
        put_text(grid, "counted");
    }
    put_text(grid, is_of_totals ? "elapsed ms" : "wall ms");
    if (is_of_totals && shows_summed_time(report)) {
        put_text(grid, report->counts_processes ? "summed process ms" : "summed thread ms");
    }
    for (size_t i = 0; i < report->events.count; i++) {
        put_text(grid, report->events.items[i]);
    }
    for (size_t i = 0; has_ratios && i < report->work.count; i++) {
        put_text(grid, report->work.items[i]);
    }
    for (size_t i = 0; has_ratios && i < report->ratio_count; i++) {
        put_text(grid, report->ratios[i].name);
    }
    end_line(grid, 1, "region", false);
}

/* A region with no rows of its own is still named, to place those within it. */
static bool put_if_bare(grid *grid, const pg_total *total) {
    if (total->members[PG_THREADS] > 0) {
        return false;
    }
    while (grid->column < MOST_COLUMNS && grid->widths[grid->column] > 0) {
        end_cell(grid);
    }
    end_line(grid, total->region.depth, total->region.name, false);
    return true;
}

static const char *members_of(const pg_report *report) {
    return report->counts_processes ? "processes" : "threads";
}

static void draw_totals(grid *grid) {
    put_text(grid, members_of(grid->report));
    end_header(grid, true, true);
    for (const pg_region *region = &grid->report->regions.root; (region = pg_tree_next(region));) {
        const pg_total *total = (const pg_total *)region;
        if (!put_if_bare(grid, total)) {
            put_integer(grid, total->members[PG_THREADS]);
            put_figures(grid, total, NULL);
            end_line(grid, region->depth, region->name, total->is_partial);
        }
    }
}

static void draw_spread(grid *grid) {
    static const char *const statistics[] = {"min", "mean", "max"};
    put_text(grid, grid->among == PG_THREADS ? members_of(grid->report) : "ranks");
    put_text(grid, "of");
    end_header(grid, false, false);
    for (const pg_region *region = &grid->report->regions.root; (region = pg_tree_next(region));) {
        const pg_total *total = (const pg_total *)region;
        for (size_t line = 0; line < 3 && !put_if_bare(grid, total); line++) {
            grid->is_estimate =
                total->timed_calls > 0 && (grid->among == PG_RANKS || !total->has_own_rows);
            put_text(grid, statistics[line]);
            put_integer(grid, total->members[grid->among]);
            for (size_t i = 0; i < pg_figure_count(grid->report); i++) {
                papigen_spread spread = pg_spread(total, i, grid->among);
                if (i >= PG_FIRST_COUNT && !pg_has_counts(total)) {
                    put_text(grid, "-");
                } else if (line == 1) {
                    put_mean(grid, i, spread);
                } else {
                    put_figure(grid, i, line == 0 ? spread.minimum : spread.maximum);
                }
            }
            end_line(grid, region->depth, region->name, total->is_partial);
        }
    }
}

static void draw_levels(grid *grid) {
    const pg_report *report = grid->report;
    put_text(grid, "");
    for (size_t i = 0; i < report->events.count; i++) {
        if (report->columns[i].kind == PG_LEVEL) {
            put_text(grid, report->events.items[i]);
        }
    }
    end_line(grid, 1, "region", false);
    for (const pg_region *region = &report->regions.root; (region = pg_tree_next(region));) {
        const pg_total *total = (const pg_total *)region;
        for (size_t part = 0; part < 2 && !put_if_bare(grid, total); part++) {
            put_text(grid, part ? "max" : "min");
            for (const pg_column *column = report->columns;
                 column < report->columns + report->events.count; column++) {
                if (column->kind == PG_LEVEL) {
                    papigen_spread spread = pg_spread(total, column->first_part + part, PG_THREADS);
                    put_integer(grid, part ? spread.maximum : spread.minimum);
                }
            }
            end_line(grid, region->depth, region->name, total->is_partial);
        }
    }
}

static void draw_rows(grid *grid) {
    put_text(grid, "rank");
    put_text(grid, grid->report->counts_processes ? "process" : "thread");
    end_header(grid, false, true);
    for (size_t i = 0; i < grid->report->row_count; i++) {
        const pg_row *row = grid->report->rows[i];
        put_integer(grid, row->rank);
        if (row->thread < 0) {
            pg_text_add(&grid->cell, row->thread == PG_TIMED_CALLS ? "timed" : "ended");
        } else {
            pg_text_printf(&grid->cell, "%" PRId64, row->thread);
        }
        end_cell(grid);
        put_figures(grid, row->total, row);
        end_line(grid, row->total->region.depth, row->total->region.name, row->is_partial);
    }
}

static void add_section(pg_text *out, const char *title, void (*draw)(grid *), grid section) {
    pg_text_printf(out, "%s%s\n", out->size ? "\n" : "", title);
    draw(&section);
    section.out = out;
    draw(&section);
    out->failed |= section.cell.failed;
    pg_text_free(&section.cell);
}

static void add_spread_by_name(pg_text *out, const pg_report *report) {
    pg_report *named = pg_report_by_name(report);
    out->failed |= !named;
    if (named && named->row_count > 0) {
        add_section(out, "Spread over threads, by the region's own name", draw_spread,
                    (grid){.report = named, .among = PG_THREADS});
    }
    pg_report_free(named);
}

void pg_report_table(const pg_report *report, pg_text *out) {
    const grid by_thread = {
        .report = report, .among = PG_THREADS, .shows_counted_calls = pg_has_timed_calls(report)};
    const grid by_rank = {.report = report, .among = PG_RANKS};
    int64_t threads = report->members[PG_THREADS];
    bool is_process = report->counts_processes;
    if (threads == 0) {
        pg_text_add(out, "No region has been recorded.\n");
    } else {
        add_section(out, "Totals", draw_totals, by_thread);
    }
    size_t level = 0;
    while (level < report->events.count && report->columns[level].kind != PG_LEVEL) {
        level++;
    }
    if (threads > 0 && level < report->events.count) {
        add_section(out, "Levels at the ends of calls", draw_levels, by_thread);
    }
    if (report->members[PG_RANKS] > 1) {
        add_section(out, "Spread over ranks", draw_spread, by_rank);
    }
    if (threads > 1) {
        add_section(out, is_process ? "Spread over processes" : "Spread over threads", draw_spread,
                    by_thread);
        add_spread_by_name(out, report);
    }
    if (threads > 1 && threads <= MOST_LISTED_THREADS) {
        add_section(out, is_process ? "Each process" : "Each thread", draw_rows, by_thread);
    }
    pg_text notes = {0};
    pg_report_notes(report, &notes);
    pg_text_printf(out, "%s%s", notes.size ? "\n" : "", pg_text_string(&notes));
    out->failed |= notes.failed;
    pg_text_free(&notes);
}
