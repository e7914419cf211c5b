/* Turning libpapi's bare codes into a cause and a cure. All of it needs the lock. */
#ifndef PG_COUNTING_DIAGNOSIS_H
#define PG_COUNTING_DIAGNOSIS_H

#include "counting/counters.h"

/* What the kernel says to a request to count this thread's instructions: 0, or an errno. */
int pg_probe_hardware(void);
bool pg_lacks_hardware(void);
/* The kernel's perf_event_paranoid, or PG_NO_PERF_EVENTS if it has no such setting. */
enum { PG_NO_PERF_EVENTS = -1000 };
int pg_paranoia(void);

/* The component, if it exists. */
const PAPI_component_info_t *pg_component(int index);
bool pg_component_is_on(int index);
/* Succeeds if the component exists and is on. `event` is the one concerned, or NULL. */
int pg_check_component(int index, const char *event, const char *call, papigen_error *error);

/* libpapi gave `status` for adding plan->events[index], or for setting an option. */
int pg_explain_add(const pg_plan *plan, size_t index, int status, const char *call,
                   papigen_error *error);
int pg_explain_option(const pg_plan *plan, const char *option, int status, const char *call,
                      papigen_error *error);
/* Succeeds if this user may count in the domain. */
int pg_check_domain(int domain, int component, const char *call, papigen_error *error);
int pg_check_granularity(int granularity, const char *call, papigen_error *error);

#endif
