/* What a new recorder takes from its arguments and the environment: its events and metrics. */
#define _GNU_SOURCE
#include "recorder/setup.h"

#include "counting/counters.h"
#include "selection/choice.h"
#include "selection/groups.h"

#include <unistd.h>

static int try_together(const pg_recorder *recorder, const pg_choice *so_far, const pg_event *event,
                        const char *call, papigen_error *error) {
    const pg_event *together[PG_MAX_REGION_EVENTS];
    pg_plan plan = {.events = together,
                    .multiplex = recorder->is_multiplexed,
                    .process = recorder->counts_process ? getpid() : 0};
    for (size_t i = 0; i < so_far->count; i++) {
        if (so_far->events[i] == event) {
            return pg_fail_event(error, PAPI_ECNFLCT, call, event->name, "Name each event once.",
                                 "it is named twice");
        }
        if (pg_share_a_set(so_far->events[i], event)) {
            together[plan.count++] = so_far->events[i];
        }
    }
    together[plan.count++] = event;
    return pg_plan_try(&plan, call, error);
}

static int check_event(const pg_choice *so_far, const pg_event *event, bool is_optional,
                       const void *context, const char *call, papigen_error *error) {
    (void)is_optional;
    const pg_recorder *recorder = context;
    if (event->is_float) {
        return pg_fail_event(error, PAPI_EINVAL, call, event->name, "Read it with an event set.",
                             "its values are floating-point, and regions add up integers");
    }
    if (event->kind == PG_LEVEL && recorder->counts_process) {
        return pg_fail_event(error, PAPI_ENOSUPP, call, event->name, "Use thread scope.",
                             "a recorder of the process takes only counts");
    }
    if (so_far->count == PG_MAX_REGION_EVENTS) {
        return pg_fail_event(error, PAPI_ECOUNT, call, event->name, "Use several runs.",
                             "a recorder takes at most %d events", PG_MAX_REGION_EVENTS);
    }
    return try_together(recorder, so_far, event, call, error);
}

static void add_event(pg_recorder *recorder, const pg_event *event) {
    recorder->events[recorder->event_count++] = event;
    pg_report_add_text(recorder->empty_report, &recorder->empty_report->events, event->name);
    recorder->gauge_count += event->kind == PG_LEVEL;
    recorder->needs_checks |=
        event->kind == PG_LEVEL || !pg_component(event->component)->is_perf_events;
    recorder->raw_count += event->term_count * pg_values_per_term(recorder->is_multiplexed);
}

static int note_skipped(pg_recorder *recorder, const char *name, const char *reason,
                        const char *call, papigen_error *error) {
    pg_report *empty_report = recorder->empty_report;
    if (pg_texts_find(&empty_report->skipped_events, name) == empty_report->skipped_events.count) {
        pg_report_add_text(empty_report, &empty_report->skipped_events, name);
        pg_report_add_text(empty_report, &empty_report->skipped_reasons, reason);
    }
    return empty_report->failed ? pg_fail_memory(error, call) : PAPI_OK;
}

static bool is_skipped(const pg_recorder *recorder, const char *name) {
    const pg_texts *skipped = &recorder->empty_report->skipped_events;
    return pg_events_find(skipped, name) < skipped->count;
}

static const char *find_skipped(void *recorder, const char *name, size_t *term) {
    const pg_report *empty_report = ((pg_recorder *)recorder)->empty_report;
    *term = PG_FIRST_COUNT;
    return is_skipped(recorder, name) || is_skipped(recorder, PG_DEFAULT_EVENTS) ||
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
        return note_skipped(recorder, name, pg_reason_of(&why).text, call, error);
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

int pg_recorder_choose(pg_recorder *recorder, const char *const *events, size_t count,
                       bool skip_unavailable, const char *call, papigen_error *error) {
    const pg_choice_rules rules = {skip_unavailable, check_event, recorder, .takes_metrics = true};
    pg_choice choice = {0};
    int status = pg_choose(&choice, events, count, &rules, call, error);
    for (size_t i = 0; status == PAPI_OK && i < choice.count; i++) {
        add_event(recorder, choice.events[i]);
    }
    for (size_t i = 0; status == PAPI_OK && i < choice.left_out.count; i++) {
        status =
            note_skipped(recorder, choice.left_out.items[i], choice.reasons.items[i], call, error);
    }
    for (size_t i = 0; status == PAPI_OK && i < choice.metrics.count; i++) {
        status =
            define_metric(recorder, choice.metrics.items[i], choice.formulas.items[i], call, error);
    }
    pg_choice_free(&choice);
    return status;
}
