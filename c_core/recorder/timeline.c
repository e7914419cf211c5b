#include "recorder/timeline.h"

#include "base/simulation.h"

#include <sched.h>
#include <stdlib.h>

/* Calls come in order, so an interval can only touch the last one. Returns the new count. */
static unsigned append(pg_timeline *timeline, unsigned count, int64_t begin, int64_t end) {
    if (begin == end) {
        return count;
    }
    if (count == 0 || timeline->intervals[count - 1].end != begin) {
        atomic_store_explicit(&timeline->intervals[count++].begin, begin, memory_order_release);
    }
    atomic_store_explicit(&timeline->intervals[count - 1].end, end, memory_order_release);
    return count;
}

static void double_step(pg_timeline *timeline) {
    unsigned kept = 0;
    for (unsigned i = 0; i < timeline->count; i++) {
        kept = append(timeline, kept, pg_on_grid(timeline->intervals[i].begin, 1),
                      pg_on_grid(timeline->intervals[i].end, 1));
    }
    timeline->count = kept;
    timeline->shift++;
}

void pg_timeline_store(pg_timeline *timeline, int64_t begin_ns, int64_t end_ns) {
    pg_hide_from_simulator(); /* because this work depends on the times */
    timeline->sequence++;
    while (timeline->count == PG_MAX_INTERVALS) {
        double_step(timeline);
    }
    timeline->count = append(timeline, timeline->count, pg_on_grid(begin_ns, timeline->shift),
                             pg_on_grid(end_ns, timeline->shift));
    timeline->sequence++;
    pg_show_to_simulator();
}

static bool make_room(pg_calls *calls, size_t more) {
    if (calls->count + more > calls->capacity) {
        size_t capacity = 2 * (calls->count + more);
        struct pg_interval *grown = realloc(calls->intervals, capacity * sizeof *grown);
        if (!grown) {
            return false;
        }
        calls->intervals = grown;
        calls->capacity = capacity;
    }
    return true;
}

bool pg_calls_add(pg_calls *calls, int64_t begin_ns, int64_t end_ns) {
    if (!make_room(calls, 1)) {
        return false;
    }
    calls->intervals[calls->count++] = (struct pg_interval){begin_ns, end_ns};
    calls->wall_ns += end_ns - begin_ns;
    return true;
}

bool pg_calls_add_timeline(pg_calls *calls, const pg_timeline *timeline) {
    if (!make_room(calls, PG_MAX_INTERVALS)) {
        return false;
    }
    for (;; sched_yield()) {
        unsigned sequence = timeline->sequence, shift = timeline->shift, count = timeline->count;
        for (unsigned i = 0; i < count; i++) {
            calls->intervals[calls->count + i] =
                (struct pg_interval){(int64_t)((uint64_t)timeline->intervals[i].begin << shift),
                                     (int64_t)((uint64_t)timeline->intervals[i].end << shift)};
        }
        if (sequence % 2 == 0 && sequence == timeline->sequence) {
            calls->count += count;
            calls->shift = shift > calls->shift ? shift : calls->shift;
            calls->wall_ns += timeline->wall_ns;
            return true;
        }
    }
}

static int compare_begins(const void *left, const void *right) {
    int64_t one = ((const struct pg_interval *)left)->begin_ns;
    int64_t other = ((const struct pg_interval *)right)->begin_ns;
    return (one > other) - (one < other);
}

int64_t pg_calls_overlap_ns(pg_calls *calls) {
    if (calls->count == 0) {
        return 0;
    }
    qsort(calls->intervals, calls->count, sizeof *calls->intervals, compare_begins);
    int64_t all = 0, repeated = 0, reached = INT64_MIN;
    for (size_t i = 0; i < calls->count; i++) {
        int64_t begin = pg_on_grid(calls->intervals[i].begin_ns, calls->shift);
        int64_t end = pg_on_grid(calls->intervals[i].end_ns, calls->shift);
        all += end - begin;
        repeated += reached > begin ? (reached < end ? reached : end) - begin : 0;
        reached = end > reached ? end : reached;
    }
    /* The grid tells only what share overlaps, and the exact wall time gives the scale. */
    return all ? (int64_t) __extension__((__int128)calls->wall_ns * repeated / all) : 0;
}

void pg_timeline_set(pg_timeline *timeline, const pg_calls *calls, int64_t wall_ns) {
    timeline->count = 0;
    timeline->shift = calls->shift;
    timeline->wall_ns = wall_ns;
    int64_t reached_ns = INT64_MIN;
    for (const struct pg_interval *each = calls->intervals; each < calls->intervals + calls->count;
         each++) {
        if (each->end_ns > reached_ns) {
            pg_timeline_store(timeline, each->begin_ns > reached_ns ? each->begin_ns : reached_ns,
                              each->end_ns);
            reached_ns = each->end_ns;
        }
    }
}
