#define _GNU_SOURCE
#include "counting/plan.h"

#include "base/permissions.h"
#include "libpapi/generic_pmu.h"
#include "libpapi/patches.h"
#include "libpapi/sde.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

int pg_plan_domain(const pg_plan *plan) {
    return plan->domain ? plan->domain : pg_component(pg_plan_component(plan))->default_domain;
}

int pg_plan_granularity(const pg_plan *plan) {
    /* With thread granularity, the set would count only this thread while it runs on that CPU. */
    if (plan->has_cpu) {
        return PAPI_GRN_SYS;
    }
    return plan->granularity ? plan->granularity
                             : pg_component(pg_plan_component(plan))->default_granularity;
}

enum { UNKNOWN, KERNEL, LIBPAPI };

/* The first valid setting is kept, because recorders rely on the engine not changing. */
static int engine_setting(void) {
    static int setting = UNKNOWN;
    if (setting == UNKNOWN) {
        const char *text = getenv("PAPIGEN_ENGINE");
        setting = !text || !text[0] || strcasecmp(text, "kernel") == 0 ? KERNEL
                  : strcasecmp(text, "libpapi") == 0                   ? LIBPAPI
                                                                       : UNKNOWN;
    }
    return setting;
}

const char *pg_why_libpapi_counts(void) {
    return engine_setting() == LIBPAPI ? "PAPIGEN_ENGINE asks for it"
           : !pg_can_encode()          ? "this libpapi keeps libpfm's encodings to itself"
                                       : NULL;
}

bool pg_kernel_counts(const pg_event *event) {
    bool is_encoded = true;
    for (size_t i = 0; i < event->term_count; i++) {
        is_encoded &= event->terms[i]->is_encoded;
    }
    return is_encoded && engine_setting() != LIBPAPI;
}

bool pg_share_a_set(const pg_event *one, const pg_event *other) {
    return one->component == other->component && pg_kernel_counts(one) == pg_kernel_counts(other);
}

/* An event's own :u= or :k= qualifier overrides the set's domain. The last one given applies. */
static bool counts_in(const pg_event *term, const char *qualifier, bool by_domain) {
    bool counts = by_domain;
    for (const char *at = term->counted_name; (at = strstr(at, qualifier));) {
        at += strlen(qualifier);
        counts = *at != '0';
    }
    return counts;
}

bool pg_counts_in_user(const pg_event *term, int domain) {
    return counts_in(term, ":u=", domain & PAPI_DOM_USER);
}

bool pg_counts_in_kernel(const pg_event *term, int domain) {
    return counts_in(term, ":k=", domain & PAPI_DOM_KERNEL);
}

/* An event with :h still counts in the hypervisor. */
static bool counts_nowhere(const pg_event *term, int domain) {
    return pg_component(term->component)->is_cpu && !pg_counts_in_user(term, domain) &&
           !pg_counts_in_kernel(term, domain) && !strstr(term->counted_name, ":h");
}

static int check_domain(const pg_plan *plan, const char *event, const pg_event *term,
                        const char *call, papigen_error *error) {
    if (term->is_kernel_only && strstr(term->name, ":k=0")) {
        return pg_fail_event(error, PAPI_EINVAL, call, event, "Drop the qualifier.",
                             "it happens only in the kernel, so with :k=0 it is always 0");
    }
    if (term->is_kernel_only && plan->is_domain_chosen && !(plan->domain & PAPI_DOM_KERNEL) &&
        !strstr(term->name, ":k=1")) {
        return pg_fail_event(
            error, PAPI_EINVAL, call, event,
            "Count the kernel too: drop :u, or add it to the set's domain.",
            "it happens only in the kernel, so in the set's domain it is always 0");
    }
    if (counts_nowhere(term, pg_plan_domain(plan))) {
        return pg_fail_event(error, PAPI_EINVAL, call, event,
                             "Add :u=1 or :k=1, or give the set the user or the kernel domain.",
                             "its qualifiers and the set's domain leave out both user and kernel "
                             "code, so there is nothing to count");
    }
    return PAPI_OK;
}

static bool is_confined_to(const pg_core_kind *kind, const pg_plan *plan) {
    cpu_set_t allowed;
    pid_t thread = plan->process ? plan->process : (pid_t)plan->attach;
    bool is_confined = sched_getaffinity(thread, sizeof allowed, &allowed) == 0;
    for (int cpu = 0; cpu < CPU_SETSIZE && is_confined; cpu++) {
        is_confined = !CPU_ISSET(cpu, &allowed) || pg_core_kind_has_cpu(kind, cpu);
    }
    return is_confined;
}

/* Refuses an event that runs on only some CPUs where its times would be misread. They cannot
 * distinguish time on another CPU from time without a counter. */
static int check_cpus(const pg_plan *plan, const char *event, const pg_event *term,
                      const char *call, papigen_error *error) {
    const struct perf_event_attr *request = &term->encoding.request;
    if (term->is_encoded && pg_is_ambiguous(request)) {
        return pg_fail_event(
            error, PAPI_ENOSUPP, call, event,
            "Name one kind's PMU, as in armv8_cortex_a76/event=0x40/.",
            "its number may mean something else on each of this CPU's kinds of core");
    }
    if (!term->is_encoded || !pg_is_core_event(request) ||
        pg_plan_granularity(plan) == PAPI_GRN_SYS) {
        return PAPI_OK;
    }
    if (term->encoding.cpu >= 0 &&
        (plan->multiplex || plan->inherit || plan->attach || plan->process)) {
        return pg_fail_event(
            error, PAPI_ENOSUPP, call, event, "Drop the cpu qualifier.",
            "on one CPU it can be counted only exactly, and for the calling thread");
    }
    if (plan->multiplex && pg_cpu_is_hybrid() && pg_is_generic_event(request) &&
        !pg_can_choose_kind()) {
        return pg_fail_event(error, PAPI_ECNFLCT, call, event, "Count fewer events, exactly.",
                             "this kernel counts it on only one kind of core, so time on the "
                             "others would inflate a multiplexed estimate");
    }
    if (term->only_kind && plan->multiplex && !is_confined_to(term->only_kind, plan)) {
        char cure[400];
        snprintf(cure, sizeof cure, "Keep the thread on CPUs %s.", term->only_kind->cpus);
        return pg_fail_event(error, PAPI_ECNFLCT, call, event, cure,
                             "it counts only on the %s cores, so time on the others would inflate "
                             "a multiplexed estimate",
                             term->only_kind->name);
    }
    return PAPI_OK;
}

enum { FIRST_METRIC = 0x8000, METRIC_NUMBER = 0x0f00, EVENT_AND_MASK = 0xffff };

pg_topdown_role pg_topdown_role_of(const pg_event *term) {
    uint64_t number = term->encoding.request.config & EVENT_AND_MASK;
    pg_topdown_role role = number == PG_SLOTS_CONFIG                             ? PG_SLOTS
                           : (number & ~(uint64_t)METRIC_NUMBER) == FIRST_METRIC ? PG_TOPDOWN_METRIC
                                                                                 : PG_NOT_TOPDOWN;
    /* Other CPUs have ordinary events with these numbers. */
    bool is_topdown = role != PG_NOT_TOPDOWN && term->encoding.request.type == PERF_TYPE_RAW &&
                      (access("/sys/bus/event_source/devices/cpu/events/slots", F_OK) == 0 ||
                       access("/sys/bus/event_source/devices/cpu_core/events/slots", F_OK) == 0);
    return is_topdown ? role : PG_NOT_TOPDOWN;
}

/* Topdown events share one counter, so all of them would count in the domain of the first. */
static int check_topdown(const pg_plan *plan, const char *call, papigen_error *error) {
    int domain = pg_plan_domain(plan), shared = 0;
    for (size_t i = 0; i < plan->count; i++) {
        for (size_t j = 0; j < plan->events[i]->term_count; j++) {
            const pg_event *term = plan->events[i]->terms[j];
            if (!pg_topdown_role_of(term)) {
                continue;
            }
            int own = pg_counts_in_user(term, domain) + 2 * pg_counts_in_kernel(term, domain);
            if (shared && own != shared) {
                return pg_fail_event(error, PAPI_EINVAL, call, plan->events[i]->name,
                                     "Give them all the same :u and :k.",
                                     "topdown events share a counter, and so its domain");
            }
            shared = own;
        }
    }
    return PAPI_OK;
}

static int check_existence(const pg_event *event, const char *call, papigen_error *error) {
    if (event->is_incomplete) {
        return pg_fail_event(error, PAPI_EINVAL, call, event->name,
                             "Add one of the unit masks that enumerating with NTV_ENUM_UMASKS "
                             "gives, as in NAME:MASK.",
                             "it needs a unit mask, or has a qualifier that cannot be counted");
    }
    if (event->is_float && event->variant_of && event->variant_of->kind == PG_LEVEL) {
        return pg_fail_event(error, PAPI_ENOSUPP, call, event->name, "Subtract two of its values.",
                             "=delta takes only a level of whole numbers");
    }
    if (event->is_withdrawn) {
        return pg_fail_event(error, PAPI_ENOEVNT, call, event->name,
                             "Have the library keep it, and give another type another name.",
                             "its library has unregistered it, or changed its type");
    }
    if (event->is_untyped) {
        return pg_patch_require(PG_LAYOUT_SDE_COUNTER, event->name, call, error);
    }
    if (!event->is_missing && !event->is_lacking) {
        return PAPI_OK;
    }
    return pg_fail_unavailable(
        event->name,
        event->is_lacking ? "this CPU's PMU does not have that event, and would give 0"
        : pg_generic_pmu_is_on()
            ? "libpfm does not know this CPU, and no generic kernel event is exactly that preset"
            : "this CPU lacks that preset",
        call, error);
}

/* Software-defined events are the program's own, and mean the same in a simulation. */
static int check_simulated(const pg_plan *plan, const char *call, papigen_error *error) {
    for (size_t i = 0; i < plan->count; i++) {
        const pg_event *event = plan->events[i];
        for (size_t term = 0; term < event->term_count; term++) {
            if (!event->terms[term]->simulated && !pg_has_prefix(event->name, PG_SDE_PREFIX)) {
                return pg_fail_unsimulated(event->name, call, error);
            }
        }
    }
    if (plan->engine == PG_LIBPAPI_AS_IT_IS && pg_plan_component(plan) == 0) {
        return pg_fail(error, PAPI_ENOSUPP, call, "Make this call outside the simulation.",
                       "it needs a set of libpapi's own, which would count the simulator");
    }
    return PAPI_OK;
}

static int check_event(const pg_plan *plan, size_t index, const char *call, papigen_error *error) {
    const pg_event *event = plan->events[index];
    int component = pg_plan_component(plan);
    pg_event_refresh(event);
    if (event->component != component) {
        return pg_fail_event(error, PAPI_EINVAL, call, event->name,
                             "Use one set for each component.",
                             "it belongs to the %s component, and the set to the %s component",
                             pg_component(event->component)->name, pg_component(component)->name);
    }
    if (plan->process && !pg_component(component)->is_cpu) {
        return pg_fail_event(error, PAPI_ENOSUPP, call, event->name, "Count it with thread scope.",
                             "only CPU events follow a process, and it belongs to the %s component",
                             pg_component(component)->name);
    }
    for (size_t earlier = 0; earlier < index; earlier++) {
        if (plan->events[earlier]->code == event->code) {
            return pg_fail_event(error, PAPI_ECNFLCT, call, event->name, "Add each event once.",
                                 "the set already has it, as %s", plan->events[earlier]->name);
        }
    }
    int status = check_existence(event, call, error);
    for (size_t i = 0; i < event->term_count && status == PAPI_OK; i++) {
        pg_event_refresh(event->terms[i]);
        status = check_domain(plan, event->name, event->terms[i], call, error);
        status = status ? status : check_cpus(plan, event->name, event->terms[i], call, error);
    }
    return status;
}

int pg_plan_check(const pg_plan *plan, const char *call, papigen_error *error) {
    if (engine_setting() == UNKNOWN) {
        return pg_fail(error, PAPI_EINVAL, call, "Set it to kernel or libpapi, or unset it.",
                       "PAPIGEN_ENGINE is \"%.40s\", which is no engine", getenv("PAPIGEN_ENGINE"));
    }
    int component = pg_plan_component(plan);
    int status = pg_is_simulated() ? check_simulated(plan, call, error) : PAPI_OK;
    /* The simulator also counts where libpapi has switched the CPU's component off. */
    if (status == PAPI_OK && (component != 0 || !pg_is_simulated())) {
        status =
            pg_check_component(component, plan->count ? plan->events[0]->name : NULL, call, error);
    }
    if (status == PAPI_OK && plan->is_domain_chosen) {
        status = pg_check_domain(plan->domain, component, call, error);
    }
    for (size_t i = 0; i < plan->count && status == PAPI_OK; i++) {
        status = check_event(plan, i, call, error);
    }
    return status ? status : check_topdown(plan, call, error);
}
