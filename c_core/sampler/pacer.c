#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "sampler/pacer.h"

#include "base/descriptors.h"
#include "libpapi/openings.h"
#include "libpapi/session.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* In periods of the sampled clock. Together they tick once in 16 samples, far more often than the
 * buffer of 511 fills, because a tick that falls in the kernel sends no signal. A loop in step with
 * one clock could be in the kernel at every tick. So there are two, in the golden ratio. */
static const double clock_periods[PG_PACER_CLOCKS] = {26.18034, 42.36068};

/* It ticks wherever the sampled clock does, in user code or in the kernel. */
static int open_slower_copy(const struct perf_event_attr *sampled, double periods) {
    struct perf_event_attr request = {
        .type = sampled->type,
        .config = sampled->config,
        .sample_period = (uint64_t)((double)sampled->sample_period * periods),
        .exclude_user = sampled->exclude_user,
        .exclude_kernel = sampled->exclude_kernel,
        .exclude_hv = sampled->exclude_hv,
    };
    return pg_descriptors_open_spare(request);
}

static bool signal_this_thread(int descriptor, int signal) {
    struct f_owner_ex owner = {.type = F_OWNER_TID, .pid = (pid_t)pg_thread_tid()};
    return fcntl(descriptor, F_SETOWN_EX, &owner) == 0 &&
           fcntl(descriptor, F_SETSIG, signal) == 0 && fcntl(descriptor, F_SETFL, O_ASYNC) == 0;
}

static bool silence(int descriptor) {
    int flags = fcntl(descriptor, F_GETFL);
    return flags >= 0 && fcntl(descriptor, F_SETFL, flags & ~O_ASYNC) == 0;
}

bool pg_pacer_open(pg_pacer *pacer, int sampled_descriptor, int signal) {
    const struct perf_event_attr *sampled = pg_openings_last_request();
    *pacer = (pg_pacer){.sampled_descriptor = sampled_descriptor, .ring = pg_ring_last_mapped()};
    bool works = pacer->ring && sampled->sample_period;
    while (works && pacer->count < PG_PACER_CLOCKS) {
        int clock = open_slower_copy(sampled, clock_periods[pacer->count]);
        if (clock >= 0) {
            pacer->clocks[pacer->count++] = clock;
        }
        works = clock >= 0 && signal_this_thread(clock, signal);
    }
    if (works && silence(sampled_descriptor)) {
        return true;
    }
    pg_pacer_close(pacer);
    return false;
}

bool pg_pacer_has(const pg_pacer *pacer, int descriptor) {
    for (size_t i = 0; i < pacer->count; i++) {
        if (pacer->clocks[i] == descriptor) {
            return true;
        }
    }
    return false;
}

void pg_pacer_stop(pg_pacer *pacer) {
    for (size_t i = 0; i < pacer->count; i++) {
        ioctl(pacer->clocks[i], PERF_EVENT_IOC_DISABLE, 0);
    }
    pg_pacer_close(pacer);
}

void pg_pacer_close(pg_pacer *pacer) {
    for (size_t i = 0; i < pacer->count; i++) {
        close(pacer->clocks[i]);
    }
    *pacer = (pg_pacer){0};
}
