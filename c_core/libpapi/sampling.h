/* libpapi's sampling into histograms. It needs the lock. */
#ifndef PG_LIBPAPI_SAMPLING_H
#define PG_LIBPAPI_SAMPLING_H

#include <stddef.h>

/* A histogram of the code from `first_address` on. libpapi keeps a pointer to it. */
typedef struct pg_sampled_range {
    void *buckets;
    unsigned bytes;
    void *first_address;
    unsigned scale;
} pg_sampled_range;

/* Has one of libpapi's sets, which is not yet started, sample an event. Gives libpapi's status. */
int pg_sample_into(pg_sampled_range *ranges, size_t count, int set, int code, int period,
                   int flags);

#endif
