/* What is to be counted, and by which engine. The functions need the lock. */
#ifndef PG_COUNTING_PLAN_H
#define PG_COUNTING_PLAN_H

#include "events/events.h"
#include "libpapi/components.h"

typedef enum pg_engine_choice {
    /* The kernel's for CPU events, and libpapi's for the rest. */
    PG_BEST_ENGINE,
    /* A set of libpapi's own with these very events, where its counts can be trusted. */
    PG_LIBPAPI_IF_SOUND,
    /* The same, trusted or not, for what only libpapi can do with a set. */
    PG_LIBPAPI_AS_IT_IS,
} pg_engine_choice;

/* Zero is each option's default: (pg_plan){.events = events, .count = 2} will do. */
typedef struct pg_plan {
    const pg_event *const *events; /* all of one component */
    size_t count;
    bool has_component; /* otherwise the first event's */
    int component;
    int domain;
    bool is_domain_chosen; /* by the user, for this set */
    int granularity;
    bool multiplex;
    bool inherit;
    int64_t attach; /* a kernel thread ID */
    int process;    /* its ID, to count all of its threads and its descendants' */
    bool from_exec; /* that process is counted only once it calls exec */
    bool has_cpu;
    int cpu;
    pg_engine_choice engine;
    bool is_trial; /* it will not be started */
} pg_plan;

static inline int pg_plan_component(const pg_plan *plan) {
    if (plan->has_component) {
        return plan->component;
    }
    return plan->count ? plan->events[0]->component : 0;
}

/* For a plan whose component exists. */
int pg_plan_domain(const pg_plan *plan);
int pg_plan_granularity(const pg_plan *plan);

/* Whether a CPU event counts in the kernel, given the set's domain. */
bool pg_counts_in_kernel(const pg_event *term, int domain);

/* Refuses what no engine could count rightly. */
int pg_plan_check(const pg_plan *plan, const char *call, papigen_error *error);

/* Why CPU events are left to libpapi in this process, or NULL if the kernel's engine has them. */
const char *pg_why_libpapi_counts(void);
/* Whether the kernel's engine counts this event. */
bool pg_kernel_counts(const pg_event *event);
/* Tells whether two events can be in one plan. */
bool pg_share_a_set(const pg_event *one, const pg_event *other);

#endif
