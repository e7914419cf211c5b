/* Which events a set has. */
#define _GNU_SOURCE
#include "sets/set.h"

#include "events/names.h"
#include "selection/choice.h"

#include <string.h>

static int add_one(pg_plan *plan, const pg_event **events, const pg_edit *edit,
                   papigen_error *error) {
    return pg_event_find(edit->names[0], &events[plan->count++], edit->call, error);
}

static int add_chosen(pg_plan *plan, const pg_event **events, const pg_edit *edit,
                      papigen_error *error) {
    (void)error;
    for (size_t i = 0; i < edit->more_events; i++) {
        events[plan->count++] = edit->chosen[i];
    }
    return PAPI_OK;
}

static int take_out(pg_plan *plan, const pg_event **events, const pg_edit *edit,
                    papigen_error *error) {
    for (size_t i = 0; i < edit->name_count; i++) {
        const pg_event *event = NULL;
        int status = pg_event_find(edit->names[i], &event, edit->call, error);
        if (status != PAPI_OK) {
            return status;
        }
        size_t place = 0;
        while (place < plan->count && events[place]->code != event->code) {
            place++;
        }
        if (place == plan->count) {
            pg_fail(error, PAPI_EINVAL, edit->call, "Remove only events that the set has.",
                    "%s is not in the set", event->name);
            pg_error_set_event(error, event->name);
            return PAPI_EINVAL;
        }
        for (plan->count--; place < plan->count; place++) {
            events[place] = events[place + 1];
        }
    }
    return PAPI_OK;
}

/* Named events are tried once, all together, when the set takes them. */
static int check_optional(const pg_choice *so_far, const pg_event *event, bool is_optional,
                          const void *plan, const char *call, papigen_error *error) {
    return is_optional ? pg_choice_try(so_far, event, plan, call, error) : PAPI_OK;
}

static int add_list(papigen_set handle, const char *const *texts, size_t count, const char *call,
                    papigen_error *error) {
    pg_set *set = NULL;
    int status = pg_set_enter(handle, &set, call, error);
    if (status != PAPI_OK) {
        return status;
    }
    pg_choice choice = {0};
    size_t present = set->plan.count;
    for (size_t i = 0; status == PAPI_OK && i < present; i++) {
        status =
            pg_choice_add(&choice, set->plan.events[i], "") ? PAPI_OK : pg_fail_memory(error, call);
    }
    const pg_choice_rules rules = {.check = check_optional, .context = &set->plan};
    status = status ? status : pg_choose(&choice, texts, count, &rules, call, error);
    if (status == PAPI_OK && choice.count > present) {
        pg_edit edit = {add_chosen, call, .chosen = choice.events + present,
                        .more_events = choice.count - present};
        status = pg_set_edit_held(set, &edit, error);
    }
    if (status == PAPI_OK) {
        pg_choice_print_left_out(&choice, &set->left_out);
    }
    pg_choice_free(&choice);
    pg_set_leave(handle);
    return status;
}

static int remove_all(papigen_set set, const char *const *events, size_t count, const char *call,
                      papigen_error *error) {
    if (count) {
        PG_REQUIRE(events);
    }
    return pg_set_edit(set, &(pg_edit){take_out, call, .names = events, .name_count = count},
                       error);
}

int pg_set_new(const char *const *texts, size_t count, bool counts_process, papigen_set *set,
               const char *call, papigen_error *error) {
    PG_REQUIRE(set);
    papigen_set created = 0;
    int status = papigen_create_eventset(&created, error);
    status = status ? status : add_list(created, texts, count, call, error);
    if (status == PAPI_OK && counts_process) {
        status = papigen_attach_process(created, 0, error);
    }
    if (status == PAPI_OK) {
        *set = created;
    } else {
        papigen_close(created, NULL);
    }
    return status;
}

int papigen_new_eventset(const char *const *events, size_t events_count, papigen_set *set,
                         papigen_error *error) {
    return events_count > 0 ? pg_set_new(events, events_count, false, set, "add_events", error)
                            : papigen_create_eventset(set, error);
}

int papigen_add_event(papigen_set set, const char *event, papigen_error *error) {
    return pg_set_edit(set, &(pg_edit){add_one, "add_event", .names = &event, .more_events = 1},
                       error);
}

int papigen_add_named_event(papigen_set set, const char *event, papigen_error *error) {
    return pg_set_edit(
        set, &(pg_edit){add_one, "add_named_event", .names = &event, .more_events = 1}, error);
}

int papigen_add_events(papigen_set set, const char *const *events, size_t events_count,
                       papigen_error *error) {
    const char *call = "add_events";
    /* An empty list adds nothing here, and does not stand for the default events. */
    return events_count > 0
               ? add_list(set, events, events_count, call, error)
               : pg_set_edit(set, &(pg_edit){.apply = add_chosen, .call = call}, error);
}

int papigen_remove_event(papigen_set set, const char *event, papigen_error *error) {
    return remove_all(set, &event, 1, "remove_event", error);
}

int papigen_remove_named_event(papigen_set set, const char *event, papigen_error *error) {
    return remove_all(set, &event, 1, "remove_named_event", error);
}

int papigen_remove_events(papigen_set set, const char *const *events, size_t events_count,
                          papigen_error *error) {
    return remove_all(set, events, events_count, "remove_events", error);
}

static int clear(pg_plan *plan, const pg_event **events, const pg_edit *edit,
                 papigen_error *error) {
    (void)events, (void)edit, (void)error;
    *plan = (pg_plan){0};
    return PAPI_OK;
}

int papigen_cleanup_eventset(papigen_set set, papigen_error *error) {
    return pg_set_edit(set, &(pg_edit){.apply = clear, .call = "cleanup_eventset"}, error);
}

int papigen_num_events(papigen_set set, int *count, papigen_error *error) {
    const char *call = "num_events";
    PG_REQUIRE(count);
    pg_slot *slot = pg_handle_hold(&pg_sets, set);
    if (!slot) {
        return pg_fail_stale_set(set, call, error);
    }
    *count = (int)((const pg_set *)pg_slot_object(slot))->plan.count;
    pg_handle_let_go(slot, set);
    return PAPI_OK;
}

int papigen_event_names(papigen_set set, const char ***names, size_t *names_count,
                        papigen_error *error) {
    const char *call = "event_names";
    pg_set *held = NULL;
    int status = pg_set_enter(set, &held, call, error);
    if (status == PAPI_OK) {
        status =
            pg_give_names(held->plan.events, held->plan.count, names, names_count, call, error);
        pg_set_leave(set);
    }
    return status;
}

/* Gives a list with the `size` bytes at `offset` of each of the set's events. */
static int give_field(papigen_set set, size_t offset, size_t size, void *list, size_t *count,
                      const char *call, papigen_error *error) {
    pg_set *held = NULL;
    int status = pg_set_enter(set, &held, call, error);
    if (status != PAPI_OK) {
        return status;
    }
    char *items = pg_result_new(held->plan.count, size);
    for (size_t i = 0; items && i < held->plan.count; i++) {
        memcpy(items + i * size, (const char *)held->plan.events[i] + offset, size);
    }
    status = pg_give_list(items, held->plan.count, list, count, call, error);
    pg_set_leave(set);
    return status;
}

int papigen_list_events(papigen_set set, int **events, size_t *events_count, papigen_error *error) {
    const char *call = "list_events";
    PG_REQUIRE(events);
    PG_REQUIRE(events_count);
    return give_field(set, offsetof(pg_event, code), sizeof(int), events, events_count, call,
                      error);
}

int papigen_float_events(papigen_set set, bool **is_float, size_t *is_float_count,
                         papigen_error *error) {
    const char *call = "float_events";
    PG_REQUIRE(is_float);
    PG_REQUIRE(is_float_count);
    return give_field(set, offsetof(pg_event, is_float), sizeof(bool), is_float, is_float_count,
                      call, error);
}
