#define _GNU_SOURCE
#include "events/enumeration.h"

#include "counting/diagnosis.h"
#include "events/spelling.h"
#include "libpapi/runtime.h"

#include <stdlib.h>

/* With no error record, so that a failure here cannot start a search for suggestions. */
static const pg_event *event_of(int code) {
    const pg_event *event = NULL;
    return pg_event_find_code(code, &event, "", NULL) == PAPI_OK ? event : NULL;
}

static void append(pg_event_list *list, const pg_event *event) {
    if (!event) {
        return;
    }
    if (list->count == list->capacity) {
        size_t larger = 2 * list->capacity + 256;
        const pg_event **grown = realloc(list->events, larger * sizeof(const pg_event *));
        if (!grown) {
            list->is_incomplete = true;
            return;
        }
        list->events = grown;
        list->capacity = larger;
    }
    list->events[list->count++] = event;
}

enum {
    CATEGORIES = PAPI_PRESET_BIT_MSC | PAPI_PRESET_BIT_INS | PAPI_PRESET_BIT_IDL |
                 PAPI_PRESET_BIT_BR | PAPI_PRESET_BIT_CND | PAPI_PRESET_BIT_MEM |
                 PAPI_PRESET_BIT_CACH | PAPI_PRESET_BIT_L1 | PAPI_PRESET_BIT_L2 |
                 PAPI_PRESET_BIT_L3 | PAPI_PRESET_BIT_TLB | PAPI_PRESET_BIT_FP
};

/* A modifier is one category's number, or a union of categories' bits, perhaps with AVAIL. The two
 * overlap (8 is both), and then it is taken as bits, which is what older bindings pass. */
static int categories_of(int modifier) {
    int bits = modifier & ~PAPI_PRESET_ENUM_AVAIL;
    bool is_number = modifier >= PAPI_PRESET_ENUM_MSC && modifier <= PAPI_PRESET_ENUM_FP;
    return is_number && (modifier & ~CATEGORIES) ? 1 << modifier : bits & CATEGORIES;
}

/* libpapi's own filter ignores categories, and does not apply to the first preset. */
static void list_presets(pg_event_list *list, int modifier) {
    int categories = categories_of(modifier);
    bool only_available = modifier == (categories | PAPI_PRESET_ENUM_AVAIL);
    int code = PAPI_PRESET_MASK;
    do {
        const pg_event *event = event_of(code);
        const PAPI_event_info_t *info = event ? pg_event_info(event) : NULL;
        if (info && (!only_available || info->count > 0) &&
            (!categories || info->event_type & (unsigned)categories)) {
            append(list, event);
        }
    } while (pg_papi.PAPI_enum_event(&code, PAPI_ENUM_EVENTS) == PAPI_OK);
}

static void list_natives(pg_event_list *list, int component) {
    int code = PAPI_NATIVE_MASK;
    int status = pg_papi.PAPI_enum_cmp_event(&code, PAPI_ENUM_FIRST, component);
    while (status == PAPI_OK) {
        append(list, event_of(code));
        status = pg_papi.PAPI_enum_cmp_event(&code, PAPI_ENUM_EVENTS, component);
    }
}

void pg_list_all_events(pg_event_list *list) {
    list_presets(list, PAPI_ENUM_EVENTS);
    for (int component = 0; pg_component(component); component++) {
        if (pg_component_is_on(component)) {
            list_natives(list, component);
        }
    }
}

static void list_variants(pg_event_list *list, const pg_event *event, int modifier) {
    int code = pg_event_current_code(event);
    while (pg_papi.PAPI_enum_cmp_event(&code, modifier, event->component) == PAPI_OK) {
        append(list, event_of(code));
    }
}

static int list_chosen(pg_event_list *list, const char *text, int modifier, int component,
                       const char *call, papigen_error *error) {
    char name[PG_NAME_SIZE];
    int code = 0;
    int status = pg_trim_name(text, name, call, error);
    if (status != PAPI_OK) {
        return status;
    }
    pg_parse_code(name, &code);
    if (modifier < 0 || (code == PAPI_PRESET_MASK && modifier > PAPI_PRESET_ENUM_FP &&
                         (modifier & ~(CATEGORIES | PAPI_PRESET_ENUM_AVAIL)))) {
        return pg_fail_range(error, call, "modifier");
    }
    bool is_plain = modifier == PAPI_ENUM_EVENTS || modifier == PAPI_ENUM_FIRST;
    if (code == PAPI_PRESET_MASK && component == 0) {
        list_presets(list, is_plain ? PAPI_ENUM_EVENTS : modifier);
        return PAPI_OK;
    }
    if (code == PAPI_PRESET_MASK || (code == PAPI_NATIVE_MASK && is_plain)) {
        status = pg_check_component(component, NULL, call, error);
        if (status == PAPI_OK && code == PAPI_NATIVE_MASK) {
            list_natives(list, component);
        }
        return status;
    }
    const pg_event *event = NULL;
    status = pg_event_find(name, &event, call, error);
    if (status == PAPI_OK && (is_plain || !IS_NATIVE(event->code))) {
        return pg_fail(error, PAPI_EINVAL, call,
                       "Pass PRESET_MASK, NATIVE_MASK, or a native event with NTV_ENUM_UMASKS.",
                       "%s with modifier %d chooses no list of events", event->name, modifier);
    }
    if (status == PAPI_OK) {
        list_variants(list, event, modifier);
    }
    return status;
}

static int enumerate(const char *event, int modifier, int component, int **events,
                     size_t *events_count, const char *call, papigen_error *error) {
    PG_REQUIRE(events);
    PG_REQUIRE(events_count);
    pg_event_list list = {0};
    int status = list_chosen(&list, event, modifier, component, call, error);
    size_t count = modifier == PAPI_ENUM_FIRST && list.count > 1 ? 1 : list.count;
    int *codes =
        status != PAPI_OK || list.is_incomplete ? NULL : pg_result_new(count, sizeof *codes);
    if (codes) {
        for (size_t i = 0; i < count; i++) {
            codes[i] = list.events[i]->code;
        }
        *events = codes;
        *events_count = count;
    } else if (status == PAPI_OK) {
        status = pg_fail_memory(error, call);
    }
    free(list.events);
    return status;
}

int papigen_enum_event(const char *event, int modifier, int **events, size_t *events_count,
                       papigen_error *error) {
    const char *call = "enum_event";
    PG_RETURN_ENTERED(enumerate(event, modifier, 0, events, events_count, call, error));
}

int papigen_enum_cmp_event(const char *event, int modifier, int component, int **events,
                           size_t *events_count, papigen_error *error) {
    const char *call = "enum_cmp_event";
    PG_RETURN_ENTERED(enumerate(event, modifier, component, events, events_count, call, error));
}
