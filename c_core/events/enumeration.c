#include "events/enumeration.h"

#include "base/permissions.h"
#include "events/names.h"
#include "events/user_events.h"
#include "libpapi/catalogue.h"
#include "libpapi/components.h"
#include "libpapi/loader.h"

#include <stdio.h>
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

/* Not every release has the modifier, and where one lacks it the number means something else. */
static bool is_modifier(int modifier, const char *name) {
    size_t count = 0;
    const papigen_constant *constants = papigen_constants(&count);
    for (size_t i = 0; i < count; i++) {
        if (constants[i].defined && constants[i].value == modifier &&
            strcmp(constants[i].name, name) == 0) {
            return true;
        }
    }
    return false;
}

bool pg_is_preset_modifier(int modifier) {
    return modifier <= PAPI_PRESET_ENUM_FP || is_modifier(modifier, "PAPI_PRESET_ENUM_CPU") ||
           is_modifier(modifier, "PAPI_PRESET_ENUM_CPU_AVAIL") ||
           !(modifier & ~(PG_PRESET_CATEGORIES | PAPI_PRESET_ENUM_AVAIL));
}

static bool needs_pmu(const pg_event *event) {
    bool needs = false;
    for (size_t i = 0; i < event->term_count; i++) {
        const pg_event *term = event->terms[i];
        needs |= term->is_encoded && pg_is_core_event(&term->encoding.request);
    }
    return needs;
}

/* libpapi's own filter ignores categories, and does not apply to the first preset. */
void pg_list_presets(pg_event_list *list, int modifier, int component) {
    /* Before 7.2, the numbers of these two modifiers mean only a category's bit. */
    bool has_them = pg_loaded_version() >= PAPI_VERSION_NUMBER(7, 2, 0, 0);
    bool is_cpu_avail = has_them && is_modifier(modifier, "PAPI_PRESET_ENUM_CPU_AVAIL");
    bool only_cpus = is_cpu_avail || (has_them && is_modifier(modifier, "PAPI_PRESET_ENUM_CPU"));
    bool only_first_other = is_modifier(modifier, "PAPI_PRESET_ENUM_FIRST_COMP");
    int categories = only_cpus ? 0 : categories_of(modifier);
    bool only_available = is_cpu_avail || modifier == (categories | PAPI_PRESET_ENUM_AVAIL);
    bool lacks_pmu = only_available && pg_lacks_hardware();
    size_t count = 0, before = list->count;
    const pg_preset *presets = pg_catalogue_presets(&count);
    for (const pg_preset *each = presets; each < presets + count; each++) {
        if ((component >= 0 && each->component != component) || (only_cpus && each->component) ||
            (only_first_other && (!each->component || list->count > before))) {
            continue;
        }
        const pg_event *event = event_of(each->code);
        papigen_event_info *info = event ? pg_event_info(event) : NULL;
        bool is_available =
            info && info->count > 0 && !event->is_lacking && !(lacks_pmu && needs_pmu(event));
        if (info && (!only_available || is_available) &&
            (!categories || info->event_type & (unsigned)categories)) {
            pg_list_append(list, event);
        }
        papigen_free(info);
    }
}

void pg_list_user_events(pg_event_list *list) {
    size_t place = 0;
    pg_user_events_prepare(pg_event_find);
    for (const pg_event *event; (event = pg_next_user_event(&place));) {
        pg_list_append(list, event);
    }
}

/* One of libpapi's walks: over a component's events, or with a `parent` over its variants. */
typedef struct walk {
    int component;
    const pg_event *parent;
    int modifier;
    pg_event_list found;
    struct walk *next;
} walk;

static void take_walk(const walk *which, pg_event_list *list) {
    /* libpapi keeps its place among an event's qualifiers, and only a fresh start forgets it. */
    int code = PAPI_NATIVE_MASK;
    bool has_first = pg_catalogue_next(&code, PAPI_ENUM_FIRST, which->component);
    if (which->parent) {
        code = pg_event_current_code(which->parent);
    } else if (has_first) {
        pg_list_append(list, event_of(code));
    }
    while (has_first && pg_catalogue_next(&code, which->modifier, which->component)) {
        pg_list_append(list, event_of(code));
    }
}

/* libpapi leaks at each step through libpfm's events, which never change, so those walks are kept.
 * Other components may gain events. */
static void list_walk(pg_event_list *list, walk wanted) {
    static walk *kept;
    if (!pg_component(wanted.component)->is_perf_events) {
        take_walk(&wanted, list);
        return;
    }
    walk *known = kept;
    while (known && !(known->component == wanted.component && known->parent == wanted.parent &&
                      known->modifier == wanted.modifier)) {
        known = known->next;
    }
    if (!known) {
        take_walk(&wanted, &wanted.found);
        if (wanted.found.is_incomplete || !(known = malloc(sizeof *known))) {
            free(wanted.found.events);
            list->is_incomplete = true;
            return;
        }
        *known = wanted;
        known->next = kept;
        kept = known;
    }
    for (size_t i = 0; i < known->found.count; i++) {
        pg_list_append(list, known->found.events[i]);
    }
}

static void list_simulated(pg_event_list *list) {
    for (const pg_simulated_event *each = pg_simulated_events; each->preset || each->perf_names[0];
         each++) {
        for (size_t i = 0; i < 2 && each->perf_names[i]; i++) {
            char name[PG_NAME_SIZE];
            snprintf(name, sizeof name, "perf::%s", each->perf_names[i]);
            pg_list_append(list, pg_event_named(name));
        }
    }
}

void pg_list_natives(pg_event_list *list, int component) {
    if (component == 0 && pg_is_simulated()) {
        list_simulated(list);
        return;
    }
    list_walk(list, (walk){.component = component, .modifier = PAPI_ENUM_EVENTS});
}

void pg_list_variants(pg_event_list *list, const pg_event *event, int modifier) {
    list_walk(list, (walk){.component = event->component, .parent = event, .modifier = modifier});
}

void pg_list_all_events(pg_event_list *list) {
    pg_list_presets(list, PAPI_ENUM_EVENTS, -1);
    pg_list_user_events(list);
    for (int component = 0; pg_component(component); component++) {
        if (pg_component(component)->is_on || (component == 0 && pg_is_simulated())) {
            pg_list_natives(list, component);
        }
    }
}
