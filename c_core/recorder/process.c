/* Regions that count the whole process. All callers share one set of counters and one track. A
 * region counts while any of its calls is open, so calls that overlap are counted once. */
#define _GNU_SOURCE
#include "recorder/recorder.h"

#include "base/clocks.h"

#include <search.h>
#include <stdlib.h>
#include <unistd.h>

/* A caller's open calls, from the innermost outwards. A tally's `repeats` is its number of them. */
typedef struct open_call {
    pg_tally *tally;
    struct open_call *outer;
} open_call;

typedef struct caller_stack {
    uint64_t caller;
    open_call *innermost;
} caller_stack;

typedef struct pg_process_meter {
    pg_counters counters;
    void *stacks; /* a search tree of the callers that have open calls */
    size_t stack_count, open_regions;
    bool has_overlap;
} pg_process_meter;

static int compare_callers(const void *first, const void *second) {
    uint64_t one = ((const caller_stack *)first)->caller;
    uint64_t other = ((const caller_stack *)second)->caller;
    return (one > other) - (one < other);
}

static caller_stack *stack_of(pg_process_meter *meter, uint64_t caller) {
    caller_stack **found =
        tfind(&(caller_stack){.caller = caller}, &meter->stacks, compare_callers);
    return found ? *found : NULL;
}

static void free_stack(void *freed) {
    caller_stack *stack = freed;
    for (open_call *call = stack->innermost, *outer = NULL; call; call = outer) {
        outer = call->outer;
        call->tally->is_open = --call->tally->repeats > 0;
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
    size_t width = pg_figures_of_term(plan.multiplex);
    for (size_t i = 0; status == 0 && i < recorder->figure_count; i++) {
        recorder->tracks->sources[i] =
            &counters->figures[counters->places[i / width] * width + i % width];
    }
    return status;
}

int pg_process_open(pg_recorder *recorder, const char *call, papigen_error *error) {
    pg_track *track = calloc(1, sizeof *track + recorder->figure_count * sizeof *track->sources);
    if (!track || !(recorder->process = calloc(1, sizeof *recorder->process))) {
        free(track);
        return pg_fail_memory(error, call);
    }
    track->recorder = recorder;
    track->thread = getpid();
    recorder->tracks = recorder->last_track = track;
    return start_counters(recorder, call, error);
}

void pg_process_free(pg_recorder *recorder) {
    if (recorder->process) {
        pg_counters_release(&recorder->process->counters);
        tdestroy(recorder->process->stacks, free_stack);
        free(recorder->process);
    }
}

/* After a failure the counters start from zero, and every open region has lost a stretch. */
static int read_counters(pg_recorder *recorder, const char *call, papigen_error *error) {
    pg_counters *counters = &recorder->process->counters;
    int status = start_counters(recorder, call, error);
    if (status != 0 || recorder->event_count == 0 ||
        (status = pg_counters_read(counters, counters->figures)) == 0) {
        return status;
    }
    pg_counters_fail(counters, status, call, error);
    pg_counters_release(counters);
    for (pg_region *region = &recorder->tracks->regions.root; (region = pg_tree_next(region));) {
        ((pg_tally *)region)->is_spoilt = ((pg_tally *)region)->is_open;
    }
    return status;
}

/* Moves the region's start up to the latest reading, and adds what lies between if asked. */
static void advance(const pg_recorder *recorder, pg_tally *tally, int64_t now, bool adds) {
    for (size_t i = PG_WALL; i < PG_FIRST_COUNT + recorder->figure_count; i++) {
        int64_t reading = i == PG_WALL ? now : *recorder->tracks->sources[i - PG_FIRST_COUNT];
        tally->figures[i].sum += adds ? reading - tally->figures[i].start : 0;
        tally->figures[i].start = reading;
    }
}

static void pop(pg_process_meter *meter, caller_stack *stack) {
    open_call *ended = stack->innermost;
    pg_tally *tally = ended->tally;
    tally->is_open = --tally->repeats > 0;
    meter->open_regions -= !tally->is_open;
    stack->innermost = ended->outer;
    free(ended);
    if (!stack->innermost) {
        tdelete(stack, &meter->stacks, compare_callers);
        meter->stack_count--;
        free(stack);
    }
}

/* Gives the caller's stack, or NULL when out of memory. */
static caller_stack *push(pg_process_meter *meter, uint64_t caller, pg_tally *tally) {
    caller_stack *stack = stack_of(meter, caller);
    open_call *call = malloc(sizeof *call);
    if (call && !stack && (stack = malloc(sizeof *stack))) {
        *stack = (caller_stack){.caller = caller};
        if (!tsearch(stack, &meter->stacks, compare_callers)) {
            free(stack);
            stack = NULL;
        }
        meter->stack_count += stack != NULL;
    }
    if (!call || !stack) {
        free(call);
        return NULL;
    }
    *call = (open_call){tally, stack->innermost};
    stack->innermost = call;
    meter->open_regions += tally->repeats++ == 0;
    tally->is_open = true;
    return stack;
}

/* How many of the region and those around it are open. */
static size_t open_from(const pg_region *region) {
    size_t count = 0;
    for (; region->depth > 0; region = region->parent) {
        count += ((const pg_tally *)region)->is_open;
    }
    return count;
}

pg_tally *pg_process_innermost(pg_recorder *recorder, uint64_t caller) {
    const caller_stack *stack = stack_of(recorder->process, caller);
    if (!stack && recorder->process->stack_count == 1) {
        stack = *(caller_stack **)recorder->process->stacks; /* a node starts with its key */
    }
    return stack ? stack->innermost->tally : NULL;
}

int pg_process_begin(pg_recorder *recorder, uint64_t caller, const pg_place *place,
                     const char *call, papigen_error *error) {
    pg_process_meter *meter = recorder->process;
    pg_track *track = recorder->tracks;
    caller_stack *stack = stack_of(meter, caller);
    pg_region *parent = stack ? &stack->innermost->tally->region : &track->regions.root;
    pg_tally *tally;
    int status = pg_track_place(track, parent, place, &tally, call, error);
    if (status != 0 || !(stack = push(meter, caller, tally))) {
        return status != 0 ? status : pg_fail_memory(error, call);
    }
    if (tally->repeats > 1) {
        return 0;
    }
    meter->has_overlap |= meter->open_regions > open_from(&tally->region);
    int64_t now = pg_clock_ns(CLOCK_MONOTONIC);
    /* Counters that were lost before the region began are no loss to it. */
    if (read_counters(recorder, call, NULL) != 0 &&
        (status = read_counters(recorder, call, error)) != 0) {
        pop(meter, stack);
        return status;
    }
    tally->is_spoilt = false;
    pg_tally_settle_work(recorder, tally, false); /* of a call that a fork left behind */
    advance(recorder, tally, now, false);
    return 0;
}

static int end_innermost(pg_recorder *recorder, caller_stack *stack, pg_ending how,
                         const char *call, papigen_error *error) {
    pg_tally *tally = stack->innermost->tally;
    bool was_spoilt = tally->is_spoilt;
    int status = read_counters(recorder, call, error);
    how = status != 0 || was_spoilt ? PG_ABANDONED : how;
    if (status == 0) {
        advance(recorder, tally, pg_clock_ns(CLOCK_MONOTONIC), how != PG_ABANDONED);
    }
    pg_tally_settle_work(recorder, tally, how != PG_ABANDONED);
    tally->is_spoilt = status != 0;
    tally->figures[PG_CALLS].sum += how == PG_WHOLE || how == PG_CUT_SHORT;
    tally->is_partial |= how == PG_ABANDONED || how == PG_CUT_SHORT;
    pop(recorder->process, stack);
    return status != 0 || !was_spoilt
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
    const char *innermost = stack ? stack->innermost->tally->region.name : NULL;
    if (name && (!innermost || strcmp(innermost, name) != 0)) {
        return pg_fail_mismatch(name, innermost, call, error);
    }
    return name ? end_innermost(recorder, stack, how, call, error) : 0;
}

/* Only the forking thread's calls stay open. New counters start from zero when they are needed. */
void pg_process_after_fork(pg_recorder *recorder) {
    pg_process_meter *meter = recorder->process;
    caller_stack *own = stack_of(meter, pg_thread_serial());
    if (own) {
        tdelete(own, &meter->stacks, compare_callers);
    }
    tdestroy(meter->stacks, free_stack);
    meter->stacks = NULL;
    if (own && !tsearch(own, &meter->stacks, compare_callers)) {
        free_stack(own);
        own = NULL;
    }
    pg_track *track = recorder->tracks;
    track->thread = getpid();
    track->innermost = own ? &own->innermost->tally->region : &track->regions.root;
    meter->stack_count = own != NULL;
    meter->open_regions = open_from(track->innermost);
    pg_track_restart(track);
}

bool pg_process_has_overlap(const pg_recorder *recorder) {
    return recorder->process->has_overlap;
}

void pg_process_forget_overlap(pg_recorder *recorder) {
    recorder->process->has_overlap &= recorder->process->open_regions > 1;
}
