#define _GNU_SOURCE
#include "sampler/cadence.h"

#include <sched.h>

/* Waking costs little at a longer period, and another thread's sample could wait for all of it. */
enum { LONGEST_PERIOD_NS = 4000000, ENOUGH_ON_BEAT = 2 };
enum { FIRST_LOOK_NS = 15000, SECOND_LOOK_NS = 100000 };

void pg_cadence_note(pg_cadence *cadence, int64_t sample_time, int sample_cpu) {
    int64_t gap = sample_time - cadence->latest;
    /* On the thread's own CPU, our timer would have it in the kernel just as its sample fell due,
     * and the sample would be dropped. */
    if (sample_cpu == sched_getcpu() || gap < cadence->period / 2 || gap > 2 * cadence->period) {
        cadence->on_beat = 0;
    } else if (cadence->on_beat < ENOUGH_ON_BEAT) {
        cadence->on_beat++;
    }
    cadence->latest = sample_time;
}

int64_t pg_cadence_next_look(const pg_cadence *cadence, int64_t now) {
    int64_t due = cadence->latest + cadence->period;
    if (cadence->period == 0 || cadence->period > LONGEST_PERIOD_NS ||
        cadence->on_beat < ENOUGH_ON_BEAT || now >= due + SECOND_LOOK_NS ||
        now < cadence->latest /* as in a time namespace */) {
        return INT64_MAX;
    }
    return due + (now < due + FIRST_LOOK_NS ? FIRST_LOOK_NS : SECOND_LOOK_NS);
}
