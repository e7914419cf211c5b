/* The ranks of a launch that a merged profile lacks. */
#ifndef PG_PROFILE_RANKS_H
#define PG_PROFILE_RANKS_H

#include "profile/profile.h"

/* Warns of them, in place of what its parts said: what one lacked, another may have. */
void pg_profile_count_ranks(pg_profile *profile);

#endif
