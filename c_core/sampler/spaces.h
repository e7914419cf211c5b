/* Which code lies where in each sampled process, as of the record that is being read. All of it
 * needs the collector's lock. */
#ifndef PG_SAMPLER_SPACES_H
#define PG_SAMPLER_SPACES_H

#include "sampler/python.h"

typedef struct pg_mapping {
    uint64_t start, end;
    uint64_t bias; /* what the process adds to the module's addresses */
    pg_id module;  /* PG_NONE if the profile had no room for it */
    /* Until the next pg_spaces_settle, which of two modules a sample here ran in is not known. */
    bool is_doubtful;
    bool is_gone; /* but samples from before may still come */
} pg_mapping;

typedef struct pg_space {
    int process;
    bool is_own;
    pg_mapping *mappings;
    size_t count;
    pg_python python;
    struct pg_space *next;
} pg_space;

/* Zero but for the profile, which gets the modules, it knows no process. */
typedef struct pg_spaces {
    pg_profile *profile;
    pg_space *first;
    uint64_t loader_changes;
    bool is_unsettled;
} pg_spaces;

/* Executable memory, as the kernel describes it. */
typedef struct pg_mapped {
    uint64_t start, size, file_offset, inode;
    const char *path;
} pg_mapped;

/* Looks at a process that is not known yet. Gives NULL when out of memory. */
pg_space *pg_space_of(pg_spaces *spaces, int process);
const pg_mapping *pg_space_find(const pg_space *space, uint64_t address);

/* What the kernel's records tell. */
void pg_spaces_map(pg_spaces *spaces, int process, const pg_mapped *mapped);
void pg_spaces_fork(pg_spaces *spaces, int parent, int child);
/* Gives the process an empty space in place of any earlier one, as after exec, or NULL. */
pg_space *pg_space_new(pg_spaces *spaces, int process);
void pg_spaces_exit(pg_spaces *spaces, int process);
/* For when records have been lost. */
void pg_spaces_look_again(pg_spaces *spaces);

/* These two go around each batch of records. A thread's records do not tell what other threads
 * load, so the loader is asked about this process. */
void pg_spaces_ask_loader(pg_spaces *spaces);
void pg_spaces_settle(pg_spaces *spaces);

void pg_spaces_forget(pg_spaces *spaces);

#endif
