/* Which code lies where in each sampled process, as of the record that is being read. All of it
 * needs the collector's lock. */
#ifndef PG_SAMPLER_SPACES_H
#define PG_SAMPLER_SPACES_H

#include "profile/origins.h"
#include "sampler/mapped.h"
#include "sampler/python.h"

typedef struct pg_mapping {
    uint64_t start, end;
    uint64_t bias; /* what the process adds to the module's addresses */
    pg_id module;  /* PG_NONE if the profile had no room for it */
    /* Until the next pg_spaces_settle, which of two modules a sample here ran in is not known. */
    bool is_doubtful;
    bool is_gone; /* but samples from before may still come */
} pg_mapping;

enum { PG_KNOWN_THREAD_IDS = 128 };

typedef struct pg_space {
    int process;
    bool is_own;
    pg_mapping *mappings;
    size_t count;
    pg_python python;
    pg_id generated; /* the module of its code that has no file, once it has samples */
    uint64_t generated_start, generated_end; /* all such code that the kernel told of lies within */
    /* Whether such code is known to have frame pointers, or to lack them. Only a JVM tells. */
    bool keeps_frame_pointers, omits_frame_pointers;
    struct {
        int outer, inner;
    } thread_ids[PG_KNOWN_THREAD_IDS];
    struct pg_space *next;
} pg_space;

/* Zero but for the profile, which gets the modules, it knows no process. */
typedef struct pg_spaces {
    pg_profile *profile;
    pg_origins origins;
    pg_space *first;
    uint64_t loader_changes;
    bool is_unsettled;
} pg_spaces;

/* Looks at a process that is not known yet. Gives NULL when out of memory. */
pg_space *pg_space_of(pg_spaces *spaces, int process);
const pg_mapping *pg_space_find(const pg_space *space, uint64_t address);
/* The ID that a thread has in its own PID namespace. */
int pg_space_inner_thread(pg_space *space, int thread);

/* Whether code that has no file may lie at this address, and the module that stands for it. */
bool pg_space_has_generated(const pg_space *space, uint64_t address);
pg_id pg_spaces_generated(pg_spaces *spaces, pg_space *space);

/* What the kernel's records tell. */
void pg_spaces_map(pg_spaces *spaces, int process, const pg_mapped *mapped);
void pg_spaces_name_thread(pg_spaces *spaces, int process, const char *name);
void pg_spaces_fork(pg_spaces *spaces, int parent, int child);
/* Gives the process an empty space in place of any earlier one, as after exec, or NULL. */
pg_space *pg_space_new(pg_spaces *spaces, int process);
void pg_spaces_exit(pg_spaces *spaces, int process);
/* For when records have been lost. */
void pg_spaces_look_again(pg_spaces *spaces);

/* Whether this process has loaded and unloaded nothing since the loader was last asked. */
bool pg_spaces_know_loader(const pg_spaces *spaces);
/* These two go around each batch of records. A thread's records do not tell what other threads
 * load, so the loader is asked about this process. */
void pg_spaces_ask_loader(pg_spaces *spaces);
void pg_spaces_settle(pg_spaces *spaces);

void pg_spaces_forget(pg_spaces *spaces);

#endif
