/* Groups of events and metrics, as far as this machine can count them. They need the lock. */
#ifndef PG_SELECTION_GROUPS_H
#define PG_SELECTION_GROUPS_H

#include "base/errors.h"

/* Gives a result for papigen_free. Where PAPI does not load, all its events are left out. */
int pg_group_find(const char *name, papigen_event_group **group, const char *call,
                  papigen_error *error);
/* Fails if none of them counts. */
int pg_group_require_events(const papigen_event_group *group, const char *call,
                            papigen_error *error);
/* Turns the error for a formula's unknown term into the reason for leaving its metric out. */
void pg_explain_lacking_term(papigen_error *why);

#endif
