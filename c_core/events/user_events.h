/* The events of PAPI_USER_EVENTS_FILE. All of it needs the lock. */
#ifndef PG_EVENTS_USER_EVENTS_H
#define PG_EVENTS_USER_EVENTS_H

#include "base/text.h"
#include "events/events.h"

typedef int (*pg_event_finder)(const char *text, const pg_event **event, const char *call,
                               papigen_error *error);

/* Makes the events, the first time. `find` gives what their definitions name. */
void pg_user_events_prepare(pg_event_finder find);
/* Gives a NULL event if none has that name, and fails if its definition is faulty. */
int pg_user_event_named(const char *name, const pg_event **event, const char *call,
                        papigen_error *error);
/* For a name that is no event's: fails if the file may be the reason, and otherwise gives 0. */
int pg_user_events_explain(const char *name, const char *call, papigen_error *error);
/* Gives the next sound event from *place on, which starts at 0, or NULL. */
const pg_event *pg_next_user_event(size_t *place);
/* The doctor's section, if there is a file. */
void pg_user_events_report(pg_text *out);

#endif
