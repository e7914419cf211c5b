/* The thread that empties the kernel's buffers, so that sampled threads run none of our code.
 *
 * It has a lock of its own, which is taken after the core's, because that one can be held for
 * longer than a buffer lasts. */
#ifndef PG_SAMPLER_COLLECTOR_H
#define PG_SAMPLER_COLLECTOR_H

#include "sampler/samples.h"

/* Buffers to be read, as pg_samples_read takes them. */
typedef struct pg_source {
    pg_samples *samples;
    pg_buffer *buffers;
    size_t places;
    bool is_added, is_leaving;
    struct pg_source *next;
} pg_source;

/* These need the core's lock. */

/* In pairs: the thread exists while it is held. Gives 0 or an errno. */
int pg_collector_hold(void);
void pg_collector_release(void);
/* The kernel's ID for the thread. */
int pg_collector_thread(void);
/* Has it wake when this buffer's descriptor says so. Gives 0 or an errno. */
int pg_collector_watch(int descriptor);
/* In a forked child, before all holds are released. */
void pg_collector_after_fork(void);

void pg_collector_lock(void);
void pg_collector_unlock(void);
/* Under both locks. Removing a source first reads what it has left. */
void pg_collector_add(pg_source *source);
void pg_collector_remove(pg_source *source);
/* Has the collector's thread read and remove a source that gets no more samples, in its next round.
 * That spares a stop most of its time. */
void pg_collector_remove_soon(pg_source *source);

/* Reads every buffer now, on this thread, which must not have the collector's lock. */
void pg_collect(void);

/* Before the first hold, and without the core's lock, for which a fork may be waiting. */
void pg_collector_prepare(void);

#endif
