#include "recorder/ended.h"

#include "counting/values.h"
#include "recorder/coverage.h"

#include <stdlib.h>

enum { MOST_ENDED_TREES = 1024 };

/* Threads that share a counter each saw the same events, so the most that one saw is kept. */
static void add_counts(const pg_recorder *recorder, pg_node *sum, const pg_node *node) {
    size_t value = PG_FIRST_COUNT, range = PG_FIRST_COUNT + recorder->raw_count;
    for (size_t i = 0; i < recorder->event_count; i++) {
        pg_kind kind = recorder->events[i]->kind;
        size_t count =
            recorder->events[i]->term_count * pg_values_per_term(recorder->is_multiplexed);
        bool is_added = kind == PG_THREADS_COUNT || kind == PG_FORMULA;
        bool replaces = kind == PG_LEVEL || node->values[value].sum >= sum->values[value].sum;
        for (size_t end = value + count; value < end; value++) {
            int64_t own = node->values[value].sum, so_far = sum->values[value].sum;
            sum->values[value].sum = is_added ? so_far + own : replaces ? own : so_far;
        }
        if (kind == PG_LEVEL && node->values[range + PG_IS_SEEN].sum) {
            pg_gauge_see(&sum->values[range], node->values[range + PG_MINIMUM].sum);
            pg_gauge_see(&sum->values[range], node->values[range + PG_MAXIMUM].sum);
        }
        range += kind == PG_LEVEL ? PG_GAUGE_VALUES : 0;
    }
}

/* Afterwards the timeline has the time that any of the threads had the region open. */
static void add_times(pg_node *sum, const pg_node *node) {
    pg_calls calls = {0};
    if (pg_calls_add_timeline(&calls, sum->timeline) && pg_node_add_calls(node, &calls)) {
        /* A node's earliest calls may be in no timeline. They overlapped nothing. */
        int64_t wall_ns = sum->timeline->wall_ns + node->values[PG_WALL].sum;
        wall_ns -= pg_calls_overlap_ns(&calls);
        pg_timeline_set(sum->timeline, &calls, wall_ns);
    } else {
        sum->is_partial = true;
    }
    free(calls.intervals);
    bool is_first = sum->values[PG_WALL].sum == 0;
    sum->first_ns = is_first ? node->first_ns : pg_least(sum->first_ns, node->first_ns);
    sum->last_end_ns = pg_most(sum->last_end_ns, node->last_end_ns);
    sum->values[PG_WALL].sum += node->values[PG_WALL].sum;
    sum->cpu.wall_ns += node->cpu.wall_ns;
    sum->cpu.own_ns += node->cpu.own_ns;
    sum->cpu.other_ns += node->cpu.other_ns;
}

static void add_node(const pg_recorder *recorder, pg_node *sum, const pg_node *node) {
    sum->is_partial |= node->is_partial;
    sum->lost_calls += node->lost_calls;
    sum->values[PG_CALLS].sum += node->values[PG_CALLS].sum;
    for (size_t i = pg_node_first_work(recorder); i < pg_node_value_count(recorder); i++) {
        sum->values[i].sum += node->values[i].sum;
    }
    if (node->values[PG_WALL].sum > 0) {
        add_counts(recorder, sum, node);
        add_times(sum, node);
    }
}

void pg_retire_tree(pg_call_tree *tree) {
    pg_recorder *recorder = tree->recorder;
    if (tree->is_creator || recorder->ended_count++ < MOST_ENDED_TREES) {
        return;
    }
    if (!recorder->ended) {
        recorder->ended = pg_call_tree_new(recorder, PG_ENDED_THREADS);
    }
    /* Where there is no room, the thread keeps its own tree, and nothing is lost. */
    if (!recorder->ended || !pg_call_tree_mirror(recorder->ended, tree)) {
        return;
    }
    for (pg_region *region = &tree->regions.root; (region = pg_tree_next(region));) {
        add_node(recorder, ((pg_node *)region)->twin, (pg_node *)region);
    }
    pg_coverage_join(recorder->ended, tree);
    pg_call_tree_unlist(tree);
    pg_call_tree_free(tree);
}
