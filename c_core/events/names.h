/* From the text that a user typed to an event. It needs the lock. */
#ifndef PG_EVENTS_NAMES_H
#define PG_EVENTS_NAMES_H

#include "events/events.h"

/* Finds an event by a name as people type it, or by a code. That does not show that it counts. */
int pg_event_find(const char *text, const pg_event **event, const char *call, papigen_error *error);
int pg_event_code(const char *event, int *code, const char *call, papigen_error *error);

#endif
