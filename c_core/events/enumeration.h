/* Walking libpapi's events. It needs the lock. */
#ifndef PG_EVENTS_ENUMERATION_H
#define PG_EVENTS_ENUMERATION_H

#include "events/events.h"

/* Zero it first, and free its events afterwards. */
typedef struct pg_event_list {
    const pg_event **events;
    size_t count, capacity;
    bool is_incomplete; /* for lack of memory */
} pg_event_list;

/* The presets, then the native events of each component that is on. */
void pg_list_all_events(pg_event_list *list);

#endif
