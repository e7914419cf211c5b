/* Creates, resets and closes recorders, and updates them when a thread ends or the process forks.
 */
#define _GNU_SOURCE
#include "recorder/lifetime.h"

#include "base/clocks.h"
#include "libpapi/session.h"
#include "recorder/coverage.h"
#include "recorder/ended.h"
#include "recorder/process.h"
#include "recorder/regions.h"
#include "recorder/setup.h"
#include "recorder/thread_counters.h"
#include "recorder/timed.h"

#include <stdlib.h>

static void free_tree(pg_call_tree *tree) {
    pg_thread_remove_tree(tree);
    pg_call_tree_free(tree);
}

/* Tells whether calls can still end in the tree. */
static bool is_in_use(const pg_call_tree *tree) {
    return tree->thread || tree->recorder->process || tree->tid == PG_TIMED_CALLS;
}

/* Empties the recorder and gives the new recording a name of its own. */
static void start_recording(pg_recorder *recorder, bool to_twins) {
    recorder->last_tree = recorder->ended = NULL;
    recorder->ended_count = 0;
    for (pg_call_tree **link = &recorder->trees, *tree; (tree = *link);) {
        pg_slot *slot = tree->thread ? pg_handle_hold(&pg_threads, tree->thread->handle) : NULL;
        pg_call_tree_clear(tree, to_twins);
        if (slot) {
            pg_handle_let_go(slot, tree->thread->handle);
        }
        if (is_in_use(tree)) {
            recorder->last_tree = tree;
            link = &tree->next_of_recorder;
        } else {
            *link = tree->next_of_recorder;
            free_tree(tree);
        }
    }
    if (recorder->process) {
        pg_process_forget_overlap(recorder);
    }
    pg_coverage_begin(recorder);
    recorder->failures = 0;
    pg_text_free(&recorder->first_failure);
    size_t at = recorder->parent_source_size + PG_SOURCE_SIZE <= sizeof recorder->source
                    ? recorder->parent_source_size
                    : (size_t)(strchr(recorder->source, '/') + 1 - recorder->source);
    if (at > 0) {
        recorder->source[at - 1] = '/';
    }
    pg_name_source(&recorder->source[at], recorder->launch.rank);
}

/* All is allocated first, so that a thread waits only while its sums are copied. */
bool pg_recorder_hand_over(pg_recorder *recorder, pg_call_tree **taken) {
    *taken = NULL;
    for (pg_call_tree *tree = recorder->trees; tree; tree = tree->next_of_recorder) {
        if (!(*taken = calloc(1, sizeof **taken))) {
            return false;
        }
        **taken = (pg_call_tree){.recorder = recorder, .tid = tree->tid};
        if (!pg_call_tree_mirror(*taken, tree)) {
            return false;
        }
        taken = &(*taken)->next_of_recorder;
    }
    start_recording(recorder, true);
    return true;
}

static void free_recorder(pg_recorder *recorder) {
    pg_process_free(recorder);
    pg_timed_free(recorder);
    while (recorder->trees) {
        pg_call_tree *tree = recorder->trees;
        recorder->trees = tree->next_of_recorder;
        free_tree(tree);
    }
    pg_report_free(recorder->empty_report);
    pg_text_free(&recorder->first_failure);
    free(recorder);
}

static void on_thread_exit(void) {
    pg_thread_counters *thread = pg_this_thread;
    if (thread) {
        for (pg_call_tree *tree = thread->trees; tree; tree = tree->next_of_thread) {
            pg_regions_cut_short(tree);
            pg_coverage_end_thread(tree);
        }
        pg_call_tree *trees = thread->trees;
        pg_thread_counters_free(thread);
        pg_this_thread = NULL;
        for (pg_call_tree *tree = trees, *next = NULL; tree; tree = next) {
            next = tree->next_of_thread;
            pg_retire_tree(tree);
        }
    }
    for (uint64_t handle = 0; (handle = pg_handle_next(&pg_recorders[false], handle));) {
        pg_timed_end(pg_handle_peek(&pg_recorders[false], handle), pg_thread_serial(), NULL,
                     PG_CUT_SHORT, "", NULL);
    }
    for (uint64_t handle = 0; (handle = pg_handle_next(&pg_recorders[true], handle));) {
        pg_process_end(pg_handle_peek(&pg_recorders[true], handle), pg_thread_serial(), NULL,
                       PG_CUT_SHORT, "", NULL);
    }
}

/* The parent reports what happened before the fork, so the child must not report it again. */
static void after_fork(void) {
    for (uint64_t handle = 0; (handle = pg_handle_next(&pg_threads, handle));) {
        pg_thread_counters *thread = pg_handle_peek(&pg_threads, handle);
        if (thread != pg_this_thread) {
            pg_thread_counters_free(thread);
            continue;
        }
        pg_thread_counters_release(thread);
        for (pg_call_tree *tree = thread->trees; tree; tree = tree->next_of_thread) {
            tree->tid = pg_thread_tid();
            pg_call_tree_restart(tree);
        }
    }
    for (pg_handles *table = pg_recorders; table < pg_recorders + 2; table++) {
        for (uint64_t handle = 0; (handle = pg_handle_next(table, handle));) {
            pg_recorder *recorder = pg_handle_peek(table, handle);
            pg_timed_after_fork(recorder);
            if (recorder->process) {
                pg_process_after_fork(recorder);
                recorder->parent_source_size = strlen(recorder->source) + 1;
            }
            start_recording(recorder, false);
        }
    }
}

static pg_hooks hooks = {
    .thread_exit = on_thread_exit,
    .after_fork = after_fork,
    .yield_counters = pg_thread_counters_yield,
};

static int set_up(pg_recorder *recorder, const char *const *events, size_t count,
                  bool skip_unavailable, const char *call, papigen_error *error) {
    int status = pg_launch_find(&recorder->launch, call, error);
    if (status == 0) {
        status = pg_recorder_choose(recorder, events, count, skip_unavailable, call, error);
    }
    if (status == 0 && recorder->counts_process) {
        status = pg_process_open(recorder, call, error);
    }
    start_recording(recorder, false);
    return status;
}

static int create(const char *const *events, size_t events_count, bool skip_unavailable,
                  bool multiplex, bool counts_process, papigen_recorder *recorder,
                  papigen_error *error) {
    const char *call = "recorder_new";
    if (!recorder || (!events && events_count > 0)) {
        return pg_fail_null(error, call, recorder ? "events" : "recorder");
    }
    pg_recorder *made = calloc(1, sizeof *made);
    if (!made || !(made->empty_report = pg_report_new(NULL, 0, pg_simulated_model()))) {
        free(made);
        return pg_fail_memory(error, call);
    }
    made->calendar_offset_ns = pg_clock_ns(CLOCK_REALTIME) - pg_clock_ns(CLOCK_MONOTONIC);
    made->is_multiplexed = multiplex;
    made->counts_process = counts_process;
    pg_lock();
    pg_hooks_add(&hooks);
    int status = set_up(made, events, events_count, skip_unavailable, call, error);
    uint64_t handle = status == 0 ? pg_handle_new(&pg_recorders[counts_process], made) : 0;
    if (handle) {
        *recorder = handle;
    } else {
        free_recorder(made);
    }
    pg_leave();
    return handle || status != 0 ? status : pg_fail_memory(error, call);
}

int papigen_recorder_new(const char *const *events, size_t events_count, bool skip_unavailable,
                         bool multiplex, papigen_recorder *recorder, papigen_error *error) {
    return create(events, events_count, skip_unavailable, multiplex, false, recorder, error);
}

int papigen_recorder_new_process(const char *const *events, size_t events_count,
                                 bool skip_unavailable, bool multiplex, papigen_recorder *recorder,
                                 papigen_error *error) {
    return create(events, events_count, skip_unavailable, multiplex, true, recorder, error);
}

int papigen_recorder_close(papigen_recorder recorder, papigen_error *error) {
    (void)error;
    pg_lock();
    pg_recorder *closed =
        pg_handle_remove(&pg_recorders[pg_recorder_counts_process(recorder)], recorder);
    if (closed) {
        free_recorder(closed);
    }
    pg_leave();
    return 0;
}

int papigen_recorder_reset(papigen_recorder recorder, papigen_error *error) {
    pg_recorder *found;
    pg_lock();
    int status = pg_recorder_find(recorder, &found, "recorder_reset", error);
    if (status == 0) {
        start_recording(found, false);
    }
    pg_leave();
    return status;
}
