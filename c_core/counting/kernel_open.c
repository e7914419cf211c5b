#define _GNU_SOURCE
#include "counting/kernel_open.h"

#include "base/descriptors.h"
#include "base/lock.h"
#include "counting/user_reads.h"

#include <errno.h>

#include <unistd.h>

/* Terms with the same key can share a group. */
typedef struct group_key {
    uint64_t pmu;
    int cpu;
} group_key;
enum { CORE_OR_SOFTWARE = 0, EVERY_KIND = 1, SOFTWARE = 2, FIRST_TYPE = 3 };

/* On a hybrid CPU, software events get a group of their own. In a group with hardware events they
 * would count on only one kind of core. */
static group_key key_of(const pg_opening *opening, size_t term) {
    const pg_event *event = opening->counters->terms[term].event;
    const struct perf_event_attr *request = &event->encoding.request;
    group_key key = {FIRST_TYPE + (event->only_kind ? event->only_kind->type : request->type),
                     event->encoding.cpu == PG_ANY ? opening->cpu : event->encoding.cpu};
    if (!pg_cpu_is_hybrid() && (pg_is_software_event(request) || pg_is_core_event(request))) {
        key.pmu = CORE_OR_SOFTWARE;
    } else if (pg_is_software_event(request) || pg_is_generic_event(request)) {
        key.pmu = pg_is_software_event(request) ? SOFTWARE : EVERY_KIND;
    }
    return key;
}

/* Each multiplexed term has its own group, so that the kernel can schedule it alone. */
static bool share_a_group(const pg_opening *opening, size_t first, size_t second) {
    if (opening->plan->multiplex) {
        return first == second;
    }
    group_key one = key_of(opening, first), other = key_of(opening, second);
    return one.pmu == other.pmu && one.cpu == other.cpu;
}

static struct perf_event_attr request_for(const pg_opening *opening, const pg_event *term) {
    struct perf_event_attr request = pg_request_in_domain(term, opening->domain);
    request.inherit = opening->inherits;
    request.read_format =
        PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    return request;
}

/* These are the statuses that libpapi returns for the same errors. */
int pg_refuse_errno(pg_refusal *refusal, const pg_event *event) {
    *refusal = (pg_refusal){.kernel_error = errno, .event = event, .option = "the set's options"};
    switch (errno) {
    case EPERM:
    case EACCES:
        return PAPI_EPERM;
    case ENODEV:
    case EOPNOTSUPP:
        return PAPI_ENOSUPP;
    case ENOENT:
        return PAPI_ENOEVNT;
    case ENOMEM:
        return PAPI_ENOMEM;
    case EMFILE:
    case ENFILE:
        return PAPI_ECOUNT;
    case EINVAL:
    case ENOSPC:
        return PAPI_EINVAL;
    default:
        return PAPI_ESYS;
    }
}

/* Runs the group once to see whether it gets counters. The kernel accepts any group that fits the
 * PMU, even if the NMI watchdog occupies a counter that it needs. */
static int probe(const pg_opening *opening, pg_group *group, bool is_all_core) {
    if (*opening->counters->pmu_users > 0) {
        pg_yield_counters();
    }
    if (is_all_core && !opening->plan->is_trial) {
        pg_user_reads_map(group);
    }
    pg_group_switch(group, true);
    bool has_counter = pg_group_fetch(group) != 0;
    pg_user_reads_check(group);
    pg_group_switch(group, false);
    opening->counters->must_verify_start |= pg_group_fetch(group) != (long)group->bytes;
    /* If this thread's other counters are in the way, they may stop before these start. */
    if (has_counter || *opening->counters->pmu_users > 0) {
        return PAPI_OK;
    }
    const pg_term *last = &opening->counters->terms[group->members[group->size - 1].term];
    *opening->refusal = (pg_refusal){.event = last->needed_by, .no_free_counter = true};
    return PAPI_ECNFLCT;
}

/* Opens the group whose leader is the term `first`. `kind` is NULL unless the group is for one kind
 * of core of a hybrid CPU. */
static int open_group(const pg_opening *opening, size_t first, const pg_core_kind *kind,
                      bool is_last) {
    static _Thread_local atomic_int pmu_users;
    pg_counters *counters = opening->counters;
    const pg_plan *plan = opening->plan;
    size_t size = 0, in_core = 0, in_software = 0;
    for (size_t term = first; term < counters->term_count; term++) {
        const struct perf_event_attr *request = &counters->terms[term].event->encoding.request;
        if (share_a_group(opening, first, term)) {
            size++;
            in_core += pg_is_core_event(request);
            in_software += pg_is_software_event(request);
        }
    }
    pg_group *group = pg_group_add(counters, size);
    if (!group) {
        return pg_refuse_errno(opening->refusal, counters->terms[first].needed_by);
    }
    int cpu = key_of(opening, first).cpu;
    bool is_own = opening->counts_itself && cpu == PG_ANY && in_core > 0;
    /* A pinned group either has its counters or fails to read. The kernel forgets that failure when
     * the thread ends, so groups for other threads are not pinned, and their times are checked
     * instead. */
    bool is_pinned = in_software < size && !plan->multiplex &&
                     (opening->counts_itself || opening->thread == PG_ANY);
    bool is_on_one_cpu = opening->thread != PG_ANY && cpu != PG_ANY;
    group->thread = opening->thread;
    group->inherits = opening->inherits;
    group->is_last_kind = is_last;
    group->time_check = plan->multiplex || in_software == size || is_on_one_cpu ? PG_UNCHECKED
                        : !kind || cpu != PG_ANY                                ? PG_ALWAYS_RUNS
                        : is_pinned                                             ? PG_UNCHECKED
                                                                                : PG_SHARES_TIME;
    for (size_t term = first; group->size < size; term++) {
        if (!share_a_group(opening, first, term)) {
            continue;
        }
        struct perf_event_attr request = request_for(opening, counters->terms[term].event);
        request.config |= kind ? (uint64_t)kind->type << 32 : 0;
        /* A process's groups are enabled at once, so that their time shows whether the thread has
         * run. */
        request.disabled =
            group->size == 0 && !(plan->process && opening->inherits && !plan->from_exec);
        request.enable_on_exec = group->size == 0 && plan->from_exec;
        request.pinned = group->size == 0 && is_pinned;
        request.read_format = group->size > 0 && group->inherits ? 0 : request.read_format;
        if (is_own && in_core == size) {
            pg_user_reads_request(&request);
        }
        int descriptor = pg_open_request(request, opening->thread, cpu, group->leader);
        if (descriptor < 0) {
            return pg_refuse_errno(opening->refusal, counters->terms[term].needed_by);
        }
        group->members[group->size++] = (pg_member){.descriptor = descriptor, .term = term};
        group->leader = group->members[0].descriptor;
        counters->descriptors++;
    }
    if (in_core > 0 && !counters->counts_others) {
        counters->pmu_users = &pmu_users;
    }
    return is_own ? probe(opening, group, in_core == size) : PAPI_OK;
}

static int open_on_each_kind(const pg_opening *opening, size_t first) {
    size_t count = 0;
    const pg_core_kind *kinds = pg_core_kinds(&count);
    group_key key = key_of(opening, first);
    if (key.pmu != EVERY_KIND || !pg_can_choose_kind(kinds)) {
        return open_group(opening, first, NULL, true);
    }
    for (size_t i = 0; key.cpu != PG_ANY; i++) {
        if (i == count || pg_core_kind_has_cpu(&kinds[i], key.cpu)) {
            return open_group(opening, first, i < count ? &kinds[i] : NULL, true);
        }
    }
    int status = PAPI_OK;
    for (size_t i = 0; i < count && status == PAPI_OK; i++) {
        status = open_group(opening, first, &kinds[i], i == count - 1);
    }
    return status;
}

static int open_terms(const pg_opening *opening) {
    int status = PAPI_OK;
    for (size_t term = 0; term < opening->counters->term_count && status == PAPI_OK; term++) {
        size_t first = 0;
        while (!share_a_group(opening, first, term)) {
            first++;
        }
        status = first == term ? open_on_each_kind(opening, term) : PAPI_OK;
    }
    return status;
}

/* A plan with no events opens a dummy event, to test whether its options work. */
static int try_options(const pg_opening *opening) {
    bool has_target = opening->thread != PG_ANY || opening->cpu != PG_ANY;
    int descriptor = pg_descriptors_open_for(pg_dummy_request, opening->thread,
                                             has_target ? opening->cpu : 0, -1);
    if (descriptor < 0) {
        return pg_refuse_errno(opening->refusal, NULL);
    }
    close(descriptor);
    return PAPI_OK;
}

int pg_open_target(const pg_opening *opening) {
    return opening->counters->term_count ? open_terms(opening) : try_options(opening);
}
