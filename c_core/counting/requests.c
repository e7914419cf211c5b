#include "counting/requests.h"

#include "base/descriptors.h"

#include <errno.h>

const struct perf_event_attr pg_dummy_request = {.type = PERF_TYPE_SOFTWARE,
                                                 .config = PERF_COUNT_SW_DUMMY,
                                                 .disabled = true,
                                                 .exclude_kernel = true};

bool pg_is_software_event(const struct perf_event_attr *request) {
    return request->type == PERF_TYPE_SOFTWARE || request->type == PERF_TYPE_TRACEPOINT;
}

struct perf_event_attr pg_request_in_domain(const pg_event *term, int domain) {
    struct perf_event_attr request = term->encoding.request;
    request.exclude_user = !pg_counts_in_user(term, domain);
    request.exclude_kernel = !pg_counts_in_kernel(term, domain);
    return request;
}

struct perf_event_attr pg_leader_request(const pg_event *term, int domain) {
    struct perf_event_attr request = pg_request_in_domain(term, domain);
    request.config =
        pg_topdown_role_of(term) == PG_TOPDOWN_METRIC ? PG_SLOTS_CONFIG : request.config;
    return request;
}

/* libpfm excludes guests and the hypervisor by default, and some PMUs refuse those flags. */
int pg_open_request(struct perf_event_attr request, int thread, int cpu, int leader) {
    int descriptor = pg_descriptors_open_for(request, thread, cpu, leader);
    if (descriptor < 0 && (errno == EINVAL || errno == EOPNOTSUPP) && request.exclude_guest) {
        request.exclude_guest = false;
        request.exclude_hv &= pg_is_software_event(&request) || pg_is_core_event(&request);
        descriptor = pg_descriptors_open_for(request, thread, cpu, leader);
    }
    return descriptor;
}
