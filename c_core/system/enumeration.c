/* The public calls that enumerate events. */
#include "events/enumeration.h"
#include "events/names.h"
#include "libpapi/components.h"
#include "libpapi/session.h"

#include <stdlib.h>

static int list_chosen(pg_event_list *list, const char *text, int modifier, int component,
                       bool of_all, const char *call, papigen_error *error) {
    char name[PG_NAME_SIZE];
    int code = 0;
    int status = pg_trim_name(text, name, call, error);
    if (status != PAPI_OK) {
        return status;
    }
    pg_parse_code(name, &code);
    if (modifier < 0 || (code == PAPI_PRESET_MASK && !pg_is_preset_modifier(modifier))) {
        return pg_fail_range(error, call, "modifier");
    }
    bool is_plain = modifier == PAPI_ENUM_EVENTS || modifier == PAPI_ENUM_FIRST;
    if (code == (PAPI_PRESET_MASK | PAPI_NATIVE_MASK) && is_plain && component == 0) {
        pg_list_user_events(list);
        return PAPI_OK;
    }
    if (code == PAPI_PRESET_MASK) {
        status = component == 0 ? PAPI_OK : pg_check_component(component, NULL, call, error);
        if (status == PAPI_OK) {
            pg_list_presets(list, is_plain ? PAPI_ENUM_EVENTS : modifier, of_all ? -1 : component);
        }
        return status;
    }
    if (code == PAPI_NATIVE_MASK && is_plain) {
        status = pg_check_component(component, NULL, call, error);
        if (status == PAPI_OK) {
            pg_list_natives(list, component);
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
        pg_list_variants(list, event, modifier);
    }
    return status;
}

static int enumerate(const char *event, int modifier, int component, bool of_all, int **events,
                     size_t *events_count, const char *call, papigen_error *error) {
    PG_REQUIRE(events);
    PG_REQUIRE(events_count);
    pg_event_list list = {0};
    int status = list_chosen(&list, event, modifier, component, of_all, call, error);
    size_t count = modifier == PAPI_ENUM_FIRST && list.count > 1 ? 1 : list.count;
    int *codes =
        status != PAPI_OK || list.is_incomplete ? NULL : pg_result_new(count, sizeof *codes);
    for (size_t i = 0; codes && i < count; i++) {
        codes[i] = list.events[i]->code;
    }
    free(list.events);
    return status ? status : pg_give_list(codes, count, (void *)events, events_count, call, error);
}

int papigen_enum_event(const char *event, int modifier, int **events, size_t *events_count,
                       papigen_error *error) {
    const char *call = "enum_event";
    PG_RETURN_ENTERED(enumerate(event, modifier, 0, true, events, events_count, call, error));
}

int papigen_enum_cmp_event(const char *event, int modifier, int component, int **events,
                           size_t *events_count, papigen_error *error) {
    const char *call = "enum_cmp_event";
    PG_RETURN_ENTERED(
        enumerate(event, modifier, component, false, events, events_count, call, error));
}
