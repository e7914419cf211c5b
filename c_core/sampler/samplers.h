/* The streams of all profilers, each for one thread or for a process. A profiler is known here by
 * its samples. All of it needs the lock. */
#ifndef PG_SAMPLER_SAMPLERS_H
#define PG_SAMPLER_SAMPLERS_H

#include "sampler/stream.h"

/* For the calling thread, unless the set-up has a process. */
int pg_samplers_start(pg_samples *samples, const char *call, papigen_error *error);
int pg_samplers_stop(const pg_samples *samples, const char *call, papigen_error *error);
/* The one that this thread would stop, or NULL if that is not running. */
const pg_stream *pg_samplers_own_stream(const pg_samples *samples);

size_t pg_samplers_running(const pg_samples *samples);
/* Stops and closes all of the profiler's streams. */
void pg_samplers_drop(const pg_samples *samples);

void pg_samplers_thread_exit(void);
/* Closes each stream, and leaves the parent's sampling alone. */
void pg_samplers_after_fork(void);

#endif
