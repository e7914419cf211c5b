/* What a new recorder takes from its arguments and the environment: its events. */
#define _GNU_SOURCE
#include "recorder/recorder.h"

#include "events/names.h"
#include "libpapi/session.h"
#include "system/defaults.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int try_together(const pg_recorder *recorder, const pg_event *event, const char *call,
                        papigen_error *error) {
    const pg_event *together[PG_MAX_REGION_EVENTS];
    pg_plan plan = {.events = together,
                    .multiplex = recorder->is_multiplexed,
                    .process = recorder->counts_process ? getpid() : 0};
    for (size_t i = 0; i < recorder->event_count; i++) {
        if (recorder->events[i] == event) {
            return pg_fail_event(error, PAPI_ECNFLCT, call, event->name, "Name each event once.",
                                 "it is named twice");
        }
        if (pg_share_a_set(recorder->events[i], event)) {
            together[plan.count++] = recorder->events[i];
        }
    }
    together[plan.count++] = event;
    return pg_plan_try(&plan, call, error);
}

static int add_event(pg_recorder *recorder, const char *text, const char *call,
                     papigen_error *error, const pg_event **found) {
    int status = pg_ready(call, error);
    status = status ? status : pg_event_find(text, found, call, error);
    if (status != 0) {
        return status;
    }
    const pg_event *event = *found;
    if (event->is_float) {
        return pg_fail_event(error, PAPI_EINVAL, call, event->name, "Read it with an event set.",
                             "its values are floating-point, and regions add up integers");
    }
    if (event->kind == PG_LEVEL && recorder->counts_process) {
        return pg_fail_event(error, PAPI_ENOSUPP, call, event->name, "Use thread scope.",
                             "a recorder of the process takes only counts");
    }
    if (recorder->event_count == PG_MAX_REGION_EVENTS) {
        return pg_fail_event(error, PAPI_ECOUNT, call, event->name, "Use several runs.",
                             "a recorder takes at most %d events", PG_MAX_REGION_EVENTS);
    }
    if ((status = try_together(recorder, event, call, error)) == 0) {
        recorder->events[recorder->event_count++] = event;
        recorder->level_count += event->kind == PG_LEVEL;
        recorder->needs_care |=
            event->kind == PG_LEVEL || !pg_component(event->component)->is_perf_events;
        recorder->figure_count += event->term_count * pg_figures_of_term(recorder->is_multiplexed);
    }
    return status;
}

static bool note_skipped(pg_recorder *recorder, const char *event, const papigen_error *why) {
    struct pg_skipped **last = &recorder->skipped;
    while (*last) {
        last = &(*last)->next;
    }
    if (!(*last = calloc(1, sizeof **last))) {
        return false;
    }
    pg_text_printf(&(*last)->event, "%.*s", PG_MAX_EVENT_NAME, event);
    pg_text_printf(&(*last)->reason, "%s. %s", why->cause, why->cure);
    return !(*last)->event.failed && !(*last)->reason.failed;
}

static int choose_one(pg_recorder *recorder, const char *text, bool skip_unavailable,
                      const char *call, papigen_error *error) {
    if (!text) {
        return pg_fail_null(error, call, "an event");
    }
    papigen_error why;
    const pg_event *event = NULL;
    int status = add_event(recorder, text, call, skip_unavailable ? &why : error, &event);
    if (status == 0 || !skip_unavailable) {
        return status;
    }
    bool is_noted =
        status != PAPI_ENOMEM && note_skipped(recorder, event ? event->name : text, &why);
    return is_noted ? 0 : pg_fail_memory(error, call);
}

#define SEPARATORS ", \t\r\n"

static int choose_listed(pg_recorder *recorder, const char *list, bool skip_unavailable,
                         const char *call, papigen_error *error) {
    int status = 0;
    while (status == 0 && *(list += strspn(list, SEPARATORS))) {
        size_t length = strcspn(list, ",");
        pg_text name = {0};
        pg_text_bytes(&name, list, length);
        status = name.failed ? pg_fail_memory(error, call)
                             : choose_one(recorder, name.bytes, skip_unavailable, call, error);
        pg_text_free(&name);
        list += length;
    }
    if (status != 0 && error) {
        /* Whoever reads the error may not know that the variable is set. */
        papigen_error why = *error;
        pg_fail_event(error, status, call, why.event, why.cure, "%s (it is named in PAPI_EVENTS)",
                      why.cause);
    }
    return status;
}

int pg_recorder_choose(pg_recorder *recorder, const char *const *events, size_t count,
                       bool skip_unavailable, const char *call, papigen_error *error) {
    int status = skip_unavailable ? 0 : pg_ready(call, error);
    if (status != 0) {
        return status;
    }
    const char *list = getenv("PAPI_EVENTS");
    if (count == 0 && list && list[strspn(list, SEPARATORS)]) {
        return choose_listed(recorder, list, skip_unavailable, call, error);
    }
    const char *names[PG_MAX_DEFAULT_EVENTS];
    if (count == 0) {
        const pg_event *defaults[PG_MAX_DEFAULT_EVENTS];
        papigen_error why;
        papigen_error *reason = skip_unavailable ? &why : error;
        status = pg_ready(call, reason);
        status = status ? status : pg_default_events(defaults, &count, call, reason);
        if (status != 0 && skip_unavailable) {
            return note_skipped(recorder, "the default events", &why) ? 0
                                                                      : pg_fail_memory(error, call);
        }
        for (size_t i = 0; status == 0 && i < count; i++) {
            names[i] = defaults[i]->name;
        }
        events = names;
    }
    for (size_t i = 0; status == 0 && i < count; i++) {
        status = choose_one(recorder, events[i], skip_unavailable, call, error);
    }
    return status;
}
