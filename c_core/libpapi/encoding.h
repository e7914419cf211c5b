/* A native event as the kernel wants it, from the libpfm that libpapi uses. It needs the lock. */
#ifndef PG_LIBPAPI_ENCODING_H
#define PG_LIBPAPI_ENCODING_H

#include <linux/perf_event.h>
#include <stdbool.h>

typedef struct pg_encoding {
    struct perf_event_attr request; /* for user and kernel code, unless the name says otherwise */
    int cpu;                        /* from a :cpu= qualifier, or -1 */
} pg_encoding;

/* Whether libpapi's libpfm can be reached. */
bool pg_can_encode(void);
bool pg_encode(const char *name, pg_encoding *encoding);

#endif
