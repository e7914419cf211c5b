/* What the profiler's reports need from the part that samples. */
#ifndef PG_SAMPLER_PROFILER_H
#define PG_SAMPLER_PROFILER_H

#include "report/report.h"
#include "sampler/stream.h"

/* Gives a copy of all that was merged and sampled, with its names. It is the caller's to work on
 * with no lock, and to free even on failure. It fails while anything is being sampled, because it
 * would be incomplete. */
int pg_profiler_copy(papigen_profiler handle, pg_profile *copy, const char *call,
                     papigen_error *error);

int pg_profiler_merge(papigen_profiler handle, const pg_profile *from, const char *call,
                      papigen_error *error);

pg_author pg_profiler_author(papigen_profiler handle);

/* Whether it is attached to a process, and so cares for no thread in particular. */
bool pg_profiler_has_process(papigen_profiler handle);

/* Under the lock. `stream` is the one that this thread would stop, or NULL if that is not running.
 */
int pg_profiler_setup(papigen_profiler handle, const pg_sampling_setup **setup,
                      const pg_stream **stream, const char *call, papigen_error *error);

#endif
