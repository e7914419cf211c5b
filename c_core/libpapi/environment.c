#define _GNU_SOURCE
#include "libpapi/environment.h"

#include "base/lock.h"
#include "libpapi/patches.h"

#include <stdlib.h>
#include <string.h>

static struct {
    const char *name;
    bool is_overridden;
    char *value;
} variables[PG_VARIABLES] = {
    [PG_PAPI_EVENTS] = {.name = "PAPI_EVENTS"},
    [PG_PAPI_USER_EVENTS_FILE] = {.name = "PAPI_USER_EVENTS_FILE"},
};
static pg_function real_getenv;

static char *overriding_getenv(const char *name) {
    for (size_t i = 0; pg_holds_lock() && i < PG_VARIABLES; i++) {
        if (variables[i].is_overridden && strcmp(name, variables[i].name) == 0) {
            return variables[i].value;
        }
    }
    return ((char *(*)(const char *))real_getenv)(name);
}

int pg_environment_override(pg_variable variable, const char *value, const char *call,
                            papigen_error *error) {
    const char *real = getenv(variables[variable].name);
    variables[variable].is_overridden = false;
    if (real && value ? strcmp(real, value) == 0 : real == value) {
        return PAPI_OK;
    }
    free(variables[variable].value);
    variables[variable].value = value ? strdup(value) : NULL;
    if (value && !variables[variable].value) {
        return pg_fail_memory(error, call);
    }
    variables[variable].is_overridden = true;
    pg_patch_apply(PG_PATCH_GETENV, (pg_function)overriding_getenv, &real_getenv);
    return pg_patch_require(PG_PATCH_GETENV, NULL, call, error);
}
