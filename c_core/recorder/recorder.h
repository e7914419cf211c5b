/* Named regions. A recorder has a track for each thread that has used it. A thread has one meter,
 * whose running counters serve all of its tracks.
 *
 * A thread changes its meter and its tracks under the lock, or while it holds its meter, which no
 * other thread needs for counting. Others change them only with both, and read them under the lock:
 * a tally's sums by its sequence number, so that a report never makes a thread wait. */
#ifndef PG_RECORDER_RECORDER_H
#define PG_RECORDER_RECORDER_H

#include "base/handles.h"
#include "counting/counters.h"
#include "report/report.h"

enum { PG_MAX_REGION_NAME = 1024, PG_MAX_REGIONS = 100000, PG_MAX_METER_SETS = 16 };

typedef struct pg_figure {
    int64_t start; /* the reading at which the open call began */
    _Atomic int64_t sum;
} pg_figure;

/* One region on one thread. Its place in the tree is its path, so it is open at most once. */
typedef struct pg_tally {
    pg_region region;
    uint64_t repeats;     /* open calls that came straight from the region itself */
    atomic_uint sequence; /* odd while the rest changes */
    atomic_bool is_open, is_partial;
    pg_figure figures[];
} pg_tally;

typedef struct pg_track {
    papigen_recorder handle;
    struct pg_recorder *recorder;
    struct pg_meter *meter; /* NULL once the thread has ended */
    struct pg_track *next_of_recorder, *next_of_meter;
    int64_t thread;
    pg_tree regions;
    pg_region *innermost; /* the root if no region is open */
    bool is_served;       /* the meter has its events, at these places */
    uint8_t places[PG_MAX_REGION_EVENTS];
} pg_track;

typedef struct pg_meter {
    uint64_t guard; /* a handle, for holding */
    pg_track *tracks;
    bool is_running;
    size_t set_count;
    struct pg_meter_set {
        pg_counters counters;
        size_t first_place;
    } sets[PG_MAX_METER_SETS];
    int64_t readings[PG_MAX_REGION_EVENTS];
} pg_meter;

/* Where an MPI launcher has put this process. */
typedef struct pg_launch {
    bool is_launched;
    int rank;
    int size; /* 0 if it did not say */
} pg_launch;

typedef struct pg_recorder {
    const pg_event *events[PG_MAX_REGION_EVENTS];
    size_t event_count;
    bool is_multiplexed;
    struct pg_skipped {
        struct pg_skipped *next;
        pg_text event, reason;
    } *skipped;
    pg_launch launch;
    char source[64]; /* tells this recording from every other */
    uint64_t failures;
    pg_text first_failure;
    pg_track *tracks, *last_track;
} pg_recorder;

extern _Thread_local pg_meter *pg_own_meter;
extern pg_handles pg_meters;

static inline bool pg_track_is_open(const pg_track *track) {
    return track->innermost->depth > 0;
}

static inline pg_track *pg_meter_track(const pg_meter *meter, papigen_recorder handle) {
    pg_track *track = meter->tracks;
    while (track && track->handle != handle) {
        track = track->next_of_meter;
    }
    return track;
}

/* Fills `readings`, and gives libpapi's status. */
static inline int pg_meter_read(pg_meter *meter) {
    int status = PAPI_OK;
    for (size_t i = 0; i < meter->set_count && status == PAPI_OK; i++) {
        struct pg_meter_set *set = &meter->sets[i];
        status = pg_counters_read(&set->counters, &meter->readings[set->first_place]);
    }
    return status;
}

/* The rest needs the lock. */

/* recorder.c */
int pg_recorder_find(papigen_recorder handle, pg_recorder **recorder, const char *call,
                     papigen_error *error);
/* Finds or makes the calling thread's track. Gives NULL when out of memory. */
pg_track *pg_recorder_track(pg_recorder *recorder, papigen_recorder handle);

/* setup.c */
int pg_recorder_choose(pg_recorder *recorder, const char *const *events, size_t count,
                       bool skip_unavailable, const char *call, papigen_error *error);
int pg_launch_find(pg_launch *launch, const char *call, papigen_error *error);

/* meter.c */
/* Gives the calling thread's meter, or NULL when out of memory. */
pg_meter *pg_meter_own(void);
/* Makes the calling thread's meter count the track's events. */
int pg_meter_serve(pg_meter *meter, pg_track *track, const char *call, papigen_error *error);
/* Stops the calling thread's counters if no region is open on it. */
void pg_meter_yield(void);
/* On any thread. The meter gives back its counters with its last track. */
void pg_meter_drop(pg_track *track);
void pg_meter_free(pg_meter *meter);

/* regions.c */
/* Ends the calling thread's open regions as partial. */
void pg_track_cut_short(pg_track *track);
/* In a forked child: the open regions stay open, with nothing counted so far. */
void pg_track_restart(pg_track *track);

#endif
