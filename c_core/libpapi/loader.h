/* Loading libpapi. It needs the lock. */
#ifndef PG_LIBPAPI_LOADER_H
#define PG_LIBPAPI_LOADER_H

#include "base/errors.h"

/* Loads libpapi and fills pg_papi, if that is still to do. It does not initialise PAPI. */
int pg_load(const char *call, papigen_error *error);
/* Whether the build has the header or an adapter for the release with that PAPI_VER_CURRENT. */
bool pg_serves(int version);
/* Those releases, as in "6.0, 7.0 or 7.1". */
const char *pg_served_releases(void);
/* The version in the name of libpapi's file, or 0. */
int pg_library_named_version(void);
/* Explains that the loaded libpapi is of no such release, or differs from it in `misfit`. */
int pg_fail_release(papigen_error *error, const char *call, const char *misfit);
/* The loaded libpapi's handle, and its real path. They are NULL and "" until it is loaded. */
void *pg_library(void);
const char *pg_library_path(void);

typedef void (*pg_function)(void);
/* As dlsym, for a function. */
pg_function pg_find_function(void *library, const char *name);

#endif
