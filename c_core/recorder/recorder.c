/* A recorder's life: creation, threads that come and go, fork and closing. */
#define _GNU_SOURCE
#include "recorder/recorder.h"

#include "libpapi/session.h"

#include <stdlib.h>

/* By whether they count the process, so that a handle tells that with no lock. */
static pg_handles recorders[2];

bool pg_recorder_counts_process(papigen_recorder handle) {
    return pg_handle_peek(&recorders[true], handle);
}

static pg_handles *table_of(papigen_recorder handle) {
    return &recorders[pg_recorder_counts_process(handle)];
}

int papigen_recorder_counts_process(papigen_recorder recorder, bool *counts_process,
                                    papigen_error *error) {
    const char *call = "recorder_counts_process";
    PG_REQUIRE(counts_process);
    *counts_process = pg_recorder_counts_process(recorder);
    return 0;
}

int pg_recorder_find(papigen_recorder handle, pg_recorder **recorder, const char *call,
                     papigen_error *error) {
    if ((*recorder = pg_handle_peek(table_of(handle), handle))) {
        return 0;
    }
    pg_fail(error, PAPI_ENOEVST, call, "Close a recorder only after its last use.",
            "the recorder is closed, or was never made");
    return PAPI_ENOEVST;
}

int pg_recorder_enter(papigen_recorder handle, const char *call, papigen_error *error) {
    pg_lock();
    const pg_recorder *recorder = pg_handle_peek(table_of(handle), handle);
    int status = recorder && recorder->event_count > 0 ? pg_ready(call, error)
                 : pg_thread_watch()                   ? 0
                                                       : pg_fail_memory(error, call);
    if (status != 0) {
        pg_leave();
    }
    return status;
}

int pg_recorder_fail(papigen_recorder handle, const papigen_error *why, papigen_error *error) {
    pg_recorder *recorder;
    pg_lock();
    if (pg_recorder_find(handle, &recorder, "", NULL) == 0 && recorder->failures++ == 0) {
        pg_text_add(&recorder->first_failure, why->message);
    }
    pg_leave();
    if (error) {
        *error = *why;
    }
    return why->code;
}

static void append_track(pg_recorder *recorder, pg_track *track) {
    track->next_of_recorder = NULL;
    *(recorder->last_track ? &recorder->last_track->next_of_recorder : &recorder->tracks) = track;
    recorder->last_track = track;
}

pg_track *pg_recorder_track(pg_recorder *recorder, papigen_recorder handle) {
    pg_meter *meter = pg_meter_own();
    pg_track *track = meter ? pg_meter_track(meter, handle) : NULL;
    size_t size = sizeof *track + recorder->figure_count * sizeof *track->sources;
    if (meter && !track && (track = calloc(1, size))) {
        track->handle = handle;
        track->recorder = recorder;
        track->meter = meter;
        track->thread = pg_thread_tid();
        track->innermost = &track->regions.root;
        track->next_of_meter = meter->tracks;
        meter->tracks = track;
        append_track(recorder, track);
        pg_coverage_enter(track);
    }
    return track;
}

static void free_track(pg_track *track) {
    pg_meter_drop(track);
    pg_tree_free(&track->regions);
    free(track);
}

static void clear_track(pg_track *track) {
    pg_slot *slot = track->meter ? pg_handle_hold(&pg_meters, track->meter->guard) : NULL;
    for (pg_region *region = &track->regions.root; (region = pg_tree_next(region));) {
        pg_tally *tally = (pg_tally *)region;
        tally->is_partial = tally->is_partial && tally->is_open;
        for (size_t i = 0; i < pg_tally_figures(track->recorder); i++) {
            tally->figures[i].sum = 0;
        }
    }
    track->borrowed_ns = 0;
    if (slot) {
        pg_handle_let_go(slot, track->meter->guard);
    }
}

/* Empties the recorder, which from now on holds another recording. */
static void start_afresh(pg_recorder *recorder) {
    pg_track *next = recorder->tracks;
    recorder->tracks = recorder->last_track = NULL;
    for (pg_track *track; (track = next);) {
        next = track->next_of_recorder;
        if (track->meter || recorder->process) {
            clear_track(track);
            append_track(recorder, track);
        } else {
            free_track(track);
        }
    }
    if (recorder->process) {
        pg_process_forget_overlap(recorder);
    }
    pg_coverage_begin(recorder);
    recorder->failures = 0;
    pg_text_free(&recorder->first_failure);
    size_t at = recorder->ancestry_size + PG_SOURCE_SIZE <= sizeof recorder->source
                    ? recorder->ancestry_size
                    : (size_t)(strchr(recorder->source, '/') + 1 - recorder->source);
    if (at > 0) {
        recorder->source[at - 1] = '/';
    }
    pg_name_source(&recorder->source[at], recorder->launch.rank);
}

static void free_recorder(pg_recorder *recorder) {
    pg_process_free(recorder);
    while (recorder->tracks) {
        pg_track *track = recorder->tracks;
        recorder->tracks = track->next_of_recorder;
        free_track(track);
    }
    pg_report_free(recorder->outline);
    pg_text_free(&recorder->first_failure);
    free(recorder);
}

static void on_thread_exit(void) {
    pg_meter *meter = pg_own_meter;
    if (meter) {
        for (pg_track *track = meter->tracks; track; track = track->next_of_meter) {
            pg_track_cut_short(track);
            pg_coverage_leave(track);
        }
        pg_meter_free(meter);
        pg_own_meter = NULL;
    }
    for (uint64_t handle = 0; (handle = pg_handle_next(&recorders[true], handle));) {
        pg_process_end(pg_handle_peek(&recorders[true], handle), pg_thread_serial(), NULL,
                       PG_CUT_SHORT, "", NULL);
    }
}

/* The parent reports what happened before the fork, so the child must not report it again. */
static void after_fork(void) {
    for (uint64_t guard = 0; (guard = pg_handle_next(&pg_meters, guard));) {
        pg_meter *meter = pg_handle_peek(&pg_meters, guard);
        if (meter != pg_own_meter) {
            pg_meter_free(meter);
            continue;
        }
        pg_meter_release(meter);
        for (pg_track *track = meter->tracks; track; track = track->next_of_meter) {
            track->thread = pg_thread_tid();
            pg_track_restart(track);
        }
    }
    for (pg_handles *table = recorders; table < recorders + 2; table++) {
        for (uint64_t handle = 0; (handle = pg_handle_next(table, handle));) {
            pg_recorder *recorder = pg_handle_peek(table, handle);
            if (recorder->process) {
                pg_process_after_fork(recorder);
                recorder->ancestry_size = strlen(recorder->source) + 1;
            }
            start_afresh(recorder);
        }
    }
}

static pg_hooks hooks = {
    .thread_exit = on_thread_exit,
    .after_fork = after_fork,
    .yield_counters = pg_meter_yield,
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
    start_afresh(recorder);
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
    if (!made || !(made->outline = pg_report_new(NULL, 0))) {
        free(made);
        return pg_fail_memory(error, call);
    }
    made->is_multiplexed = multiplex;
    made->counts_process = counts_process;
    pg_lock();
    pg_hooks_add(&hooks);
    int status = set_up(made, events, events_count, skip_unavailable, call, error);
    uint64_t handle = status == 0 ? pg_handle_new(&recorders[counts_process], made) : 0;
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
    pg_recorder *closed = pg_handle_remove(table_of(recorder), recorder);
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
        start_afresh(found);
    }
    pg_leave();
    return status;
}
