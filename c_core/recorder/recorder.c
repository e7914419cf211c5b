/* A recorder's life: creation, threads that come and go, fork and closing. */
#define _GNU_SOURCE
#include "recorder/recorder.h"

#include "libpapi/session.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static pg_handles recorders;

int pg_recorder_find(papigen_recorder handle, pg_recorder **recorder, const char *call,
                     papigen_error *error) {
    if ((*recorder = pg_handle_peek(&recorders, handle))) {
        return 0;
    }
    pg_fail(error, PAPI_ENOEVST, call, "Close a recorder only after its last use.",
            "the recorder is closed, or was never made");
    return PAPI_ENOEVST;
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
    }
    return track;
}

static void free_track(pg_track *track) {
    pg_meter_drop(track);
    pg_tree_free(&track->regions);
    free(track);
}

static void clear_track(pg_track *track) {
    pg_slot *slot = pg_handle_hold(&pg_meters, track->meter->guard);
    for (pg_region *region = &track->regions.root; (region = pg_tree_next(region));) {
        pg_tally *tally = (pg_tally *)region;
        tally->is_partial = tally->is_partial && tally->is_open;
        for (size_t i = 0; i < PG_FIRST_COUNT + track->recorder->figure_count; i++) {
            tally->figures[i].sum = 0;
        }
    }
    pg_handle_let_go(slot, track->meter->guard);
}

/* Empties the recorder, which from now on holds another recording. */
static void start_afresh(pg_recorder *recorder) {
    pg_track *next = recorder->tracks;
    recorder->tracks = recorder->last_track = NULL;
    for (pg_track *track; (track = next);) {
        next = track->next_of_recorder;
        if (track->meter) {
            clear_track(track);
            append_track(recorder, track);
        } else {
            free_track(track);
        }
    }
    recorder->failures = 0;
    pg_text_free(&recorder->first_failure);

    static unsigned serial;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    snprintf(recorder->source, sizeof recorder->source, "%d-%d-%u-%lld%09ld", recorder->launch.rank,
             (int)getpid(), serial++, (long long)now.tv_sec, now.tv_nsec);
}

static void free_recorder(pg_recorder *recorder) {
    while (recorder->tracks) {
        pg_track *track = recorder->tracks;
        recorder->tracks = track->next_of_recorder;
        free_track(track);
    }
    while (recorder->skipped) {
        struct pg_skipped *skipped = recorder->skipped;
        recorder->skipped = skipped->next;
        pg_text_free(&skipped->event);
        pg_text_free(&skipped->reason);
        free(skipped);
    }
    pg_text_free(&recorder->first_failure);
    free(recorder);
}

static void on_thread_exit(void) {
    pg_meter *meter = pg_own_meter;
    if (meter) {
        for (pg_track *track = meter->tracks; track; track = track->next_of_meter) {
            pg_track_cut_short(track);
        }
        pg_meter_free(meter);
        pg_own_meter = NULL;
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
    for (uint64_t handle = 0; (handle = pg_handle_next(&recorders, handle));) {
        start_afresh(pg_handle_peek(&recorders, handle));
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
    start_afresh(recorder);
    return status;
}

int papigen_recorder_new(const char *const *events, size_t events_count, bool skip_unavailable,
                         bool multiplex, papigen_recorder *recorder, papigen_error *error) {
    const char *call = "recorder_new";
    if (!recorder || (!events && events_count > 0)) {
        return pg_fail_null(error, call, recorder ? "events" : "recorder");
    }
    pg_recorder *made = calloc(1, sizeof *made);
    if (!made) {
        return pg_fail_memory(error, call);
    }
    made->is_multiplexed = multiplex;
    uint64_t handle = 0;
    int status = pg_enter(call, error);
    if (status == 0) {
        pg_hooks_add(&hooks);
        status = set_up(made, events, events_count, skip_unavailable, call, error);
        if (status == 0 && !(handle = pg_handle_new(&recorders, made))) {
            status = pg_fail_memory(error, call);
        }
        pg_leave();
    }
    if (handle) {
        *recorder = handle;
    } else {
        free_recorder(made);
    }
    return status;
}

int papigen_recorder_close(papigen_recorder recorder, papigen_error *error) {
    (void)error;
    pg_lock();
    pg_recorder *closed = pg_handle_remove(&recorders, recorder);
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
