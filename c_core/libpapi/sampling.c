#include "libpapi/sampling.h"

#include "libpapi/generated/shim.h"

#define LIES_AT(ours, theirs) (offsetof(pg_sampled_range, ours) == offsetof(PAPI_sprofil_t, theirs))
_Static_assert(sizeof(pg_sampled_range) == sizeof(PAPI_sprofil_t) && LIES_AT(buckets, pr_base) &&
                   LIES_AT(bytes, pr_size) && LIES_AT(first_address, pr_off) &&
                   LIES_AT(scale, pr_scale),
               "this PAPI lays out a histogram in another way");

int pg_sample_into(pg_sampled_range *ranges, size_t count, int set, int code, int period,
                   int flags) {
    return pg_papi.PAPI_sprofil((PAPI_sprofil_t *)ranges, (int)count, set, code, period, flags);
}
