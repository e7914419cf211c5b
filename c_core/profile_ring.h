/* The kernel's buffer of samples. When a user has run out of locked memory libpapi fails to map
 * it, reports success, and then crashes at the first sample or on stopping. */
#ifndef PG_PROFILE_RING_H
#define PG_PROFILE_RING_H

#include "errors.h"

/* Under the lock, around the calls that set up and start sampling. In between, a buffer that cannot
 * be mapped is replaced by an empty one, so that the set can be taken down. */
void pg_ring_watch(void);
/* Fails if that happened. */
int pg_ring_check(const char *call, papigen_error *error);

#endif
