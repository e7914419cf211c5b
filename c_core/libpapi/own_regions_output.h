/* Where and when libpapi writes the results of its own regions. It tells nobody of a failure, so
 * this looks for one. All of it needs the lock. */
#ifndef PG_LIBPAPI_OWN_REGIONS_OUTPUT_H
#define PG_LIBPAPI_OWN_REGIONS_OUTPUT_H

#include "base/errors.h"

/* Before the first region: fails unless results could be written, and takes over libpapi's exit
 * handler until pg_own_output_settle, which follows the attempt to begin. */
int pg_own_output_prepare(const char *call, papigen_error *error);
void pg_own_output_settle(void);
/* Fails, with no harm done, if writing now is bound to fail. */
int pg_own_output_check(const char *call, papigen_error *error);
/* It can be done once, with no region open. */
int pg_own_output_write(const char *call, papigen_error *error);
/* Whether libpapi will write at exit by itself, because its handler could not be taken over. */
bool pg_own_output_is_libpapis(void);

#endif
