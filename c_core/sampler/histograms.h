/* One thread's histograms: one for each event and module. Threads share none, because libpapi's
 * increments are not atomic. */
#ifndef PG_SAMPLER_HISTOGRAMS_H
#define PG_SAMPLER_HISTOGRAMS_H

#include "libpapi/sampling.h"
#include "profile/modules.h"
#include "sampler/setup.h"

typedef struct pg_histograms {
    pg_modules modules;
    pg_sampled_range *regions; /* by event, then by module; libpapi keeps pointers to them */
    void *memory;
    size_t memory_size;
} pg_histograms;

/* Under the lock. Covers the modules that are loaded now. Free them even on failure. */
int pg_histograms_create(pg_histograms *histograms, const pg_sampling_setup *setup,
                         const char *call, papigen_error *error);
void pg_histograms_free(pg_histograms *histograms);

static inline pg_sampled_range *pg_histograms_of(const pg_histograms *histograms, size_t event) {
    return histograms->regions + event * histograms->modules.count;
}

/* Under the lock, once sampling has stopped with these counts: adds the samples to a profile. */
int pg_histograms_collect(const pg_histograms *histograms, const pg_sampling_setup *setup,
                          const int64_t *counts, pg_profile *profile, const char *call,
                          papigen_error *error);

#endif
