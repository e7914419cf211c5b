/* When a region was open on one thread. The timelines of all threads give its elapsed time, so
 * threads share nothing while they record.
 *
 * A timeline holds the calls as intervals, exactly until it is full. From then on it rounds them to
 * a grid, whose step doubles whenever it fills again. A call between two points of the grid is
 * dropped, so the grid samples the calls at instants that are the same for every thread. */
#ifndef PG_RECORDER_TIMELINE_H
#define PG_RECORDER_TIMELINE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PG_MAX_INTERVALS = 256 };

/* One thread writes it, and any may copy it. Zero is an empty one. */
typedef struct pg_timeline {
    atomic_uint sequence;    /* odd while the intervals are being changed */
    atomic_uint shift;       /* the grid's step is 2 to this power, in nanoseconds */
    atomic_uint count;       /* of intervals */
    _Atomic int64_t wall_ns; /* of all the calls that were added */
    struct {
        _Atomic int64_t begin, end; /* in steps */
    } intervals[PG_MAX_INTERVALS];
} pg_timeline;

/* Rounding up, which gives the same in one go as by halving repeatedly. */
static inline int64_t pg_on_grid(int64_t time, unsigned shift) {
    return -(-time >> shift);
}

void pg_timeline_store(pg_timeline *timeline, int64_t begin_ns, int64_t end_ns);

static inline void pg_timeline_add(pg_timeline *timeline, int64_t begin_ns, int64_t end_ns) {
    int64_t wall_ns = atomic_load_explicit(&timeline->wall_ns, memory_order_relaxed);
    atomic_store_explicit(&timeline->wall_ns, wall_ns + end_ns - begin_ns, memory_order_relaxed);
    unsigned shift = atomic_load_explicit(&timeline->shift, memory_order_relaxed);
    if (pg_on_grid(begin_ns, shift) != pg_on_grid(end_ns, shift)) {
        pg_timeline_store(timeline, begin_ns, end_ns);
    }
}

/* The calls of one region on several threads. Zero is empty. Free its `intervals`. */
typedef struct pg_calls {
    struct pg_interval {
        int64_t begin_ns, end_ns;
    } *intervals;
    size_t count, capacity;
    unsigned shift; /* the coarsest of the timelines' */
    int64_t wall_ns;
} pg_calls;

/* Both return false when out of memory. */
bool pg_calls_add(pg_calls *calls, int64_t begin_ns, int64_t end_ns);
bool pg_calls_add_timeline(pg_calls *calls, const pg_timeline *timeline);
/* How much of their wall time is counted more than once, because calls ran at the same time. It is
 * exact if `shift` is 0. */
int64_t pg_calls_overlap_ns(pg_calls *calls);
/* Fills a timeline with the times at which any of the calls was open. They must be in order, as
 * pg_calls_overlap_ns leaves them. */
void pg_timeline_set(pg_timeline *timeline, const pg_calls *calls, int64_t wall_ns);

#endif
