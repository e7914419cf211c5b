/* How much CPU time a region's own thread used, and how much the process's other threads used
 * meanwhile. A gate needs both to see that work has moved out of the counts.
 *
 * Reading them takes system calls, so a thread does it only about once in a period, which is a
 * thousand times what a reading costs, and at least 1 ms. That measures a region's first call,
 * every call that lasts a period, and a sample of the rest, each of which stands for those before
 * it.
 *
 * In a simulation, instructions stand for nanoseconds. The period stays 0 there, so that every call
 * is measured, and the recorder's own work does not depend on a clock. */
#ifndef PG_RECORDER_CPU_TIME_H
#define PG_RECORDER_CPU_TIME_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct pg_cpu_reading {
    int64_t wall_ns, own_ns, process_ns;
} pg_cpu_reading;

/* One for each thread and recorder. Zero is a new one. */
typedef struct pg_cpu_clocks {
    pg_cpu_reading latest;
    int64_t period_ns, cost_ns;
} pg_cpu_clocks;

/* One for each region on a thread. Zero is a new one. */
typedef struct pg_cpu_times {
    pg_cpu_reading start;  /* from at most a period before the open call began */
    bool is_sample;        /* the open call began with a reading of its own */
    int64_t unmeasured_ns; /* the wall time of the short calls since the last sample */
    /* For the calls that were measured or that a sample stands for. */
    _Atomic int64_t wall_ns, own_ns, other_ns;
} pg_cpu_times;

void pg_cpu_clocks_read(pg_cpu_clocks *clocks, int64_t now);
void pg_cpu_times_measure(pg_cpu_times *times, pg_cpu_clocks *clocks, int64_t call_ns, int64_t now);

static inline bool pg_cpu_times_want_sample(const pg_cpu_times *times,
                                            const pg_cpu_clocks *clocks) {
    return times->unmeasured_ns >= clocks->period_ns ||
           atomic_load_explicit(&times->wall_ns, memory_order_relaxed) == 0;
}

/* Tells whether a call that begins now must read the clocks. */
static inline bool pg_cpu_times_are_due(const pg_cpu_times *times, const pg_cpu_clocks *clocks,
                                        int64_t now) {
    return pg_cpu_times_want_sample(times, clocks) ||
           now - clocks->latest.wall_ns >= clocks->period_ns;
}

/* Returns the time, which a reading makes later than `now`. */
static inline int64_t pg_cpu_times_begin(pg_cpu_times *times, pg_cpu_clocks *clocks, int64_t now) {
    times->is_sample = pg_cpu_times_want_sample(times, clocks);
    if (pg_cpu_times_are_due(times, clocks, now)) {
        pg_cpu_clocks_read(clocks, now);
        now = clocks->latest.wall_ns;
    }
    times->start = clocks->latest;
    return now;
}

static inline void pg_cpu_times_end(pg_cpu_times *times, pg_cpu_clocks *clocks, int64_t call_ns,
                                    int64_t now) {
    if (times->is_sample || call_ns >= clocks->period_ns) {
        pg_cpu_times_measure(times, clocks, call_ns, now);
    } else {
        times->unmeasured_ns += call_ns;
    }
}

#endif
