/* What a profiler samples, and the rules that keep it safe and right. */
#ifndef PG_SAMPLER_SETUP_H
#define PG_SAMPLER_SETUP_H

#include "events/events.h"

enum { PG_MAX_SAMPLED_EVENTS = 8, PG_SCALE_OF_ONE_BYTE = 131072 };

typedef struct pg_sampling_setup {
    size_t count;
    const pg_event *events[PG_MAX_SAMPLED_EVENTS];
    int periods[PG_MAX_SAMPLED_EVENTS];
    int flags[PG_MAX_SAMPLED_EVENTS]; /* as PAPI_sprofil takes them */
    unsigned bucket_bytes;
    /* Whether an event pauses while its sample is handled, as libpapi has it. That keeps the
     * handler's own events out, but makes a set's other software events lose samples. For a clock
     * it costs more time than it keeps out. */
    bool pauses;
    /* Whether a signal collects a batch of samples, as it does for a clock on its own. */
    bool is_paced;
} pg_sampling_setup;

/* Gives a set-up with no events. */
int pg_sampling_init(pg_sampling_setup *setup, int bucket_bytes, const char *call,
                     papigen_error *error);

/* Under the lock. Adds an event, or refuses it with the reason and changes nothing. */
int pg_sampling_add(pg_sampling_setup *setup, const char *event, int64_t period, int flags,
                    const char *call, papigen_error *error);

static inline unsigned pg_sampling_scale(const pg_sampling_setup *setup) {
    return PG_SCALE_OF_ONE_BYTE / setup->bucket_bytes;
}

/* Whether the constant is one of the PAPI_PROFIL_ flags. */
bool pg_is_profile_flag(const papigen_constant *constant);

#endif
