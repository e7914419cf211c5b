/* The code that is loaded into this process. */
#ifndef PG_PROFILE_MODULES_H
#define PG_PROFILE_MODULES_H

#include "profile/profile.h"

typedef struct pg_loaded {
    pg_module module;
    uint64_t bias; /* what the process adds to the module's addresses */
} pg_loaded;

typedef struct pg_modules {
    pg_loaded *items;
    size_t count;
} pg_modules;

/* These two need a lock that keeps a fork away from the loader's own. */

/* Gives false when out of memory. Free the list either way. */
bool pg_modules_list(pg_modules *modules);
/* A number that grows whenever a library is loaded or unloaded. */
uint64_t pg_modules_changes(void);

void pg_modules_free(pg_modules *modules);

#endif
