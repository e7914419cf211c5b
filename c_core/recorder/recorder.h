/* A recorder measures named regions, and has a call tree for each thread that has used it.
 * This file has its data, and finds it by its handle. */
#ifndef PG_RECORDER_RECORDER_H
#define PG_RECORDER_RECORDER_H

#include "base/handles.h"
#include "events/events.h"
#include "recorder/launch.h"

typedef struct pg_recorder {
    const pg_event *events[PG_MAX_REGION_EVENTS];
    size_t event_count;
    size_t raw_count; /* how many raw values all of the events have together */
    size_t gauge_count;
    bool needs_checks; /* it has a gauge, or a count that might decrease */
    bool is_multiplexed;
    /* Holds what all of its reports have in common: work counts, metrics and the events that were
     * skipped. The work counts do not change once a region has begun. */
    pg_report *empty_report;
    pg_launch launch;
    /* The recording's name. A forked child's recording of the process is part of its parent's, so
     * it starts with the parent's name and a slash. */
    char source[8 * PG_SOURCE_SIZE];
    size_t parent_source_size;
    uint64_t failures;
    pg_text first_failure;
    struct pg_call_tree *trees, *last_tree;
    atomic_bool has_threads;    /* it has had more than one call tree */
    int64_t calendar_offset_ns; /* from the monotonic clock to the calendar's */
    /* PAPI's domain masks that its counters have had: their union, and their intersection. */
    int domain_of_any, domain_of_all;
    /* The CPU times when the recording began. */
    struct {
        int64_t family_cpu_ns, creator_cpu_ns;
        uint64_t creator; /* the thread that began it, or 0 once that thread has a call tree */
        int creator_clock;
    } beginning;
    /* The times that the last report gave. */
    struct {
        uint64_t version;
        int64_t counted_ns, family_ns, taken_ns;
    } last_report;
    bool counts_process;
    struct pg_process_counters *process; /* used instead of each thread's counters, or NULL */
    struct pg_timed_calls *timed;        /* NULL until a call has been timed and not counted */
    size_t ended_count;                  /* of the threads that have ended in this recording */
    struct pg_call_tree *ended;          /* the sum of those that have no tree, or NULL */
} pg_recorder;

/* The second table has the recorders that count the process, so a handle shows its scope without
 * the lock. */
extern pg_handles pg_recorders[2];

static inline void pg_recorder_note_domain(pg_recorder *recorder, int domain) {
    recorder->domain_of_all = recorder->domain_of_any ? recorder->domain_of_all & domain : domain;
    recorder->domain_of_any |= domain;
}

bool pg_recorder_counts_process(papigen_recorder handle);
/* It needs the lock. */
int pg_recorder_find(papigen_recorder handle, pg_recorder **recorder, const char *call,
                     papigen_error *error);
/* Works like pg_enter, but does not start PAPI for a recorder that has no events. */
int pg_recorder_enter(papigen_recorder handle, const char *call, papigen_error *error);
/* Returns the error, and also saves it for the report, because a destructor or a deferred call
 * often cannot check for errors. */
int pg_recorder_fail(papigen_recorder handle, const papigen_error *why, papigen_error *error);

#endif
