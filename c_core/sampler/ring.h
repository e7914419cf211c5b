/* The kernel's buffer of samples. When a user has run out of locked memory libpapi fails to map
 * it, reports success, and then crashes at the first sample or on stopping. */
#ifndef PG_SAMPLER_RING_H
#define PG_SAMPLER_RING_H

#include "base/errors.h"

#include <linux/perf_event.h>

typedef struct perf_event_mmap_page pg_ring;

/* Under the lock, around the calls that set up and start sampling. In between, a buffer that cannot
 * be mapped is replaced by an empty one, so that the set can be taken down. */
void pg_ring_watch(void);
/* Fails if that happened. */
int pg_ring_check(const char *call, papigen_error *error);
/* Under the lock: the latest buffer since the watch began, or NULL. It lasts as long as its set. */
const pg_ring *pg_ring_last_mapped(void);
/* Whether the kernel may have had no room for a sample. Safe in a signal handler. */
bool pg_ring_is_full(const pg_ring *ring);

#endif
