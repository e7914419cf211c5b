/* Which events a listing has. */
#ifndef PG_SYSTEM_LISTING_H
#define PG_SYSTEM_LISTING_H

#include <stdbool.h>

/* Whether the name contains the pattern, or matches it if it has * or ?, in any case. */
bool pg_name_matches(const char *name, const char *pattern);

#endif
