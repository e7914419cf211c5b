/* Where groups' files are, and their text. None of it needs PAPI. */
#ifndef PG_SELECTION_GROUP_FILES_H
#define PG_SELECTION_GROUP_FILES_H

#include "base/text.h"

typedef struct pg_built_in_group {
    const char *name, *text;
} pg_built_in_group;

/* It ends with a NULL name. */
extern const pg_built_in_group pg_built_in_groups[];

/* Reads the group with that name or path. `path` stays empty for one that is built in. */
int pg_group_load(const char *name, pg_text *path, pg_text *content, const char *call,
                  papigen_error *error);
/* Adds the name of each group once, each with its NUL. */
void pg_group_names(pg_text *names);

#endif
