/* Each event's kind and unit, which libpapi does not tell. It needs the lock. */
#ifndef PG_EVENTS_KINDS_H
#define PG_EVENTS_KINDS_H

#include "base/text.h"
#include "events/events.h"

/* Sets the kind of an event whose other facts are known. */
void pg_learn_kind(pg_event *event);
/* Takes =instant or =delta off the name, in any case. Gives that ending, or NULL. */
const char *pg_take_kind_ending(char *name);
/* The event as that ending asks for it, or NULL when out of memory. */
const pg_event *pg_event_with_ending(const pg_event *event, const char *ending);
void pg_add_unit(pg_text *text, const pg_event *event);

#endif
