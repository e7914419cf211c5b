/* Software-defined events, about which libpapi tells too little. All of it needs the lock. */
#ifndef PG_LIBPAPI_SDE_H
#define PG_LIBPAPI_SDE_H

#include <stdbool.h>

#define PG_SDE_PREFIX "sde:::"

/* Before initialising PAPI. */
void pg_sde_prepare(void);
/* Given "library::event" in any case, its registered spelling, or NULL. */
const char *pg_sde_find(const char *name);
typedef struct pg_sde_type {
    bool is_float, is_level;
    /* For a whole-number count, its value at the last start by any thread. Otherwise NULL. */
    const volatile long long *zero;
} pg_sde_type;
/* Learns that of a registered event. Gives false if nothing tells. */
bool pg_sde_learn_type(const char *name, pg_sde_type *type);

#endif
