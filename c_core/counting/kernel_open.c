/* Sorts a plan's terms into groups, and opens them. */
#define _GNU_SOURCE
#include "counting/opening.h"

#include "base/descriptors.h"
#include "base/lock.h"
#include "counting/user_reads.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

enum { ANY = -1, THIS_THREAD = 0 };

/* Terms with the same home can share a group. */
typedef struct home {
    uint64_t pmu;
    int cpu;
} home;
enum { CORE_OR_SOFTWARE = 0, EVERY_KIND = 1, SOFTWARE = 2, FIRST_TYPE = 3 };

static bool is_software(const struct perf_event_attr *request) {
    return request->type == PERF_TYPE_SOFTWARE || request->type == PERF_TYPE_TRACEPOINT;
}

/* On a hybrid CPU, software events would stop with the hardware events of one kind of core. */
static home home_of(const pg_opening *work, size_t term) {
    const pg_event *event = work->counters->terms[term].event;
    const struct perf_event_attr *request = &event->encoding.request;
    home its = {FIRST_TYPE + (event->only_kind ? event->only_kind->type : request->type),
                event->encoding.cpu == ANY ? work->cpu : event->encoding.cpu};
    if (!pg_cpu_is_hybrid() && (is_software(request) || pg_is_core_event(request))) {
        its.pmu = CORE_OR_SOFTWARE;
    } else if (is_software(request) || pg_is_generic_event(request)) {
        its.pmu = is_software(request) ? SOFTWARE : EVERY_KIND;
    }
    return its;
}

/* Multiplexed terms take their turns one by one. */
static bool are_together(const pg_opening *work, size_t first, size_t second) {
    if (work->plan->multiplex) {
        return first == second;
    }
    home one = home_of(work, first), other = home_of(work, second);
    return one.pmu == other.pmu && one.cpu == other.cpu;
}

void pg_group_link(pg_counters *counters, pg_group *group) {
    pg_group *first = counters->groups;
    group->next = NULL;
    group->previous = first ? first->previous : group;
    *(first ? &first->previous->next : &counters->groups) = group;
    counters->groups->previous = group;
}

static pg_group *add_group(pg_counters *counters, size_t room) {
    size_t bytes = sizeof(pg_group_reading) + room * sizeof(uint64_t);
    pg_group *group = calloc(1, sizeof *group + room * sizeof *group->members + 2 * bytes);
    if (!group) {
        return NULL;
    }
    group->leader = group->anchor = -1;
    group->bytes = bytes;
    group->latest = (void *)&group->members[room];
    group->base = (void *)&group->latest->counts[room];
    pg_group_link(counters, group);
    return group;
}

struct perf_event_attr pg_request_in_domain(const pg_event *term, int domain) {
    struct perf_event_attr request = term->encoding.request;
    if (!strstr(term->counted_name, ":u=")) {
        request.exclude_user = !(domain & PAPI_DOM_USER);
    }
    if (!strstr(term->counted_name, ":k=")) {
        request.exclude_kernel = !(domain & PAPI_DOM_KERNEL);
    }
    return request;
}

static struct perf_event_attr request_for(const pg_opening *work, const pg_event *term) {
    struct perf_event_attr request = pg_request_in_domain(term, work->domain);
    request.inherit = work->inherits;
    request.read_format =
        PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    return request;
}

/* libpfm leaves out guests and the hypervisor unasked, and some PMUs cannot. */
int pg_open_request(struct perf_event_attr request, int thread, int cpu, int leader) {
    int descriptor = pg_descriptors_open_for(request, thread, cpu, leader);
    if (descriptor < 0 && (errno == EINVAL || errno == EOPNOTSUPP) && request.exclude_guest) {
        request.exclude_guest = false;
        request.exclude_hv &= is_software(&request) || pg_is_core_event(&request);
        descriptor = pg_descriptors_open_for(request, thread, cpu, leader);
    }
    return descriptor;
}

/* The statuses that libpapi gives for the same errors. */
int pg_opening_refuse(pg_refusal *refusal, const pg_event *event) {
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

/* The kernel takes a group that the PMU could hold, although a watchdog has one of its counters. */
static int prove(const pg_opening *work, pg_group *group, bool is_all_core) {
    if (*work->counters->pmu_users > 0) {
        pg_yield_counters();
    }
    if (is_all_core && !work->plan->is_trial) {
        pg_user_reads_map(group);
    }
    pg_group_switch(group, true);
    bool has_room = pg_group_fetch(group) != 0;
    pg_user_reads_check(group);
    pg_group_switch(group, false);
    work->counters->needs_revival |= pg_group_fetch(group) != (long)group->bytes;
    /* This thread's other counters may have stopped by the time that these start. */
    if (has_room || *work->counters->pmu_users > 0) {
        return PAPI_OK;
    }
    const pg_term *last = &work->counters->terms[group->members[group->size - 1].term];
    *work->refusal = (pg_refusal){.event = last->wanted_for, .lacks_room = true};
    return PAPI_ECNFLCT;
}

/* Opens the group that `first` leads. `kind` is NULL unless it is one of several kinds of core. */
static int open_group(const pg_opening *work, size_t first, const pg_core_kind *kind,
                      bool is_last) {
    static _Thread_local atomic_int pmu_users;
    pg_counters *counters = work->counters;
    const pg_plan *plan = work->plan;
    size_t size = 0, in_core = 0, in_software = 0;
    for (size_t term = first; term < counters->term_count; term++) {
        const struct perf_event_attr *request = &counters->terms[term].event->encoding.request;
        if (are_together(work, first, term)) {
            size++;
            in_core += pg_is_core_event(request);
            in_software += is_software(request);
        }
    }
    pg_group *group = add_group(counters, size);
    if (!group) {
        return pg_opening_refuse(work->refusal, counters->terms[first].wanted_for);
    }
    int cpu = home_of(work, first).cpu;
    bool is_own = work->counts_itself && cpu == ANY && in_core > 0;
    /* A pinned group has its counters or says that it lost them. That is forgotten when its thread
     * ends, so other threads' groups take turns instead, and their times tell. */
    bool is_pinned =
        in_software < size && !plan->multiplex && (work->counts_itself || work->thread == ANY);
    bool was_told_where = work->thread != ANY && cpu != ANY;
    group->thread = work->thread;
    group->inherits = work->inherits;
    group->is_last_kind = is_last;
    group->coverage = plan->multiplex || in_software == size || was_told_where ? PG_UNCHECKED
                      : !kind || cpu != ANY                                    ? PG_ALWAYS_RUNS
                      : is_pinned                                              ? PG_UNCHECKED
                                                                               : PG_SHARES_TIME;
    for (size_t term = first; group->size < size; term++) {
        if (!are_together(work, first, term)) {
            continue;
        }
        struct perf_event_attr request = request_for(work, counters->terms[term].event);
        request.config |= kind ? (uint64_t)kind->type << 32 : 0;
        /* A process's groups run from the first, so that their time tells if the thread has run. */
        request.disabled =
            group->size == 0 && !(plan->process && work->inherits && !plan->from_exec);
        request.enable_on_exec = group->size == 0 && plan->from_exec;
        request.pinned = group->size == 0 && is_pinned;
        request.read_format = group->size > 0 && group->inherits ? 0 : request.read_format;
        if (is_own && in_core == size) {
            pg_user_reads_request(&request);
        }
        int descriptor = pg_open_request(request, work->thread, cpu, group->leader);
        if (descriptor < 0) {
            return pg_opening_refuse(work->refusal, counters->terms[term].wanted_for);
        }
        group->members[group->size++] = (pg_member){.descriptor = descriptor, .term = term};
        group->leader = group->members[0].descriptor;
        counters->descriptors++;
    }
    if (in_core > 0 && !counters->counts_others) {
        counters->pmu_users = &pmu_users;
    }
    return is_own ? prove(work, group, in_core == size) : PAPI_OK;
}

/* Older kernels cannot be told the kind. They choose one, and the group's times tell. */
bool pg_can_choose_kind(const pg_core_kind *kind) {
    int descriptor = pg_descriptors_open((struct perf_event_attr){
        .config = (uint64_t)kind->type << 32 | PERF_COUNT_HW_CPU_CYCLES, .exclude_kernel = true});
    if (descriptor >= 0) {
        close(descriptor);
    }
    return descriptor >= 0 || (errno != ENOENT && errno != EINVAL);
}

static int open_on_each_kind(const pg_opening *work, size_t first) {
    size_t count = 0;
    const pg_core_kind *kinds = pg_core_kinds(&count);
    home its = home_of(work, first);
    if (its.pmu != EVERY_KIND || !pg_can_choose_kind(kinds)) {
        return open_group(work, first, NULL, true);
    }
    for (size_t i = 0; its.cpu != ANY; i++) {
        if (i == count || pg_core_kind_has_cpu(&kinds[i], its.cpu)) {
            return open_group(work, first, i < count ? &kinds[i] : NULL, true);
        }
    }
    int status = PAPI_OK;
    for (size_t i = 0; i < count && status == PAPI_OK; i++) {
        status = open_group(work, first, &kinds[i], i == count - 1);
    }
    return status;
}

static int open_terms(const pg_opening *work) {
    int status = PAPI_OK;
    for (size_t term = 0; term < work->counters->term_count && status == PAPI_OK; term++) {
        size_t first = 0;
        while (!are_together(work, first, term)) {
            first++;
        }
        status = first == term ? open_on_each_kind(work, term) : PAPI_OK;
    }
    return status;
}

const struct perf_event_attr pg_request_for_nothing = {.type = PERF_TYPE_SOFTWARE,
                                                       .config = PERF_COUNT_SW_DUMMY,
                                                       .disabled = true,
                                                       .exclude_kernel = true};

/* With no event yet, one that counts nothing shows whether the options can work. */
static int try_options(const pg_opening *work) {
    bool has_target = work->thread != ANY || work->cpu != ANY;
    int descriptor = pg_descriptors_open_for(pg_request_for_nothing, work->thread,
                                             has_target ? work->cpu : 0, -1);
    if (descriptor < 0) {
        return pg_opening_refuse(work->refusal, NULL);
    }
    close(descriptor);
    return PAPI_OK;
}

int pg_opening_open(const pg_opening *work) {
    return work->counters->term_count ? open_terms(work) : try_options(work);
}

void pg_group_close(pg_counters *counters, pg_group *group, bool is_inherited) {
    /* A child that is between fork and exec would keep it counting. */
    if (!is_inherited && counters->is_running) {
        pg_group_switch(group, false);
    }
    /* A child has none of the pages. */
    if (!is_inherited) {
        pg_user_reads_unmap(group);
    }
    /* The leader goes last, or the members would count on their own. */
    for (size_t i = group->size; i > 0; i--) {
        close(group->members[i - 1].descriptor);
    }
    if (group->anchor >= 0) {
        close(group->anchor);
    }
    counters->descriptors -= group->size + (group->anchor >= 0);
    free(group);
}

/* Closes `first` and the groups after it. */
void pg_groups_close_from(pg_counters *counters, pg_group *first, bool is_inherited) {
    if (first == counters->groups) {
        counters->groups = counters->only_group = NULL;
    } else if (first) {
        first->previous->next = NULL;
        counters->groups->previous = first->previous;
    }
    for (pg_group *group = first, *next = NULL; group; group = next) {
        next = group->next;
        pg_group_close(counters, group, is_inherited);
    }
}

int pg_groups_open(pg_counters *counters, const pg_plan *plan, pg_refusal *refusal,
                   const char *call, papigen_error *error) {
    pg_opening work = {counters,          plan, refusal,
                       (int)plan->attach, ANY,  .domain = pg_plan_domain(plan)};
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
    if (plan->process) {
        return pg_opening_cover_process(&work, call, error);
    }
    if (granularity == PAPI_GRN_SYS) {
        bool is_cpu = pg_component(pg_plan_component(plan))->is_cpu;
        work.thread = ANY;
        work.cpu = plan->has_cpu ? plan->cpu : is_cpu ? sched_getcpu() : ANY;
    }
    work.inherits = plan->inherit;
    work.counts_itself = work.thread == THIS_THREAD && !plan->inherit;
    /* Threads that were started earlier would go on being counted. */
    counters->needs_new_descriptors |= plan->inherit;
    if (plan->inherit && plan->attach && counters->term_count) {
        return pg_opening_follow_thread(&work, call, error);
    }
    int status = pg_opening_open(&work);
    pg_group *first = counters->groups;
    if (status == PAPI_OK && first && !first->next && !first->has_pages && !plan->multiplex &&
        !plan->inherit && home_of(&work, 0).cpu == work.cpu) {
        counters->only_group = first;
    }
    return status;
}

void pg_groups_close(pg_counters *counters, bool is_inherited) {
    pg_groups_close_from(counters, counters->groups, is_inherited);
}
