#define _GNU_SOURCE
#include "recorder/process.h"

#include "base/clocks.h"
#include "counting/counters.h"

#include <search.h>
#include <stdlib.h>
#include <unistd.h>

/* Each caller has a list of its open calls, from the innermost outwards. Here a node's `repeats` is
 * its number of open calls, from all callers. */
typedef struct open_call {
    pg_node *node;
    struct open_call *outer;
} open_call;

typedef struct caller_stack {
    uint64_t caller;
    open_call *innermost;
} caller_stack;

typedef struct pg_process_counters {
    pg_counters counters;
    void *stacks; /* a search tree of the callers that have open calls */
    size_t stack_count, open_regions;
    bool has_overlap;
} pg_process_counters;

static int compare_callers(const void *first, const void *second) {
    uint64_t one = ((const caller_stack *)first)->caller;
    uint64_t other = ((const caller_stack *)second)->caller;
    return (one > other) - (one < other);
}

static caller_stack *stack_of(pg_process_counters *process, uint64_t caller) {
    caller_stack **found =
        tfind(&(caller_stack){.caller = caller}, &process->stacks, compare_callers);
    return found ? *found : NULL;
}

static void free_stack(void *freed) {
    caller_stack *stack = freed;
    for (open_call *call = stack->innermost, *outer = NULL; call; call = outer) {
        outer = call->outer;
        call->node->is_open = --call->node->repeats > 0;
        free(call);
    }
    free(stack);
}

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
        tdestroy(recorder->process->stacks, free_stack);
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

static void pop(pg_process_counters *process, caller_stack *stack) {
    open_call *ended = stack->innermost;
    pg_node *node = ended->node;
    node->is_open = --node->repeats > 0;
    process->open_regions -= !node->is_open;
    stack->innermost = ended->outer;
    free(ended);
    if (!stack->innermost) {
        tdelete(stack, &process->stacks, compare_callers);
        process->stack_count--;
        free(stack);
    }
}

/* Returns the caller's stack, or NULL when out of memory. */
static caller_stack *push(pg_process_counters *process, uint64_t caller, pg_node *node) {
    caller_stack *stack = stack_of(process, caller);
    open_call *call = malloc(sizeof *call);
    if (call && !stack && (stack = malloc(sizeof *stack))) {
        *stack = (caller_stack){.caller = caller};
        if (!tsearch(stack, &process->stacks, compare_callers)) {
            free(stack);
            stack = NULL;
        }
        process->stack_count += stack != NULL;
    }
    if (!call || !stack) {
        free(call);
        return NULL;
    }
    *call = (open_call){node, stack->innermost};
    stack->innermost = call;
    process->open_regions += node->repeats++ == 0;
    node->is_open = true;
    return stack;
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
    const caller_stack *stack = stack_of(recorder->process, caller);
    if (!stack && recorder->process->stack_count == 1) {
        stack =
            *(caller_stack **)recorder->process->stacks; /* a tsearch node starts with its key */
    }
    return stack ? stack->innermost->node : NULL;
}

int pg_process_begin(pg_recorder *recorder, uint64_t caller, const pg_place *place,
                     const char *call, papigen_error *error) {
    pg_process_counters *process = recorder->process;
    pg_call_tree *tree = recorder->trees;
    caller_stack *stack = stack_of(process, caller);
    pg_region *parent = stack ? &stack->innermost->node->region : &tree->regions.root;
    pg_node *node;
    int status = pg_call_tree_node(tree, parent, place, &node, call, error);
    if (status != 0 || !(stack = push(process, caller, node))) {
        return status != 0 ? status : pg_fail_memory(error, call);
    }
    if (node->repeats > 1) {
        return 0;
    }
    process->has_overlap |= process->open_regions > open_from(&node->region);
    int64_t now = pg_clock_ns(CLOCK_MONOTONIC);
    /* Counters that were lost before the region began do not affect its counts, so try twice. */
    if (read_counters(recorder, call, NULL) != 0 &&
        (status = read_counters(recorder, call, error)) != 0) {
        pop(process, stack);
        return status;
    }
    node->is_invalid = false;
    pg_node_end_work(recorder, node, false); /* drops the work of a call that a fork left open */
    advance(recorder, node, now, false);
    return 0;
}

static int end_innermost(pg_recorder *recorder, caller_stack *stack, pg_ending how,
                         const char *call, papigen_error *error) {
    pg_node *node = stack->innermost->node;
    bool was_invalid = node->is_invalid;
    int status = read_counters(recorder, call, error);
    how = status != 0 || was_invalid ? PG_ABANDONED : how;
    if (status == 0) {
        advance(recorder, node, pg_clock_ns(CLOCK_MONOTONIC), how != PG_ABANDONED);
    }
    pg_node_end_work(recorder, node, how != PG_ABANDONED);
    node->is_invalid = status != 0;
    node->values[PG_CALLS].sum += how == PG_COMPLETED || how == PG_CUT_SHORT;
    node->lost_calls += how == PG_ABANDONED;
    node->is_partial |= how == PG_ABANDONED || how == PG_CUT_SHORT;
    pop(recorder->process, stack);
    return status != 0 || !was_invalid
               ? status
               : pg_fail(error, PAPI_ESYS, call, "Count again, with fewer events if you can.",
                         "the process's counters failed while the region was open");
}

int pg_process_end(pg_recorder *recorder, uint64_t caller, const char *name, pg_ending how,
                   const char *call, papigen_error *error) {
    caller_stack *stack = stack_of(recorder->process, caller);
    for (; stack && !name; stack = stack_of(recorder->process, caller)) {
        end_innermost(recorder, stack, how, call, NULL);
    }
    const char *innermost = stack ? stack->innermost->node->region.name : NULL;
    if (name && (!innermost || strcmp(innermost, name) != 0)) {
        return pg_fail_mismatch(name, innermost, call, error);
    }
    return name ? end_innermost(recorder, stack, how, call, error) : 0;
}

/* Only the forking thread's calls stay open. New counters start from zero when they are needed. */
void pg_process_after_fork(pg_recorder *recorder) {
    pg_process_counters *process = recorder->process;
    caller_stack *own = stack_of(process, pg_thread_serial());
    if (own) {
        tdelete(own, &process->stacks, compare_callers);
    }
    tdestroy(process->stacks, free_stack);
    process->stacks = NULL;
    if (own && !tsearch(own, &process->stacks, compare_callers)) {
        free_stack(own);
        own = NULL;
    }
    pg_call_tree *tree = recorder->trees;
    tree->tid = getpid();
    tree->innermost = own ? &own->innermost->node->region : &tree->regions.root;
    process->stack_count = own != NULL;
    process->open_regions = open_from(tree->innermost);
    pg_call_tree_restart(tree);
}

bool pg_process_has_overlap(const pg_recorder *recorder) {
    return recorder->process->has_overlap;
}

void pg_process_forget_overlap(pg_recorder *recorder) {
    recorder->process->has_overlap &= recorder->process->open_regions > 1;
}
