/* The open calls of callers that share one call tree. Regions nest separately for each caller, and
 * a node's `repeats` is its number of open calls, from all callers. The functions need the lock. */
#ifndef PG_RECORDER_CALLERS_H
#define PG_RECORDER_CALLERS_H

#include "recorder/call_tree.h"

/* A caller is a pg_thread_serial, or the ID of a goroutine or a virtual thread with this bit set.
 */
#define PG_LIGHTWEIGHT_THREAD (UINT64_C(1) << 63)

typedef struct pg_open_call {
    pg_node *node;
    int64_t begin_ns;
    struct pg_open_call *outer;
    int64_t work[]; /* what a timed call has added to each work count */
} pg_open_call;

/* Zero has no callers. */
typedef struct pg_callers {
    void *stacks; /* a search tree */
    size_t count; /* of callers that have open calls */
    size_t open_regions;
} pg_callers;

/* Returns NULL if the caller has no open call. */
pg_open_call *pg_callers_innermost(pg_callers *callers, uint64_t caller);
/* Returns the innermost call of the only caller that has any, or else NULL. */
pg_open_call *pg_callers_lone(pg_callers *callers);
/* Opens a call within the caller's innermost one. */
int pg_callers_push(pg_callers *callers, pg_call_tree *tree, uint64_t caller, const pg_place *place,
                    const char *call, papigen_error *error);
/* Fails unless the caller's innermost open call has that name. */
int pg_callers_check_end(pg_callers *callers, uint64_t caller, const char *name, const char *call,
                         papigen_error *error);
void pg_callers_pop(pg_callers *callers, uint64_t caller);
/* Forgets the open calls of all callers but one. 0 is no caller. */
void pg_callers_keep_only(pg_callers *callers, uint64_t caller);

#endif
