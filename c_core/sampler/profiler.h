/* What the profiler's reports need from the part that samples. */
#ifndef PG_SAMPLER_PROFILER_H
#define PG_SAMPLER_PROFILER_H

#include "sampler/histograms.h"

/* Gives a copy of the results, which is the caller's to work on with no lock, and to free even on
 * failure. It fails while any thread is being sampled, because they would be incomplete. */
int pg_profiler_copy(papigen_profiler handle, pg_profile *copy, const char *call,
                     papigen_error *error);

int pg_profiler_merge(papigen_profiler handle, const pg_profile *from, const char *call,
                      papigen_error *error);

/* Under the lock. `histograms` are the calling thread's, or NULL if it is not being sampled. */
int pg_profiler_setup(papigen_profiler handle, const pg_sampling_setup **setup,
                      const pg_histograms **histograms, const char *call, papigen_error *error);

#endif
