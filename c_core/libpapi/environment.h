/* The environment as libpapi sees it during the core's calls. It needs the lock. */
#ifndef PG_LIBPAPI_ENVIRONMENT_H
#define PG_LIBPAPI_ENVIRONMENT_H

#include "base/errors.h"

typedef enum pg_variable { PG_PAPI_EVENTS, PG_PAPI_USER_EVENTS_FILE, PG_VARIABLES } pg_variable;

/* Has libpapi see a copy of `value`, or for NULL nothing. The process's environment stays. */
int pg_environment_override(pg_variable variable, const char *value, const char *call,
                            papigen_error *error);

#endif
