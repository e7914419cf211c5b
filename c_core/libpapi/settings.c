/* Settings of the whole library: verbosity, components, and the defaults for new sets. */
#include "libpapi/components.h"
#include "libpapi/generated/shim.h"
#include "libpapi/loader.h"
#include "libpapi/session.h"

static int verbosity = PAPI_QUIET;

static int set_debug(int level, const char *call, papigen_error *error) {
    if (level != PAPI_QUIET && level != PAPI_VERB_ECONT && level != PAPI_VERB_ESTOP) {
        return pg_fail_range(error, call, "level");
    }
    verbosity = level;
    /* The core makes calls that are meant to fail, so libpapi must not exit at the first. */
    return pg_check_status(pg_papi.PAPI_set_debug(level == PAPI_QUIET ? level : PAPI_VERB_ECONT),
                           call, error);
}

int papigen_set_debug(int level, papigen_error *error) {
    const char *call = "set_debug";
    PG_RETURN_ENTERED(set_debug(level, call, error));
}

int papigen_get_debug(int *level, papigen_error *error) {
    const char *call = "get_debug";
    PG_REQUIRE(level);
    PG_RETURN_ENTERED((*level = verbosity, PAPI_OK));
}

/* Given a name, the index is ignored. */
static int disable(int index, const char *name, const char *call, papigen_error *error) {
    int status = pg_load(call, error);
    if (status != PAPI_OK) {
        return status;
    }
    if (pg_papi.PAPI_is_initialized() != PAPI_NOT_INITED) {
        return pg_fail(error, PAPI_ENOINIT, call, "Make this call before any other.",
                       "PAPI is already initialised, so it is too late to switch off a component");
    }
    status = name ? pg_papi.PAPI_disable_component_by_name((char *)name)
                  : pg_papi.PAPI_disable_component(index);
    if (status == PAPI_ENOCMP) {
        return pg_fail(error, status, call, "The doctor report lists the components.",
                       "this PAPI has no such component");
    }
    return pg_check_status(status, call, error);
}

int papigen_disable_component(int component, papigen_error *error) {
    pg_lock();
    int status = disable(component, NULL, "disable_component", error);
    pg_leave();
    return status;
}

int papigen_disable_component_by_name(const char *name, papigen_error *error) {
    const char *call = "disable_component_by_name";
    PG_REQUIRE(name);
    pg_lock();
    int status = disable(0, name, call, error);
    pg_leave();
    return status;
}

static int set_domain(int domain, int component, const char *call, papigen_error *error) {
    int status = pg_check_component(component, NULL, call, error);
    if (status == PAPI_OK) {
        status = pg_check_domain(domain, component, call, error);
    }
    return status == PAPI_OK
               ? pg_check_status(pg_papi.PAPI_set_cmp_domain(domain, component), call, error)
               : status;
}

int papigen_set_domain(int domain, papigen_error *error) {
    const char *call = "set_domain";
    PG_RETURN_ENTERED(set_domain(domain, 0, call, error));
}

int papigen_set_cmp_domain(int domain, int component, papigen_error *error) {
    const char *call = "set_cmp_domain";
    PG_RETURN_ENTERED(set_domain(domain, component, call, error));
}

static int set_granularity(int granularity, int component, const char *call, papigen_error *error) {
    int status = pg_check_component(component, NULL, call, error);
    if (status == PAPI_OK) {
        status = pg_check_granularity(granularity, call, error);
    }
    if (status == PAPI_OK && pg_papi.PAPI_set_cmp_granularity(granularity, component) != PAPI_OK) {
        return pg_fail(
            error, PAPI_EINVAL, call, "Choose among the component's available_granularities.",
            "the %s component does not offer that granularity", pg_component(component)->name);
    }
    return status;
}

int papigen_set_granularity(int granularity, papigen_error *error) {
    const char *call = "set_granularity";
    PG_RETURN_ENTERED(set_granularity(granularity, 0, call, error));
}

int papigen_set_cmp_granularity(int granularity, int component, papigen_error *error) {
    const char *call = "set_cmp_granularity";
    PG_RETURN_ENTERED(set_granularity(granularity, component, call, error));
}

static int get_default(int component, bool wants_domain, int *value, const char *call,
                       papigen_error *error) {
    int status = pg_check_component(component, NULL, call, error);
    if (status == PAPI_OK) {
        const pg_component_facts *info = pg_component(component);
        *value = wants_domain ? info->default_domain : info->default_granularity;
    }
    return status;
}

int papigen_get_cmp_domain(int component, int *domain, papigen_error *error) {
    const char *call = "get_cmp_domain";
    PG_REQUIRE(domain);
    PG_RETURN_ENTERED(get_default(component, true, domain, call, error));
}

int papigen_get_cmp_granularity(int component, int *granularity, papigen_error *error) {
    const char *call = "get_cmp_granularity";
    PG_REQUIRE(granularity);
    PG_RETURN_ENTERED(get_default(component, false, granularity, call, error));
}
