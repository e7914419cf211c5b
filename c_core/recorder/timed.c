#define _GNU_SOURCE
#include "recorder/timed.h"

#include "base/clocks.h"
#include "recorder/timed_callers.h"

#include <stdlib.h>

typedef struct pg_timed_calls {
    pg_callers callers;
    pg_call_tree *tree;
} pg_timed_calls;

int32_t pg_timed_callers;

static void note_callers(size_t now, size_t before) {
    __atomic_add_fetch(&pg_timed_callers, (int32_t)now - (int32_t)before, __ATOMIC_RELAXED);
}

pg_open_call *pg_timed_innermost(const pg_recorder *recorder, uint64_t caller) {
    return recorder->timed ? pg_callers_innermost(&recorder->timed->callers, caller) : NULL;
}

bool pg_thread_has_timed_calls(void) {
    pg_handles *table = &pg_recorders[false];
    uint64_t handle = 0;
    while (pg_timed_callers > 0 && (handle = pg_handle_next(table, handle)) &&
           !pg_timed_innermost(pg_handle_peek(table, handle), pg_thread_serial())) {
    }
    return handle != 0;
}

int papigen_recorder_is_timing(papigen_recorder recorder, int64_t caller, bool *is_timing,
                               papigen_error *error) {
    (void)error;
    pg_recorder *found;
    pg_lock();
    *is_timing = pg_recorder_find(recorder, &found, "", NULL) == 0 &&
                 pg_timed_innermost(found, (uint64_t)caller | PG_LIGHTWEIGHT_THREAD);
    pg_leave();
    return 0;
}

static pg_timed_calls *timed_calls_of(pg_recorder *recorder) {
    if (!recorder->timed) {
        pg_timed_calls *timed = calloc(1, sizeof *timed);
        if (timed && (timed->tree = pg_call_tree_new(recorder, PG_TIMED_CALLS))) {
            recorder->timed = timed;
        } else {
            free(timed);
        }
    }
    return recorder->timed;
}

int pg_timed_begin(pg_recorder *recorder, uint64_t caller, const pg_place *place, const char *call,
                   papigen_error *error) {
    pg_timed_calls *timed = timed_calls_of(recorder);
    if (!timed) {
        return pg_fail_memory(error, call);
    }
    size_t before = timed->callers.count;
    int status = pg_callers_push(&timed->callers, timed->tree, caller, place, call, error);
    if (status != 0) {
        return status;
    }
    note_callers(timed->callers.count, before);
    pg_open_call *opened = pg_callers_innermost(&timed->callers, caller);
    opened->begin_ns = pg_clock_ns(CLOCK_MONOTONIC);
    if (opened->node->repeats == 1) {
        opened->node->values[PG_WALL].start = opened->begin_ns;
    }
    return 0;
}

/* A work count's `start` is the work of all open calls, from which this takes one call's. */
static void end_work(const pg_recorder *recorder, pg_open_call *call, bool counts) {
    pg_accumulator *values = &call->node->values[pg_node_first_work(recorder)];
    for (size_t i = 0; i < recorder->empty_report->work.count; i++) {
        values[i].start -= call->work[i];
        values[i].sum += counts ? call->work[i] : 0;
        call->work[i] = 0;
    }
}

/* The wall time is that of each call. The timeline has the time that any call was open, and `start`
 * is where its next interval begins. */
static void end_innermost(pg_recorder *recorder, uint64_t caller, pg_ending how) {
    pg_callers *callers = &recorder->timed->callers;
    pg_open_call *ended = pg_callers_innermost(callers, caller);
    pg_node *node = ended->node;
    bool is_recursion = ended->outer && ended->outer->node == node;
    if (how != PG_ABANDONED && !is_recursion) {
        int64_t now = pg_clock_ns(CLOCK_MONOTONIC);
        pg_accumulator *wall = &node->values[PG_WALL];
        pg_node_add_interval(node, wall->start, now);
        wall->start = now;
        wall->sum += now - ended->begin_ns;
    }
    end_work(recorder, ended, how != PG_ABANDONED);
    pg_node_end_shared_call(node, how);
    /* The call's other steps may be counted, and then it would pass for a whole counted call. */
    node->is_partial |= how == PG_PAUSED;
    note_callers(ended->outer != NULL, 1);
    pg_callers_pop(callers, caller);
}

int pg_timed_end(pg_recorder *recorder, uint64_t caller, const char *name, pg_ending how,
                 const char *call, papigen_error *error) {
    if (!name) {
        while (pg_timed_innermost(recorder, caller)) {
            end_innermost(recorder, caller, how);
        }
        return 0;
    }
    int status = recorder->timed
                     ? pg_callers_check_end(&recorder->timed->callers, caller, name, call, error)
                     : pg_fail_mismatch(name, NULL, call, error);
    if (status == 0) {
        end_innermost(recorder, caller, how);
    }
    return status;
}

static void keep_only(pg_timed_calls *timed, uint64_t caller) {
    size_t before = timed->callers.count;
    pg_callers_keep_only(&timed->callers, caller);
    note_callers(timed->callers.count, before);
}

void pg_timed_after_fork(pg_recorder *recorder) {
    if (!recorder->timed) {
        return;
    }
    keep_only(recorder->timed, pg_thread_serial());
    int64_t now = pg_clock_ns(CLOCK_MONOTONIC);
    for (pg_open_call *open = pg_callers_innermost(&recorder->timed->callers, pg_thread_serial());
         open; open = open->outer) {
        open->node->is_partial = open->node->is_inherited = true;
        open->begin_ns = open->node->values[PG_WALL].start = now;
        end_work(recorder, open, false);
    }
}

void pg_timed_free(pg_recorder *recorder) {
    if (recorder->timed) {
        keep_only(recorder->timed, 0);
        free(recorder->timed);
    }
}
