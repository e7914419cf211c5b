/* A plan says what to count, with which options and engine. The functions need the lock. */
#ifndef PG_COUNTING_PLAN_H
#define PG_COUNTING_PLAN_H

#include "events/events.h"
#include "libpapi/components.h"

typedef enum pg_engine_choice {
    /* The first engine that accepts the plan, which for CPU events is the kernel's. */
    PG_BEST_ENGINE,
    /* A libpapi event set with exactly these events, if libpapi counts them correctly. */
    PG_LIBPAPI_IF_SOUND,
    /* A libpapi event set in any case, for calls that only libpapi can make on a set. */
    PG_LIBPAPI_AS_IT_IS,
} pg_engine_choice;

/* Each option's default is zero, so (pg_plan){.events = events, .count = 2} is a valid plan. */
typedef struct pg_plan {
    const pg_event *const *events; /* all of one component */
    size_t count;
    bool has_component; /* if not, the first event's component applies */
    int component;
    int domain;
    bool is_domain_chosen; /* the user set the domain of this set */
    int granularity;
    bool multiplex;
    bool inherit;
    int64_t attach; /* a kernel thread ID */
    int process;    /* a process ID, to count all its threads and descendants */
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

/* The plan's component must exist. */
int pg_plan_domain(const pg_plan *plan);
int pg_plan_granularity(const pg_plan *plan);

/* These tell whether a CPU event counts in user or kernel code, given the set's domain. */
bool pg_counts_in_user(const pg_event *term, int domain);
bool pg_counts_in_kernel(const pg_event *term, int domain);

/* From Ice Lake on, Intel's topdown metrics are fractions of the event `slots`, all packed into one
 * register. The kernel turns them into counts, in a group that `slots` leads. */
typedef enum pg_topdown_role { PG_NOT_TOPDOWN, PG_SLOTS, PG_TOPDOWN_METRIC } pg_topdown_role;
enum { PG_SLOTS_CONFIG = 0x0400 };
pg_topdown_role pg_topdown_role_of(const pg_event *term);

/* Refuses a plan that no engine could count correctly. */
int pg_plan_check(const pg_plan *plan, const char *call, papigen_error *error);

/* Returns why libpapi counts CPU events in this process, or NULL if the kernel's engine does. */
const char *pg_why_libpapi_counts(void);
/* Tells whether the kernel's engine counts this event. */
bool pg_kernel_counts(const pg_event *event);
/* Tells whether two events can be in one plan. */
bool pg_share_a_set(const pg_event *one, const pg_event *other);

#endif
