/* Software-defined events, about which libpapi tells too little. All of it needs the lock. */
#ifndef PG_LIBPAPI_SDE_H
#define PG_LIBPAPI_SDE_H

#include <stdbool.h>

#define PG_SDE_PREFIX "sde:::"

/* Before initialising PAPI. */
void pg_sde_prepare(void);
/* Given "library::event" in any case, its registered spelling, or NULL. */
const char *pg_sde_find(const char *name);
/* Learns whether a registered event's value is floating-point. Gives false if nothing tells. */
bool pg_sde_learn_type(const char *name, bool *is_float);

#endif
