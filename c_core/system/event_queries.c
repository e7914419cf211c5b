/* What users ask about events, outside any set. */
#define _GNU_SOURCE
#include "counting/counters.h"
#include "counting/requests.h"
#include "events/enumeration.h"
#include "events/kinds.h"
#include "events/names.h"
#include "libpapi/session.h"
#include "system/listing.h"

#include <stdlib.h>

int papigen_event_name_to_code(const char *event, int *code, papigen_error *error) {
    const char *call = "event_name_to_code";
    PG_REQUIRE(code);
    PG_RETURN_ENTERED(pg_event_code(event, code, call, error));
}

static int give_name(const char *text, char **name, const char *call, papigen_error *error) {
    const pg_event *event = NULL;
    int status = pg_event_find(text, &event, call, error);
    return status == PAPI_OK ? pg_give_text(event->name, name, call, error) : status;
}

int papigen_event_code_to_name(const char *event, char **name, papigen_error *error) {
    const char *call = "event_code_to_name";
    PG_REQUIRE(name);
    PG_RETURN_ENTERED(give_name(event, name, call, error));
}

static int give_kind(const char *text, bool is_unit, char **result, const char *call,
                     papigen_error *error) {
    const pg_event *event = NULL;
    pg_text answer = {0};
    int status = pg_event_find(text, &event, call, error);
    if (status == PAPI_OK && is_unit) {
        pg_add_unit(&answer, event);
    } else if (status == PAPI_OK) {
        pg_text_add(&answer, pg_kind_name(event->kind));
    }
    return status == PAPI_OK ? pg_text_result(&answer, result, call, error) : status;
}

int papigen_event_kind(const char *event, char **kind, papigen_error *error) {
    const char *call = "event_kind";
    PG_REQUIRE(kind);
    PG_RETURN_ENTERED(give_kind(event, false, kind, call, error));
}

int papigen_event_unit(const char *event, char **unit, papigen_error *error) {
    const char *call = "event_unit";
    PG_REQUIRE(unit);
    PG_RETURN_ENTERED(give_kind(event, true, unit, call, error));
}

static int give_info(const char *text, papigen_event_info **result, const char *call,
                     papigen_error *error) {
    const pg_event *event = NULL;
    int status = pg_event_find(text, &event, call, error);
    if (status != PAPI_OK) {
        return status;
    }
    papigen_event_info *info = pg_event_info(event);
    if (!info) {
        return pg_fail_status(error, PAPI_ENOEVNT, call);
    }
    *result = info;
    return PAPI_OK;
}

int papigen_get_event_info(const char *event, papigen_event_info **info, papigen_error *error) {
    const char *call = "get_event_info";
    PG_REQUIRE(info);
    PG_RETURN_ENTERED(give_info(event, info, call, error));
}

static int query(const char *text, const char *call, papigen_error *error) {
    const pg_event *event = NULL;
    int status = pg_event_find(text, &event, call, error);
    return status == PAPI_OK ? pg_event_try(event, call, error) : status;
}

int papigen_query_event(const char *event, papigen_error *error) {
    const char *call = "query_event";
    PG_RETURN_ENTERED(query(event, call, error));
}

int papigen_query_named_event(const char *event, papigen_error *error) {
    const char *call = "query_named_event";
    PG_RETURN_ENTERED(query(event, call, error));
}

int papigen_counts_here(const char *event, bool *counts, papigen_error *error) {
    const char *call = "counts_here";
    PG_REQUIRE(event);
    PG_REQUIRE(counts);
    PG_RETURN_ENTERED((*counts = query(event, call, NULL) == PAPI_OK, PAPI_OK));
}

static int check_software(const char *name, bool *is_software, const char *call,
                          papigen_error *error) {
    const pg_event *event = NULL;
    int status = pg_event_find(name, &event, call, error);
    *is_software = status == PAPI_OK;
    for (size_t i = 0; *is_software && i < event->term_count; i++) {
        *is_software = pg_is_software_event(&event->terms[i]->encoding.request);
    }
    return status;
}

int papigen_is_software_event(const char *event, bool *is_software, papigen_error *error) {
    const char *call = "is_software_event";
    PG_REQUIRE(is_software);
    PG_RETURN_ENTERED(check_software(event, is_software, call, error));
}

/* `reason` is NULL for an event that counts. */
static papigen_event_summary summarise(void *root, const pg_event *event, const char *reason) {
    papigen_event_info *info = pg_event_info(event);
    papigen_event_summary summary = {
        .name = event->name,
        .description = info ? pg_result_text(root, info->long_descr, SIZE_MAX) : "",
        .component = pg_result_text(root, pg_component(event->component)->name, PAPI_MAX_STR_LEN),
        .is_preset = IS_PRESET(event->code),
        .counts_here = !reason,
        .reason = pg_result_text(root, reason, SIZE_MAX),
    };
    papigen_free(info);
    return summary;
}

static int list_events(const char *pattern, bool all, papigen_event_summary **events,
                       size_t *events_count, const char *call, papigen_error *error) {
    pg_event_list list = {0};
    pg_list_all_events(&list);
    papigen_event_summary *rows =
        list.is_incomplete ? NULL : pg_result_new(list.count, sizeof *rows);
    size_t count = 0;
    for (size_t i = 0; rows && i < list.count; i++) {
        papigen_error why;
        if (pg_name_matches(list.events[i]->name, pattern)) {
            bool counts = pg_event_try(list.events[i], call, all ? &why : NULL) == PAPI_OK;
            if (counts || all) {
                rows[count++] = summarise(rows, list.events[i], counts ? NULL : why.cause);
            }
        }
    }
    free(list.events);
    return pg_give_list(rows, count, (void *)events, events_count, call, error);
}

int papigen_events(const char *pattern, bool all, papigen_event_summary **events,
                   size_t *events_count, papigen_error *error) {
    const char *call = "events";
    PG_REQUIRE(events);
    PG_REQUIRE(events_count);
    PG_RETURN_ENTERED(list_events(pattern ? pattern : "", all, events, events_count, call, error));
}
