/* What is counted for a preset or a user-defined event. It needs the lock. */
#ifndef PG_EVENTS_TERMS_H
#define PG_EVENTS_TERMS_H

#include "events/events.h"

/* Gives the event its terms and formula, where those are known. `find` gives a native event. */
void pg_find_terms(pg_event *event, const pg_event *(*find)(const char *name));
/* The formula of a table's entry, to free, or NULL. `how` is a word such as DERIVED_ADD. */
pg_formula *pg_formula_of(const char *how, const char *postfix, size_t term_count);

#endif
