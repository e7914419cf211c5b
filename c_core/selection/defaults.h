/* What is counted when the user names no event. It needs the lock. */
#ifndef PG_SELECTION_DEFAULTS_H
#define PG_SELECTION_DEFAULTS_H

#include "events/events.h"

/* A few events that count together here. Fails with the reason if nothing does. */
enum { PG_MAX_DEFAULT_EVENTS = 6 };
int pg_default_events(const pg_event *events[PG_MAX_DEFAULT_EVENTS], size_t *count,
                      const char *call, papigen_error *error);

#endif
