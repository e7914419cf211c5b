/* What the generated calls need from the layers above, which pass it in. */
#ifndef PG_LIBPAPI_LOOKUPS_H
#define PG_LIBPAPI_LOOKUPS_H

#include "papigen.h"

/* Both are called under the lock. */
typedef struct pg_lookups {
    int (*event_code)(const char *event, int *code, const char *call, papigen_error *error);
    /* libpapi's own number for a set. */
    int (*set_number)(papigen_set set, int *number, const char *call, papigen_error *error);
} pg_lookups;

/* Generated: a function that takes one of libpapi's own sets and is bound here, or NULL. */
const char *pg_shim_set_method(void);

#endif
