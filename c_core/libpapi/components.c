#define _GNU_SOURCE
#include "libpapi/components.h"

#include "base/permissions.h"
#include "base/text.h"
#include "libpapi/generated/shim.h"
#include "libpapi/generic_pmu.h"
#include "libpapi/patches.h"
#include "libpapi/sde.h"

#include <string.h>

/* Several times as many as PAPI has. */
enum { MOST_COMPONENTS = 256 };

static const PAPI_component_info_t *info_of(int index) {
    return index >= 0 && index < MOST_COMPONENTS && index < pg_papi.PAPI_num_components()
               ? pg_papi.PAPI_get_component_info(index)
               : NULL;
}

static bool starts_late(const PAPI_component_info_t *info) {
#ifdef PAPI_EDELAY_INIT
    return info->disabled == PAPI_EDELAY_INIT;
#else
    /* A build with an older header may run on a release that has such components. */
    return info->disabled && strstr(info->disabled_reason, "Not initialized");
#endif
}

static bool is_old_sde(const PAPI_component_info_t *info) {
    return !info->disabled && strcmp(info->name, "sde") == 0 && !pg_sde_is_known();
}

static bool is_on(const PAPI_component_info_t *info) {
    return (!info->disabled || starts_late(info)) && !is_old_sde(info);
}

static const char *why_off(const PAPI_component_info_t *info) {
    return is_old_sde(info) ? "it needs the shared libsde of PAPI 7.0 or later"
                            : info->disabled_reason;
}

const pg_component_facts *pg_component(int index) {
    static pg_component_facts facts[MOST_COMPONENTS];
    const PAPI_component_info_t *info = info_of(index);
    if (!info) {
        return NULL;
    }
    bool is_cpu = strcmp(info->name, "perf_event") == 0;
    facts[index] = (pg_component_facts){
        .name = info->name,
        .short_name = info->short_name,
        .disabled_reason = why_off(info),
        .is_on = is_on(info),
        .is_asleep = starts_late(info) && !strstr(info->name, "perf_event"),
        .is_cpu = is_cpu,
        .is_perf_events = is_cpu || strcmp(info->name, "perf_event_uncore") == 0,
        .multiplexes = info->kernel_multiplex,
        .counter_count = info->num_cntrs,
        .default_domain = info->default_domain,
        .default_granularity = info->default_granularity,
    };
    return &facts[index];
}

bool pg_component_has_pmu(int index, const char *name) {
    const PAPI_component_info_t *info = info_of(index);
    for (size_t i = 0; info && i < sizeof info->pmu_names / sizeof *info->pmu_names; i++) {
        if (info->pmu_names[i] && strcasecmp(info->pmu_names[i], name) == 0) {
            return true;
        }
    }
    return false;
}

int pg_check_component(int index, const char *event, const char *call, papigen_error *error) {
    const PAPI_component_info_t *component = info_of(index);
    if (!component) {
        return PG_FAIL_ABOUT(event, PAPI_ENOCMP, "The doctor report lists the components.",
                             "there is no component %d: this PAPI has %d, numbered from 0", index,
                             pg_papi.PAPI_num_components());
    }
    if (is_on(component)) {
        return PAPI_OK;
    }
    const char *cure = "The doctor report shows what works on this machine.";
    if (strcmp(component->name, "perf_event") == 0 && component->disabled < 0) {
        if (pg_paranoia_in_effect() > 2 && pg_paranoia() != PG_NO_PERF_EVENTS) {
            return pg_fail_permission(event, "anything", 2, call, error);
        }
        if (strstr(component->disabled_reason, "paranoid=")) {
            cure = "Call these bindings before anything else initialises PAPI, or run `sysctl "
                   "kernel.perf_event_paranoid=2`.";
        } else if (pg_cpu_is_unknown() && !pg_generic_pmu_is_on()) {
            if (pg_patch_require(PG_PATCH_PMU_INFO, event, call, error) != PAPI_OK) {
                return PAPI_ENOSUPP;
            }
            return PG_FAIL_ABOUT(
                event, PAPI_ENOCMP,
                "Upgrade libpfm, or use the kernel's generic events: leave "
                "PAPIGEN_GENERIC_PMU unset, and call these bindings before anything else "
                "initialises PAPI.",
                "libpfm does not know this CPU, so the perf_event component is off (%s)",
                component->disabled_reason);
        }
    } else if (is_old_sde(component)) {
        cure = "Upgrade PAPI.";
    } else if (strcmp(component->name, "sde") == 0) {
        if (!pg_sde_load()) {
            return PG_FAIL_ABOUT(
                event, PAPI_ENOCMP, "Install it. Debian's package is libsde1 or libsde1t64.",
                "the sde component is off, because libsde is not beside %s", pg_library_path());
        }
        cure = "Other code initialised PAPI before libsde was loaded. Call these bindings before "
               "it does, or name libsde in LD_PRELOAD.";
    }
    return PG_FAIL_ABOUT(event, PAPI_ENOCMP, cure, "the %s component is off (%s)", component->name,
                         why_off(component));
}

int pg_check_domain(int domain, int component, const char *call, papigen_error *error) {
    const PAPI_component_info_t *info = info_of(component);
    if (domain <= 0 || (domain & ~PAPI_DOM_ALL)) {
        return pg_fail(error, PAPI_EINVAL, call, "Pass a union of the domain constants.",
                       "%d is not a domain", domain);
    }
    int missing = info ? domain & ~info->available_domains : 0;
    if (missing & PAPI_DOM_KERNEL && pg_has_prefix(info->name, "perf_event")) {
        return pg_fail_permission(NULL, "in the kernel domain", 1, call, error);
    }
    if (missing && domain != PAPI_DOM_ALL) {
        return pg_fail(
            error, PAPI_EINVAL_DOM, call, "Choose among the component's available_domains.",
            "the %s component cannot count in domain %#x", info->name, (unsigned)missing);
    }
    return PAPI_OK;
}

int pg_check_granularity(int granularity, const char *call, papigen_error *error) {
    if (granularity < PAPI_GRN_MIN || granularity > PAPI_GRN_MAX ||
        granularity & (granularity - 1)) {
        return pg_fail(error, PAPI_EINVAL, call, "Pass one of the granularity constants.",
                       "%d is not a granularity", granularity);
    }
    return PAPI_OK;
}
