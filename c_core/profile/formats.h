/* The forms that a named profile takes outside the process. */
#ifndef PG_PROFILE_FORMATS_H
#define PG_PROFILE_FORMATS_H

#include "base/text.h"
#include "profile/profile.h"

/* A gzipped profile.proto message. */
void pg_profile_to_pprof(const pg_profile *profile, pg_text *output);

/* Collapsed stacks, as flame graph tools read them. */
void pg_profile_to_collapsed(const pg_profile *profile, pg_text *output);

/* The saved form, which docs/profiling.md describes. */
void pg_profile_to_saved(const pg_profile *profile, pg_text *output);
/* Fills an empty profile from a saved file. Free it even on failure. */
int pg_profile_load(pg_profile *profile, const char *path, const char *call, papigen_error *error);

/* The table of top functions. A limit of 0 lists them all. */
void pg_profile_to_table(const pg_profile *profile, size_t limit, pg_text *output);

#endif
