#define _GNU_SOURCE
#include "events/enumeration.h"

#include "libpapi/catalogue.h"
#include "libpapi/components.h"

#include <stdlib.h>

/* With no error record, so that a failure here cannot start a search for suggestions. */
static const pg_event *event_of(int code) {
    const pg_event *event = NULL;
    return pg_event_find_code(code, &event, "", NULL) == PAPI_OK ? event : NULL;
}

void pg_list_append(pg_event_list *list, const pg_event *event) {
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

/* A modifier is one category's number, or a union of categories' bits, perhaps with AVAIL. The two
 * overlap (8 is both), and then it is taken as bits, which is what older bindings pass. */
static int categories_of(int modifier) {
    int bits = modifier & ~PAPI_PRESET_ENUM_AVAIL;
    bool is_number = modifier >= PAPI_PRESET_ENUM_MSC && modifier <= PAPI_PRESET_ENUM_FP;
    return is_number && (modifier & ~PG_PRESET_CATEGORIES) ? 1 << modifier
                                                           : bits & PG_PRESET_CATEGORIES;
}

/* libpapi's own filter ignores categories, and does not apply to the first preset. */
void pg_list_presets(pg_event_list *list, int modifier) {
    int categories = categories_of(modifier);
    bool only_available = modifier == (categories | PAPI_PRESET_ENUM_AVAIL);
    int code = PAPI_PRESET_MASK;
    do {
        const pg_event *event = event_of(code);
        papigen_event_info *info = event ? pg_event_info(event) : NULL;
        if (info && (!only_available || (info->count > 0 && !event->is_lacking)) &&
            (!categories || info->event_type & (unsigned)categories)) {
            pg_list_append(list, event);
        }
        papigen_free(info);
    } while (pg_catalogue_next_preset(&code));
}

void pg_list_natives(pg_event_list *list, int component) {
    int code = PAPI_NATIVE_MASK;
    for (int step = PAPI_ENUM_FIRST; pg_catalogue_next(&code, step, component);
         step = PAPI_ENUM_EVENTS) {
        pg_list_append(list, event_of(code));
    }
}

void pg_list_all_events(pg_event_list *list) {
    pg_list_presets(list, PAPI_ENUM_EVENTS);
    for (int component = 0; pg_component(component); component++) {
        if (pg_component(component)->is_on) {
            pg_list_natives(list, component);
        }
    }
}

void pg_list_variants(pg_event_list *list, const pg_event *event, int modifier) {
    /* libpapi keeps its place among an event's qualifiers, and only a fresh start forgets it. */
    int code = PAPI_NATIVE_MASK;
    pg_catalogue_next(&code, PAPI_ENUM_FIRST, event->component);
    code = pg_event_current_code(event);
    while (pg_catalogue_next(&code, modifier, event->component)) {
        pg_list_append(list, event_of(code));
    }
}
