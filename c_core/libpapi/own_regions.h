/* PAPI's own regions, as libpapi has them. The calls need the lock, and give its status. */
#ifndef PG_LIBPAPI_OWN_REGIONS_H
#define PG_LIBPAPI_OWN_REGIONS_H

#include <stdbool.h>

/* Whether this PAPI has them. The calls may be made only if it does. */
bool pg_own_regions_exist(void);
int pg_own_region_begin(const char *region);
int pg_own_region_read(const char *region);
int pg_own_region_end(const char *region);
int pg_own_regions_stop(void);

#endif
