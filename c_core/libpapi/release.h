/* Finding out which release the loaded libpapi is. It needs the lock. */
#ifndef PG_LIBPAPI_RELEASE_H
#define PG_LIBPAPI_RELEASE_H

#include "base/errors.h"

/* Initialises libpapi, and adopts its release's adapter unless the build has that release's header.
 */
int pg_release_initialise(const char *call, papigen_error *error);
/* On a registered thread: fails if libpapi's records are not as its release has them. */
int pg_release_check(const char *call, papigen_error *error);

#endif
