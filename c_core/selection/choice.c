#define _GNU_SOURCE
#include "selection/choice.h"

#include "base/metric.h"
#include "counting/counters.h"
#include "events/names.h"
#include "libpapi/session.h"
#include "selection/defaults.h"
#include "selection/groups.h"
#include "selection/list.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

/* One call of pg_choose. */
typedef struct chooser {
    pg_choice *choice;
    const pg_choice_rules *rules;
    const char *call;
} chooser;

/* perf::PAGE-FAULTS is page-faults to perf. Other names stay as they are. */
static void spell_as_perf(const char *name, char spelling[PG_NAME_SIZE]) {
    const char *plain = pg_without_prefix(name);
    bool is_generic = pg_has_prefix(name, "perf::") && !strchr(plain, ':');
    snprintf(spelling, PG_NAME_SIZE, "%s", is_generic ? plain : name);
    for (char *letter = spelling; is_generic && *letter; letter++) {
        *letter = (char)tolower((unsigned char)*letter);
    }
}

bool pg_choice_add(pg_choice *choice, const pg_event *event, const char *label) {
    char usual[PG_NAME_SIZE];
    int code;
    if (!*label || pg_parse_code(label, &code)) {
        spell_as_perf(event->name, usual);
        label = usual;
    }
    const pg_event **events = realloc(choice->events, (choice->count + 1) * sizeof(pg_event *));
    choice->events = events ? events : choice->events;
    if (!events || !pg_texts_add(&choice->labels, label)) {
        return false;
    }
    events[choice->count++] = event;
    return true;
}

void pg_choice_free(pg_choice *choice) {
    free(choice->events);
    pg_texts_free(&choice->labels);
    pg_texts_free(&choice->metrics);
    pg_texts_free(&choice->formulas);
    pg_texts_free(&choice->left_out);
    pg_texts_free(&choice->reasons);
}

void pg_choice_print_left_out(const pg_choice *choice, pg_text *lines) {
    for (size_t i = 0; i < choice->left_out.count; i++) {
        pg_text_add(lines, "Left out ");
        pg_text_printable(lines, choice->left_out.items[i]);
        pg_text_add(lines, ": ");
        pg_text_printable(lines, choice->reasons.items[i]);
        pg_text_add(lines, "\n");
    }
}

/* Groups may have an event in common, and it is noted once. */
static int leave_out(const chooser *work, const char *name, const char *reason,
                     papigen_error *error) {
    pg_choice *choice = work->choice;
    char shortened[PG_MAX_EVENT_NAME + 1];
    snprintf(shortened, sizeof shortened, "%s", name);
    bool is_noted =
        pg_texts_find(&choice->left_out, shortened) < choice->left_out.count ||
        (pg_texts_add(&choice->left_out, shortened) && pg_texts_add(&choice->reasons, reason));
    return is_noted ? PAPI_OK : pg_fail_memory(error, work->call);
}

/* Turns a failure into something that was left out, or else passes it on. */
static int forgive(const chooser *work, bool is_optional, const char *name,
                   const papigen_error *why, papigen_error *error) {
    if (is_optional && why->code != PAPI_ENOMEM) {
        return leave_out(work, name, pg_reason_of(why).text, error);
    }
    if (error) {
        *error = *why;
    }
    return why->code;
}

static int take_event(const chooser *work, const char *name, const char *label, bool is_optional,
                      papigen_error *error) {
    const pg_event *event = NULL;
    papigen_error why;
    if (pg_ready(work->call, &why) != PAPI_OK ||
        pg_event_find(name, &event, work->call, &why) != PAPI_OK ||
        work->rules->check(work->choice, event, is_optional, work->rules->context, work->call,
                           &why) != PAPI_OK) {
        return forgive(work, is_optional, event ? event->name : name, &why, error);
    }
    return pg_choice_add(work->choice, event, label) ? PAPI_OK : pg_fail_memory(error, work->call);
}

/* As a metric's finder: gives the name of the chosen event that counts the same, or NULL. */
static const char *find_chosen(void *context, const char *name, size_t *term) {
    const pg_choice *choice = context;
    const pg_event *event = NULL;
    *term = PG_FIRST_COUNT;
    bool is_found = pg_event_find(name, &event, "", NULL) == PAPI_OK;
    for (size_t i = 0; is_found && i < choice->count; i++) {
        if (pg_events_count_the_same(choice->events[i], event)) {
            return choice->events[i]->name;
        }
    }
    return NULL;
}

static int take_metric(const chooser *work, const char *name, const char *formula,
                       papigen_error *error) {
    pg_metric metric;
    papigen_error why;
    if (pg_metric_read(&metric, name, formula, find_chosen, work->choice, work->call, &why) != 0) {
        bool lacks_term = why.code == PAPI_ENOEVNT;
        if (lacks_term) {
            pg_explain_lacking_term(&why);
        }
        return forgive(work, lacks_term, name, &why, error);
    }
    if (pg_is_simulated() && pg_metric_refuse_times(&metric, work->call, &why) != PAPI_OK) {
        pg_metric_free(&metric);
        return forgive(work, true, name, &why, error);
    }
    pg_texts *names = &work->choice->metrics, *formulas = &work->choice->formulas;
    size_t earlier = pg_texts_find(names, metric.name);
    bool is_added =
        (earlier < names->count && strcmp(formulas->items[earlier], metric.text) == 0) ||
        (pg_texts_add(names, metric.name) && pg_texts_add(formulas, metric.text));
    pg_metric_free(&metric);
    return is_added ? PAPI_OK : pg_fail_memory(error, work->call);
}

static int take_group(const chooser *work, const char *name, papigen_error *error) {
    papigen_event_group *group = NULL;
    int status = pg_group_find(name, &group, work->call, error);
    if (status == PAPI_OK && !work->rules->skip_unavailable) {
        status = pg_group_require_events(group, work->call, error);
    }
    size_t term;
    for (size_t i = 0; status == PAPI_OK && i < group->events_count; i++) {
        if (!find_chosen(work->choice, group->events[i], &term)) {
            status = take_event(work, group->events[i], group->labels[i], true, error);
        }
    }
    for (size_t i = 0; status == PAPI_OK && i < group->left_out_count; i++) {
        status = leave_out(work, group->left_out[i], group->reasons[i], error);
    }
    size_t metrics = status == PAPI_OK && work->rules->takes_metrics ? group->metrics_count : 0;
    for (size_t i = 0; status == PAPI_OK && i < metrics; i++) {
        status = take_metric(work, group->metrics[i], group->formulas[i], error);
    }
    papigen_free(group);
    return status;
}

static int take_lists(const chooser *work, const char *const *texts, size_t count,
                      papigen_error *error) {
    pg_list list = {0};
    int status = PAPI_OK;
    for (size_t i = 0; status == PAPI_OK && i < count; i++) {
        status = pg_list_add(&list, texts[i], work->call, error);
    }
    char **items = list.items.items;
    for (size_t i = 0; status == PAPI_OK && i < list.items.count; i++) {
        if (items[i][0] != '@') {
            const char *label = list.labels.items[i];
            status = take_event(work, items[i], *label ? label : items[i],
                                work->rules->skip_unavailable, error);
        }
    }
    for (size_t i = 0; status == PAPI_OK && i < list.items.count; i++) {
        if (items[i][0] == '@') {
            status = take_group(work, items[i] + 1, error);
        }
    }
    pg_list_free(&list);
    return status;
}

static int take_variable(const chooser *work, const char *list, papigen_error *error) {
    const char *call = work->call;
    papigen_error why;
    int status = take_lists(work, &list, 1, &why);
    /* Whoever reads the error may not know that the variable is set. */
    return status == PAPI_OK ? PAPI_OK
                             : PG_FAIL_ABOUT(why.event[0] ? why.event : NULL, status, why.cure,
                                             "%s (it is named in PAPI_EVENTS)", why.cause);
}

static int take_defaults(const chooser *work, papigen_error *error) {
    const pg_event *events[PG_MAX_DEFAULT_EVENTS];
    size_t count = 0;
    bool is_optional = work->rules->skip_unavailable;
    papigen_error why;
    if (pg_ready(work->call, &why) != PAPI_OK ||
        pg_default_events(events, &count, work->call, &why) != PAPI_OK) {
        return forgive(work, is_optional, PG_DEFAULT_EVENTS, &why, error);
    }
    int status = PAPI_OK;
    for (size_t i = 0; status == PAPI_OK && i < count; i++) {
        status = take_event(work, events[i]->name, "", is_optional, error);
    }
    return status;
}

int pg_choose(pg_choice *choice, const char *const *texts, size_t count,
              const pg_choice_rules *rules, const char *call, papigen_error *error) {
    if (count > 0 && !texts) {
        return pg_fail_null(error, call, "events");
    }
    int status = rules->skip_unavailable ? PAPI_OK : pg_ready(call, error);
    if (status != PAPI_OK) {
        return status;
    }
    const chooser work = {choice, rules, call};
    const char *variable = getenv("PAPI_EVENTS");
    if (count > 0) {
        return take_lists(&work, texts, count, error);
    }
    return variable && variable[strspn(variable, ", \t\r\n")]
               ? take_variable(&work, variable, error)
               : take_defaults(&work, error);
}

static int check_alone(const pg_choice *so_far, const pg_event *event, bool is_optional,
                       const void *context, const char *call, papigen_error *error) {
    (void)so_far, (void)context;
    return is_optional ? pg_event_try(event, call, error) : PAPI_OK;
}

static int check_in_one_set(const pg_choice *so_far, const pg_event *event, bool is_optional,
                            const void *context, const char *call, papigen_error *error) {
    (void)is_optional, (void)context;
    return pg_choice_try(so_far, event, &(pg_plan){0}, call, error);
}

int pg_choice_try(const pg_choice *so_far, const pg_event *event, const pg_plan *options,
                  const char *call, papigen_error *error) {
    const pg_event **events = calloc(so_far->count + 1, sizeof(pg_event *));
    if (!events) {
        return pg_fail_memory(error, call);
    }
    pg_plan plan = *options;
    plan.events = events;
    for (plan.count = 0; plan.count < so_far->count; plan.count++) {
        events[plan.count] = so_far->events[plan.count];
    }
    events[plan.count++] = event;
    int status = pg_plan_try(&plan, call, error);
    free(events);
    return status;
}

static const char **copy_texts(void *root, const pg_texts *texts, size_t *count) {
    const char **copies = pg_result_part(root, texts->count, sizeof *copies);
    for (size_t i = 0; copies && i < texts->count; i++) {
        copies[i] = pg_result_text(root, texts->items[i], SIZE_MAX);
    }
    *count = texts->count;
    return copies;
}

static int give_choice(const pg_choice *choice, papigen_event_choice **result, const char *call,
                       papigen_error *error) {
    papigen_event_choice *root = pg_result_new(1, sizeof *root);
    if (!root) {
        return pg_fail_memory(error, call);
    }
    const char **names = pg_result_part(root, choice->count, sizeof *names);
    for (size_t i = 0; names && i < choice->count; i++) {
        names[i] = pg_result_text(root, choice->events[i]->name, SIZE_MAX);
    }
    root->events = names;
    root->events_count = choice->count;
    root->labels = copy_texts(root, &choice->labels, &root->labels_count);
    root->metrics = copy_texts(root, &choice->metrics, &root->metrics_count);
    root->formulas = copy_texts(root, &choice->formulas, &root->formulas_count);
    root->left_out = copy_texts(root, &choice->left_out, &root->left_out_count);
    root->reasons = copy_texts(root, &choice->reasons, &root->reasons_count);
    return pg_give_record(root, result, call, error);
}

int papigen_choose_events(const char *const *events, size_t events_count, bool skip_unavailable,
                          bool in_one_set, papigen_event_choice **choice, papigen_error *error) {
    const char *call = "choose_events";
    PG_REQUIRE(choice);
    const pg_choice_rules rules = {.skip_unavailable = skip_unavailable,
                                   .check = in_one_set ? check_in_one_set : check_alone,
                                   .takes_metrics = true};
    pg_choice chosen = {0};
    pg_lock(); /* and not pg_enter: skipping what is unavailable needs no PAPI */
    int status = pg_choose(&chosen, events, events_count, &rules, call, error);
    status = status ? status : give_choice(&chosen, choice, call, error);
    pg_leave();
    pg_choice_free(&chosen);
    return status;
}
