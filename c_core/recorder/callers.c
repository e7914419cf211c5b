#define _GNU_SOURCE
#include "recorder/callers.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

typedef struct caller_stack {
    uint64_t caller;
    pg_open_call *innermost;
} caller_stack;

static int compare_callers(const void *first, const void *second) {
    return PG_COMPARE(((const caller_stack *)first)->caller,
                      ((const caller_stack *)second)->caller);
}

static caller_stack *stack_of(pg_callers *callers, uint64_t caller) {
    caller_stack **found =
        tfind(&(caller_stack){.caller = caller}, &callers->stacks, compare_callers);
    return found ? *found : NULL;
}

static void free_stack(void *freed) {
    caller_stack *stack = freed;
    for (pg_open_call *call = stack->innermost, *outer = NULL; call; call = outer) {
        outer = call->outer;
        call->node->is_open = --call->node->repeats > 0;
        free(call);
    }
    free(stack);
}

pg_open_call *pg_callers_innermost(pg_callers *callers, uint64_t caller) {
    const caller_stack *stack = stack_of(callers, caller);
    return stack ? stack->innermost : NULL;
}

pg_open_call *pg_callers_lone(pg_callers *callers) {
    /* A node of a search tree starts with its key. */
    return callers->count == 1 ? (*(caller_stack **)callers->stacks)->innermost : NULL;
}

int pg_callers_push(pg_callers *callers, pg_call_tree *tree, uint64_t caller, const pg_place *place,
                    const char *call, papigen_error *error) {
    caller_stack *stack = stack_of(callers, caller);
    pg_region *parent = stack ? &stack->innermost->node->region : &tree->regions.root;
    pg_node *node;
    int status = pg_call_tree_node(tree, parent, place, &node, call, error);
    if (status != 0) {
        return status;
    }
    size_t work_count = tree->recorder->empty_report->work.count;
    pg_open_call *opened = calloc(1, sizeof *opened + work_count * sizeof *opened->work);
    if (opened && !stack && (stack = malloc(sizeof *stack))) {
        *stack = (caller_stack){.caller = caller};
        if (!tsearch(stack, &callers->stacks, compare_callers)) {
            free(stack);
            stack = NULL;
        }
        callers->count += stack != NULL;
    }
    if (!opened || !stack) {
        free(opened);
        return pg_fail_memory(error, call);
    }
    opened->node = node;
    opened->outer = stack->innermost;
    stack->innermost = opened;
    callers->open_regions += node->repeats++ == 0;
    node->is_open = true;
    return 0;
}

int pg_callers_check_end(pg_callers *callers, uint64_t caller, const char *name, const char *call,
                         papigen_error *error) {
    const pg_open_call *open = pg_callers_innermost(callers, caller);
    const char *innermost = open ? open->node->region.name : NULL;
    return innermost && strcmp(innermost, name) == 0
               ? 0
               : pg_fail_mismatch(name, innermost, call, error);
}

void pg_callers_pop(pg_callers *callers, uint64_t caller) {
    caller_stack *stack = stack_of(callers, caller);
    pg_open_call *ended = stack->innermost;
    pg_node *node = ended->node;
    node->is_open = --node->repeats > 0;
    callers->open_regions -= !node->is_open;
    stack->innermost = ended->outer;
    free(ended);
    if (!stack->innermost) {
        tdelete(stack, &callers->stacks, compare_callers);
        callers->count--;
        free(stack);
    }
}

void pg_callers_keep_only(pg_callers *callers, uint64_t caller) {
    caller_stack *kept = stack_of(callers, caller);
    if (kept) {
        tdelete(kept, &callers->stacks, compare_callers);
    }
    tdestroy(callers->stacks, free_stack);
    *callers = (pg_callers){0};
    if (kept && !tsearch(kept, &callers->stacks, compare_callers)) {
        free_stack(kept);
    } else if (kept) {
        callers->count = 1;
        for (const pg_open_call *call = kept->innermost; call; call = call->outer) {
            callers->open_regions += !call->outer || call->outer->node != call->node;
        }
    }
}
