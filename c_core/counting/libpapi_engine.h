/* Counts the kernel's events with a libpapi event set. The component engine builds on these
 * functions too. */
#ifndef PG_COUNTING_LIBPAPI_ENGINE_H
#define PG_COUNTING_LIBPAPI_ENGINE_H

#include "counting/engine.h"

/* Any engine that uses libpapi has this at the start of its state. */
typedef struct pg_libpapi_state {
    int number; /* libpapi's event set, or PAPI_NULL */
} pg_libpapi_state;

static inline pg_libpapi_state *pg_libpapi(const pg_counters *counters) {
    return counters->state;
}

/* Refuses a plan that libpapi is known to count wrongly. It needs the lock. */
int pg_libpapi_check(const pg_plan *plan, const char *call, papigen_error *error);
int pg_libpapi_open(pg_counters *counters, const pg_plan *plan, pg_refusal *refusal,
                    const char *call, papigen_error *error);
void pg_libpapi_close(pg_counters *counters, bool is_inherited);
int pg_libpapi_start(pg_counters *counters, const char *call, papigen_error *error);
/* Returns libpapi's status and values, without checking them. */
int pg_libpapi_stop(pg_counters *counters, int64_t *raw);

#endif
