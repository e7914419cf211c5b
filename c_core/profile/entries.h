/* A named profile's samples, added up by module, function or line. */
#ifndef PG_PROFILE_ENTRIES_H
#define PG_PROFILE_ENTRIES_H

#include "base/text.h"
#include "profile/profile.h"

typedef enum pg_detail { PG_BY_MODULE, PG_BY_FUNCTION, PG_BY_LINE } pg_detail;

/* Fills an empty profile with the same samples in less detail. Gives false when out of memory. Free
 * it either way. */
bool pg_profile_summarise(pg_profile *summary, const pg_profile *profile, pg_detail detail);

/* The samples in a frame itself, and those in it or in anything that it called. */
typedef struct pg_share {
    const pg_frame *frame;
    const char *module;
    int64_t own, cumulative;
    int64_t possible; /* more that may be under it, because their stacks are missing or not whole */
} pg_share;

/* Gives a list to free, with the most own samples first, or NULL when out of memory. */
pg_share *pg_profile_shares(const pg_profile *summary, pg_id series, size_t *count);

/* Each gives a result for papigen_free. Entries are in the order of the events, and within each the
 * most first. */
int pg_profile_entries(const pg_profile *profile, pg_detail detail, papigen_profile_entry **entries,
                       size_t *count, const char *call, papigen_error *error);
int pg_profile_call_tree(const pg_profile *profile, papigen_profile_call **calls, size_t *count,
                         const char *call, papigen_error *error);

/* Adds the function's name, or else in brackets what is known of it. */
void pg_add_frame_name(pg_text *text, const pg_profile *profile, const pg_frame *frame);

/* What outputs call the samples of which nothing is known. */
#define PG_UNATTRIBUTED "[unattributed]"

#endif
