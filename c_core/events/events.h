/* The event that a name or a code means, found once for each. All of it needs the lock. */
#ifndef PG_EVENTS_EVENTS_H
#define PG_EVENTS_EVENTS_H

#include "events/spelling.h"

/* There is one for each name, and it lasts for ever, in forked children too. So compare pointers,
 * and read all but counted_code with no lock. */
typedef struct pg_event {
    const char *name; /* as PAPI spells it */
    int code;         /* the code that users see */
    /* What libpapi is given, as to PAPI_sprofil. It differs for a preset on an unknown CPU, and
     * for an event that happens only in the kernel. */
    int counted_code;
    const char *counted_name;
    int component;
    bool is_float;       /* its 64 bits are a double */
    bool is_kernel_only; /* it would always be 0 in the user domain */
    /* libpapi lists it, but cannot count it as it stands: most often it lacks a unit mask. */
    bool is_incomplete;
} pg_event;

/* The event with exactly this name, or NULL. */
const pg_event *pg_event_named(const char *name);
int pg_event_find_code(int code, const pg_event **event, const char *call, papigen_error *error);

/* libpapi's code for the event just now. It changes when events are enumerated. */
int pg_event_current_code(const pg_event *event);
/* Brings counted_code up to date. Building counters does it. */
void pg_event_refresh(const pg_event *event);

/* What libpapi knows of the event, to release with papigen_free, or NULL. */
papigen_event_info *pg_event_info(const pg_event *event);

/* Gives the caller the names of the events, to release with papigen_free. */
int pg_give_names(const pg_event *const *events, size_t count, const char ***names,
                  size_t *names_count, const char *call, papigen_error *error);

#endif
