#define _GNU_SOURCE
#include "events/names.h"

#include "events/enumeration.h"
#include "events/kinds.h"
#include "events/suggestions.h"
#include "events/sysfs_events.h"
#include "events/user_events.h"
#include "libpapi/catalogue.h"
#include "libpapi/components.h"
#include "libpapi/sde.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const pg_event *look_up_with(const char *prefix, const char *name) {
    char whole[2 * PG_NAME_SIZE];
    snprintf(whole, sizeof whole, "%s%s", prefix, name);
    return pg_event_named(whole);
}

/* The component that a name starts with, as in "rapl:::", or -1. */
static int named_component(const char *name) {
    const char *end = strstr(name, ":::");
    for (int index = 0; end && pg_component(index); index++) {
        const pg_component_facts *component = pg_component(index);
        size_t length = (size_t)(end - name);
        if ((strncasecmp(component->name, name, length) == 0 && !component->name[length]) ||
            (strncasecmp(component->short_name, name, length) == 0 &&
             !component->short_name[length])) {
            return index;
        }
    }
    return -1;
}

static int find_in_component(int index, const char *name, const pg_event **event, const char *call,
                             papigen_error *error) {
    int status = pg_check_component(index, name, call, error);
    if (status != PAPI_OK) {
        return status;
    }
    char prefix[PAPI_MAX_STR_LEN + sizeof ":::"];
    snprintf(prefix, sizeof prefix, "%s:::", pg_component(index)->short_name);
    const char *rest = strstr(name, ":::") + strlen(":::");
    if (strcmp(pg_component(index)->name, "sde") == 0) {
        rest = pg_sde_find(rest);
        *event = rest ? look_up_with(PG_SDE_PREFIX, rest) : NULL;
    } else if (!(*event = look_up_with(prefix, rest))) {
        *event = pg_event_named(name);
    }
    return *event ? PAPI_OK : pg_fail_unknown_event(name, call, error);
}

static bool is_preset_without_prefix(const char *name) {
    char whole[PG_NAME_SIZE];
    snprintf(whole, sizeof whole, "PAPI_%.*s", (int)strcspn(name, ":"), name);
    return pg_catalogue_is_preset(whole);
}

static const pg_event *look_up_cpu_event(const char *name) {
    if (strstr(name, "::") || pg_has_prefix(name, "PAPI_")) {
        return pg_event_named(name);
    }
    const pg_event *event = look_up_with(is_preset_without_prefix(name) ? "PAPI_" : "perf::", name);
    return event ? event : pg_event_named(name);
}

/* libpfm ignores the case of unit masks, and libpapi does not. */
static void correct_mask_case(char *name, const pg_event *base) {
    pg_event_list masks = {0};
    pg_list_variants(&masks, base, PAPI_NTV_ENUM_UMASKS);
    for (size_t i = 0; i < masks.count; i++) {
        pg_copy_mask_case(name, masks.events[i]->name);
    }
    free(masks.events);
}

/* libpapi leaks memory for each mask that it refuses, so it is asked only about sound ones. */
static const pg_event *look_up_with_masks(char *name, char *masks) {
    if (!masks || pg_read_domains(masks + 1, &(struct perf_event_attr){0})) {
        return look_up_cpu_event(name);
    }
    *masks = '\0';
    const pg_event *base = look_up_cpu_event(name);
    *masks = ':';
    if (base && IS_NATIVE(base->code) && pg_component(base->component)->is_perf_events) {
        char whole[2 * PG_NAME_SIZE];
        snprintf(whole, sizeof whole, "%s%s", base->name, masks);
        if (pg_can_encode() && !pg_encode(whole, &(pg_encoding){0})) {
            return NULL;
        }
        correct_mask_case(name, base);
    }
    return look_up_cpu_event(name);
}

/* Tracepoints are written in lower case, and their names are longer than a qualifier's. */
static bool may_be_tracepoint(const char *typed) {
    static const char letters[] = "abcdefghijklmnopqrstuvwxyz0123456789_";
    const char *group = pg_without_prefix(typed);
    const char *colon = group + strspn(group, letters);
    return *colon == ':' && strspn(colon + 1, letters) > strlen("cpu");
}

static int find_cpu_event(const char *typed, const pg_event **event, const char *call,
                          papigen_error *error) {
    char name[PG_NAME_SIZE];
    snprintf(name, sizeof name, "%s", typed);
    int status = pg_respell(name, call, error);
    if (status != PAPI_OK) {
        return status;
    }
    char *qualifiers = strchr(name + (pg_without_prefix(name) - name), ':');
    *event = look_up_with_masks(name, qualifiers);
    if (*event) {
        return PAPI_OK;
    }
    status = pg_is_simulated() && !pg_component(0)->is_on
                 ? pg_fail_unsimulated(typed, call, error)
                 : pg_check_component(0, typed, call, error);
    if (status != PAPI_OK) {
        return status;
    }
    char whole[PG_NAME_SIZE + sizeof "perf::"];
    snprintf(whole, sizeof whole, "%s%s", strstr(name, "::") ? "" : "perf::", name);
    int why = 0;
    if ((*event = pg_event_in_tracefs(whole, &why))) {
        return PAPI_OK;
    }
    if (qualifiers) {
        *qualifiers = '\0';
        const pg_event *base = look_up_cpu_event(name);
        if (base || (pg_user_event_named(name, &base, call, NULL) == PAPI_OK && base)) {
            return pg_fail_event(
                error, PAPI_ENOEVNT, call, typed,
                IS_NATIVE(base->code) ? "papi_native_avail lists those of each event."
                                      : "Qualify a native event, or choose the set's domain.",
                "%s does not take the unit masks or qualifiers :%s", name, qualifiers + 1);
        }
    }
    if (why != ENOENT && qualifiers && may_be_tracepoint(typed)) {
        return pg_fail_event(error, PAPI_ENOEVNT, call, typed,
                             why != EACCES ? "Run `mount -t tracefs none /sys/kernel/tracing`."
                             : geteuid() == 0
                                 ? "Give the container, or the security policy, access to tracefs."
                                 : "Run as root, or have root make tracefs readable.",
                             "no event has that name, and if it is a tracepoint, tracefs is %s",
                             why == EACCES ? "closed to this user" : "not mounted");
    }
    return pg_fail_unknown_event(typed, call, error);
}

static int find_name(const char *name, const pg_event **event, const char *call,
                     papigen_error *error) {
    int component = named_component(name);
    if (component < 0 && strstr(name, ":::")) {
        return pg_fail_event(error, PAPI_ENOCMP, call, name,
                             "The doctor report lists the components.",
                             "this PAPI was built without that component");
    }
    if (component < 0) {
        return find_cpu_event(name, event, call, error);
    }
    if (pg_component(component)->is_perf_events) {
        return find_cpu_event(strstr(name, ":::") + strlen(":::"), event, call, error);
    }
    return find_in_component(component, name, event, call, error);
}

static int find_plain(char *name, const pg_event **event, const char *call, papigen_error *error) {
    int code = 0;
    pg_user_events_prepare(pg_event_find);
    int status = pg_user_event_named(name, event, call, error);
    if (status != PAPI_OK || *event) {
        return status;
    }
    if (pg_is_sysfs_name(name)) {
        pg_respell_sysfs(name);
        return pg_event_in_sysfs(name, event, call, error);
    }
    if (!pg_parse_code(name, &code)) {
        return find_name(name, event, call, error);
    }
    if (code == 0) {
        return pg_fail_event(error, PAPI_ENOEVNT, call, name, "Give its name, or its 32-bit code.",
                             "no event has that code");
    }
    return pg_event_find_code(code, event, call, error);
}

static const pg_event *with_precision(const pg_event *event, int precision) {
    char name[PG_NAME_SIZE];
    snprintf(name, sizeof name, "%s:precise=%d", event->name, precision);
    pg_event variant = *event;
    variant.name = name;
    variant.variant_of = event;
    variant.has_precision = true;
    variant.precision = (unsigned)precision;
    return pg_event_keep_variant(&variant);
}

int pg_event_find(const char *text, const pg_event **event, const char *call,
                  papigen_error *error) {
    char name[PG_NAME_SIZE];
    int status = pg_trim_name(text, name, call, error);
    const char *ending = status == PAPI_OK ? pg_take_kind_ending(name) : NULL;
    int precision = status == PAPI_OK ? pg_take_precision(name) : -1;
    status = status == PAPI_OK ? find_plain(name, event, call, error) : status;
    if (status == PAPI_OK && *event && precision >= 0 &&
        !(*event = with_precision(*event, precision))) {
        return pg_fail_memory(error, call);
    }
    if (status == PAPI_OK && ending && !(*event = pg_event_with_ending(*event, ending))) {
        return pg_fail_memory(error, call);
    }
    return status;
}

int pg_event_code(const char *event, int *code, const char *call, papigen_error *error) {
    const pg_event *found = NULL;
    int status = pg_event_find(event, &found, call, error);
    if (found && status == PAPI_OK) {
        *code = found->code;
    }
    return status;
}
