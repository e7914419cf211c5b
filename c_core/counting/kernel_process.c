/* Opens a plan's groups for each thread of a process. docs/scope.md has the method. */
#include "counting/opening.h"

#include "base/threads.h"

#include <errno.h>
#include <unistd.h>

static void close_threads(void *context) {
    pg_groups_close(((pg_opening *)context)->counters, false);
}

static bool has_never_run(pg_group *group) {
    return pg_group_fetch(group) == (long)group->bytes && group->latest->enabled == 0;
}

/* A member that joins a running group can wait for the group's next turn, and opening one more
 * event like the leader brings that turn about. So would switching the group off and on, but a
 * thread that forks meanwhile can be left with counters that stay off. */
static int start_members(const pg_opening *work, pg_group *group) {
    if (work->plan->from_exec || group->size == 1 || has_never_run(group)) {
        return PAPI_OK;
    }
    const pg_term *leader = &work->counters->terms[group->members[0].term];
    struct perf_event_attr request = pg_request_in_domain(leader->event, work->domain);
    request.disabled = false;
    int descriptor = pg_open_request(request, work->thread, -1, -1);
    if (descriptor < 0) {
        return pg_opening_refuse(work->refusal, leader->wanted_for);
    }
    close(descriptor);
    return PAPI_OK;
}

static int open_thread(void *context, int thread) {
    pg_opening *work = context;
    pg_counters *counters = work->counters;
    pg_group *earlier = counters->groups ? counters->groups->previous : NULL;
    work->thread = thread;
    int status = pg_opening_open(work);
    pg_group *first = earlier ? earlier->next : counters->groups;
    for (pg_group *group = first; group && status == PAPI_OK; group = group->next) {
        status = start_members(work, group);
    }
    if (status == PAPI_OK) {
        return 0;
    }
    pg_groups_close_from(counters, first, false);
    /* A trial took this request, but a group cannot grow while its thread forks or ends. */
    int why = work->refusal->kernel_error;
    return why == EINVAL || why == ENODEV ? EAGAIN : why;
}

static size_t keep_idle_threads(void *context, int *kept) {
    pg_counters *counters = ((pg_opening *)context)->counters;
    pg_group *group = counters->groups;
    size_t count = 0;
    counters->groups = NULL;
    while (group) {
        int thread = group->thread;
        bool is_idle = has_never_run(group);
        for (pg_group *next = NULL; group && group->thread == thread; group = next) {
            next = group->next;
            if (is_idle) {
                pg_group_link(counters, group);
            } else {
                pg_group_close(counters, group, false);
            }
        }
        if (is_idle) {
            kept[count++] = thread;
        }
    }
    return count;
}

int pg_opening_cover_process(pg_opening *work, const char *call, papigen_error *error) {
    const pg_plan *plan = work->plan;
    pg_refusal *refusal = work->refusal;
    work->thread = plan->process;
    int status = pg_opening_open(work);
    /* A process can outlive its first thread. */
    if (status == PAPI_OK ? plan->is_trial : refusal->kernel_error != ESRCH) {
        return status;
    }
    close_threads(work);
    work->inherits = true;
    int why = pg_cover_process(plan->process,
                               &(pg_opener){open_thread, close_threads, work, keep_idle_threads});
    if (why == 0 || (status = pg_fail_cover(plan->process, why, call, error)) != PAPI_OK) {
        *refusal = (pg_refusal){0};
        return why == 0 ? PAPI_OK : status;
    }
    errno = why;
    return pg_opening_refuse(refusal, refusal->event);
}
