/* A named profile's samples, added up by module, function or line. */
#ifndef PG_PROFILE_ENTRIES_H
#define PG_PROFILE_ENTRIES_H

#include "profile/profile.h"

typedef enum pg_detail { PG_BY_MODULE, PG_BY_FUNCTION, PG_BY_LINE } pg_detail;

/* Gives a result for papigen_free, in the order of the events, and within each the most first. */
int pg_profile_entries(const pg_profile *profile, pg_detail detail, papigen_profile_entry **entries,
                       size_t *count, const char *call, papigen_error *error);

/* What tables and pprof call the samples that no module holds. */
#define PG_UNATTRIBUTED "[unattributed]"

#endif
