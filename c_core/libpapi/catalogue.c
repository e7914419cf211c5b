#define _GNU_SOURCE
#include "libpapi/catalogue.h"

#include "base/result.h"
#include "base/text.h"
#include "libpapi/components.h"
#include "libpapi/generated/shim.h"
#include "libpapi/net.h"
#include "libpapi/sde.h"

#include <stdio.h>
#include <string.h>

enum { MOST_PRESETS = 1024, SERIAL_BITS = 20 };

static int (*libpapi_component_of)(int);

static int component_of(int code) {
    int of_own_preset = IS_PRESET(code) ? (code & ~PAPI_PRESET_MASK) >> SERIAL_BITS : 0;
    if (of_own_preset > 0 && of_own_preset < pg_papi.PAPI_num_components()) {
        return of_own_preset;
    }
    return code >= PG_FIRST_OWN_CODE ? 0 : libpapi_component_of(code);
}

int pg_catalogue_own_preset_code(int component, int serial) {
    return PAPI_PRESET_MASK | component << SERIAL_BITS | serial;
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

const pg_preset *pg_catalogue_presets(size_t *count) {
    static pg_preset presets[MOST_PRESETS];
    static size_t known;
    static bool is_listed;
    for (int index = 0; !is_listed && index < MOST_PRESETS; index++) {
        int code = PAPI_PRESET_MASK | index;
        int component = pg_catalogue_component(code);
        bool may_exist = index < PAPI_MAX_PRESET_EVENTS || component > 0;
        papigen_event_info *info = may_exist ? pg_catalogue_describe(code) : NULL;
        char *name = info && info->symbol[0] ? strdup(info->symbol) : NULL;
        if (name) {
            presets[known++] = (pg_preset){name, code, component > 0 ? component : 0};
        }
        papigen_free(info);
    }
    is_listed = true;
    *count = known;
    return presets;
}

static const pg_preset *preset_named(const char *name) {
    size_t count = 0;
    const pg_preset *presets = pg_catalogue_presets(&count);
    for (size_t i = 0; i < count; i++) {
        if (strcasecmp(presets[i].name, name) == 0) {
            return &presets[i];
        }
    }
    return NULL;
}

static bool looks_like_preset(const char *name) {
    return strncasecmp(name, "PAPI_", strlen("PAPI_")) == 0;
}

bool pg_catalogue_is_preset(const char *name) {
    return looks_like_preset(name) && preset_named(name);
}

static bool ask_libpapi(const char *name, int *code) {
    return pg_papi.PAPI_event_name_to_code((char *)name, code) == PAPI_OK;
}

/* libpapi would offer a name with no prefix to every component, and so load GPU drivers. */
static bool ask_those_awake(const char *name, int *code) {
    for (int index = 0; pg_component(index); index++) {
        const pg_component_facts *component = pg_component(index);
        char whole[2 * PAPI_HUGE_STR_LEN];
        snprintf(whole, sizeof whole, "%s:::%s", component->name, name);
        if (component->is_on && !component->is_asleep && ask_libpapi(whole, code)) {
            return true;
        }
    }
    return false;
}

bool pg_catalogue_find(const char *name, int *code) {
    if (pg_net_column(name) >= 0) {
        char cut[PAPI_HUGE_STR_LEN]; /* as 7.2 spells it */
        snprintf(cut, sizeof cut, "%.*s", (int)strlen(name) - 1, name);
        return ask_libpapi(name, code) || ask_libpapi(cut, code);
    }
    if (!looks_like_preset(name)) {
        return strstr(name, "::") ? ask_libpapi(name, code) : ask_those_awake(name, code);
    }
    /* From 7.2, libpapi writes out of bounds for a qualifier or a preset that it does not know. */
    const pg_preset *preset = preset_named(name);
    if (preset && preset->component > 0) {
        ask_libpapi(preset->name, code); /* which has the component define it */
    }
    *code = preset ? preset->code : 0;
    return preset != NULL;
}

bool pg_catalogue_find_user_event(const char *name, int *code) {
    for (int index = 0; index < PAPI_MAX_USER_EVENTS; index++) {
        *code = PAPI_PRESET_MASK | PAPI_NATIVE_MASK | index;
        papigen_event_info *info = pg_catalogue_describe(*code);
        bool is_found = info && strcasecmp(info->symbol, name) == 0;
        papigen_free(info);
        int by_name = 0;
        /* After a faulty definition, libpapi describes later ones but does not find them. */
        if (is_found) {
            return ask_libpapi(name, &by_name) && by_name == *code;
        }
    }
    return false;
}

int pg_catalogue_component(int code) {
    return pg_papi.PAPI_get_event_component(code);
}

papigen_event_info *pg_catalogue_describe(int code) {
    static PAPI_event_info_t info; /* It has 23 KB, which is much for some threads' stacks. */
    memset(&info, 0, sizeof info);
    if (pg_papi.PAPI_get_event_info(code, &info) != PAPI_OK ||
        (pg_has_prefix(info.symbol, PG_SDE_PREFIX) &&
         pg_sde_is_placeholder(info.symbol + strlen(PG_SDE_PREFIX)))) {
        return NULL;
    }
    papigen_event_info *copy = pg_result_new(1, sizeof *copy);
    if (copy) {
        pg_copy_event_info(copy, copy, &info);
    }
    return pg_result_check(copy, "", NULL) == PAPI_OK ? copy : NULL;
}

bool pg_catalogue_next(int *code, int modifier, int component) {
    return pg_papi.PAPI_enum_cmp_event(code, modifier, component) == PAPI_OK;
}
