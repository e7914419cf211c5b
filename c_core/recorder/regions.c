/* Beginning and ending regions. For a region that the thread has seen, each is one read of the
 * counters and one of the clock, with no allocation and no lock that threads share. */
#define _GNU_SOURCE
#include "recorder/recorder.h"

#include "base/clocks.h"
#include "libpapi/session.h"

#include <string.h>

/* What the quick way came to. After all but the first, the lock is needed to go on. */
typedef enum outcome { DONE, NOT_READY, UNCOUNTED, MUST_REST } outcome;

static bool is_innermost(const pg_track *track, const char *name) {
    return pg_track_is_open(track) && strcmp(track->innermost->name, name) == 0;
}

static bool is_counting(const pg_track *track) {
    return track->is_served && track->meter->is_running;
}

/* Gives NULL for a path that the thread has not seen. As in recursion, a name straight after itself
 * is the same region. */
static pg_region *find_under(pg_track *track, const pg_place *place) {
    pg_region *region = &track->regions.root;
    for (size_t i = 0; region && i <= place->depth; i++) {
        const char *name = i == place->depth ? place->name : place->under ? place->under[i] : NULL;
        if (!name || region->depth == 0 || strcmp(region->name, name) != 0) {
            region = name ? pg_tree_find(&track->regions, region, name) : NULL;
        }
    }
    return region;
}

/* The clock is read outside the counters' two reads, which keeps it out of the counts. */
PG_QUICK outcome open_region(pg_track *track, const pg_place *place) {
    if (!is_counting(track)) {
        return NOT_READY;
    }
    if (is_innermost(track, place->name)) {
        ((pg_tally *)track->innermost)->repeats++;
        return DONE;
    }
    bool borrows = place->depth > 0 && !pg_track_is_open(track);
    pg_tally *tally =
        (pg_tally *)(borrows ? find_under(track, place)
                             : pg_tree_find(&track->regions, track->innermost, place->name));
    if (!tally) {
        return NOT_READY;
    }
    tally->figures[PG_WALL].start = pg_clock_ns(CLOCK_MONOTONIC);
    if (!pg_meter_read(track->meter)) {
        return UNCOUNTED;
    }
    for (size_t i = 0, count = track->recorder->figure_count; i < count; i++) {
        tally->figures[PG_FIRST_COUNT + i].start = *track->sources[i];
    }
    tally->is_spoilt = false;
    atomic_store_explicit(&tally->is_open, true, memory_order_release);
    track->innermost = &tally->region;
    if (borrows && tally->region.depth > 1) {
        atomic_store_explicit(&track->borrowed, tally->region.parent, memory_order_relaxed);
    }
    return DONE;
}

/* Only one thread writes, so this needs no atomic addition. */
static void add_to(pg_figure *figure, int64_t amount) {
    int64_t sum = atomic_load_explicit(&figure->sum, memory_order_relaxed);
    atomic_store_explicit(&figure->sum, sum + amount, memory_order_release);
}

PG_QUICK void add_call(const pg_track *track, pg_tally *tally, int64_t now) {
    bool has_readings = is_counting(track);
    add_to(&tally->figures[PG_WALL], now - tally->figures[PG_WALL].start);
    for (size_t i = 0, count = track->recorder->figure_count; i < count; i++) {
        pg_figure *figure = &tally->figures[PG_FIRST_COUNT + i];
        /* Without counters, the start holds minus what was counted before they were lost. */
        add_to(figure, (has_readings ? *track->sources[i] : 0) - figure->start);
    }
    if (__builtin_expect(track->recorder->needs_care, false) && has_readings) {
        pg_tally_note_levels(track, tally);
    }
}

/* The region ends even if the read fails, so that those around it can end too. */
PG_QUICK outcome close_innermost(pg_track *track, pg_ending how) {
    pg_tally *tally = (pg_tally *)track->innermost;
    bool is_outermost_call = tally->repeats == 0;
    if (is_outermost_call && is_counting(track) && pg_meter_read(track->meter) &&
        __builtin_expect(track->recorder->needs_care, false)) {
        pg_tally_check(track, tally);
    }
    int64_t now = is_outermost_call ? pg_clock_ns(CLOCK_MONOTONIC) : 0;
    bool is_uncounted = is_outermost_call && tally->is_spoilt;
    how = is_uncounted ? PG_ABANDONED : how;

    unsigned sequence = atomic_load_explicit(&tally->sequence, memory_order_relaxed);
    atomic_store_explicit(&tally->sequence, sequence + 1, memory_order_relaxed);
    add_to(&tally->figures[PG_CALLS], how == PG_WHOLE || how == PG_CUT_SHORT);
    if (how == PG_ABANDONED || how == PG_CUT_SHORT) {
        tally->is_partial = true;
    }
    if (is_outermost_call) {
        if (how != PG_ABANDONED) {
            add_call(track, tally, now);
        }
        if (tally->has_work) {
            pg_tally_settle_work(track->recorder, tally, how != PG_ABANDONED);
        }
        atomic_store_explicit(&tally->is_open, false, memory_order_release);
        track->innermost = pg_track_outer(track, &tally->region);
        if (track->innermost != tally->region.parent) {
            track->borrowed_ns += now - tally->figures[PG_WALL].start;
            atomic_store_explicit(&track->borrowed, NULL, memory_order_relaxed);
        }
    } else {
        tally->repeats--;
    }
    atomic_store_explicit(&tally->sequence, sequence + 2, memory_order_release);
    return is_uncounted ? UNCOUNTED : DONE;
}

void pg_track_cut_short(pg_track *track) {
    while (pg_track_is_open(track)) {
        close_innermost(track, PG_CUT_SHORT);
    }
}

void pg_track_restart(pg_track *track) {
    for (pg_region *open = track->innermost; open->depth > 0; open = pg_track_outer(track, open)) {
        pg_tally *tally = (pg_tally *)open;
        tally->is_partial = tally->is_inherited = true;
        pg_tally_settle_work(track->recorder, tally, false);
        tally->figures[PG_WALL].start = pg_clock_ns(CLOCK_MONOTONIC);
        for (size_t i = 0; i < track->recorder->figure_count; i++) {
            tally->figures[PG_FIRST_COUNT + i].start = 0;
        }
    }
}

/* Under the lock: does whatever made open_region give NOT_READY. */
static int prepare(papigen_recorder handle, const pg_place *place, const char *call,
                   papigen_error *error) {
    pg_recorder *recorder;
    int status = pg_recorder_find(handle, &recorder, call, error);
    if (status != 0) {
        return status;
    }
    pg_track *track = pg_recorder_track(recorder, handle);
    if (!track) {
        return pg_fail_memory(error, call);
    }
    pg_tally *tally;
    status = pg_track_place(track, track->innermost, place, &tally, call, error);
    return status != 0 ? status : pg_meter_serve(track->meter, track, call, error);
}

/* Under the lock. */
static int explain_mismatch(papigen_recorder handle, const char *name, const char *call,
                            papigen_error *error) {
    pg_recorder *recorder;
    int status = pg_recorder_find(handle, &recorder, call, error);
    if (status != 0 || !name) {
        return status != 0 ? status : pg_fail_null(error, call, "name");
    }
    const pg_track *track = pg_own_meter ? pg_meter_track(pg_own_meter, handle) : NULL;
    bool is_open = track && pg_track_is_open(track);
    return pg_fail_mismatch(name, is_open ? track->innermost->name : NULL, call, error);
}

/* Begins a region of a recorder that counts the process, or given an ending ends one. */
static int mark_in_process(papigen_recorder handle, uint64_t caller, const pg_place *place,
                           const pg_ending *how, papigen_error *error) {
    const char *call = how ? "recorder_end" : "recorder_begin";
    papigen_error why;
    pg_recorder *recorder;
    int status = pg_recorder_enter(handle, call, &why);
    if (status == 0) {
        status = pg_recorder_find(handle, &recorder, call, &why);
        if (status == 0 && !recorder->process) {
            status = pg_fail(&why, PAPI_EINVAL, call, "Begin and end its regions on their thread.",
                             "the recorder does not count the process");
        } else if (status == 0) {
            status = !place->name ? pg_fail_null(&why, call, "name")
                     : how        ? pg_process_end(recorder, caller, place->name, *how, call, &why)
                                  : pg_process_begin(recorder, caller, place, call, &why);
        }
        pg_leave();
    }
    return status == 0 ? 0 : pg_recorder_fail(handle, &why, error);
}

int papigen_recorder_begin_for(papigen_recorder recorder, int64_t caller, const char *name,
                               papigen_error *error) {
    return mark_in_process(recorder, (uint64_t)caller | PG_LIGHT_CALLER, &(pg_place){.name = name},
                           NULL, error);
}

int papigen_recorder_begin_under_for(papigen_recorder recorder, int64_t caller,
                                     const char *const *parent, size_t parent_count,
                                     const char *name, papigen_error *error) {
    return mark_in_process(recorder, (uint64_t)caller | PG_LIGHT_CALLER,
                           &(pg_place){name, parent, parent_count}, NULL, error);
}

int papigen_recorder_end_for(papigen_recorder recorder, int64_t caller, const char *name,
                             papigen_error *error) {
    return mark_in_process(recorder, (uint64_t)caller | PG_LIGHT_CALLER, &(pg_place){.name = name},
                           &(pg_ending){PG_WHOLE}, error);
}

PG_QUICK outcome try_begin(papigen_recorder handle, const pg_place *place) {
    pg_meter *meter = pg_own_meter;
    if (!meter || !place->name) {
        return NOT_READY;
    }
    pg_slot *slot = pg_handle_hold(&pg_meters, meter->guard);
    pg_track *track = pg_meter_track(meter, handle);
    outcome status = track ? open_region(track, place) : NOT_READY;
    pg_handle_let_go(slot, meter->guard);
    return status;
}

static void rest(void) {
    pg_lock();
    pg_meter_rest();
    pg_leave();
}

static void explain_trouble(const char *call, papigen_error *why) {
    pg_fail_trouble(&pg_own_meter->trouble, pg_own_meter->trouble_status, call, why);
}

/* Counters that were lost before the region began are no loss to it, so it has a second try. */
__attribute__((noinline)) static int begin_slowly(papigen_recorder handle, pg_place place,
                                                  papigen_error *error) {
    if (pg_recorder_counts_process(handle)) {
        return mark_in_process(handle, pg_thread_serial(), &place, NULL, error);
    }
    const char *call = "recorder_begin";
    papigen_error why;
    outcome result = NOT_READY;
    int status = 0;
    while (result == NOT_READY && (status = pg_recorder_enter(handle, call, &why)) == 0) {
        status = prepare(handle, &place, call, &why);
        pg_leave();
        result = status == 0 ? try_begin(handle, &place) : UNCOUNTED;
    }
    if (result == DONE) {
        return 0;
    }
    if (status == 0) {
        explain_trouble(call, &why);
    }
    rest();
    return pg_recorder_fail(handle, &why, error);
}

PG_INLINED int papigen_recorder_begin(papigen_recorder recorder, const char *name,
                                      papigen_error *error) {
    const pg_place place = {.name = name};
    return try_begin(recorder, &place) == DONE ? 0 : begin_slowly(recorder, place, error);
}

int papigen_recorder_begin_under(papigen_recorder recorder, const char *const *parent,
                                 size_t parent_count, const char *name, papigen_error *error) {
    const pg_place place = {name, parent, parent_count};
    return try_begin(recorder, &place) == DONE ? 0 : begin_slowly(recorder, place, error);
}

__attribute__((noinline)) static int end_slowly(papigen_recorder handle, const char *name,
                                                pg_ending how, outcome result,
                                                papigen_error *error) {
    if (pg_recorder_counts_process(handle)) {
        return mark_in_process(handle, pg_thread_serial(), &(pg_place){.name = name}, &how, error);
    }
    const char *call = "recorder_end";
    papigen_error why;
    rest();
    if (result == MUST_REST) {
        return 0;
    }
    if (result == NOT_READY) {
        pg_lock();
        explain_mismatch(handle, name, call, &why);
        pg_leave();
    } else {
        explain_trouble(call, &why);
    }
    return pg_recorder_fail(handle, &why, error);
}

PG_QUICK int end(papigen_recorder handle, const char *name, pg_ending how, papigen_error *error) {
    pg_meter *meter = pg_own_meter;
    outcome result = NOT_READY;
    if (meter && name) {
        pg_slot *slot = pg_handle_hold(&pg_meters, meter->guard);
        pg_track *track = pg_meter_track(meter, handle);
        if (track && is_innermost(track, name)) {
            result = close_innermost(track, how);
        }
        if (result == DONE && meter->must_rest && !pg_track_is_open(track)) {
            result = MUST_REST;
        }
        pg_handle_let_go(slot, meter->guard);
    }
    return result == DONE ? 0 : end_slowly(handle, name, how, result, error);
}

PG_INLINED int papigen_recorder_end(papigen_recorder recorder, const char *name,
                                    papigen_error *error) {
    return end(recorder, name, PG_WHOLE, error);
}

int papigen_recorder_pause(papigen_recorder recorder, const char *name, papigen_error *error) {
    return end(recorder, name, PG_PAUSED, error);
}

int papigen_recorder_abandon(papigen_recorder recorder, const char *name, papigen_error *error) {
    return end(recorder, name, PG_ABANDONED, error);
}
