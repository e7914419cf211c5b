/* The real names that are nearest to a mistyped one. */
#ifndef PG_EVENTS_SUGGESTIONS_H
#define PG_EVENTS_SUGGESTIONS_H

#include "base/errors.h"

/* Under the lock: fails for a name that is no event's, and offers the nearest that are. */
int pg_fail_unknown_event(const char *name, const char *call, papigen_error *error);

#endif
