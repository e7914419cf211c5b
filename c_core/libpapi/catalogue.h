/* What libpapi knows of events, by their codes. All of it needs the lock. */
#ifndef PG_LIBPAPI_CATALOGUE_H
#define PG_LIBPAPI_CATALOGUE_H

#include "papigen.h"

/* Native codes from here up are the core's own, for CPU events that libpapi does not know. */
enum { PG_FIRST_OWN_CODE = 0x7f000000 };

/* Once, after loading. */
void pg_catalogue_prepare(void);
/* The clock rate that libpapi's formulas use. */
double pg_catalogue_hertz(void);
bool pg_catalogue_find(const char *name, int *code);
/* The event's component, or a negative number. */
int pg_catalogue_component(int code);
/* Gives a record to release with papigen_free, or NULL. */
papigen_event_info *pg_catalogue_describe(int code);
/* Each moves `code` on, or gives false at the end. */
bool pg_catalogue_next_preset(int *code);
bool pg_catalogue_next(int *code, int modifier, int component);

#endif
