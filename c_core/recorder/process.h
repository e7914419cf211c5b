/* Regions that count the whole process. All callers share one set of counters and one call tree.
 * A region counts while any of its calls is open, so calls that overlap are counted once.
 * The functions need the lock. */
#ifndef PG_RECORDER_PROCESS_H
#define PG_RECORDER_PROCESS_H

#include "recorder/callers.h"

int pg_process_open(pg_recorder *recorder, const char *call, papigen_error *error);
void pg_process_free(pg_recorder *recorder);
/* Returns the caller's innermost open region. If it has none and exactly one other caller has,
 * returns that caller's. Otherwise returns NULL. */
pg_node *pg_process_innermost(pg_recorder *recorder, uint64_t caller);
int pg_process_begin(pg_recorder *recorder, uint64_t caller, const pg_place *place,
                     const char *call, papigen_error *error);
/* If `name` is NULL, ends all of the caller's regions. */
int pg_process_end(pg_recorder *recorder, uint64_t caller, const char *name, pg_ending how,
                   const char *call, papigen_error *error);
void pg_process_after_fork(pg_recorder *recorder);
/* Tells whether two regions were open at once, with neither inside the other. */
bool pg_process_has_overlap(const pg_recorder *recorder);
void pg_process_forget_overlap(pg_recorder *recorder);

#endif
