/* Where the names of a profile's modules will come from. It is noted while their processes live. */
#ifndef PG_PROFILE_ORIGINS_H
#define PG_PROFILE_ORIGINS_H

#include "profile/elf_file.h"

#include <stdio.h>
#include <sys/types.h>

typedef struct pg_origin {
    pg_elf *file; /* or NULL */
    /* For generated code, its perf map, which may be written only when the process ends. */
    int process;    /* as its own namespace numbers it, or 0 */
    int folder;     /* its /tmp if that is not ours, or else -1 */
    uid_t user;     /* who must own the map */
    time_t started; /* an older map is another process's */
    bool is_jvm;
    bool is_map_ours;     /* only `papi profile` asked for it at the start */
    bool was_attached_to; /* by a tool that may have asked for it since */
} pg_origin;

/* By the module's ID. Zero is an empty list. */
typedef struct pg_origins {
    pg_origin *items;
    size_t count;
} pg_origins;

/* Makes an empty one if need be. Gives NULL for PG_NONE, or when out of memory. */
pg_origin *pg_origin_of(pg_origins *origins, pg_id module);
void pg_origins_free(pg_origins *origins);

void pg_origin_note_process(pg_origin *origin, int process);
/* Gives NULL unless the process has a map that can be trusted. */
FILE *pg_origin_open_map(const pg_origin *origin);
void pg_origins_remove_our_maps(const pg_origins *origins);

#endif
