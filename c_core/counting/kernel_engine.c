/* Starts, reads and stops the kernel's groups. They are never zeroed: each reading is taken from an
 * earlier one, times included, so an interval owes nothing to those before it. */
#define _GNU_SOURCE
#include "counting/groups.h"

#include "counting/user_reads.h"

#include <errno.h>
#include <sched.h>
#include <unistd.h>

enum { HASTY_ATTEMPTS = 100, MOST_ATTEMPTS = 100000 };

static int fail(pg_counters *counters, const pg_group *group, pg_failure_kind kind, int detail) {
    counters->failure =
        (pg_failure){kind, counters->terms[group->members[0].term].wanted_for, detail};
    return kind == PG_LOST ? PAPI_ESYS : PAPI_ECNFLCT;
}

static __attribute__((noinline)) int fetch_again(pg_counters *counters, pg_group *group,
                                                 long length) {
    /* An inheriting group cannot be read while one of its threads is starting or ending. */
    for (int attempt = 0; length == -ECHILD && attempt < MOST_ATTEMPTS; attempt++) {
        if (attempt < HASTY_ATTEMPTS) {
            sched_yield();
        } else {
            usleep(20);
        }
        length = pg_group_fetch(group);
    }
    if (length == (long)group->bytes) {
        return PAPI_OK;
    }
    counters->needs_revival = true;
    return fail(counters, group, PG_LOST, length < 0 ? (int)-length : 0);
}

/* A group's read locks only its leader, so another member's count can have an ending thread's share
 * twice. That member's own read cannot, and being later it is never below a right count. */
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
    return (int64_t)(group->latest->enabled - group->base->enabled);
}

static int64_t running_for(const pg_group *group) {
    return (int64_t)(group->latest->running - group->base->running);
}

static int check_coverage(pg_counters *counters) {
    /* The kinds of core are read one after another, so their times agree only nearly. */
    enum { SLACK_PARTS = 1000, SLACK_NS = 20000 };
    int64_t running = 0;
    for (const pg_group *group = counters->groups; group; group = group->next) {
        running += running_for(group);
        if (!group->is_last_kind) {
            continue;
        }
        int64_t enabled = enabled_for(group);
        int64_t slack = group->coverage == PG_SHARES_TIME ? enabled / SLACK_PARTS + SLACK_NS : 0;
        if (group->coverage != PG_UNCHECKED && running + slack < enabled) {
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
    for (const pg_group *group = counters->groups; group; group = group->next) {
        for (size_t i = 0; i < group->size; i++) {
            int64_t *its = &raw[group->members[i].term * width];
            its[PG_COUNT] += (int64_t)(group->latest->counts[i] - group->base->counts[i]);
            if (counters->is_multiplexed) {
                its[PG_ENABLED] += group->is_last_kind ? enabled_for(group) : 0;
                its[PG_RUNNING] += running_for(group);
            }
        }
    }
}

/* Groups start in their order and are read in the reverse, so that the last kind's time lies within
 * that of the others. Every group is read, as the next start counts from these readings. */
static int take(pg_counters *counters, bool may_use_pages, int64_t *raw) {
    int status = PAPI_OK;
    pg_group *group = counters->groups;
    do {
        group = group->previous;
        if (!(may_use_pages && group->has_pages && pg_user_read(group, counters->is_multiplexed))) {
            int fetched = fetch(counters, group);
            status = fetched == PAPI_OK ? status : fetched;
        }
    } while (group != counters->groups);
    status = status == PAPI_OK ? check_coverage(counters) : status;
    if (status == PAPI_OK) {
        add_up(counters, raw);
    }
    return status;
}

static int read_groups(pg_counters *counters, int64_t *raw) {
    return take(counters, true, raw);
}

static int reset(pg_counters *counters, bool was_just_read) {
    for (pg_group *group = counters->groups; group; group = group->next) {
        /* Enabling a group that lost its counters asks for them again. */
        if (!was_just_read && fetch(counters, group) != PAPI_OK &&
            (pg_group_switch(group, true), fetch(counters, group) != PAPI_OK)) {
            return PAPI_ESYS;
        }
        pg_group_rebase(group);
    }
    counters->needs_revival = false;
    return PAPI_OK;
}

static int stop(pg_counters *counters, int64_t *raw) {
    pg_group *group = counters->groups;
    for (bool is_done = counters->is_shared; !is_done; is_done = group == counters->groups) {
        group = group->previous;
        pg_group_switch(group, false);
    }
    return take(counters, false, raw);
}

static int start(pg_counters *counters, const char *call, papigen_error *error) {
    int status = PAPI_OK;
    /* Switching would miss a thread that is being started, so shared groups only take a reading. */
    pg_group *first = counters->is_shared ? NULL : counters->groups;
    for (pg_group *group = first; group && status == PAPI_OK; group = group->next) {
        pg_group_rebase(group);
        long result = pg_group_switch(group, true);
        status = result < 0 ? fail(counters, group, PG_LOST, (int)-result) : PAPI_OK;
    }
    if (status == PAPI_OK && (counters->needs_revival || counters->is_shared)) {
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

const pg_engine pg_kernel_engine = {pg_groups_open, pg_groups_close, start,
                                    read_groups,    reset,           stop};
