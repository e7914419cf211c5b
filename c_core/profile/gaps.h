/* Time that has no samples. It is kept as numbers, which add up, and put in words only for output.
 */
#ifndef PG_PROFILE_GAPS_H
#define PG_PROFILE_GAPS_H

#include "profile/profile.h"

/* Adds the warning of each event that has a gap with a cause. Such a profile is not for saving. */
void pg_profile_explain_gaps(pg_profile *profile);

#endif
