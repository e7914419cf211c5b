/* Which events, periods and flags can be sampled, and why the others cannot. */
#define _GNU_SOURCE
#include "sampler/setup.h"

#include "counting/counters.h"
#include "counting/requests.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MOST_BUCKET_BYTES = PG_SCALE_OF_ONE_BYTE / 2 };

/* A sample costs several microseconds. The shortest periods keep that a small part of the time. */
typedef struct event_kind {
    int shortest_period, usual_period;
} event_kind;

static const event_kind software_clock = {100000, 1000000}, other_software = {1, 100};
/* Prime periods, so that the samples do not fall in step with a loop. */
static const event_kind every_cycle = {100000, 3000017}, other_hardware = {1000, 100003};

static const struct {
    int flag;
    const char *name, *reason;
} refused_flags[] = {
    {PAPI_PROFIL_FORCE_SW, "FORCE_SW",
     "asks for SIGPROF, which misses most samples and crashes Go"},
    {PAPI_PROFIL_BUCKET_16, "BUCKET_16", "asks for buckets that wrap around unnoticed"},
    {PAPI_PROFIL_BUCKET_32, "BUCKET_32", "asks for buckets that wrap around unnoticed"},
    {PAPI_PROFIL_COMPRESS, "COMPRESS", "drops samples where the code is hottest"},
    {PAPI_PROFIL_RANDOM, "RANDOM", "is not implemented on Linux"},
    {PAPI_PROFIL_DATA_EAR, "DATA_EAR", "needs Itanium's address registers"},
    {PAPI_PROFIL_INST_EAR, "INST_EAR", "needs Itanium's address registers"},
};

bool pg_is_profile_flag(const papigen_constant *constant) {
    return constant->defined && strcmp(constant->group, "ProfileFlag") == 0;
}

static const char *without_prefix(const char *name, const char *prefix) {
    return strncasecmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : name;
}

static const char *short_flag_name(const char *name) {
    return without_prefix(without_prefix(name, "PAPI_"), "PROFIL_");
}

int papigen_profile_flag_named(const char *name, int *flag, papigen_error *error) {
    const char *call = "profile_flag_named";
    PG_REQUIRE(name);
    PG_REQUIRE(flag);
    size_t count = 0;
    const papigen_constant *constants = papigen_constants(&count);
    char known[256] = "";
    for (size_t i = 0; i < count; i++) {
        if (!pg_is_profile_flag(&constants[i])) {
            continue;
        }
        const char *short_name = short_flag_name(constants[i].name);
        if (strcasecmp(short_flag_name(name), short_name) == 0) {
            *flag = (int)constants[i].value;
            return PAPI_OK;
        }
        size_t used = strlen(known);
        snprintf(known + used, sizeof known - used, "%s%s", used ? ", " : "", short_name);
    }
    char cure[300];
    snprintf(cure, sizeof cure, "Use one of %s.", known);
    return pg_fail(error, PAPI_EINVAL, call, cure, "no profiling flag is called \"%.100s\"", name);
}

int pg_sampling_init(pg_sampling_setup *setup, int bucket_bytes, const char *call,
                     papigen_error *error) {
    if (bucket_bytes < 0 || bucket_bytes > MOST_BUCKET_BYTES ||
        (bucket_bytes & (bucket_bytes - 1))) {
        return pg_fail(error, PAPI_EINVAL, call, "Give a power of two from 1 to 65536.",
                       "a bucket cannot cover %d bytes of code", bucket_bytes);
    }
    *setup = (pg_sampling_setup){.bucket_bytes = bucket_bytes ? (unsigned)bucket_bytes : 1};
    return PAPI_OK;
}

static int check_flags(int flags, const char *call, papigen_error *error) {
    const char *cure = "Use only PAPI_PROFIL_POSIX, PAPI_PROFIL_WEIGHTED or PAPI_PROFIL_BUCKET_64.";
    for (size_t i = 0; i < sizeof refused_flags / sizeof *refused_flags; i++) {
        if (flags & refused_flags[i].flag) {
            return pg_fail(error, PAPI_ENOSUPP, call, cure, "PAPI_PROFIL_%s %s",
                           refused_flags[i].name, refused_flags[i].reason);
        }
    }
    if (flags & ~(PAPI_PROFIL_WEIGHTED | PAPI_PROFIL_BUCKET_64)) {
        return pg_fail(error, PAPI_EINVAL, call, cure, "%#x is not a profiling flag",
                       (unsigned)flags);
    }
    return PAPI_OK;
}

static const event_kind *kind_of(const pg_event *term) {
    static const char *const words[] = {"CYC",          "CLK",  "INSTRUCTIONS",
                                        "INST_RETIRED", "UOPS", "SLOTS"};
    const struct perf_event_attr *request = &term->encoding.request;
    if (request->type == PERF_TYPE_SOFTWARE || request->type == PERF_TYPE_TRACEPOINT) {
        return pg_is_software_clock(term->counted_name) ? &software_clock : &other_software;
    }
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        if (strcasestr(term->name, words[i])) {
            return &every_cycle;
        }
    }
    return &other_hardware;
}

static bool is_all_cycles(const pg_event *term) {
    static const char *const names[] = {
        "::CYCLES",         "CPU-CYCLES",           "CPU_CYCLES",
        "CPU_CLK_UNHALTED", "UNHALTED_CORE_CYCLES", "CYCLES_NOT_IN_HALT"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *found = strcasestr(term->counted_name, names[i]);
        /* A longer name, such as CYCLES_NO_RETIRE, counts only some of the cycles. */
        if (found && strchr(":./", found[strlen(names[i])])) {
            return true;
        }
    }
    return false;
}

static int refuse(const pg_event *event, int code, const char *cure, const char *reason,
                  const char *call, papigen_error *error) {
    pg_fail(error, code, call, cure, "%s cannot be sampled, because %s", event->name, reason);
    pg_error_set_event(error, event->name);
    return code;
}

int pg_fail_to_sample(const char *event, int why, const char *call, papigen_error *error) {
    pg_fail(error, PAPI_ENOSUPP, call, "Sample perf::TASK-CLOCK, which needs no hardware support.",
            "%s cannot be sampled, because the kernel refuses that (%s)", event, strerror(why));
    pg_error_set_event(error, event);
    return PAPI_ENOSUPP;
}

static int check_event(const pg_event *event, const char *call, papigen_error *error) {
    const char *cure = "Count it with an event set, or sample an event such as perf::TASK-CLOCK.";
    const char *reason = NULL;
    if (pg_is_simulated()) {
        cure = "Profile the program outside the simulation.";
        reason = "the samples would fall in the simulator";
    } else if (!pg_component(event->component)->is_cpu || pg_counts_sockets(event)) {
        reason = "its component raises no interrupts";
    } else if (event->is_kernel_only) {
        reason = "it happens in the kernel, so no sample would fall in the program";
    } else if (event->term_count > 1 || event->formula ||
               pg_topdown_role_of(event->terms[0]) == PG_TOPDOWN_METRIC) {
        reason = "it is computed from several counters";
    }
    int status = reason ? PAPI_OK : pg_event_try(event, call, error);
    if (!reason && status == PAPI_OK && !event->terms[0]->is_encoded) {
        reason = "this libpapi does not tell how the kernel knows it";
    }
    return reason ? refuse(event, PAPI_ENOSUPP, cure, reason, call, error) : status;
}

static int check_period(const pg_event *event, const event_kind *kind, int64_t period,
                        const char *call, papigen_error *error) {
    if (period >= kind->shortest_period && period <= INT_MAX) {
        return PAPI_OK;
    }
    char cure[160], reason[160];
    snprintf(cure, sizeof cure, "Give a period from %d to %d%s, or 0 for %d.",
             kind->shortest_period, INT_MAX, kind == &software_clock ? " nanoseconds" : "",
             kind->usual_period);
    snprintf(reason, sizeof reason, "a period of %" PRId64 " %s", period,
             period < 0         ? "is negative"
             : period > INT_MAX ? "is too long"
                                : "would starve the program with interrupts");
    return refuse(event, PAPI_EINVAL, cure, reason, call, error);
}

static int check_company(const pg_sampling_setup *setup, const pg_event *event, const char *call,
                         papigen_error *error) {
    for (size_t i = 0; i < setup->count; i++) {
        if (setup->events[i].event->code == event->code) {
            return refuse(event, PAPI_ECNFLCT, "Add each event once.", "it is sampled already",
                          call, error);
        }
    }
    if (setup->count == PG_MAX_SAMPLED_EVENTS) {
        return refuse(event, PAPI_ECNFLCT, "Sample it with a second profiler.",
                      "the profiler has all the events that it can hold", call, error);
    }
    return PAPI_OK;
}

/* Gives 0 or an errno. On a hybrid CPU a generic event must open for each kind of core. */
static int try_request(struct perf_event_attr request) {
    size_t count = 0;
    const pg_core_kind *kinds = pg_core_kinds(&count);
    bool is_for_each = count > 1 && pg_is_generic_event(&request) && pg_can_choose_kind();
    request.disabled = true;
    for (size_t i = 0; i < (is_for_each ? count : 1); i++) {
        struct perf_event_attr aimed = request;
        if (is_for_each) {
            pg_aim_at_kind(&aimed, &kinds[i]);
        }
        int descriptor = pg_open_request(aimed, 0, -1, -1);
        if (descriptor < 0) {
            return errno;
        }
        close(descriptor);
    }
    return 0;
}

/* Tells whether the kernel samples the request with that precision, which it then keeps. */
static bool try_precision(struct perf_event_attr *request, unsigned precision) {
#ifdef __aarch64__
    precision = 0; /* Arm's driver accepts any, and ignores it */
#endif
    request->precise_ip = precision;
    if (precision > 0 && try_request(*request) != 0) {
        request->precise_ip = 0;
    }
    return request->precise_ip > 0;
}

/* Some PMUs count but cannot interrupt. Any other refusal is left for the start to explain. */
static int try_sampling(pg_sampled_event *sampled, const char *call, papigen_error *error) {
    /* Level 2 gives the very instruction. Level 3 also needs one particular counter. */
    enum { USUAL_PRECISION = 2 };
    const pg_event *event = sampled->event;
    struct perf_event_attr *request = &sampled->request;
    request->precise_ip = 0;
    if (try_request(*request) == EOPNOTSUPP) {
        return pg_fail_to_sample(event->name, EOPNOTSUPP, call, error);
    }
    if (!pg_is_core_event(request)) {
        return PAPI_OK;
    }
    if (!event->has_precision) {
        for (unsigned level = USUAL_PRECISION; level > 0 && !try_precision(request, level);) {
            level--;
        }
    } else if (event->precision > 0 && !try_precision(request, event->precision)) {
        return refuse(event, PAPI_ENOSUPP, "Drop :p or :precise=, to get the best that it has.",
                      "this CPU does not offer that precision for it", call, error);
    }
    return PAPI_OK;
}

/* Time in a system call is its caller's, so the events that stand for time include the kernel,
 * unless a qualifier says otherwise. */
static void try_kernel(pg_sampled_event *sampled, int domain) {
    const pg_event *term = sampled->event->terms[0];
    struct perf_event_attr with_kernel = sampled->request;
    with_kernel.exclude_kernel = with_kernel.precise_ip = 0;
    if (pg_counts_in_kernel(term, domain | PAPI_DOM_KERNEL) && !pg_counts_in_user(term, 0)) {
        /* Any other problem, such as too few descriptors, is for the start to explain. */
        int problem = try_request(with_kernel);
        sampled->is_kernel_refused = problem == EACCES || problem == EPERM;
        sampled->request.exclude_kernel &= sampled->is_kernel_refused;
    }
}

int pg_sampling_add(pg_sampling_setup *setup, const pg_event *event, int64_t period, int flags,
                    const char *call, papigen_error *error) {
    int status = check_flags(flags, call, error);
    status = status ? status : check_event(event, call, error);
    if (status != PAPI_OK) {
        return status;
    }
    const event_kind *kind = kind_of(event->terms[0]);
    period = period ? period : kind->usual_period;
    int domain = pg_plan_domain(&(pg_plan){.events = &event, .count = 1});
    pg_sampled_event added = {event,
                              (int)period,
                              flags | PAPI_PROFIL_BUCKET_64,
                              kind == &software_clock,
                              false,
                              pg_request_in_domain(event->terms[0], domain),
                              kind == &software_clock || is_all_cycles(event->terms[0])};
    added.request.sample_period = (uint64_t)period;
    status = check_period(event, kind, period, call, error);
    status = status ? status : check_company(setup, event, call, error);
    if (status == PAPI_OK && added.is_of_time) {
        try_kernel(&added, domain);
    }
    status = status ? status : try_sampling(&added, call, error);
    if (status == PAPI_OK) {
        setup->events[setup->count++] = added;
        setup->uses_pmu |= pg_is_core_event(&added.request);
    }
    return status;
}
