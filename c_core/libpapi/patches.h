/* Every place where the core comes between libpapi and its imports, or relies on a layout that
 * libpapi keeps private. A feature whose place was not found is refused. All of it needs the lock.
 */
#ifndef PG_LIBPAPI_PATCHES_H
#define PG_LIBPAPI_PATCHES_H

#include "libpapi/loader.h"

typedef enum pg_patch {
    PG_PATCH_PMU_INFO,
    PG_PATCH_SYSCALL,
    PG_PATCH_ATEXIT,
    PG_PATCH_GETENV,
    PG_PATCH_FOPEN,
    PG_LAYOUT_PROCESS_ID,
    PG_LAYOUT_SDE_COUNTER,
    PG_PATCH_COUNT
} pg_patch;

/* Makes libpapi, and nothing else in the process, call `replacement` for that import. `original`
 * first receives what it called before. Gives whether that worked. */
bool pg_patch_apply(pg_patch patch, pg_function replacement, pg_function *original);
/* Records whether a layout was as expected. */
void pg_patch_note(pg_patch layout, bool is_found);
/* Fails if applying the patch or finding the layout failed. `event` may be NULL. */
int pg_patch_require(pg_patch patch, const char *event, const char *call, papigen_error *error);

typedef struct pg_patch_facts {
    const char *name, *feature, *state;
} pg_patch_facts;
pg_patch_facts pg_patch_describe(pg_patch patch);

#endif
