/* Software-defined events, about which libpapi tells too little. All of it needs the lock. */
#ifndef PG_LIBPAPI_SDE_H
#define PG_LIBPAPI_SDE_H

#include <stdbool.h>

#define PG_SDE_PREFIX "sde:::"

/* Takes the libsde that the process has, or else the one beside the loaded libpapi, and tells
 * whether there is one. The sde component is on only if that precedes PAPI's initialisation. */
bool pg_sde_load(void);
/* Whether the process has the libsde of PAPI 7.0 or later. The records of 6.0 are laid out
 * otherwise, so a level would be taken for a count. It needs no lock. */
bool pg_sde_is_known(void);
/* Whether "library::event" is only a name that some tool has asked for. libsde lists it, and gives
 * it a type, but it has no value until it is registered. */
bool pg_sde_is_placeholder(const char *name);
/* Given "library::event" in any case, its registered spelling, or NULL. */
const char *pg_sde_find(const char *name);
typedef struct pg_sde_type {
    bool is_float, is_level;
    /* For a whole-number count, its value at the last start by any thread. Otherwise NULL. */
    const volatile long long *zero;
} pg_sde_type;
/* Learns that of a registered event. Gives false if nothing tells. */
bool pg_sde_learn_type(const char *name, pg_sde_type *type);

typedef long long (*pg_sde_reader)(void *data);
/* Has libsde, if there is one, get the value of "library::event" from read(data), and sets `zero`
 * as in pg_sde_type. Gives false if other code has registered that name. */
bool pg_sde_register(const char *name, bool is_level, pg_sde_reader read, void *data,
                     const volatile long long **zero);
/* Whether this thread is starting or resetting a set of the core's. It needs no lock. */
extern _Thread_local bool pg_sde_is_zeroing;

#endif
