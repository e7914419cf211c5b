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
/* Finds a preset or a native event. Only a name that belongs to a sleeping component wakes it. */
bool pg_catalogue_find(const char *name, int *code);
bool pg_catalogue_find_user_event(const char *name, int *code);

typedef struct pg_preset {
    const char *name;
    int code, component;
} pg_preset;
/* All that libpapi has names for. Unlike its own enumeration, this wakes no component. */
const pg_preset *pg_catalogue_presets(size_t *count);
bool pg_catalogue_is_preset(const char *name);
/* A code for the core's own variant of a preset of that component, which is not the CPU's. */
int pg_catalogue_own_preset_code(int component, int serial);

/* The event's component, or a negative number. */
int pg_catalogue_component(int code);
/* Gives a record to release with papigen_free, or NULL. */
papigen_event_info *pg_catalogue_describe(int code);
/* Moves `code` on, or gives false at the end. */
bool pg_catalogue_next(int *code, int modifier, int component);

#endif
