#include "libpapi/catalogue.h"

#include "base/result.h"
#include "libpapi/generated/shim.h"

#include <string.h>

static int (*libpapi_component_of)(int);

static int component_of(int code) {
    return code >= PG_FIRST_OWN_CODE ? 0 : libpapi_component_of(code);
}

void pg_catalogue_prepare(void) {
    if (!libpapi_component_of) {
        libpapi_component_of = pg_papi.PAPI_get_event_component;
        pg_papi.PAPI_get_event_component = component_of;
    }
}

double pg_catalogue_hertz(void) {
    return pg_papi.PAPI_get_hardware_info()->cpu_max_mhz * 1e6;
}

bool pg_catalogue_find(const char *name, int *code) {
    return pg_papi.PAPI_event_name_to_code((char *)name, code) == PAPI_OK;
}

int pg_catalogue_component(int code) {
    return pg_papi.PAPI_get_event_component(code);
}

papigen_event_info *pg_catalogue_describe(int code) {
    static PAPI_event_info_t info; /* It has 23 KB, which is much for some threads' stacks. */
    memset(&info, 0, sizeof info);
    papigen_event_info *copy =
        pg_papi.PAPI_get_event_info(code, &info) == PAPI_OK ? pg_result_new(1, sizeof *copy) : NULL;
    if (copy) {
        pg_copy_event_info(copy, copy, &info);
    }
    return pg_result_check(copy, "", NULL) == PAPI_OK ? copy : NULL;
}

bool pg_catalogue_next_preset(int *code) {
    return pg_papi.PAPI_enum_event(code, PAPI_ENUM_EVENTS) == PAPI_OK;
}

bool pg_catalogue_next(int *code, int modifier, int component) {
    return pg_papi.PAPI_enum_cmp_event(code, modifier, component) == PAPI_OK;
}
