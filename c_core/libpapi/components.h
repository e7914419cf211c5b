/* libpapi's components, and whether one can count as asked. All of it needs the lock. */
#ifndef PG_LIBPAPI_COMPONENTS_H
#define PG_LIBPAPI_COMPONENTS_H

#include "base/errors.h"

typedef struct pg_component_facts {
    const char *name, *short_name, *disabled_reason;
    bool is_on;
    bool is_asleep;      /* it loads its drivers when it is first asked about an event */
    bool is_cpu;         /* it is perf_event */
    bool is_perf_events; /* it is that or perf_event_uncore, whose events the kernel counts */
    bool multiplexes;    /* with no signal handler */
    int counter_count;
    int default_domain, default_granularity;
} pg_component_facts;

/* The component as it is now, or NULL if there is none. */
const pg_component_facts *pg_component(int index);

bool pg_component_has_pmu(int index, const char *name);

/* Succeeds if the component exists and is on. `event` is the one concerned, or NULL. */
int pg_check_component(int index, const char *event, const char *call, papigen_error *error);
/* Succeeds if this user may count in the domain. */
int pg_check_domain(int domain, int component, const char *call, papigen_error *error);
int pg_check_granularity(int granularity, const char *call, papigen_error *error);

#endif
