/* Loading libpapi. It needs the lock. */
#ifndef PG_LIBPAPI_LOADER_H
#define PG_LIBPAPI_LOADER_H

#include "base/errors.h"

/* Loads libpapi and fills pg_papi, if that is still to do. It does not initialise PAPI. */
int pg_load(const char *call, papigen_error *error);
/* Explains that the loaded libpapi is not the release that the core was built for. */
int pg_fail_release(papigen_error *error, const char *call);
/* The loaded libpapi's handle, and its real path. They are NULL and "" until it is loaded. */
void *pg_library(void);
const char *pg_library_path(void);

typedef void (*pg_function)(void);
/* As dlsym, for a function. */
pg_function pg_find_function(void *library, const char *name);
bool pg_is_in_libpapi(pg_function function);

#endif
