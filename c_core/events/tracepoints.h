/* The kernel's tracepoints, from tracefs. libpfm looks for them only under debugfs. */
#ifndef PG_EVENTS_TRACEPOINTS_H
#define PG_EVENTS_TRACEPOINTS_H

#include "libpapi/encoding.h"

/* Encodes a name such as perf::SCHED:sched_switch:u=0. Gives 0, or ENOENT if there is no such
 * tracepoint, or EACCES if this user may not look, or ENODEV if tracefs is not mounted. */
int pg_tracepoint_encode(const char *name, pg_encoding *encoding);

#endif
