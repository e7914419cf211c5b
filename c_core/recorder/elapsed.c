#include "recorder/elapsed.h"

#include <stdlib.h>

/* One region on all threads. */
typedef struct shared_region {
    pg_calls calls;
    int64_t wall_ns, longest_row_ns, first_ns, last_ns, rows;
    /* What the rows that have not had their share yet add up to. */
    int64_t elapsed_left_ns, wall_left_ns;
} shared_region;

pg_row_times pg_node_times(const pg_call_tree *tree, const pg_node *node, int64_t wall_ns) {
    const pg_recorder *recorder = tree->recorder;
    pg_row_times times = {.lost_calls = node->lost_calls, .cpu_ns = -1, .other_cpu_ns = -1};
    int64_t measured_ns = node->cpu.wall_ns;
    if (wall_ns > 0) {
        times.first_ns = node->first_ns + recorder->calendar_offset_ns;
        times.last_ns = node->last_end_ns + recorder->calendar_offset_ns;
        /* Where a tree has many threads, their calls overlap. */
        times.elapsed_share_ns = tree->tid < 0 ? pg_most(node->timeline->wall_ns, 0) : wall_ns;
        times.is_estimate = tree->tid == PG_ENDED_THREADS && node->timeline->shift > 0;
    }
    if (measured_ns > 0) {
        times.cpu_ns = pg_scale(node->cpu.own_ns, wall_ns, measured_ns);
        times.other_cpu_ns = pg_scale(node->cpu.other_ns, wall_ns, measured_ns);
    }
    return times;
}

static void add_row(shared_region *region, const pg_row *row) {
    int64_t wall_ns = row->times.elapsed_share_ns;
    bool is_first = region->rows++ == 0;
    region->wall_ns += wall_ns;
    region->longest_row_ns = pg_most(region->longest_row_ns, wall_ns);
    region->first_ns =
        is_first ? row->times.first_ns : pg_least(region->first_ns, row->times.first_ns);
    region->last_ns = pg_most(region->last_ns, row->times.last_ns);
}

/* An estimate cannot be less than one thread's time, nor more than the time from first to last. */
static int64_t elapsed_ns(shared_region *region) {
    int64_t elapsed = region->wall_ns - pg_calls_overlap_ns(&region->calls);
    return pg_most(pg_least(elapsed, region->last_ns - region->first_ns), region->longest_row_ns);
}

void pg_share_elapsed_time(pg_report *report, const pg_call_tree *trees) {
    shared_region *regions = calloc(report->regions.count + 1, sizeof *regions);
    if (!regions) {
        report->failed = true;
        return;
    }
    pg_number_regions(report);
    for (size_t i = 0; i < report->row_count; i++) {
        if (report->rows[i]->figures[PG_WALL] > 0) {
            add_row(&regions[report->rows[i]->total->order], report->rows[i]);
        }
    }
    for (const pg_call_tree *tree = trees; tree; tree = tree->next_of_recorder) {
        for (const pg_region *each = &tree->regions.root; (each = pg_tree_next(each));) {
            const pg_node *node = (const pg_node *)each;
            shared_region *region = node->total ? &regions[node->total->order] : NULL;
            report->failed |=
                region && region->rows > 1 && !pg_node_add_calls(node, &region->calls);
        }
    }
    for (size_t i = 0; i < report->regions.count; i++) {
        regions[i].elapsed_left_ns = elapsed_ns(&regions[i]);
        regions[i].wall_left_ns = regions[i].wall_ns;
        free(regions[i].calls.intervals);
    }
    for (size_t i = 0; i < report->row_count; i++) {
        pg_row *row = report->rows[i];
        shared_region *region = &regions[row->total->order];
        int64_t wall_ns = row->times.elapsed_share_ns;
        row->times.elapsed_share_ns =
            pg_scale(region->elapsed_left_ns, wall_ns, region->wall_left_ns);
        row->times.is_estimate |= region->calls.shift > 0;
        region->elapsed_left_ns -= row->times.elapsed_share_ns;
        region->wall_left_ns -= wall_ns;
    }
    free(regions);
}
