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

#endif
