/* libpapi's own event sets, by their numbers. Those that give an int give libpapi's status. */
#ifndef PG_LIBPAPI_OWN_SETS_H
#define PG_LIBPAPI_OWN_SETS_H

#include "libpapi/generated/shim.h"

typedef struct pg_set_options {
    int component, domain, granularity;
    bool multiplex, inherit;
    int64_t attach; /* a kernel thread ID, or 0 */
    int cpu;        /* or -1 */
} pg_set_options;

/* These need the lock. */

int pg_own_set_create(int *number, const char *call, papigen_error *error);
/* Before any event is added. On failure, `option` names the one that libpapi refused. */
int pg_own_set_configure(int number, const pg_set_options *options, const char **option);
int pg_own_set_add(int number, int code);
int pg_own_set_start(int number);
int pg_own_set_write(int number, int component, const int64_t *values, size_t count);
/* Stops it first, if it runs. */
void pg_own_set_destroy(int number, bool is_running);

/* These do not. */

int pg_own_set_reset(int number);
static inline int pg_own_set_read(int number, int64_t *values) {
    return pg_papi.PAPI_read(number, (long long *)values);
}
/* If it fails, libpapi takes the set for a running one still. */
static inline int pg_own_set_stop(int number, int64_t *values) {
    return pg_papi.PAPI_stop(number, (long long *)values);
}

#endif
