#define _GNU_SOURCE
#include "counting/diagnosis.h"

#include "base/permissions.h"
#include "libpapi/generic_pmu.h"
#include "libpapi/openings.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char use_software[] = "Software events such as perf::TASK-CLOCK work here.";
static const char see_doctor[] = "The doctor report shows what works on this machine.";
static const char no_hardware[] =
    "this machine exposes no hardware counters (usual in a VM or container)";

/* Gives 0 unless the kernel's refusal is one that any request can meet. */
static int explain_refusal(const pg_plan *plan, const pg_event *added, int status, int refusal,
                           const char *call, papigen_error *error) {
    const char *event = added ? added->name : NULL;
    if (refusal == EMFILE || refusal == ENFILE) {
        return PG_FAIL_ABOUT(event, status, "Close some sets or files, or raise `ulimit -n`.",
                             "the process is out of file descriptors, and each event needs one");
    }
    if (refusal == ESRCH) {
        return PG_FAIL_ABOUT(event, status,
                             "Attach to the kernel thread ID of a live thread or process.",
                             "there is no thread %lld", (long long)plan->attach);
    }
    if (refusal == ENOSYS) {
        return PG_FAIL_ABOUT(event, status, "Use a kernel or sandbox that has perf events.",
                             "this kernel has no perf_event_open system call");
    }
    if (status != PAPI_EPERM) {
        return PAPI_OK;
    }
    if (plan->has_cpu || plan->granularity == PAPI_GRN_SYS || (added && added->component > 0)) {
        return pg_fail_permission(event, "a whole CPU", 0, call, error);
    }
    if (added && added->is_kernel_only) {
        return pg_fail_permission(event, "in the kernel, the only place where this event happens",
                                  1, call, error);
    }
    if (plan->domain & PAPI_DOM_KERNEL || (added && strstr(added->counted_name, ":k=1"))) {
        return pg_fail_permission(event, "in the kernel domain", 1, call, error);
    }
    return pg_fail_permission(event, plan->attach ? "that thread" : "its own threads", 2, call,
                              error);
}

static int explain_missing_preset(const char *event, const char *call, papigen_error *error) {
    const char *cause =
        pg_generic_pmu_is_on()
            ? "libpfm does not know this CPU, and no generic kernel event is exactly that preset"
            : "this CPU lacks that preset";
    return pg_lacks_hardware()
               ? PG_FAIL_ABOUT(event, PAPI_ENOEVNT, use_software, "%s; besides, %s", no_hardware,
                               cause)
               : PG_FAIL_ABOUT(event, PAPI_ENOEVNT, "The events listing shows what counts here.",
                               "%s", cause);
}

int pg_explain_add(const pg_plan *plan, size_t index, int status, const char *call,
                   papigen_error *error) {
    const pg_event *added = plan->events[index];
    const char *event = added->name;
    int refusal = pg_openings_take_refusal();
    if (explain_refusal(plan, added, status, refusal, call, error) != PAPI_OK) {
        return status;
    }
    if (!refusal && IS_PRESET(added->counted_code) &&
        pg_papi.PAPI_query_event(added->counted_code) != PAPI_OK) {
        return explain_missing_preset(event, call, error);
    }
    if (refusal == ENOENT || refusal == ENODEV || refusal == EOPNOTSUPP) {
        return pg_lacks_hardware()
                   ? PG_FAIL_ABOUT(event, status, use_software, "%s", no_hardware)
                   : PG_FAIL_ABOUT(event, status, "The events listing shows what counts here.",
                                   "the kernel does not offer this event on this CPU");
    }
    pg_plan alone = *plan;
    alone.events = &plan->events[index];
    alone.count = 1;
    if (index > 0 && pg_plan_try(&alone, call, NULL) == PAPI_OK) {
        return PG_FAIL_ABOUT(
            event, PAPI_ECNFLCT, "Count fewer events at once, or multiplex the set first.",
            "it counts alone, but there are too many events for the counters with the %zu "
            "before it",
            index);
    }
    if (status == PAPI_ECNFLCT) {
        return PG_FAIL_ABOUT(event, status,
                             "Stop this thread's other sets, or switch off the NMI watchdog.",
                             "the counters that it needs are in use");
    }
    if (added->component > 0 && refusal && !plan->has_cpu && !strstr(event, ":cpu=")) {
        return PG_FAIL_ABOUT(
            event, status, "Add a qualifier such as :cpu=0, or attach the set to a CPU first.",
            "the kernel refused it (%s), and such events belong to a CPU, not a thread",
            strerror(refusal));
    }
    if (refusal) {
        return PG_FAIL_ABOUT(event, status,
                             "Check whether it needs a unit mask, and the set's options.",
                             "the kernel refused it (%s)", strerror(refusal));
    }
    return PG_FAIL_ABOUT(event, status, see_doctor, "the %s component refused it",
                         pg_component(added->component)->name);
}

int pg_explain_option(const pg_plan *plan, const char *option, int status, const char *call,
                      papigen_error *error) {
    int refusal = pg_openings_take_refusal();
    if (explain_refusal(plan, NULL, status, refusal, call, error) != PAPI_OK) {
        return status;
    }
    if (refusal && pg_lacks_hardware()) {
        return pg_fail(error, status, call, "Do without it, or use a machine that has counters.",
                       "libpapi tests %s with a hardware event, and %s", option, no_hardware);
    }
    if (refusal) {
        return pg_fail(error, status, call, see_doctor, "the kernel refused %s (%s)", option,
                       strerror(refusal));
    }
    return pg_fail(error, status, call, "Do without it, or without another of the set's options.",
                   "the set's component does not offer %s as asked", option);
}
