/* What a new recorder takes from its arguments and the environment: its events and metrics. */
#define _GNU_SOURCE
#include "recorder/setup.h"

#include "counting/counters.h"
#include "events/names.h"
#include "libpapi/session.h"
#include "system/defaults.h"
#include "system/groups.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DEFAULT_EVENTS "the default events"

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
        pg_report_note(recorder->empty_report, &recorder->empty_report->events, event->name);
        recorder->gauge_count += event->kind == PG_LEVEL;
        recorder->needs_checks |=
            event->kind == PG_LEVEL || !pg_component(event->component)->is_perf_events;
        recorder->raw_count += event->term_count * pg_values_per_term(recorder->is_multiplexed);
    }
    return status;
}

/* Groups may have an event in common, and it is noted once. */
static void note_left_out(pg_report *empty_report, const char *name, const char *reason) {
    if (pg_texts_find(&empty_report->skipped_events, name) == empty_report->skipped_events.count) {
        pg_report_note(empty_report, &empty_report->skipped_events, name);
        pg_report_note(empty_report, &empty_report->skipped_reasons, reason);
    }
}

static bool note_skipped(pg_recorder *recorder, const char *event, const papigen_error *why) {
    pg_text name = {0}, reason = {0};
    pg_text_printf(&name, "%.*s", PG_MAX_EVENT_NAME, event);
    pg_text_printf(&reason, "%s. %s", why->cause, why->cure);
    recorder->empty_report->failed |= name.failed || reason.failed;
    note_left_out(recorder->empty_report, pg_text_string(&name),
                  reason.failed ? "" : pg_trim(reason.bytes));
    pg_text_free(&name);
    pg_text_free(&reason);
    return !recorder->empty_report->failed;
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

static bool is_skipped(const pg_recorder *recorder, const char *name) {
    const pg_texts *skipped = &recorder->empty_report->skipped_events;
    return pg_events_find(skipped, name) < skipped->count;
}

static const char *find_skipped(void *recorder, const char *name, size_t *term) {
    const pg_report *empty_report = ((pg_recorder *)recorder)->empty_report;
    *term = PG_FIRST_COUNT;
    return is_skipped(recorder, name) || is_skipped(recorder, DEFAULT_EVENTS) ||
                   pg_texts_find(&empty_report->work, name) < empty_report->work.count ||
                   pg_events_find(&empty_report->events, name) < empty_report->events.count
               ? name
               : NULL;
}

/* A metric goes the way of an event that was skipped. */
static int define_metric(pg_recorder *recorder, const char *name, const char *formula,
                         const char *call, papigen_error *error) {
    papigen_error why;
    int status = pg_report_define_metric(recorder->empty_report, name, formula, call, &why);
    pg_metric trial = {0};
    if (status == PAPI_ENOEVNT && (status = pg_metric_read(&trial, name, formula, find_skipped,
                                                           recorder, call, error)) == PAPI_OK) {
        pg_metric_free(&trial);
        pg_explain_lacking_term(&why);
        return note_skipped(recorder, name, &why) ? 0 : pg_fail_memory(error, call);
    }
    if (status != PAPI_OK && why.code != PAPI_ENOEVNT && error) {
        *error = why;
    }
    return status;
}

int papigen_recorder_define_metric(papigen_recorder recorder, const char *name, const char *formula,
                                   papigen_error *error) {
    const char *call = "define_metric";
    PG_REQUIRE(name);
    PG_REQUIRE(formula);
    pg_recorder *found;
    pg_lock();
    int status = pg_recorder_find(recorder, &found, call, error);
    status = status ? status : define_metric(found, name, formula, call, error);
    pg_leave();
    return status;
}

static int take_group(pg_recorder *recorder, const papigen_event_group *group, const char *call,
                      papigen_error *error) {
    pg_report *empty_report = recorder->empty_report;
    int status = 0;
    for (size_t i = 0; status == 0 && i < group->events_count; i++) {
        if (pg_events_find(&empty_report->events, group->events[i]) == empty_report->events.count) {
            status = choose_one(recorder, group->events[i], true, call, error);
        }
    }
    for (size_t i = 0; i < group->left_out_count; i++) {
        note_left_out(empty_report, group->left_out[i], group->reasons[i]);
    }
    return status;
}

static int choose_group(pg_recorder *recorder, const char *name, papigen_event_group **group,
                        bool skip_unavailable, const char *call, papigen_error *error) {
    int status = pg_group_find(name, group, call, error);
    if (status == 0 && !skip_unavailable) {
        status = pg_group_require_events(*group, call, error);
    }
    return status ? status : take_group(recorder, *group, call, error);
}

static bool is_group(const char *event) {
    return event && event[0] == '@';
}

/* Groups make do with the counters that are left, and their metrics with the names. */
static int choose_all(pg_recorder *recorder, const char *const *events, size_t count,
                      bool skip_unavailable, const char *call, papigen_error *error) {
    papigen_event_group **groups = calloc(count + 1, sizeof(papigen_event_group *));
    if (!groups) {
        return pg_fail_memory(error, call);
    }
    int status = 0;
    for (size_t i = 0; status == 0 && i < count; i++) {
        if (!is_group(events[i])) {
            status = choose_one(recorder, events[i], skip_unavailable, call, error);
        }
    }
    for (size_t i = 0; status == 0 && i < count; i++) {
        if (is_group(events[i])) {
            status =
                choose_group(recorder, events[i] + 1, &groups[i], skip_unavailable, call, error);
        }
    }
    for (size_t i = 0; i < count; i++) {
        const papigen_event_group *group = groups[i];
        for (size_t each = 0; status == 0 && group && each < group->metrics_count; each++) {
            status =
                define_metric(recorder, group->metrics[each], group->formulas[each], call, error);
        }
        papigen_free(groups[i]);
    }
    free(groups);
    return status;
}

#define SEPARATORS ", \t\r\n"

static int choose_listed(pg_recorder *recorder, const char *list, bool skip_unavailable,
                         const char *call, papigen_error *error) {
    char *copy = strdup(list), *rest = copy;
    const char **names = calloc(strlen(list) + 1, sizeof *names);
    size_t count = 0;
    while (names && rest) {
        names[count] = pg_trim(strsep(&rest, ","));
        count += names[count][0] != '\0';
    }
    int status = copy && names ? choose_all(recorder, names, count, skip_unavailable, call, error)
                               : pg_fail_memory(error, call);
    free(names);
    free(copy);
    if (status != 0 && error) {
        /* Whoever reads the error may not know that the variable is set. */
        papigen_error why = *error;
        PG_FAIL_ABOUT(why.event[0] ? why.event : NULL, status, why.cure,
                      "%s (it is named in PAPI_EVENTS)", why.cause);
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
            return note_skipped(recorder, DEFAULT_EVENTS, &why) ? 0 : pg_fail_memory(error, call);
        }
        for (size_t i = 0; status == 0 && i < count; i++) {
            names[i] = defaults[i]->name;
        }
        events = names;
    }
    return status ? status : choose_all(recorder, events, count, skip_unavailable, call, error);
}
