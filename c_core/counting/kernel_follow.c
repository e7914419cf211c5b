/* Opens groups for another thread and for those that it starts, while it may be forking. */
#include "counting/opening.h"

#include "base/descriptors.h"

#include <unistd.h>

/* A child that is born during the opening inherits only some of the events. So a group that counts
 * nothing gets its leader before and its member after: it cannot be read while such a child lives.
 */
static int open_between_markers(const pg_opening *work, bool *is_whole) {
    struct perf_event_attr marker = pg_request_for_nothing;
    marker.read_format = PERF_FORMAT_GROUP;
    marker.inherit = true;
    int before = pg_descriptors_open_for(marker, work->thread, -1, -1);
    if (before < 0) {
        return pg_opening_refuse(work->refusal, NULL);
    }
    int status = pg_opening_open(work);
    int after = status == PAPI_OK ? pg_descriptors_open_for(marker, work->thread, -1, before) : -1;
    if (after >= 0) {
        uint64_t size_and_counts[3];
        *is_whole = read(before, size_and_counts, sizeof size_and_counts) > 0;
        close(after);
    } else if (status == PAPI_OK) {
        status = pg_opening_refuse(work->refusal, NULL);
    }
    close(before);
    return status;
}

int pg_opening_follow_thread(const pg_opening *work, const char *call, papigen_error *error) {
    enum { MOST_ATTEMPTS = 1000 };
    pg_counters *counters = work->counters;
    /* The kernel may swap a thread's counters with those of a child that inherited them all. The
     * thread could then get a copy that takes no member, or that missed its start. This event is
     * not inherited, which rules the swap out. */
    struct perf_event_attr request = pg_request_in_domain(counters->terms[0].event, work->domain);
    request.disabled = true;
    int anchor = pg_open_request(request, work->thread, -1, -1);
    if (anchor < 0) {
        return pg_opening_refuse(work->refusal, counters->terms[0].wanted_for);
    }
    int status = PAPI_OK;
    for (int attempt = 0; attempt < MOST_ATTEMPTS && status == PAPI_OK; attempt++) {
        bool is_whole = false;
        status = open_between_markers(work, &is_whole);
        if (is_whole) {
            counters->groups->anchor = anchor;
            counters->descriptors++;
            return PAPI_OK;
        }
        pg_groups_close(counters, false);
    }
    close(anchor);
    if (status != PAPI_OK) {
        return status;
    }
    return pg_fail(error, PAPI_ESYS, call, "Try again, or attach the set to the whole process.",
                   "thread %d has started threads faster than its counters could be opened",
                   work->thread);
}
