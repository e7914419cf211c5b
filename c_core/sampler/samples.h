/* All that one profiler has sampled, and how the kernel's records become part of it. */
#ifndef PG_SAMPLER_SAMPLES_H
#define PG_SAMPLER_SAMPLES_H

#include "sampler/buffers.h"
#include "sampler/setup.h"
#include "sampler/spaces.h"

/* What became of one event's samples. */
typedef struct pg_tally {
    uint64_t count;    /* of the event itself */
    uint64_t read;     /* from the buffers */
    uint64_t unkept;   /* of those, for want of room */
    uint64_t lost;     /* because a buffer was full */
    uint64_t counters; /* how many counted anything; each leaves part of a period unsampled */
    /* For an event of one kind of core: the CPU time in which it was sampled, and was not. */
    uint64_t sampled_ns, elsewhere_ns;
} pg_tally;

/* It is the collector's while any of its streams runs, and otherwise its profiler's. */
typedef struct pg_samples {
    const pg_sampling_setup *setup;
    pg_profile profile; /* with a series for each event, and no names for native code */
    pg_spaces spaces;
    pg_tally tallies[PG_MAX_SAMPLED_EVENTS];
    uint64_t new_threads; /* of its process, which inherited their counters */
} pg_samples;

/* Under the collector's lock. Reads the buffers as far as they have caught up, the oldest record
 * first. They are by event, and each event has `places` of them. */
void pg_samples_read(pg_samples *samples, pg_buffer *buffers, size_t places);

/* Fills an empty profile with the samples and their names, those that are missing included. */
int pg_samples_name(pg_samples *samples, pg_profile *copy, const char *call, papigen_error *error);
void pg_samples_free(pg_samples *samples);

#endif
