/* Which events, periods and flags can be sampled, and why the others cannot. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "sampler/setup.h"

#include "counting/counters.h"
#include "events/names.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { MOST_BUCKET_BYTES = PG_SCALE_OF_ONE_BYTE / 2 };

/* A sample costs several microseconds. The shortest periods keep that a small part of the time. */
typedef struct event_kind {
    const char *words[8]; /* one of them is in the name of the event's native form */
    bool is_software;
    int shortest_period, usual_period;
} event_kind;

static const event_kind software_clock = {{NULL}, true, 100000, 1000000};
static const event_kind other_software = {{"FAULTS", "_SW_", "DUMMY", "BPF-OUTPUT"}, true, 1, 100};
/* Prime periods, so that the samples do not fall in step with a loop. */
static const event_kind every_cycle = {
    {"CYC", "CLK", "INSTRUCTIONS", "INST_RETIRED", "UOPS", "SLOTS"}, false, 100000, 3000017};
static const event_kind other_hardware = {{NULL}, false, 1000, 100003};

static const struct {
    int flag;
    const char *name, *reason;
} refused_flags[] = {
    {PAPI_PROFIL_FORCE_SW, "FORCE_SW", "samples from SIGPROF, misses most samples and crashes Go"},
    {PAPI_PROFIL_BUCKET_16, "BUCKET_16", "gives buckets that wrap around unnoticed"},
    {PAPI_PROFIL_BUCKET_32, "BUCKET_32", "gives buckets that wrap around unnoticed"},
    {PAPI_PROFIL_COMPRESS, "COMPRESS", "drops samples where the code is hottest"},
    {PAPI_PROFIL_RANDOM, "RANDOM", "is not implemented by libpapi on Linux"},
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
    if (!name || !flag) {
        return pg_fail_null(error, call, name ? "flag" : "name");
    }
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

static bool is_of_kind(const char *name, const event_kind *kind) {
    if (kind->is_software && strncmp(name, "perf::", strlen("perf::")) != 0) {
        return false;
    }
    for (const char *const *word = kind->words; *word; word++) {
        if (strcasestr(name, *word)) {
            return true;
        }
    }
    return false;
}

static const event_kind *kind_of_native(const char *name) {
    if (pg_is_software_clock(name)) {
        return &software_clock;
    }
    if (is_of_kind(name, &other_software)) {
        return &other_software;
    }
    return is_of_kind(name, &every_cycle) ? &every_cycle : &other_hardware;
}

/* A preset is of the kind of the native event behind it. `is_derived` may be NULL. */
static const event_kind *kind_of(const pg_event *event, bool *is_derived) {
    papigen_event_info *info = IS_PRESET(event->counted_code) ? pg_event_info(event) : NULL;
    size_t terms = info ? info->name_count : 0;
    if (is_derived) {
        *is_derived = terms > 1;
    }
    const event_kind *kind = kind_of_native(terms ? info->name[0] : event->counted_name);
    papigen_free(info);
    return kind;
}

static int refuse(const pg_event *event, int code, const char *cure, const char *reason,
                  const char *call, papigen_error *error) {
    pg_fail(error, code, call, cure, "%s cannot be sampled, because %s", event->name, reason);
    pg_error_set_event(error, event->name);
    return code;
}

static int check_event(const pg_event *event, bool is_derived, const char *call,
                       papigen_error *error) {
    const char *cure = "Count it with an event set, or sample an event such as perf::TASK-CLOCK.";
    const char *reason = NULL;
    pg_plan alone = {.events = &event, .count = 1, .engine = PG_LIBPAPI_AS_IT_IS};
    if (!pg_component(event->component)->sampling_signal) {
        reason = "its component raises no interrupts";
    } else if (event->is_kernel_only) {
        reason = "it happens in the kernel, so no sample would fall in the program";
    } else if (is_derived) {
        reason = "it is computed from several counters";
    }
    return reason ? refuse(event, PAPI_ENOSUPP, cure, reason, call, error)
                  : pg_plan_try(&alone, call, error);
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
             : period > INT_MAX ? "is more than libpapi takes"
                                : "would starve the program with signals");
    return refuse(event, PAPI_EINVAL, cure, reason, call, error);
}

/* A hardware event must pause, or its handler could cause the next sample for ever. */
static int check_company(const pg_sampling_setup *setup, const pg_event *event,
                         const event_kind *kind, const char *call, papigen_error *error) {
    const char *cure = "Sample each in a run of its own, and merge the saved profiles.";
    for (size_t i = 0; i < setup->count; i++) {
        if (setup->events[i] == event) {
            return refuse(event, PAPI_ECNFLCT, "Add each event once.", "it is sampled already",
                          call, error);
        }
    }
    if (setup->count == PG_MAX_SAMPLED_EVENTS) {
        return refuse(event, PAPI_ECNFLCT, cure, "the profiler has all the events that it can hold",
                      call, error);
    }
    if (setup->count > 0 && kind->is_software != kind_of(setup->events[0], NULL)->is_software) {
        char reason[400];
        snprintf(reason, sizeof reason,
                 "%.200s is sampled too, and libpapi loses samples when software and hardware "
                 "events are sampled together",
                 setup->events[0]->name);
        return refuse(event, PAPI_ECNFLCT, cure, reason, call, error);
    }
    return PAPI_OK;
}

int pg_sampling_add(pg_sampling_setup *setup, const char *name, int64_t period, int flags,
                    const char *call, papigen_error *error) {
    const pg_event *event = NULL;
    int status = check_flags(flags, call, error);
    status = status ? status : pg_event_find(name, &event, call, error);
    if (status != PAPI_OK) {
        return status;
    }
    bool is_derived = false;
    const event_kind *kind = kind_of(event, &is_derived);
    period = period ? period : kind->usual_period;
    status = check_event(event, is_derived, call, error);
    status = status ? status : check_period(event, kind, period, call, error);
    status = status ? status : check_company(setup, event, kind, call, error);
    if (status != PAPI_OK) {
        return status;
    }
    setup->events[setup->count] = event;
    setup->periods[setup->count] = (int)period;
    setup->flags[setup->count] = flags | PAPI_PROFIL_BUCKET_64;
    pg_plan plan = {
        .events = setup->events, .count = setup->count + 1, .engine = PG_LIBPAPI_AS_IT_IS};
    status = pg_plan_try(&plan, call, error);
    if (status == PAPI_OK) {
        setup->pauses = !kind->is_software || (setup->count == 0 && kind != &software_clock);
        setup->is_paced = setup->count == 0 && kind == &software_clock;
        setup->count++;
    }
    return status;
}
