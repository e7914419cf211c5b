/* Counting one piece of work, and telling what the counts leave out. */
#define _GNU_SOURCE
#include "sets/set.h"

#include "base/family.h"
#include "counting/coverage.h"
#include "events/names.h"
#include "libpapi/session.h"
#include "selection/list.h"

static bool counts_one_thread(const pg_plan *plan) {
    return !plan->process && !plan->attach && !plan->inherit &&
           pg_plan_granularity(plan) == PAPI_GRN_THR &&
           pg_component(pg_plan_component(plan))->is_cpu;
}

int papigen_new_measure(const char *const *events, size_t events_count, bool counts_process,
                        papigen_set *set, papigen_error *error) {
    return pg_set_new(events, events_count, counts_process, set, "measure", error);
}

int papigen_begin_measure(papigen_set set, bool takes_floats, papigen_error *error) {
    pg_set *held = NULL;
    int status = pg_set_enter(set, &held, "measure", error);
    if (status != PAPI_OK) {
        return status;
    }
    if (!takes_floats) { /* The stop would refuse them too, but only after all the work. */
        status = pg_set_refuse_floats(held, "Start a set, and end it with stop_floats.", "measure",
                                      error);
    }
    if (counts_one_thread(&held->plan)) {
        held->family_cpu_ns = pg_family_cpu_ns();
        held->thread_cpu_ns = pg_cpu_clock_ns(pg_own_cpu_clock());
    }
    pg_set_leave(set);
    return status;
}

static void note_user_only(pg_text *lines, const pg_plan *plan) {
    pg_texts names = {0};
    for (size_t i = 0; i < plan->count; i++) {
        if (pg_event_domain(plan->events[i], pg_plan_domain(plan)) == PG_USER_DOMAIN) {
            lines->failed |= !pg_texts_add(&names, plan->events[i]->name);
        }
    }
    pg_note_user_only(lines, (const char *const *)names.items, names.count);
    pg_texts_free(&names);
}

int papigen_end_measure(papigen_set set, const char *cure, char **coverage, papigen_error *error) {
    const char *call = "measure";
    PG_REQUIRE(cure);
    PG_REQUIRE(coverage);
    pg_set *held = NULL;
    int status = pg_set_enter(set, &held, call, error);
    if (status != PAPI_OK) {
        return status;
    }
    const pg_plan *plan = &held->plan;
    pg_text lines = {0};
    if (counts_one_thread(plan)) {
        int64_t family = pg_family_cpu_ns() - held->family_cpu_ns;
        int64_t own = pg_cpu_clock_ns(pg_own_cpu_clock()) - held->thread_cpu_ns;
        pg_note_uncounted(&lines, own, family, pg_is_simulated(), cure);
    }
    if (pg_is_simulated()) {
        pg_note_simulated(&lines, pg_simulated_model());
    } else {
        note_user_only(&lines, plan);
    }
    pg_text_add(&lines, pg_text_string(&held->left_out));
    pg_set_leave(set);
    return pg_text_result(&lines, coverage, call, error);
}

static int find_count(const char *text, const char *const *names, size_t count, int *place,
                      const char *call, papigen_error *error) {
    const pg_event *wanted = NULL;
    int status = pg_event_find(text, &wanted, call, error);
    if (status != PAPI_OK) {
        return status;
    }
    for (size_t i = 0; i < count; i++) {
        const pg_event *counted = NULL;
        if (pg_event_find(names[i], &counted, call, NULL) == PAPI_OK &&
            pg_events_count_the_same(counted, wanted)) {
            *place = (int)i;
            return PAPI_OK;
        }
    }
    pg_text cure = {0};
    pg_text_add(&cure, "Ask for one of the counted events");
    for (size_t i = 0; i < count; i++) {
        pg_text_printf(&cure, "%s %s", i == 0 ? ":" : ",", names[i]);
    }
    pg_text_add(&cure, ".");
    pg_fail(error, PAPI_ENOEVNT, call, pg_text_string(&cure), "%s was not counted", wanted->name);
    pg_error_set_event(error, wanted->name);
    pg_text_free(&cure);
    return PAPI_ENOEVNT;
}

int papigen_find_count(const char *event, const char *const *names, size_t names_count, int *place,
                       papigen_error *error) {
    const char *call = "get";
    PG_REQUIRE(place);
    PG_RETURN_ENTERED(find_count(event, names, names_count, place, call, error));
}

/* The caller has one value for each text, and no way to learn which event a value is of. */
static int check_one_each(const char *const *events, size_t count, const char *call,
                          papigen_error *error) {
    pg_list list = {0};
    if (count == 0) {
        return pg_fail(error, PAPI_EBUF, call,
                       "Name them, or take the defaults from papigen_choose_events.",
                       "there are no events to count");
    }
    PG_REQUIRE(events);
    int status = PAPI_OK;
    bool is_one_each = true;
    for (size_t i = 0; status == PAPI_OK && is_one_each && i < count; i++) {
        status = pg_list_add(&list, events[i], call, error);
        is_one_each =
            status != PAPI_OK || (list.items.count == i + 1 && *list.items.items[i] != '@');
    }
    pg_list_free(&list);
    return is_one_each
               ? status
               : pg_fail(error, PAPI_EBUF, call,
                         "Pass the list through papigen_choose_events, and measure its events.",
                         "each value needs an event of its own, and not a list or a group");
}

static int measure(bool is_process, papigen_work *work, void *argument, const char *const *events,
                   size_t count, int64_t *values, char **coverage, papigen_error *error) {
    const char *call = is_process ? "measure_process" : "measure";
    PG_REQUIRE(work);
    PG_REQUIRE(values);
    papigen_set set = 0;
    int status = check_one_each(events, count, call, error);
    status = status ? status : papigen_new_measure(events, count, is_process, &set, error);
    status = status ? status : papigen_begin_measure(set, false, error);
    if (status == PAPI_OK && (status = papigen_start(set, error)) == PAPI_OK) {
        work(argument);
        status = papigen_stop(set, values, count, error);
    }
    if (status == PAPI_OK && coverage) {
        status = papigen_end_measure(set, "papigen_measure_process", coverage, error);
    }
    papigen_close(set, NULL);
    return status;
}

int papigen_measure(papigen_work *work, void *argument, const char *const *events, size_t count,
                    int64_t *values, char **coverage, papigen_error *error) {
    return measure(false, work, argument, events, count, values, coverage, error);
}

int papigen_measure_process(papigen_work *work, void *argument, const char *const *events,
                            size_t count, int64_t *values, char **coverage, papigen_error *error) {
    return measure(true, work, argument, events, count, values, coverage, error);
}
