/* Requests for perf_event_open, which the kernel's engine and the sampler share. */
#ifndef PG_COUNTING_REQUESTS_H
#define PG_COUNTING_REQUESTS_H

#include "counting/plan.h"

/* An event that counts nothing and needs no privilege. */
extern const struct perf_event_attr pg_dummy_request;

bool pg_is_software_event(const struct perf_event_attr *request);
struct perf_event_attr pg_request_in_domain(const pg_event *term, int domain);
/* The request that can lead a group with this term: `slots` for a topdown metric, or else its own.
 */
struct perf_event_attr pg_leader_request(const pg_event *term, int domain);
/* Works like pg_descriptors_open_for, but retries without flags that the PMU may not support. */
int pg_open_request(struct perf_event_attr request, int thread, int cpu, int leader);

#endif
