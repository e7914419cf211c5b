/* Calls that are timed and not counted, because counting them would take more threads, carriers or
 * descriptors than the program can spare. They share one call tree, whose counts a report
 * estimates. The functions need the lock. */
#ifndef PG_RECORDER_TIMED_H
#define PG_RECORDER_TIMED_H

#include "recorder/callers.h"

/* Returns the caller's innermost open call, or NULL. */
pg_open_call *pg_timed_innermost(const pg_recorder *recorder, uint64_t caller);
/* Tells whether the calling thread has a timed call open in any recorder. */
bool pg_thread_has_timed_calls(void);
int pg_timed_begin(pg_recorder *recorder, uint64_t caller, const pg_place *place, const char *call,
                   papigen_error *error);
/* If `name` is NULL, ends all of the caller's regions. */
int pg_timed_end(pg_recorder *recorder, uint64_t caller, const char *name, pg_ending how,
                 const char *call, papigen_error *error);
void pg_timed_after_fork(pg_recorder *recorder);
void pg_timed_free(pg_recorder *recorder);

#endif
