#define _GNU_SOURCE
#include "recorder/cpu_time.h"

#include "base/clocks.h"
#include "base/simulation.h"

enum { SHORTEST_PERIOD_NS = 1000000, LONGEST_PERIOD_NS = 100000000, COSTS_IN_PERIOD = 1000 };

/* The kernel adds a running thread's time to the process's only at a tick, so a very short call can
 * seem to hold a whole tick of another's. Such a sample may stand for this many CPUs at most. */
enum { MOST_CPUS_IN_SAMPLE = 2 };

static int64_t clamp(int64_t value, int64_t least, int64_t most) {
    return value < least ? least : value > most ? most : value;
}

void pg_cpu_clocks_read(pg_cpu_clocks *clocks, int64_t now) {
    if (pg_is_simulated()) {
        pg_instructions so_far = pg_simulated_instructions(0);
        clocks->latest = (pg_cpu_reading){now, so_far.of_thread, so_far.of_process};
        return;
    }
    /* The process's clock adds up every thread, so its cost varies. This thread's is read after it,
     * so that the difference does not hold the reading's own time. */
    clocks->latest.process_ns = pg_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    clocks->latest.own_ns = pg_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    clocks->latest.wall_ns = pg_clock_ns(CLOCK_MONOTONIC);
    /* One reading may have been interrupted, so the lesser of the last two costs is taken. */
    int64_t cost_ns = clocks->latest.wall_ns - now;
    clocks->period_ns = clamp(COSTS_IN_PERIOD * clamp(cost_ns, 0, clocks->cost_ns),
                              SHORTEST_PERIOD_NS, LONGEST_PERIOD_NS);
    clocks->cost_ns = cost_ns;
}

void pg_cpu_times_measure(pg_cpu_times *times, pg_cpu_clocks *clocks, int64_t call_ns,
                          int64_t now) {
    pg_cpu_clocks_read(clocks, now);
    int64_t span_ns = clamp(clocks->latest.wall_ns - times->start.wall_ns, 1, INT64_MAX);
    int64_t own_ns = clocks->latest.own_ns - times->start.own_ns;
    int64_t other_ns = clocks->latest.process_ns - times->start.process_ns - own_ns;
    if (pg_is_simulated()) {
        times->wall_ns += call_ns;
        times->own_ns += clamp(own_ns, 0, INT64_MAX);
        times->other_ns += clamp(other_ns, 0, INT64_MAX);
        return;
    }
    double own_cpus = (double)clamp(own_ns, 0, span_ns) / (double)span_ns;
    double other_cpus = (double)clamp(other_ns, 0, INT64_MAX) / (double)span_ns;
    int64_t earlier_ns = times->is_sample ? times->unmeasured_ns : 0;
    double earlier_cpus = other_cpus < MOST_CPUS_IN_SAMPLE ? other_cpus : MOST_CPUS_IN_SAMPLE;
    times->unmeasured_ns -= earlier_ns;
    times->wall_ns += call_ns + earlier_ns;
    times->own_ns += (int64_t)(own_cpus * (double)(call_ns + earlier_ns));
    times->other_ns += (int64_t)(other_cpus * (double)call_ns + earlier_cpus * (double)earlier_ns);
}
