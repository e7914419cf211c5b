#define _GNU_SOURCE
#include "counting/diagnosis.h"

#include "base/permissions.h"

#include <errno.h>
#include <stdio.h>

static const char see_doctor[] = "The doctor report shows what works on this machine.";

/* Explains the refusals that can happen to both events and options. Returns 0 for any other. */
static int explain_common(const pg_plan *plan, const pg_event *added, int status, int refusal,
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
    bool needs_kernel =
        plan->domain & PAPI_DOM_KERNEL || (added && strstr(added->counted_name, ":k=1"));
    /* The paranoia setting allows this much, so the user must lack access to that process. */
    if (plan->process && pg_paranoia() <= (needs_kernel ? 1 : 2)) {
        char what[80];
        snprintf(what, sizeof what, "process %d, or one of its descendants", plan->process);
        return pg_fail_permission(event, what, 2, call, error);
    }
    if (added && added->is_kernel_only) {
        return pg_fail_permission(event, "in the kernel, the only place where this event happens",
                                  1, call, error);
    }
    if (needs_kernel) {
        return pg_fail_permission(event, "in the kernel domain", 1, call, error);
    }
    return pg_fail_permission(event, plan->attach ? "that thread" : "its own threads", 2, call,
                              error);
}

static int explain_event(const pg_plan *plan, const pg_refusal *why, bool fits_alone, int status,
                         const char *call, papigen_error *error) {
    const char *event = why->event->name;
    int refusal = why->kernel_error;
    if (fits_alone) {
        return pg_fail_event(error, PAPI_ECNFLCT, call, event,
                             pg_component(why->event->component)->is_cpu
                                 ? "Count fewer events at once, or multiplex the set first."
                                 : "Count fewer events at once.",
                             "it counts alone, but there are too many events for the counters "
                             "with the %zu beside it",
                             plan->count - 1);
    }
    if (refusal == ENOENT || refusal == ENODEV || refusal == EOPNOTSUPP) {
        return pg_fail_unavailable(event, NULL, call, error);
    }
    if (why->no_free_counter) {
        return pg_fail_event(error, status, call, event,
                             "Stop what else is counting, or switch off the NMI watchdog.",
                             "the counters that it needs are in use");
    }
    if (why->event->component > 0 && refusal && !plan->has_cpu && !strstr(event, ":cpu=")) {
        return pg_fail_event(
            error, status, call, event,
            "Add a qualifier such as :cpu=0, or attach the set to a CPU first.",
            "the kernel refused it (%s), and such events belong to a CPU, not a thread",
            strerror(refusal));
    }
    if (refusal && why->event->is_ours && !why->event->is_kernel_only) {
        return pg_fail_event(error, status, call, event,
                             "Some PMUs count only user and kernel code together: add :k.",
                             "the kernel refused it (%s)", strerror(refusal));
    }
    if (refusal) {
        return pg_fail_event(error, status, call, event,
                             "Check whether it needs a unit mask, and the set's options.",
                             "the kernel refused it (%s)", strerror(refusal));
    }
    return pg_fail_event(error, status, call, event, see_doctor, "the %s component refused it",
                         pg_component(why->event->component)->name);
}

static int explain_option(const pg_refusal *why, int status, const char *call,
                          papigen_error *error) {
    if (status == PAPI_ENOEVNT && why->kernel_error && pg_lacks_hardware()) {
        return pg_fail(error, status, call, "Do without it, or use the kernel's engine.",
                       "libpapi tests %s with a hardware event, and this machine exposes no "
                       "hardware counters",
                       why->option);
    }
    if (why->kernel_error) {
        return pg_fail(error, status, call, see_doctor, "the kernel refused %s (%s)", why->option,
                       strerror(why->kernel_error));
    }
    return pg_fail(error, status, call, "Do without it, or without another of the set's options.",
                   "the set's component does not offer %s as asked", why->option);
}

int pg_explain_refusal(const pg_plan *plan, const pg_refusal *refusal, bool fits_alone, int status,
                       const char *call, papigen_error *error) {
    if (explain_common(plan, refusal->event, status, refusal->kernel_error, call, error) != 0) {
        return status;
    }
    return refusal->event ? explain_event(plan, refusal, fits_alone, status, call, error)
                          : explain_option(refusal, status, call, error);
}
