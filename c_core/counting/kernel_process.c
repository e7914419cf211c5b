#include "counting/kernel_process.h"

#include "base/lock.h"
#include "base/threads.h"

#include <errno.h>
#include <unistd.h>

static void close_threads(void *context) {
    pg_groups_close(((pg_opening *)context)->counters, false);
}

static bool has_never_run(pg_group *group) {
    return pg_group_fetch(group) == (long)group->bytes && group->latest->enabled == 0;
}

/* A member that joins a running group may not count until the group is next scheduled. Opening one
 * more event like the leader makes the kernel reschedule it. Disabling and enabling the group would
 * do that too, but a thread that forks meanwhile could be left with disabled counters. */
static int start_members(const pg_opening *opening, pg_group *group) {
    if (opening->plan->from_exec || group->size == 1 || has_never_run(group)) {
        return PAPI_OK;
    }
    const pg_term *leader = &opening->counters->terms[group->members[0].term];
    struct perf_event_attr request = pg_leader_request(leader->event, opening->domain);
    request.disabled = false;
    int descriptor = pg_open_request(request, opening->thread, -1, -1);
    if (descriptor < 0) {
        return pg_refuse_errno(opening->refusal, leader->needed_by);
    }
    close(descriptor);
    return PAPI_OK;
}

static int open_thread(void *context, int thread) {
    pg_opening *opening = context;
    pg_counters *counters = opening->counters;
    pg_group *earlier = pg_kernel(counters)->groups ? pg_kernel(counters)->groups->previous : NULL;
    opening->thread = thread;
    int status = pg_open_target(opening);
    pg_group *first = earlier ? earlier->next : pg_kernel(counters)->groups;
    for (pg_group *group = first; group && status == PAPI_OK; group = group->next) {
        status = start_members(opening, group);
    }
    if (status == PAPI_OK) {
        return 0;
    }
    pg_groups_close_from(counters, first, false);
    /* The same request succeeded in a trial, so these errors mean that the thread was forking or
     * ending, when its group cannot grow. */
    int why = opening->refusal->kernel_error;
    return why == EINVAL || why == ENODEV ? EAGAIN : why;
}

static size_t keep_idle_threads(void *context, int *kept) {
    pg_counters *counters = ((pg_opening *)context)->counters;
    pg_group *group = pg_kernel(counters)->groups;
    size_t count = 0;
    pg_kernel(counters)->groups = NULL;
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

/* A process's groups run from now on, so this thread's other counters must leave room for them. */
static int check_own_thread(const pg_opening *opening) {
    int own = (int)pg_thread_tid();
    for (pg_group *group = pg_kernel(opening->counters)->groups; group; group = group->next) {
        if (group->thread != own || group->time_check != PG_ALWAYS_RUNS ||
            opening->counters->terms[group->members[0].term].event->only_kind) {
            continue;
        }
        bool is_read = pg_group_fetch(group) == (long)group->bytes;
        pg_group_reading before = *group->latest;
        if (is_read && pg_group_fetch(group) == (long)group->bytes &&
            group->latest->enabled > before.enabled && group->latest->running == before.running) {
            return pg_refuse_group(opening, group);
        }
    }
    return PAPI_OK;
}

int pg_open_process(pg_opening *opening, const char *call, papigen_error *error) {
    const pg_plan *plan = opening->plan;
    pg_refusal *refusal = opening->refusal;
    opening->thread = plan->process;
    int status = pg_open_target(opening);
    /* ESRCH is not final, because a process can outlive its first thread. */
    if (status == PAPI_OK ? plan->is_trial : refusal->kernel_error != ESRCH) {
        return status;
    }
    close_threads(opening);
    opening->inherits = true;
    int why = pg_cover_process(
        plan->process, &(pg_opener){open_thread, close_threads, opening, keep_idle_threads});
    if (why == 0 || (status = pg_fail_cover(plan->process, why, call, error)) != PAPI_OK) {
        *refusal = (pg_refusal){0};
        return why == 0 ? check_own_thread(opening) : status;
    }
    errno = why;
    return pg_refuse_errno(refusal, refusal->event);
}
