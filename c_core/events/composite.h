/* Events that the core puts together from others. It needs the lock. */
#ifndef PG_EVENTS_COMPOSITE_H
#define PG_EVENTS_COMPOSITE_H

#include "events/events.h"

/* Gives the event the native terms of its parts, and one formula over those. `formula` is over the
 * parts, or NULL for just the first. Gives false if the result would be too large. */
bool pg_compose(pg_event *event, const pg_event *const *parts, const pg_formula *formula);
/* A record to release with papigen_free, or NULL. */
papigen_event_info *pg_describe_composite(const pg_event *event);

#endif
