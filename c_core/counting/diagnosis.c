#define _GNU_SOURCE
#include "counting/diagnosis.h"

#include "libpapi/descriptors.h"
#include "libpapi/generic_pmu.h"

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

int pg_probe_hardware(void) {
    struct perf_event_attr request = {.type = PERF_TYPE_HARDWARE,
                                      .config = PERF_COUNT_HW_INSTRUCTIONS,
                                      .exclude_kernel = 1,
                                      .exclude_hv = 1};
    int descriptor = pg_descriptors_open(request);
    if (descriptor < 0) {
        return errno;
    }
    close(descriptor);
    return 0;
}

bool pg_lacks_hardware(void) {
    int refusal = pg_probe_hardware();
    return refusal == ENOENT || refusal == ENODEV || refusal == EOPNOTSUPP;
}

int pg_paranoia(void) {
    FILE *file = fopen("/proc/sys/kernel/perf_event_paranoid", "re");
    if (!file) {
        return PG_NO_PERF_EVENTS;
    }
    char line[32];
    int level = fgets(line, sizeof line, file) ? (int)strtol(line, NULL, 10) : PG_NO_PERF_EVENTS;
    fclose(file);
    return level;
}

const PAPI_component_info_t *pg_component(int index) {
    return index >= 0 && index < pg_papi.PAPI_num_components()
               ? pg_papi.PAPI_get_component_info(index)
               : NULL;
}

bool pg_component_is_on(int index) {
    const PAPI_component_info_t *component = pg_component(index);
#ifdef PAPI_EDELAY_INIT
    if (component && component->disabled == PAPI_EDELAY_INIT) {
        return true;
    }
#endif
    return component && !component->disabled;
}

/* The failure of an event if there is one, and otherwise of the call. */
#define FAIL(code, cure, ...)                                                                      \
    (event ? pg_fail_event(error, code, call, event, cure, __VA_ARGS__)                            \
           : pg_fail(error, code, call, cure, __VA_ARGS__))

/* `needed` is the highest perf_event_paranoid that allows `what`. */
static int fail_permission(const char *event, const char *what, int needed, const char *call,
                           papigen_error *error) {
    int level = pg_paranoia();
    if (level <= needed) {
        return FAIL(
            PAPI_EPERM,
            "Count only this user's own processes, or give the program CAP_PERFMON. In a "
            "container, allow the perf_event_open system call.",
            "this user is not permitted to count %s, although perf_event_paranoid allows it", what);
    }
    char cure[160];
    snprintf(cure, sizeof cure,
             "Have root run `sysctl kernel.perf_event_paranoid=%d`, or run the program as root.",
             needed);
    return FAIL(PAPI_EPERM, cure,
                "this user is not permitted to count %s (perf_event_paranoid is %d)", what, level);
}

int pg_check_component(int index, const char *event, const char *call, papigen_error *error) {
    const PAPI_component_info_t *component = pg_component(index);
    if (!component) {
        return FAIL(PAPI_ENOCMP, "The doctor report lists the components.",
                    "there is no component %d: this PAPI has %d, numbered from 0", index,
                    pg_papi.PAPI_num_components());
    }
    if (pg_component_is_on(index)) {
        return PAPI_OK;
    }
    const char *cure = see_doctor;
    if (strcmp(component->name, "perf_event") == 0 && component->disabled < 0) {
        if (pg_paranoia() > 2 && getuid() != 0) {
            return fail_permission(event, "anything", 2, call, error);
        }
        if (pg_cpu_is_unknown() && !pg_generic_pmu_is_on()) {
            return FAIL(PAPI_ENOCMP,
                        "Upgrade libpfm, or use the kernel's generic events: leave "
                        "PAPIGEN_GENERIC_PMU unset, and call these bindings before anything else "
                        "initialises PAPI.",
                        "libpfm does not know this CPU, so the perf_event component is off (%s)",
                        component->disabled_reason);
        }
    } else if (strcmp(component->name, "sde") == 0) {
        cure = "Load the library that defines the events before the first PAPI call.";
    }
    return FAIL(PAPI_ENOCMP, cure, "the %s component is off (%s)", component->name,
                component->disabled_reason);
}

int pg_check_domain(int domain, int component, const char *call, papigen_error *error) {
    const PAPI_component_info_t *info = pg_component(component);
    if (domain <= 0 || (domain & ~PAPI_DOM_ALL)) {
        return pg_fail(error, PAPI_EINVAL, call, "Pass a union of the domain constants.",
                       "%d is not a domain", domain);
    }
    int missing = info ? domain & ~info->available_domains : 0;
    if (missing & PAPI_DOM_KERNEL && strncmp(info->name, "perf_event", strlen("perf_event")) == 0) {
        return fail_permission(NULL, "in the kernel domain", 1, call, error);
    }
    if (missing && domain != PAPI_DOM_ALL) {
        return pg_fail(
            error, PAPI_EINVAL_DOM, call, "Choose among the component's available_domains.",
            "the %s component cannot count in domain %#x", info->name, (unsigned)missing);
    }
    return PAPI_OK;
}

/* Gives 0 unless the kernel's refusal is one that any request can meet. */
static int explain_refusal(const pg_plan *plan, const pg_event *added, int status, int refusal,
                           const char *call, papigen_error *error) {
    const char *event = added ? added->name : NULL;
    if (refusal == EMFILE || refusal == ENFILE) {
        return FAIL(status, "Close some sets or files, or raise `ulimit -n`.",
                    "the process is out of file descriptors, and each event needs one");
    }
    if (refusal == ESRCH) {
        return FAIL(status, "Attach to the kernel thread ID of a live thread or process.",
                    "there is no thread %lld", (long long)plan->attach);
    }
    if (refusal == ENOSYS) {
        return FAIL(status, "Use a kernel or sandbox that has perf events.",
                    "this kernel has no perf_event_open system call");
    }
    if (status != PAPI_EPERM) {
        return PAPI_OK;
    }
    if (plan->has_cpu || plan->granularity == PAPI_GRN_SYS || (added && added->component > 0)) {
        return fail_permission(event, "a whole CPU", 0, call, error);
    }
    if (added && added->is_kernel_only) {
        return fail_permission(event, "in the kernel, the only place where this event happens", 1,
                               call, error);
    }
    if (plan->domain & PAPI_DOM_KERNEL || (added && strstr(added->counted_name, ":k=1"))) {
        return fail_permission(event, "in the kernel domain", 1, call, error);
    }
    return fail_permission(event, plan->attach ? "that thread" : "its own threads", 2, call, error);
}

static int explain_missing_preset(const char *event, const char *call, papigen_error *error) {
    const char *cause =
        pg_generic_pmu_is_on()
            ? "libpfm does not know this CPU, and no generic kernel event is exactly that preset"
            : "this CPU lacks that preset";
    return pg_lacks_hardware()
               ? FAIL(PAPI_ENOEVNT, use_software, "%s; besides, %s", no_hardware, cause)
               : FAIL(PAPI_ENOEVNT, "The events listing shows what counts here.", "%s", cause);
}

int pg_explain_add(const pg_plan *plan, size_t index, int status, const char *call,
                   papigen_error *error) {
    const pg_event *added = plan->events[index];
    const char *event = added->name;
    int refusal = pg_descriptors_take_refusal();
    if (explain_refusal(plan, added, status, refusal, call, error) != PAPI_OK) {
        return status;
    }
    if (!refusal && IS_PRESET(added->counted_code) &&
        pg_papi.PAPI_query_event(added->counted_code) != PAPI_OK) {
        return explain_missing_preset(event, call, error);
    }
    if (refusal == ENOENT || refusal == ENODEV || refusal == EOPNOTSUPP) {
        return pg_lacks_hardware() ? FAIL(status, use_software, "%s", no_hardware)
                                   : FAIL(status, "The events listing shows what counts here.",
                                          "the kernel does not offer this event on this CPU");
    }
    pg_plan alone = *plan;
    alone.events = &plan->events[index];
    alone.count = 1;
    if (index > 0 && pg_plan_try(&alone, call, NULL) == PAPI_OK) {
        return FAIL(PAPI_ECNFLCT, "Count fewer events at once, or multiplex the set first.",
                    "it counts alone, but there are too many events for the counters with the %zu "
                    "before it",
                    index);
    }
    if (status == PAPI_ECNFLCT) {
        return FAIL(status, "Stop this thread's other sets, or switch off the NMI watchdog.",
                    "the counters that it needs are in use");
    }
    if (added->component > 0 && refusal && !plan->has_cpu && !strstr(event, ":cpu=")) {
        return FAIL(status, "Add a qualifier such as :cpu=0, or attach the set to a CPU first.",
                    "the kernel refused it (%s), and such events belong to a CPU, not a thread",
                    strerror(refusal));
    }
    if (refusal) {
        return FAIL(status, "Check whether it needs a unit mask, and the set's options.",
                    "the kernel refused it (%s)", strerror(refusal));
    }
    return FAIL(status, see_doctor, "the %s component refused it",
                pg_component(added->component)->name);
}

int pg_explain_option(const pg_plan *plan, const char *option, int status, const char *call,
                      papigen_error *error) {
    int refusal = pg_descriptors_take_refusal();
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

int pg_check_granularity(int granularity, const char *call, papigen_error *error) {
    if (granularity < PAPI_GRN_MIN || granularity > PAPI_GRN_MAX ||
        granularity & (granularity - 1)) {
        return pg_fail(error, PAPI_EINVAL, call, "Pass one of the granularity constants.",
                       "%d is not a granularity", granularity);
    }
    return PAPI_OK;
}
