#define _GNU_SOURCE
#include "recorder/process.h"

#include "base/clocks.h"
#include "counting/counters.h"

#include <stdlib.h>
#include <unistd.h>

typedef struct pg_process_counters {
    pg_counters counters;
    pg_callers callers;
    bool has_overlap;
} pg_process_counters;

static int start_counters(pg_recorder *recorder, const char *call, papigen_error *error) {
    pg_counters *counters = &recorder->process->counters;
    if (counters->is_running || recorder->event_count == 0) {
        return 0;
    }
    pg_plan plan = {.events = recorder->events,
                    .count = recorder->event_count,
                    .multiplex = recorder->is_multiplexed,
                    .process = getpid()};
    int status = pg_counters_build(counters, &plan, call, error);
    status = status ? status : pg_counters_start(counters, call, error);
    if (status == 0) {
        size_t terms = recorder->raw_count / pg_values_per_term(plan.multiplex);
        pg_counters_locate(counters, plan.multiplex, 0, terms, recorder->trees->readings);
        pg_recorder_note_domain(recorder, pg_plan_domain(&plan));
    }
    return status;
}

int pg_process_open(pg_recorder *recorder, const char *call, papigen_error *error) {
    recorder->process = calloc(1, sizeof *recorder->process);
    if (!recorder->process || !pg_call_tree_new(recorder, getpid())) {
        return pg_fail_memory(error, call);
    }
    return start_counters(recorder, call, error);
}

void pg_process_free(pg_recorder *recorder) {
    if (recorder->process) {
        pg_counters_release(&recorder->process->counters);
        pg_callers_keep_only(&recorder->process->callers, 0);
        free(recorder->process);
    }
}

/* After a failure the counters restart from zero, so every open call becomes invalid. */
static int read_counters(pg_recorder *recorder, const char *call, papigen_error *error) {
    pg_counters *counters = &recorder->process->counters;
    int status = start_counters(recorder, call, error);
    if (status != 0 || recorder->event_count == 0 ||
        (status = pg_counters_read(counters, counters->raw)) == 0) {
        return status;
    }
    pg_counters_fail(counters, status, call, error);
    pg_counters_release(counters);
    for (pg_region *region = &recorder->trees->regions.root; (region = pg_tree_next(region));) {
        ((pg_node *)region)->is_invalid = ((pg_node *)region)->is_open;
    }
    return status;
}

/* Moves the region's `start` up to the latest reading. If `adds` is set, it adds the difference to
 * the sums. */
static void advance(const pg_recorder *recorder, pg_node *node, int64_t now, bool adds) {
    if (adds) {
        pg_node_add_interval(node, node->values[PG_WALL].start, now);
    }
    for (size_t i = PG_WALL; i < PG_FIRST_COUNT + recorder->raw_count; i++) {
        int64_t reading = i == PG_WALL ? now : *recorder->trees->readings[i - PG_FIRST_COUNT];
        node->values[i].sum += adds ? reading - node->values[i].start : 0;
        node->values[i].start = reading;
    }
}

/* Counts the open regions among this one and its ancestors. */
static size_t open_from(const pg_region *region) {
    size_t count = 0;
    for (; region->depth > 0; region = region->parent) {
        count += ((const pg_node *)region)->is_open;
    }
    return count;
}

pg_node *pg_process_innermost(pg_recorder *recorder, uint64_t caller) {
    pg_callers *callers = &recorder->process->callers;
    const pg_open_call *open = pg_callers_innermost(callers, caller);
    open = open ? open : pg_callers_lone(callers);
    return open ? open->node : NULL;
}

int pg_process_begin(pg_recorder *recorder, uint64_t caller, const pg_place *place,
                     const char *call, papigen_error *error) {
    pg_process_counters *process = recorder->process;
    int status = pg_callers_push(&process->callers, recorder->trees, caller, place, call, error);
    if (status != 0) {
        return status;
    }
    pg_node *node = pg_callers_innermost(&process->callers, caller)->node;
    if (node->repeats > 1) {
        return 0;
    }
    process->has_overlap |= process->callers.open_regions > open_from(&node->region);
    int64_t now = pg_clock_ns(CLOCK_MONOTONIC);
    /* Counters that were lost before the region began do not affect its counts, so try twice. */
    if (read_counters(recorder, call, NULL) != 0 &&
        (status = read_counters(recorder, call, error)) != 0) {
        pg_callers_pop(&process->callers, caller);
        return status;
    }
    node->is_invalid = false;
    pg_node_end_work(recorder, node, false); /* drops the work of a call that a fork left open */
    advance(recorder, node, now, false);
    return 0;
}

static int end_innermost(pg_recorder *recorder, uint64_t caller, pg_ending how, const char *call,
                         papigen_error *error) {
    pg_node *node = pg_callers_innermost(&recorder->process->callers, caller)->node;
    bool was_invalid = node->is_invalid;
    int status = read_counters(recorder, call, error);
    how = status != 0 || was_invalid ? PG_ABANDONED : how;
    if (status == 0) {
        advance(recorder, node, pg_clock_ns(CLOCK_MONOTONIC), how != PG_ABANDONED);
    }
    pg_node_end_work(recorder, node, how != PG_ABANDONED);
    pg_node_end_shared_call(node, how);
    node->is_invalid = status != 0;
    pg_callers_pop(&recorder->process->callers, caller);
    return status != 0 || !was_invalid
               ? status
               : pg_fail(error, PAPI_ESYS, call, "Count again, with fewer events if you can.",
                         "the process's counters failed while the region was open");
}

int pg_process_end(pg_recorder *recorder, uint64_t caller, const char *name, pg_ending how,
                   const char *call, papigen_error *error) {
    pg_callers *callers = &recorder->process->callers;
    if (!name) {
        while (pg_callers_innermost(callers, caller)) {
            end_innermost(recorder, caller, how, call, NULL);
        }
        return 0;
    }
    int status = pg_callers_check_end(callers, caller, name, call, error);
    return status != 0 ? status : end_innermost(recorder, caller, how, call, error);
}

/* Only the forking thread's calls stay open. New counters start from zero when they are needed. */
void pg_process_after_fork(pg_recorder *recorder) {
    pg_callers *callers = &recorder->process->callers;
    pg_callers_keep_only(callers, pg_thread_serial());
    const pg_open_call *own = pg_callers_lone(callers);
    pg_call_tree *tree = recorder->trees;
    tree->tid = getpid();
    tree->innermost = own ? &own->node->region : &tree->regions.root;
    pg_call_tree_restart(tree);
    tree->innermost = &tree->regions.root;
}

bool pg_process_has_overlap(const pg_recorder *recorder) {
    return recorder->process->has_overlap;
}

void pg_process_forget_overlap(pg_recorder *recorder) {
    recorder->process->has_overlap &= recorder->process->callers.open_regions > 1;
}
