/* Counts of components other than the kernel's, taken from zeros of the core's own. */
#ifndef PG_COUNTING_QUIRKS_H
#define PG_COUNTING_QUIRKS_H

#include "counting/engine.h"

/* Under the lock: notes the component's quirk, or refuses one that has no cure. */
int pg_quirk_find(pg_counters *counters, const pg_plan *plan, const char *call,
                  papigen_error *error);

/* These stand for libpapi's calls on its running set. The first comes just after its start. */
int pg_quirk_started(pg_counters *counters);
int pg_quirk_read(pg_counters *counters, int64_t *raw);
int pg_quirk_reset(pg_counters *counters, bool was_just_read);
int pg_quirk_stop(pg_counters *counters, int64_t *raw);
/* Makes the counts read as these values from now on, or as 0 for NULL. */
int pg_quirk_rebase(pg_counters *counters, const int64_t *values);

#endif
