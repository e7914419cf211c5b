/* What libpapi knows of events, by their codes. All of it needs the lock. */
#ifndef PG_LIBPAPI_CATALOGUE_H
#define PG_LIBPAPI_CATALOGUE_H

#include "papigen.h"

bool pg_catalogue_find(const char *name, int *code);
/* The event's component, or a negative number. */
int pg_catalogue_component(int code);
/* Whether this CPU's table defines a preset. That does not show that it counts. */
bool pg_catalogue_defines(int preset);
/* Gives a record to release with papigen_free, or NULL. */
papigen_event_info *pg_catalogue_describe(int code);
/* Each moves `code` on, or gives false at the end. */
bool pg_catalogue_next_preset(int *code);
bool pg_catalogue_next(int *code, int modifier, int component);

#endif
