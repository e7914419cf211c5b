/* Turning libpapi's bare codes into a cause and a cure. All of it needs the lock. */
#ifndef PG_COUNTING_DIAGNOSIS_H
#define PG_COUNTING_DIAGNOSIS_H

#include "counting/counters.h"

/* libpapi gave `status` for adding plan->events[index], or for setting an option. */
int pg_explain_add(const pg_plan *plan, size_t index, int status, const char *call,
                   papigen_error *error);
int pg_explain_option(const pg_plan *plan, const char *option, int status, const char *call,
                      papigen_error *error);

#endif
