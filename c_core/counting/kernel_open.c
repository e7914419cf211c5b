#define _GNU_SOURCE
#include "counting/kernel_open.h"

#include "base/descriptors.h"
#include "base/lock.h"
#include "counting/software_reads.h"
#include "counting/user_reads.h"

#include <errno.h>
#include <unistd.h>

static _Thread_local atomic_int pmu_users;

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

static pg_topdown_role role_of(const pg_opening *opening, size_t term) {
    return pg_topdown_role_of(opening->counters->terms[term].event);
}

/* Each multiplexed term has its own group, so that the kernel can schedule it alone. Topdown events
 * use one counter together, and take their turns together. */
static bool share_a_group(const pg_opening *opening, size_t first, size_t second) {
    if (opening->plan->multiplex && !(role_of(opening, first) && role_of(opening, second))) {
        return first == second;
    }
    group_key one = key_of(opening, first), other = key_of(opening, second);
    return one.pmu == other.pmu && one.cpu == other.cpu;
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

int pg_refuse_group(const pg_opening *opening, const pg_group *group) {
    const pg_term *last = &opening->counters->terms[group->members[group->size - 1].term];
    *opening->refusal = (pg_refusal){.event = last->needed_by, .no_free_counter = true};
    return PAPI_ECNFLCT;
}

/* Runs the group once to see whether it gets counters. The kernel accepts any group that fits the
 * PMU, even if the NMI watchdog occupies a counter that it needs. */
static int probe(const pg_opening *opening, pg_group *group, bool may_map) {
    if (pmu_users > 0) {
        pg_yield_counters();
    }
    if (may_map && !opening->plan->is_trial) {
        pg_user_reads_map(group);
    }
    pg_group_switch(group, true);
    bool has_counter = pg_group_fetch(group) != 0;
    pg_user_reads_check(group);
    pg_group_switch(group, false);
    opening->counters->must_verify_start |= pg_group_fetch(group) != (long)group->bytes;
    /* If this thread's other counters are in the way, they may stop before these start. */
    return has_counter || pmu_users > 0 ? PAPI_OK : pg_refuse_group(opening, group);
}

/* What the terms of one group have in common. */
typedef struct group_plan {
    size_t size, in_core, in_software;
    size_t leader; /* the term `slots`, or else a topdown metric, or else the first term */
    const pg_core_kind *kind; /* NULL unless it is for one kind of core of a hybrid CPU */
    int cpu;
    bool is_own; /* it has hardware counters that count only the calling thread */
    bool is_pinned, may_map, may_watch;
} group_plan;

static group_plan plan_group(const pg_opening *opening, size_t first, const pg_core_kind *kind) {
    group_plan made = {.leader = first, .kind = kind, .cpu = key_of(opening, first).cpu};
    for (size_t term = first; term < opening->counters->term_count; term++) {
        const struct perf_event_attr *request =
            &opening->counters->terms[term].event->encoding.request;
        if (share_a_group(opening, first, term)) {
            made.size++;
            made.in_core += pg_is_core_event(request);
            made.in_software += pg_is_software_event(request);
            if (role_of(opening, term) && role_of(opening, made.leader) != PG_SLOTS) {
                made.leader = term;
            }
        }
    }
    made.is_own = opening->counts_itself && made.cpu == PG_ANY && made.in_core > 0;
    /* A topdown event's register holds no count, and the kernel zeroes that of `slots`. */
    made.may_map = made.is_own && made.in_core == made.size && !role_of(opening, made.leader);
    made.may_watch = opening->counts_itself && made.cpu == PG_ANY && made.in_software > 0 &&
                     !role_of(opening, made.leader) && !opening->plan->multiplex;
    /* A pinned group either has its counters or fails to read. The kernel forgets that failure when
     * the thread ends, so groups for other threads are not pinned, and their times are checked
     * instead. */
    made.is_pinned = made.in_software < made.size && !opening->plan->multiplex &&
                     (opening->counts_itself || opening->thread == PG_ANY);
    return made;
}

static int open_member(const pg_opening *opening, const group_plan *wanted, pg_group *group,
                       size_t term) {
    const pg_plan *plan = opening->plan;
    const pg_term *own = &opening->counters->terms[term];
    bool leads = group->size == 0;
    struct perf_event_attr request =
        (leads ? pg_leader_request : pg_request_in_domain)(own->event, opening->domain);
    if (wanted->kind) {
        pg_aim_at_kind(&request, wanted->kind);
    }
    request.inherit = opening->inherits;
    /* A process's groups are enabled at once, so that their time shows whether the thread has run.
     */
    request.disabled = leads && !(plan->process && opening->inherits && !plan->from_exec);
    /* Without this flag, Arm leaves a disabled leader out when it checks that the group fits. */
    request.enable_on_exec = leads && (plan->from_exec || plan->is_trial);
    request.pinned = leads && wanted->is_pinned;
    if (leads || !group->inherits) {
        request.read_format =
            PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    }
    if (wanted->may_map || (wanted->may_watch && pg_is_core_event(&request))) {
        pg_user_reads_request(&request);
    }
    int descriptor = pg_open_request(request, opening->thread, wanted->cpu, group->leader);
    if (descriptor < 0) {
        return pg_refuse_errno(opening->refusal, own->needed_by);
    }
    group->members[group->size++] = (pg_member){.descriptor = descriptor, .term = term};
    group->leader = group->members[0].descriptor;
    opening->counters->descriptors++;
    if (wanted->may_watch) {
        pg_watcher_add_member(group, &request);
    }
    return PAPI_OK;
}

static pg_time_check time_check_for(const pg_opening *opening, const group_plan *wanted) {
    bool is_on_one_cpu = opening->thread != PG_ANY && wanted->cpu != PG_ANY;
    if (opening->plan->multiplex || wanted->in_software == wanted->size || is_on_one_cpu) {
        return PG_UNCHECKED;
    }
    if (!wanted->kind || wanted->cpu != PG_ANY) {
        return PG_ALWAYS_RUNS;
    }
    return wanted->is_pinned ? PG_UNCHECKED : PG_SHARES_TIME;
}

/* Opens the group whose first term is `first`. */
static int open_group(const pg_opening *opening, size_t first, const pg_core_kind *kind,
                      bool is_last) {
    pg_counters *counters = opening->counters;
    group_plan wanted = plan_group(opening, first, kind);
    bool has_extra_leader = role_of(opening, wanted.leader) == PG_TOPDOWN_METRIC;
    pg_group *group = pg_group_add(counters, wanted.size + has_extra_leader);
    if (!group) {
        return pg_refuse_errno(opening->refusal, counters->terms[first].needed_by);
    }
    group->thread = opening->thread;
    group->inherits = opening->inherits;
    group->is_last_kind = is_last;
    group->time_check = time_check_for(opening, &wanted);
    group->is_topdown = role_of(opening, wanted.leader) != PG_NOT_TOPDOWN;
    group->has_extra_leader = has_extra_leader;
    /* The fractions have 8 bits, and only a read of a running group clears them. So an earlier
     * run's slots would make those of a shorter one meaningless. */
    counters->must_reopen |= group->is_topdown;
    int status = open_member(opening, &wanted, group, wanted.leader);
    for (size_t term = first; term < counters->term_count && status == PAPI_OK; term++) {
        if (share_a_group(opening, first, term) && (term != wanted.leader || has_extra_leader)) {
            status = open_member(opening, &wanted, group, term);
        }
    }
    if (status == PAPI_OK && wanted.in_core > 0 && !counters->counts_others) {
        counters->pmu_users = &pmu_users;
    }
    return status == PAPI_OK && wanted.is_own ? probe(opening, group, wanted.may_map) : status;
}

static int open_on_each_kind(const pg_opening *opening, size_t first) {
    size_t count = 0;
    const pg_core_kind *kinds = pg_core_kinds(&count);
    group_key key = key_of(opening, first);
    if (key.pmu != EVERY_KIND || !pg_can_choose_kind()) {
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

/* The calling thread stands in for the others, since only here can a pinned group be tried. */
int pg_prove_fit(const pg_opening *opening) {
    bool uses_pmu = false;
    for (size_t i = 0; i < opening->counters->term_count; i++) {
        uses_pmu |= pg_is_core_event(&opening->counters->terms[i].event->encoding.request);
    }
    if (!uses_pmu || opening->plan->multiplex) {
        return PAPI_OK;
    }
    pg_opening trial = *opening;
    trial.plan = &(pg_plan){.is_trial = true};
    trial.thread = PG_THIS_THREAD;
    trial.counts_itself = true;
    int status = open_terms(&trial);
    pg_groups_close(opening->counters, false);
    return status;
}
