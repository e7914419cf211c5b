/* The kernel's engine, which counts with perf event groups. It never zeroes a group. It subtracts a
 * baseline from each reading, times included, so that earlier intervals cannot affect a count. */
#define _GNU_SOURCE
#include "counting/kernel_follow.h"
#include "counting/kernel_process.h"
#include "counting/software_reads.h"
#include "counting/user_reads.h"

#include <errno.h>
#include <sched.h>
#include <unistd.h>

enum { YIELDING_ATTEMPTS = 100, MOST_ATTEMPTS = 100000 };

static bool accepts(const pg_plan *plan) {
    bool can_count = pg_component(pg_plan_component(plan))->is_perf_events &&
                     (plan->count > 0 || !pg_why_libpapi_counts());
    for (size_t i = 0; i < plan->count; i++) {
        can_count &= pg_kernel_counts(plan->events[i]);
    }
    return can_count;
}

static int open_groups(pg_counters *counters, const pg_plan *plan, pg_refusal *refusal,
                       const char *call, papigen_error *error) {
    pg_opening opening = {.counters = counters,
                          .plan = plan,
                          .refusal = refusal,
                          .thread = (int)plan->attach,
                          .cpu = PG_ANY,
                          .domain = pg_plan_domain(plan)};
    int granularity = pg_plan_granularity(plan);
    if (granularity != PAPI_GRN_THR && granularity != PAPI_GRN_SYS) {
        return pg_fail(error, PAPI_EINVAL, call, "Count a thread, or attach the set to a CPU.",
                       "the set's component does not offer that granularity");
    }
    if (granularity == PAPI_GRN_SYS && (plan->attach || plan->process)) {
        return pg_fail(error, PAPI_EINVAL, call, "Use a set for each.",
                       "a set cannot count both a %s and a whole CPU",
                       plan->attach ? "thread" : "process");
    }
    if (granularity == PAPI_GRN_THR && (plan->process || plan->attach || plan->inherit)) {
        int fit = pg_prove_fit(&opening);
        if (fit != PAPI_OK) {
            return fit;
        }
    }
    if (plan->process) {
        return pg_open_process(&opening, call, error);
    }
    if (granularity == PAPI_GRN_SYS) {
        bool is_cpu = pg_component(pg_plan_component(plan))->is_cpu;
        opening.thread = PG_ANY;
        opening.cpu = plan->has_cpu ? plan->cpu : is_cpu ? sched_getcpu() : PG_ANY;
    }
    opening.inherits = plan->inherit;
    opening.counts_itself = opening.thread == PG_THIS_THREAD && !plan->inherit;
    /* With the old descriptors, a new start would also count threads from an earlier run. */
    counters->must_reopen |= plan->inherit;
    if (plan->inherit && plan->attach && counters->term_count) {
        return pg_open_inherited(&opening, call, error);
    }
    int status = pg_open_target(&opening);
    pg_group *first = pg_kernel(counters)->groups;
    if (status == PAPI_OK && first && !first->next && !first->has_pages && !plan->multiplex &&
        !plan->inherit && !first->is_topdown &&
        (counters->terms[0].event->encoding.cpu == PG_ANY ||
         counters->terms[0].event->encoding.cpu == opening.cpu)) {
        counters->fast_group = first;
    }
    return status;
}

/* It names the first event that needs a counter, since software events only share its fate. */
static int fail(pg_counters *counters, const pg_group *group, pg_failure_kind kind, int detail) {
    const pg_term *named = &counters->terms[group->members[0].term];
    for (size_t i = group->size; i-- > 0;) {
        const pg_term *term = &counters->terms[group->members[i].term];
        named = pg_is_software_event(&term->event->encoding.request) ? named : term;
    }
    counters->failure = (pg_failure){kind, named->needed_by, detail};
    return kind == PG_LOST ? PAPI_ESYS : PAPI_ECNFLCT;
}

static __attribute__((noinline)) int fetch_again(pg_counters *counters, pg_group *group,
                                                 long length) {
    /* An inheriting group cannot be read while one of its threads is starting or ending. */
    for (int attempt = 0; length == -ECHILD && attempt < MOST_ATTEMPTS; attempt++) {
        if (attempt < YIELDING_ATTEMPTS) {
            sched_yield();
        } else {
            usleep(20);
        }
        length = pg_group_fetch(group);
    }
    if (length == (long)group->bytes) {
        return PAPI_OK;
    }
    counters->must_verify_start = true;
    return fail(counters, group, PG_LOST, length < 0 ? (int)-length : 0);
}

/* Reading a group locks only its leader, so another member's count can include an ending thread's
 * share twice. Reading that member alone cannot. The second read is later and so never too low,
 * which makes the smaller of the two right. */
static void check_members(pg_group *group) {
    for (size_t i = 1; i < group->size; i++) {
        pg_member *member = &group->members[i];
        uint64_t *count = &group->latest->counts[i], alone = 0;
        if (*count != member->checked_count &&
            pg_system_call(SYS_read, member->descriptor, (long)&alone, sizeof alone) > 0) {
            member->checked_count = *count = alone < *count ? alone : *count;
        }
    }
}

PG_QUICK int fetch(pg_counters *counters, pg_group *group) {
    long length = pg_group_fetch(group);
    int status = length == (long)group->bytes ? PAPI_OK : fetch_again(counters, group, length);
    if (group->inherits && status == PAPI_OK) {
        check_members(group);
    }
    return status;
}

static int64_t enabled_for(const pg_group *group) {
    return (int64_t)(group->latest->enabled - group->baseline->enabled);
}

static int64_t running_for(const pg_group *group) {
    return (int64_t)(group->latest->running - group->baseline->running);
}

static int check_times(pg_counters *counters) {
    /* The groups for the kinds of core are read one after another, so their times differ slightly.
     */
    enum { SLACK_PARTS = 1000, SLACK_NS = 20000 };
    int64_t running = 0;
    for (const pg_group *group = pg_kernel(counters)->groups; group; group = group->next) {
        running += running_for(group);
        if (!group->is_last_kind) {
            continue;
        }
        int64_t enabled = enabled_for(group);
        int64_t slack = group->time_check == PG_SHARES_TIME ? enabled / SLACK_PARTS + SLACK_NS : 0;
        if (group->time_check != PG_UNCHECKED && running + slack < enabled) {
            return fail(counters, group, PG_PARTIAL,
                        (int)(100.0 * (double)running / (double)enabled));
        }
        running = 0;
    }
    return PAPI_OK;
}

static void add_up(const pg_counters *counters, int64_t *raw) {
    size_t width = pg_values_per_term(counters->is_multiplexed);
    memset(raw, 0, counters->term_count * width * sizeof *raw);
    for (const pg_group *group = pg_kernel(counters)->groups; group; group = group->next) {
        for (size_t i = group->has_extra_leader; i < group->size; i++) {
            int64_t *values = &raw[group->members[i].term * width];
            values[PG_COUNT] += (int64_t)(group->latest->counts[i] - group->baseline->counts[i]);
            if (counters->is_multiplexed) {
                values[PG_ENABLED] += group->is_last_kind ? enabled_for(group) : 0;
                values[PG_RUNNING] += running_for(group);
            }
        }
    }
}

/* Groups start in list order and are read in reverse, so that the last kind's enabled time lies
 * within that of the others. Every group is read even after a failure, because these readings are
 * the next start's baseline. */
static int read_all(pg_counters *counters, bool is_running, int64_t *raw) {
    int status = PAPI_OK;
    pg_group *group = pg_kernel(counters)->groups;
    do {
        group = group->previous;
        bool is_read = group->has_pages
                           ? is_running && pg_user_read(group, counters->is_multiplexed)
                           : group->watcher.patience && pg_group_update(group, is_running);
        if (!is_read) {
            int fetched = fetch(counters, group);
            status = fetched == PAPI_OK ? status : fetched;
        }
        if (group->watcher.ran_ahead) {
            counters->must_verify_start = true;
            counters->failure = (pg_failure){.kind = PG_RAN_AHEAD};
            status = PAPI_ECNFLCT;
        }
    } while (group != pg_kernel(counters)->groups);
    status = status == PAPI_OK ? check_times(counters) : status;
    if (status == PAPI_OK) {
        add_up(counters, raw);
    }
    return status;
}

static int read_groups(pg_counters *counters, int64_t *raw) {
    return read_all(counters, true, raw);
}

static int reset(pg_counters *counters, bool was_just_read) {
    for (pg_group *group = pg_kernel(counters)->groups; group; group = group->next) {
        if (!was_just_read) {
            pg_watcher_drop_anchor(group);
            group->watcher.ran_ahead = false;
        }
        /* Enabling a pinned group that lost its counters makes the kernel schedule it again. */
        if (!was_just_read && fetch(counters, group) != PAPI_OK &&
            (pg_group_switch(group, true), fetch(counters, group) != PAPI_OK)) {
            return PAPI_ESYS;
        }
        pg_group_set_baseline(group);
    }
    counters->must_verify_start = false;
    return PAPI_OK;
}

static int stop(pg_counters *counters, int64_t *raw) {
    pg_group *group = pg_kernel(counters)->groups;
    for (bool is_done = counters->counts_process; !is_done;
         is_done = group == pg_kernel(counters)->groups) {
        group = group->previous;
        pg_group_switch(group, false);
    }
    return read_all(counters, false, raw);
}

static int start(pg_counters *counters, const char *call, papigen_error *error) {
    int status = PAPI_OK;
    /* Enabling could miss a thread that is just starting. So a process's groups always run, and a
     * start only takes a new baseline. */
    pg_group *first = counters->counts_process ? NULL : pg_kernel(counters)->groups;
    for (pg_group *group = first; group && status == PAPI_OK; group = group->next) {
        pg_group_set_baseline(group);
        long result = pg_group_switch(group, true);
        status = result < 0 ? fail(counters, group, PG_LOST, (int)-result) : PAPI_OK;
    }
    if (status == PAPI_OK && (counters->must_verify_start || counters->counts_process)) {
        status = reset(counters, false);
    }
    if (status == PAPI_OK) {
        return PAPI_OK;
    }
    pg_failure failure = counters->failure;
    stop(counters, counters->raw);
    if (failure.detail) {
        return pg_explain_failure(&failure, status, call, error);
    }
    return pg_fail_event(error, PAPI_ECNFLCT, call, failure.event->name,
                         "Stop this thread's other sets or regions, or count fewer events.",
                         "the counters that it needs are in use");
}

const pg_engine pg_kernel_engine = {.accepts = accepts,
                                    .open = open_groups,
                                    .close = pg_groups_close,
                                    .start = start,
                                    .read = read_groups,
                                    .reset = reset,
                                    .stop = stop,
                                    .state_size = sizeof(pg_kernel_state)};
