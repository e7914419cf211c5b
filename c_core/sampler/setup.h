/* What a profiler samples, and the rules that keep it safe and right. */
#ifndef PG_SAMPLER_SETUP_H
#define PG_SAMPLER_SETUP_H

#include "events/events.h"

enum { PG_MAX_SAMPLED_EVENTS = 8, PG_SCALE_OF_ONE_BYTE = 131072 };

typedef struct pg_sampled_event {
    const pg_event *event;
    int period, flags;
    bool is_clock;
    bool is_kernel_refused;
    struct perf_event_attr request; /* what is counted, in which domain, and the period */
    bool is_of_time;                /* a clock, or all of the CPU's cycles */
} pg_sampled_event;

typedef struct pg_sampling_setup {
    size_t count;
    pg_sampled_event events[PG_MAX_SAMPLED_EVENTS];
    bool uses_pmu;
    unsigned bucket_bytes;
    bool has_process; /* and not each thread that starts it */
    int process;      /* or 0 for this one */
    bool waits_for_exec;
} pg_sampling_setup;

/* Gives a set-up with no events. */
int pg_sampling_init(pg_sampling_setup *setup, int bucket_bytes, const char *call,
                     papigen_error *error);

/* Under the lock. Adds an event, or refuses it with the reason and changes nothing. */
int pg_sampling_add(pg_sampling_setup *setup, const pg_event *event, int64_t period, int flags,
                    const char *call, papigen_error *error);

/* For an event that the kernel counts, and refuses to sample with this errno. */
int pg_fail_to_sample(const char *event, int why, const char *call, papigen_error *error);

/* Whether the constant is one of the PAPI_PROFIL_ flags. */
bool pg_is_profile_flag(const papigen_constant *constant);

#endif
