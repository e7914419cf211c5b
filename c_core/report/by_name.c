/* A region that is begun inside another on one thread and by itself on the rest, as in OpenMP, has
 * two paths. Only its own name shows how its threads compare. */
#include "report/report.h"

#include <string.h>

typedef struct name_use {
    pg_region region;
    int64_t threads, fewest_at_a_path;
    const pg_row *latest;
} name_use;

/* Its figures are in those of the outer one. */
static bool is_within_namesake(const pg_region *region) {
    const pg_region *outer = region->parent;
    while (outer->depth > 0 && strcmp(outer->name, region->name) != 0) {
        outer = outer->parent;
    }
    return outer->depth > 0;
}

/* Rows are in the order of their threads. Gives false when out of memory. */
static bool count_threads(const pg_report *report, pg_tree *names) {
    for (size_t i = 0; i < report->row_count; i++) {
        const pg_row *row = report->rows[i];
        if (row->thread < 0) {
            continue;
        }
        const char *name = row->total->region.name;
        name_use *use = (name_use *)pg_tree_find(names, &names->root, name);
        if (!use && !(use = (name_use *)pg_tree_add(names, &names->root, name, sizeof *use))) {
            return false;
        }
        use->threads +=
            !use->latest || use->latest->rank != row->rank || use->latest->thread != row->thread;
        use->latest = row;
        int64_t members = row->total->members[PG_THREADS];
        if (use->fewest_at_a_path == 0 || members < use->fewest_at_a_path) {
            use->fewest_at_a_path = members;
        }
    }
    return true;
}

static void copy_outline(pg_report *named, const pg_report *report) {
    for (size_t i = 0; i < report->events.count; i++) {
        const pg_column *column = &report->columns[i];
        pg_text formula = {0};
        if (column->formula) {
            pg_formula_print(column->formula, &formula);
        }
        named->failed |= !pg_report_describe(named, i, column->kind, "", pg_text_string(&formula),
                                             column->part_count);
        pg_text_free(&formula);
    }
    named->is_multiplexed = report->is_multiplexed;
    pg_report_copy_metrics(named, report);
}

pg_report *pg_report_by_name(const pg_report *report) {
    pg_report *named = pg_report_new((const char *const *)report->events.items,
                                     report->events.count, report->model);
    if (!named) {
        return NULL;
    }
    copy_outline(named, report);
    pg_tree names = {0};
    /* A process's regions may overlap, so they do not add up. */
    size_t row_count = report->counts_processes ? 0 : report->row_count;
    named->failed |= row_count > 0 && !count_threads(report, &names);
    for (size_t i = 0; i < row_count && !named->failed; i++) {
        const pg_row *row = report->rows[i];
        const pg_region *region = &row->total->region;
        const name_use *use = (name_use *)pg_tree_find(&names, &names.root, region->name);
        if (row->thread >= 0 && use->threads > use->fewest_at_a_path &&
            !is_within_namesake(region)) {
            pg_region *own = pg_report_region(named, &named->regions.root, region->name);
            if (!pg_report_add(named, own, row->rank, row->thread, row->figures, &PG_UNKNOWN_TIMES,
                               row->is_partial)) {
                ((pg_total *)own)->is_partial = true;
            }
        }
    }
    pg_tree_free(&names);
    if (named->failed) {
        pg_report_free(named);
        return NULL;
    }
    pg_report_sum(named);
    return named;
}

int papigen_report_by_name(papigen_report report, papigen_report *named, papigen_error *error) {
    const char *call = "report_by_name";
    int status;
    const pg_report *found = pg_report_use(report, named, &status, call, error);
    if (found) {
        status = pg_report_publish(pg_report_by_name(found), named, call, error);
        pg_leave();
    }
    return status;
}
