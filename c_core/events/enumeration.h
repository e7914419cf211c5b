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

enum {
    PG_PRESET_CATEGORIES = PAPI_PRESET_BIT_MSC | PAPI_PRESET_BIT_INS | PAPI_PRESET_BIT_IDL |
                           PAPI_PRESET_BIT_BR | PAPI_PRESET_BIT_CND | PAPI_PRESET_BIT_MEM |
                           PAPI_PRESET_BIT_CACH | PAPI_PRESET_BIT_L1 | PAPI_PRESET_BIT_L2 |
                           PAPI_PRESET_BIT_L3 | PAPI_PRESET_BIT_TLB | PAPI_PRESET_BIT_FP
};

/* It accepts NULL, and adds nothing for it. */
void pg_list_append(pg_event_list *list, const pg_event *event);
/* Whether the modifier chooses among presets, in the PAPI in use. */
bool pg_is_preset_modifier(int modifier);
/* Those of one component, or with -1 of all. */
void pg_list_presets(pg_event_list *list, int modifier, int component);
void pg_list_user_events(pg_event_list *list);
void pg_list_natives(pg_event_list *list, int component);
/* A native event's unit masks, or whatever else the modifier chooses. */
void pg_list_variants(pg_event_list *list, const pg_event *event, int modifier);
/* The presets and the user-defined events, then the native events of each component that is on. */
void pg_list_all_events(pg_event_list *list);

#endif
