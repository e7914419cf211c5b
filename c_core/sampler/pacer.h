/* Lets a clock's samples gather in the kernel's buffer, so that one signal collects a batch. A
 * signal costs more than the sample does, and the kernel sends one for every sample or for none. So
 * the sampled clock sends none, and the pacer's slower copies of it send them instead. */
#ifndef PG_SAMPLER_PACER_H
#define PG_SAMPLER_PACER_H

#include "sampler/ring.h"

enum { PG_PACER_CLOCKS = 2 };

/* All zero while it is closed. */
typedef struct pg_pacer {
    int clocks[PG_PACER_CLOCKS]; /* descriptors */
    size_t count;
    int sampled_descriptor;
    const pg_ring *ring; /* the sampled clock's */
} pg_pacer;

/* Under the lock, just after starting a set of one clock. Each of the pacer's clocks starts when it
 * is refreshed. False if they cannot be had, and then each sample goes on sending a signal. */
bool pg_pacer_open(pg_pacer *pacer, int sampled_descriptor, int signal);
/* Safe in a signal handler. */
bool pg_pacer_has(const pg_pacer *pacer, int descriptor);
/* From any thread. Ends its signals, even if a child holds a copy of it, and closes it. */
void pg_pacer_stop(pg_pacer *pacer);
/* For a forked child, where stopping would stop the parent's. */
void pg_pacer_close(pg_pacer *pacer);

#endif
