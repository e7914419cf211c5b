/* Spares a busy Python thread the waking of the collector, which in a virtual machine costs it
 * twice as much as the sample.
 *
 * Such a thread's clock has two counters, of which one runs. The loud one wakes the collector at
 * each sample. While samples keep the beat the quiet one takes over, and the collector comes by its
 * own timer just after each is due. */
#ifndef PG_SAMPLER_CADENCE_H
#define PG_SAMPLER_CADENCE_H

#include "sampler/buffers.h"

/* Zero is a source that has no such pair. */
typedef struct pg_cadence {
    const pg_buffer *buffer;
    int loud, quiet; /* descriptors */
    int64_t period;
    int64_t beat; /* when the latest sample came, or the counters were changed */
    unsigned on_beat;
    bool is_quiet, has_just_changed;
} pg_cadence;

/* For a run, which begins with the loud counter. */
void pg_cadence_reset(pg_cadence *cadence);
/* Under the collector's lock, after the buffer has been read. Gives when to read it next, or
 * INT64_MAX if it will wake the collector. */
int64_t pg_cadence_follow(pg_cadence *cadence, int64_t now);

#endif
