/* Spares a busy Python thread the waking of the collector, which in a virtual machine can cost it
 * ten times as much as the sample.
 *
 * While a clock's samples keep the beat, the collector does not listen to their buffer, and comes
 * by its own timer just after each is due. It listens again as soon as one fails to come. */
#ifndef PG_SAMPLER_CADENCE_H
#define PG_SAMPLER_CADENCE_H

#include <stdint.h>

typedef struct pg_cadence {
    int64_t period; /* 0 if samples have no beat, or do not wake the collector */
    int64_t latest; /* when the latest sample came */
    unsigned on_beat;
} pg_cadence;

/* On the thread that reads the buffer. */
void pg_cadence_note(pg_cadence *cadence, int64_t sample_time, int sample_cpu);
/* Gives when to look for the next sample, or INT64_MAX to be woken by it. */
int64_t pg_cadence_next_look(const pg_cadence *cadence, int64_t now);

#endif
