/* Builds libpapi's sets in the one order that works: component, then options, then events. */
#define _GNU_SOURCE
#include "counting/counters.h"

#include "counting/diagnosis.h"
#include "libpapi/loader.h"
#include "libpapi/openings.h"
#include "libpapi/registration.h"
#include "libpapi/session.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

static pg_counters *built;

/* Creating a set may reallocate libpapi's table of sets, while other threads read through it with
 * no lock. So the old tables are kept. Each is half the size of the next. */
static pg_function real_realloc;
static _Thread_local bool is_creating;
static void *volatile old_tables[32];
static size_t old_table_count;

static void *grow_keeping_old(void *old, size_t size) {
    if (!is_creating || !old || old_table_count == sizeof old_tables / sizeof *old_tables) {
        return ((void *(*)(void *, size_t))real_realloc)(old, size);
    }
    void *grown = calloc(1, size);
    if (grown) {
        size_t old_size = malloc_usable_size(old);
        memcpy(grown, old, old_size < size ? old_size : size);
        old_tables[old_table_count++] = old;
        atomic_thread_fence(memory_order_release);
    }
    return grown;
}

static void release_thread(void);
static void abandon_all(void);
static pg_hooks hooks = {.level = PG_COUNTERS,
                         .thread_exit = release_thread,
                         .thread_gone = release_thread,
                         .after_fork = abandon_all};

static int create(pg_counters *counters) {
    if (!real_realloc) {
        pg_redirect("realloc", (pg_function)grow_keeping_old, &real_realloc);
    }
    pg_hooks_add(&hooks);
    counters->number = PAPI_NULL;
    is_creating = true;
    int status = pg_papi.PAPI_create_eventset(&counters->number);
    is_creating = false;
    if (status == PAPI_OK) {
        counters->thread = pg_thread_serial();
        counters->previous = NULL;
        counters->next = built;
        if (built) {
            built->previous = counters;
        }
        built = counters;
    }
    return status;
}

static void forget(pg_counters *counters) {
    *(counters->previous ? &counters->previous->next : &built) = counters->next;
    if (counters->next) {
        counters->next->previous = counters->previous;
    }
    counters->number = PAPI_NULL;
    counters->thread = 0;
    counters->is_running = false;
}

void pg_counters_release(pg_counters *counters) {
    if (!counters->thread) {
        return;
    }
    if (counters->is_running) {
        pg_counters_stop(counters, NULL);
    }
    pg_papi.PAPI_cleanup_eventset(counters->number);
    pg_papi.PAPI_destroy_eventset(&counters->number);
    forget(counters);
}

static void release_thread(void) {
    uint64_t thread = pg_thread_serial();
    for (pg_counters *counters = built, *next = NULL; counters; counters = next) {
        next = counters->next;
        if (counters->thread == thread) {
            pg_counters_release(counters);
        }
    }
}

/* Stopping one in a child would stop the parent's counter. */
static void abandon_all(void) {
    while (built) {
        forget(built);
    }
}

bool pg_counters_run_here(void) {
    uint64_t thread = pg_thread_serial();
    for (const pg_counters *counters = built; counters; counters = counters->next) {
        if (counters->thread == thread && counters->is_running && !counters->is_attached) {
            return true;
        }
    }
    return false;
}

/* A set takes the component's default domain as it is assigned. Setting the domain afterwards
 * would fail on a machine with no hardware counters. */
static int assign(int number, int component, int domain) {
    int usual = pg_component(component)->default_domain;
    bool differs = domain && domain != usual;
    int status = differs ? pg_papi.PAPI_set_cmp_domain(domain, component) : PAPI_OK;
    if (status == PAPI_OK) {
        status = pg_papi.PAPI_assign_eventset_component(number, component);
    }
    if (differs) {
        pg_papi.PAPI_set_cmp_domain(usual, component);
    }
    return status;
}

int pg_plan_granularity(const pg_plan *plan) {
    /* Otherwise it would count just this thread, while it runs on that CPU. */
    if (plan->has_cpu) {
        return PAPI_GRN_SYS;
    }
    return plan->granularity ? plan->granularity
                             : pg_component(pg_plan_component(plan))->default_granularity;
}

/* On failure, `option` names the one that libpapi refused. */
static int set_options(int number, const pg_plan *plan, int component, const char **option) {
    const pg_component_facts *info = pg_component(component);
    int granularity = pg_plan_granularity(plan);
    *option = "the domain";
    int status = assign(number, component, plan->domain);
    if (status == PAPI_OK && (granularity != info->default_granularity ||
                              (component == 0 && granularity != PAPI_GRN_THR))) {
        *option = "that granularity";
        PAPI_option_t value = {.granularity = {.eventset = number, .granularity = granularity}};
        status = pg_papi.PAPI_set_opt(PAPI_GRANUL, &value);
    }
    if (status == PAPI_OK && plan->has_cpu) {
        *option = "attaching to a CPU";
        PAPI_option_t value = {.cpu = {.eventset = number, .cpu_num = (unsigned)plan->cpu}};
        status = pg_papi.PAPI_set_opt(PAPI_CPU_ATTACH, &value);
    }
    if (status == PAPI_OK && plan->inherit) {
        *option = "inheritance";
        PAPI_option_t value = {.inherit = {.eventset = number, .inherit = PAPI_INHERIT_ALL}};
        status = pg_papi.PAPI_set_opt(PAPI_INHERIT, &value);
    }
    if (status == PAPI_OK && plan->attach) {
        *option = "attaching to a thread";
        status = pg_papi.PAPI_attach(number, (unsigned long)plan->attach);
    }
    if (status == PAPI_OK && plan->multiplex) {
        *option = "multiplexing";
        /* libpapi's own multiplexing runs on a signal handler that is unsafe in Go and Java. */
        status = info->multiplexes ? pg_papi.PAPI_multiplex_init() : PAPI_ENOSUPP;
        status = status == PAPI_OK ? pg_papi.PAPI_set_multiplex(number) : status;
    }
    return status;
}

/* An event's own :u and :k qualifiers override the set's domain, and :h adds the hypervisor. */
static bool counts_nowhere(const pg_event *event, int domain) {
    const pg_component_facts *info = pg_component(event->component);
    const char *name = event->counted_name;
    domain = domain ? domain : info->default_domain;
    bool in_user = strstr(name, ":u=") ? !strstr(name, ":u=0") : domain & PAPI_DOM_USER;
    bool in_kernel = strstr(name, ":k=") ? !strstr(name, ":k=0") : domain & PAPI_DOM_KERNEL;
    return strcmp(info->name, "perf_event") == 0 && !in_user && !in_kernel && !strstr(name, ":h");
}

static int check_event(const pg_plan *plan, size_t index, int component, const char *call,
                       papigen_error *error) {
    const pg_event *event = plan->events[index];
    pg_event_refresh(event);
    if (event->component != component) {
        return pg_fail_event(error, PAPI_EINVAL, call, event->name,
                             "Use one set for each component.",
                             "it belongs to the %s component, and the set to the %s component",
                             pg_component(event->component)->name, pg_component(component)->name);
    }
    for (size_t earlier = 0; earlier < index; earlier++) {
        if (plan->events[earlier]->counted_code == event->counted_code) {
            return pg_fail_event(error, PAPI_ECNFLCT, call, event->name, "Add each event once.",
                                 "the set already has it, as %s", plan->events[earlier]->name);
        }
    }
    if (event->is_incomplete) {
        return pg_fail_event(error, PAPI_EINVAL, call, event->name,
                             "Add one of the unit masks that enumerating with NTV_ENUM_UMASKS "
                             "gives, as in NAME:MASK.",
                             "it needs a unit mask, or has a qualifier that cannot be counted");
    }
    if (event->is_kernel_only && strstr(event->name, ":k=0")) {
        return pg_fail_event(error, PAPI_EINVAL, call, event->name, "Drop the qualifier.",
                             "it happens only in the kernel, so with :k=0 it is always 0");
    }
    if (event->is_kernel_only && plan->is_domain_chosen && !(plan->domain & PAPI_DOM_KERNEL) &&
        !strstr(event->name, ":k=1")) {
        return pg_fail_event(
            error, PAPI_EINVAL, call, event->name, "Add the kernel to the set's domain.",
            "it happens only in the kernel, so in the set's domain it is always 0");
    }
    if (counts_nowhere(event, plan->domain)) {
        return pg_fail_event(error, PAPI_EINVAL, call, event->name,
                             "Add :u=1 or :k=1, or give the set the user or the kernel domain.",
                             "its qualifiers and the set's domain leave out both user and kernel "
                             "code, so there is nothing to count");
    }
    return PAPI_OK;
}

static int fill(pg_counters *counters, const pg_plan *plan, int component, const char *call,
                papigen_error *error) {
    const char *option = NULL;
    pg_openings_take_refusal();
    int status = set_options(counters->number, plan, component, &option);
    if (status != PAPI_OK) {
        return pg_explain_option(plan, option, status, call, error);
    }
    for (size_t i = 0; i < plan->count; i++) {
        status = pg_papi.PAPI_add_event(counters->number, plan->events[i]->counted_code);
        if (status == PAPI_ECNFLCT) {
            /* Idle counters on this thread may be all that is in the way. */
            pg_yield_counters();
            status = pg_papi.PAPI_add_event(counters->number, plan->events[i]->counted_code);
        }
        if (status != PAPI_OK) {
            pg_counters_release(counters);
            return pg_explain_add(plan, i, status, call, error);
        }
    }
    return PAPI_OK;
}

int pg_counters_build(pg_counters *counters, const pg_plan *plan, const char *call,
                      papigen_error *error) {
    pg_counters_release(counters);
    const pg_event *first = plan->count ? plan->events[0] : NULL;
    int component = pg_plan_component(plan);
    int status = pg_check_component(component, first ? first->name : NULL, call, error);
    if (status == PAPI_OK && plan->is_domain_chosen) {
        status = pg_check_domain(plan->domain, component, call, error);
    }
    for (size_t i = 0; i < plan->count && status == PAPI_OK; i++) {
        status = check_event(plan, i, component, call, error);
    }
    if (status != PAPI_OK) {
        return status;
    }
    status = create(counters);
    if (status != PAPI_OK) {
        return pg_fail_status(error, status, call);
    }
    counters->is_attached = plan->attach || plan->has_cpu;
    status = fill(counters, plan, component, call, error);
    if (status != PAPI_OK) {
        pg_counters_release(counters);
    }
    return status;
}

int pg_plan_try(const pg_plan *plan, const char *call, papigen_error *error) {
    pg_counters trial = {0};
    int status = pg_counters_build(&trial, plan, call, error);
    pg_counters_release(&trial);
    return status;
}

int pg_event_try(const pg_event *event, const char *call, papigen_error *error) {
    return pg_plan_try(&(pg_plan){.events = &event, .count = 1}, call, error);
}

int pg_counters_start(pg_counters *counters, const char *call, papigen_error *error) {
    pg_openings_take_refusal();
    int status = pg_papi.PAPI_start(counters->number);
    if (status == PAPI_OK) {
        atomic_store_explicit(&counters->is_running, true, memory_order_release);
        return PAPI_OK;
    }
    if (status == PAPI_EISRUN && pg_thread_has_parents_sets() && !pg_counters_run_here()) {
        return pg_fail(error, status, call,
                       "Stop counting before the fork, or count on a new thread, or have the "
                       "program give pthread_self to PAPI_thread_init.",
                       "this thread was counting when it forked, and libpapi cannot forget that "
                       "because the program identifies threads by their kernel IDs");
    }
    if (status == PAPI_EISRUN) {
        return pg_fail(error, status, call,
                       "Stop that first, or count all of the events in one set.",
                       "this thread is already counting events of the same component, in another "
                       "set, a region, a profiler, a rate call or PAPI's own regions");
    }
    /* libpapi may have closed the descriptors and failed to reopen them. */
    pg_counters_release(counters);
    return pg_explain_option(&(pg_plan){0}, "starting", status, call, error);
}

int pg_counters_stop(pg_counters *counters, int64_t *values) {
    int status = pg_papi.PAPI_stop(counters->number, (long long *)values);
    if (status == PAPI_OK) {
        atomic_store_explicit(&counters->is_running, false, memory_order_release);
    }
    return status;
}
