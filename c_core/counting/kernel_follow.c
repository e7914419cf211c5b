#include "counting/kernel_follow.h"

#include "base/descriptors.h"

#include <unistd.h>

/* A child that starts while the groups are being opened inherits only some of the events. To detect
 * that, a dummy group gets its leader before they are opened, and its second member afterwards. The
 * kernel refuses to read the dummy group while a child has only part of it. */
static int open_between_markers(const pg_opening *opening, bool *is_whole) {
    struct perf_event_attr marker = pg_dummy_request;
    marker.read_format = PERF_FORMAT_GROUP;
    marker.inherit = true;
    int before = pg_descriptors_open_for(marker, opening->thread, -1, -1);
    if (before < 0) {
        return pg_refuse_errno(opening->refusal, NULL);
    }
    int status = pg_open_target(opening);
    int after =
        status == PAPI_OK ? pg_descriptors_open_for(marker, opening->thread, -1, before) : -1;
    if (after >= 0) {
        uint64_t size_and_counts[3];
        *is_whole = read(before, size_and_counts, sizeof size_and_counts) > 0;
        close(after);
    } else if (status == PAPI_OK) {
        status = pg_refuse_errno(opening->refusal, NULL);
    }
    close(before);
    return status;
}

int pg_open_inherited(const pg_opening *opening, const char *call, papigen_error *error) {
    enum { MOST_ATTEMPTS = 1000 };
    pg_counters *counters = opening->counters;
    /* On a context switch, the kernel may swap a thread's counters with those of a child that
     * inherited all of them. The thread could then have a copy that accepts no new member, or that
     * was not enabled. One event that is not inherited prevents the swap. */
    struct perf_event_attr request = pg_leader_request(counters->terms[0].event, opening->domain);
    request.disabled = true;
    int swap_guard = pg_open_request(request, opening->thread, -1, -1);
    if (swap_guard < 0) {
        return pg_refuse_errno(opening->refusal, counters->terms[0].needed_by);
    }
    int status = PAPI_OK;
    for (int attempt = 0; attempt < MOST_ATTEMPTS && status == PAPI_OK; attempt++) {
        bool is_whole = false;
        status = open_between_markers(opening, &is_whole);
        if (is_whole) {
            pg_kernel(counters)->groups->swap_guard = swap_guard;
            counters->descriptors++;
            return PAPI_OK;
        }
        pg_groups_close(counters, false);
    }
    close(swap_guard);
    if (status != PAPI_OK) {
        return status;
    }
    return pg_fail(error, PAPI_ESYS, call, "Try again, or attach the set to the whole process.",
                   "thread %d has started threads faster than its counters could be opened",
                   opening->thread);
}
