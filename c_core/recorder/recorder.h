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

enum { PG_MAX_REGION_NAME = 1024, PG_MAX_REGIONS = 100000, PG_SOURCE_SIZE = 64 };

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
    atomic_bool is_inherited; /* it was open when the process forked */
    bool is_spoilt;           /* counters failed during the open call */
    bool has_work;            /* that the open call has added, in its work figures' starts */
    pg_figure figures[]; /* calls, wall time, then those of each event's terms in turn, then each
                            level's, then the work counts */
} pg_tally;

typedef struct pg_track {
    papigen_recorder handle;
    struct pg_recorder *recorder;
    struct pg_meter *meter; /* NULL once the thread has ended */
    struct pg_track *next_of_recorder, *next_of_meter;
    int64_t thread;
    /* Its thread's CPU time since the recording began, as far as is known, is the clock minus the
     * base. Once the thread has ended it is minus the base. */
    int cpu_clock;
    bool is_founder;
    int64_t cpu_base;
    pg_tree regions;
    pg_region *innermost; /* the root if no region is open */
    /* The parent of the outermost open region, where that was begun under another thread's. */
    pg_region *_Atomic borrowed;
    _Atomic int64_t borrowed_ns; /* the wall time of such calls */
    bool is_served;              /* the meter has its events */
    const int64_t *sources[];    /* where the meter then reads each of its terms' figures */
} pg_track;

typedef struct pg_meter_set {
    pg_counters counters;
    struct pg_meter_set *next;
    pg_plan plan;
    const pg_event *events[];
} pg_meter_set;

typedef struct pg_meter {
    uint64_t guard; /* a handle, for holding */
    pg_track *tracks;
    bool is_running;
    bool must_rest; /* it may not keep its counters while no region is open */
    pg_meter_set *sets;
    /* Why regions were last spoilt. */
    pg_trouble trouble;
    int trouble_status;
} pg_meter;

/* Where an MPI launcher has put this process. */
typedef struct pg_launch {
    bool is_launched;
    int rank;
    int size;      /* 0 if it did not say */
    char job[160]; /* the same in all ranks of a run, or empty */
} pg_launch;

typedef struct pg_recorder {
    const pg_event *events[PG_MAX_REGION_EVENTS];
    size_t event_count;
    size_t figure_count; /* of all their terms */
    size_t level_count;
    bool needs_care; /* it has a level, or a count that might fall */
    bool is_multiplexed;
    /* A report with no rows, for what all of its reports have: work counts, metrics and the events
     * that were skipped. Its work counts do not change once a region has begun. */
    pg_report *outline;
    pg_launch launch;
    /* A forked process's recording is part of its parent's, whose source and a slash come first. */
    char source[8 * PG_SOURCE_SIZE];
    size_t ancestry_size;
    uint64_t failures;
    pg_text first_failure;
    pg_track *tracks, *last_track;
    /* When the recording began. The founder is the thread that began it, until that has a track. */
    struct {
        int64_t family_cpu_ns, founder_cpu_ns;
        uint64_t founder;
        int founder_clock;
    } beginning;
    /* The CPU times of the last report. */
    struct {
        uint64_t stamp;
        int64_t counted_ns, family_ns;
    } stock;
    bool counts_process;
    struct pg_process_meter *process; /* which then takes the place of the threads' meters */
} pg_recorder;

/* How a call of a region ends. */
typedef enum pg_ending { PG_WHOLE, PG_PAUSED, PG_ABANDONED, PG_CUT_SHORT } pg_ending;

/* What a tally keeps for each level, apart from its last value. */
enum { PG_IS_SEEN, PG_LEAST, PG_MOST, PG_LEVEL_FIGURES };

static inline size_t pg_tally_first_work(const pg_recorder *recorder) {
    return PG_FIRST_COUNT + recorder->figure_count + PG_LEVEL_FIGURES * recorder->level_count;
}

static inline size_t pg_tally_figures(const pg_recorder *recorder) {
    return pg_tally_first_work(recorder) + recorder->outline->work.count;
}

extern _Thread_local pg_meter *pg_own_meter;
extern pg_handles pg_meters;

static inline bool pg_track_is_open(const pg_track *track) {
    return track->innermost->depth > 0;
}

/* The open region around an open one, or the root. */
static inline pg_region *pg_track_outer(pg_track *track, const pg_region *open) {
    bool is_outermost =
        open->parent == atomic_load_explicit(&track->borrowed, memory_order_relaxed);
    return is_outermost ? &track->regions.root : open->parent;
}

static inline pg_track *pg_meter_track(const pg_meter *meter, papigen_recorder handle) {
    pg_track *track = meter->tracks;
    while (track && track->handle != handle) {
        track = track->next_of_meter;
    }
    return track;
}

/* Marks the open regions as spoilt by a failed read, and tries to regain the counters. */
void pg_meter_recover(pg_meter *meter, pg_counters *failed, int status) __attribute__((cold));

/* For a recorder that needs care, after the read at a call's end. The first spoils the call if a
 * count fell during it, and the second notes each level. */
void pg_tally_check(pg_track *track, pg_tally *tally);
void pg_tally_note_levels(const pg_track *track, pg_tally *tally);

/* Ends the open call's work, and adds it up if the call counts. */
void pg_tally_settle_work(const pg_recorder *recorder, pg_tally *tally, bool counts);

/* Fills what the tracks' sources point to. Gives false if it could not. */
PG_QUICK bool pg_meter_read(pg_meter *meter) {
    for (pg_meter_set *set = meter->sets; set; set = set->next) {
        int status = pg_counters_read(&set->counters, set->counters.figures);
        if (__builtin_expect(status != PAPI_OK, false)) {
            pg_meter_recover(meter, &set->counters, status);
            return false;
        }
    }
    return true;
}

bool pg_recorder_counts_process(papigen_recorder handle);
/* As pg_enter, but a recorder that has no events needs no PAPI. */
int pg_recorder_enter(papigen_recorder handle, const char *call, papigen_error *error);

/* Callers often cannot check, as in a destructor or a deferred call, so the report tells too. */
int pg_recorder_fail(papigen_recorder handle, const papigen_error *why, papigen_error *error);

/* A region to begin, and the path under which it goes if its caller has no region open. */
typedef struct pg_place {
    const char *name;
    const char *const *under;
    size_t depth;
} pg_place;

/* The rest needs the lock. */

/* recorder.c */
int pg_recorder_find(papigen_recorder handle, pg_recorder **recorder, const char *call,
                     papigen_error *error);
/* Finds or makes the calling thread's track. Gives NULL when out of memory. */
pg_track *pg_recorder_track(pg_recorder *recorder, papigen_recorder handle);

/* setup.c */
int pg_recorder_choose(pg_recorder *recorder, const char *const *events, size_t count,
                       bool skip_unavailable, const char *call, papigen_error *error);

/* launch.c */
/* A name that tells a new recording from every other. */
void pg_name_source(char source[PG_SOURCE_SIZE], int rank);
/* Makes the report one of this process. */
void pg_launch_report(pg_report *report, const pg_launch *launch, const char *source);
int pg_launch_find(pg_launch *launch, const char *call, papigen_error *error);

/* coverage.c: what the report must say about the work that was not counted. */
void pg_coverage_begin(pg_recorder *recorder);
/* On the track's thread. */
void pg_coverage_enter(pg_track *track);
void pg_coverage_leave(pg_track *track);
void pg_coverage_note(pg_recorder *recorder, pg_text *lines);

/* process.c: regions that count the whole process. Regions nest within a caller, which is a
 * thread's serial, or a number with PG_LIGHT_CALLER for a goroutine or a virtual thread. */
#define PG_LIGHT_CALLER (UINT64_C(1) << 63)
int pg_process_open(pg_recorder *recorder, const char *call, papigen_error *error);
void pg_process_free(pg_recorder *recorder);
/* The caller's innermost open region, or else that of the only caller that has any, or NULL. */
pg_tally *pg_process_innermost(pg_recorder *recorder, uint64_t caller);
int pg_process_begin(pg_recorder *recorder, uint64_t caller, const pg_place *place,
                     const char *call, papigen_error *error);
/* With no name, it ends all of the caller's regions. */
int pg_process_end(pg_recorder *recorder, uint64_t caller, const char *name, pg_ending how,
                   const char *call, papigen_error *error);
void pg_process_after_fork(pg_recorder *recorder);
/* Whether regions were open at once, with neither inside the other. */
bool pg_process_has_overlap(const pg_recorder *recorder);
void pg_process_forget_overlap(pg_recorder *recorder);

/* names.c */
/* Finds or adds the region. The parent itself is that region if it has the name. */
int pg_track_region(pg_track *track, pg_region *parent, const char *name, pg_tally **tally,
                    const char *call, papigen_error *error);
/* Likewise for a caller whose innermost open region, or the root, is `open`. */
int pg_track_place(pg_track *track, pg_region *open, const pg_place *place, pg_tally **tally,
                   const char *call, papigen_error *error);
/* `innermost` is NULL if no region is open. */
int pg_fail_mismatch(const char *name, const char *innermost, const char *call,
                     papigen_error *error);

/* meter.c */
bool pg_share_a_set(const pg_event *one, const pg_event *other);
/* Gives the calling thread's meter, or NULL when out of memory. */
pg_meter *pg_meter_own(void);
/* Makes the calling thread's meter count the track's events. */
int pg_meter_serve(pg_meter *meter, pg_track *track, const char *call, papigen_error *error);
/* Stops the calling thread's counters if no region is open on it. */
void pg_meter_yield(void);
/* Likewise releases them, if it may not keep them. */
void pg_meter_rest(void);
/* Releases them whatever is open, and keeps the tracks. */
void pg_meter_release(pg_meter *meter);
/* On any thread. The meter gives back its counters with its last track. */
void pg_meter_drop(pg_track *track);
void pg_meter_free(pg_meter *meter);

/* regions.c */
/* Ends the calling thread's open regions as partial. */
void pg_track_cut_short(pg_track *track);
/* In a forked child: the open regions stay open, with nothing counted so far. */
void pg_track_restart(pg_track *track);

#endif
