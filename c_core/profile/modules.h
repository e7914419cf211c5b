/* The code that is loaded into this process. */
#ifndef PG_PROFILE_MODULES_H
#define PG_PROFILE_MODULES_H

#include "profile/profile.h"

typedef struct pg_modules {
    pg_module *items;
    size_t count;
} pg_modules;

/* Under the lock, which keeps a fork away from the loader's own. Free the list even on failure. */
int pg_modules_list(pg_modules *modules, const char *call, papigen_error *error);
void pg_modules_free(pg_modules *modules);

/* Whether the list has that module at the same place. */
bool pg_modules_have(const pg_modules *modules, const pg_module *module);

#endif
