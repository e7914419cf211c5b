/* The text of event names, apart from what they mean. */
#ifndef PG_EVENTS_SPELLING_H
#define PG_EVENTS_SPELLING_H

#include "events/events.h"

/* Room for a name, a prefix and a few qualifiers. */
enum { PG_NAME_SIZE = PG_MAX_EVENT_NAME + 64 };

/* Trims the text, or refuses what no event can be called. */
int pg_trim_name(const char *text, char name[PG_NAME_SIZE], const char *call, papigen_error *error);
/* Whether the name is a number. One that no code can have becomes 0. */
bool pg_parse_code(const char *name, int *code);
/* Whether a CPU event's name asks the kernel for overflow signals. */
bool pg_has_sampling_qualifier(const char *name);
/* Rewrites a CPU event's name in the case and with the qualifiers that libpapi understands. */
int pg_respell(char name[PG_NAME_SIZE], const char *call, papigen_error *error);
/* The name after any component and PMU. */
const char *pg_without_prefix(const char *name);

/* Under the lock: fails for a name that is no event's, and offers the nearest that are. */
int pg_fail_unknown_event(const char *name, const char *call, papigen_error *error);

#endif
