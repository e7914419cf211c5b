/* The kernel's generic events, in plain words. */
#ifndef PG_EVENTS_GENERIC_H
#define PG_EVENTS_GENERIC_H

#include "base/text.h"
#include "events/events.h"

/* Adds nothing, and gives false, for any other event. */
bool pg_describe_generic(const pg_event *event, pg_text *description);
/* What one of a CPU event's counts is, or NULL if it is just an occurrence. */
const char *pg_generic_unit(const pg_event *event);

#endif
