#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "sampler/standby.h"

#include "base/descriptors.h"

#include <unistd.h>

static size_t holders;
static int descriptor = -1;

void pg_standby_hold(void) {
    if (holders++ == 0) {
        descriptor = pg_descriptors_open_spare((struct perf_event_attr){
            .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY, .exclude_kernel = true});
    }
}

void pg_standby_release(void) {
    if (--holders == 0 && descriptor >= 0) {
        close(descriptor);
        descriptor = -1;
    }
}
