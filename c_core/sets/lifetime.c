/* Creating, changing and closing sets. */
#define _GNU_SOURCE
#include "sets/set.h"

#include "counting/libpapi_engine.h"
#include "libpapi/lookups.h"

#include <stdlib.h>

pg_handles pg_sets;

static void release_sets_of_thread(void) {
    for (uint64_t handle = 0; (handle = pg_handle_next(&pg_sets, handle));) {
        pg_set *set = pg_handle_peek(&pg_sets, handle);
        if (set->counters.thread == pg_thread_serial()) {
            pg_slot *slot = pg_handle_hold(&pg_sets, handle);
            set->lost_its_thread = set->counters.is_running;
            pg_counters_release(&set->counters);
            pg_handle_let_go(slot, handle);
        }
    }
}

static void free_set(pg_set *set) {
    if (set) {
        pg_counters_release(&set->counters);
        free((void *)set->plan.events);
        free(set->scratch);
        pg_text_free(&set->left_out);
        free(set);
    }
}

static void close_all_sets(void) {
    for (uint64_t handle = 0; (handle = pg_handle_next(&pg_sets, handle));) {
        free_set(pg_handle_remove(&pg_sets, handle));
    }
}

static pg_hooks hooks = {.thread_exit = release_sets_of_thread, .after_fork = close_all_sets};

int pg_fail_stale_set(papigen_set handle, const char *call, papigen_error *error) {
    if (pg_handle_is_inherited(handle)) {
        return pg_fail(error, PAPI_ENOEVST, call, "Create a new set after the fork.",
                       "the set belongs to the parent process");
    }
    return pg_fail(error, PAPI_ENOEVST, call, "Create a new set.",
                   "the set is closed, or was never created");
}

int pg_set_enter(papigen_set handle, pg_set **set, const char *call, papigen_error *error) {
    int status = pg_enter(call, error);
    if (status != PAPI_OK) {
        return status;
    }
    pg_slot *slot = pg_handle_hold(&pg_sets, handle);
    if (!slot) {
        pg_leave();
        pg_fail_stale_set(handle, call, error);
        return PAPI_ENOEVST;
    }
    *set = pg_slot_object(slot);
    return PAPI_OK;
}

void pg_set_leave(papigen_set handle) {
    pg_handle_let_go(pg_handle_slot(&pg_sets, handle), handle);
    pg_leave();
}

/* A stopped set needs no descriptors until it starts. */
static bool release_if_stopped(uint64_t handle) {
    pg_slot *slot = pg_handle_try(&pg_sets, handle);
    if (!slot) {
        return false;
    }
    pg_set *set = pg_slot_object(slot);
    bool is_stopped = !set->counters.is_running;
    if (is_stopped) {
        pg_counters_release(&set->counters);
    }
    pg_handle_let_go(slot, handle);
    return is_stopped;
}

void pg_set_close_idle(papigen_set handle) {
    pg_set *set = NULL;
    if (pg_set_enter(handle, &set, "", NULL) == PAPI_OK) {
        if (!set->counters.is_running) {
            pg_counters_release(&set->counters);
        }
        pg_set_leave(handle);
    }
}

static int create(papigen_set *handle, const char *call, papigen_error *error) {
    pg_hooks_add(&hooks);
    pg_set *set = calloc(1, sizeof *set);
    papigen_set created = set ? pg_handle_new(&pg_sets, set) : 0;
    if (!created) {
        free(set);
        return pg_fail(error, PAPI_ENOMEM, call, "Close the sets that you no longer need.",
                       "there is no memory for another set, or %d are open", PG_MAX_HANDLES);
    }
    set->counters.release_if_idle = release_if_stopped;
    set->counters.owner = created;
    *handle = created;
    return PAPI_OK;
}

int papigen_create_eventset(papigen_set *set, papigen_error *error) {
    const char *call = "create_eventset";
    PG_REQUIRE(set);
    PG_RETURN_ENTERED(create(set, call, error));
}

int papigen_close(papigen_set set, papigen_error *error) {
    (void)error;
    pg_lock();
    free_set(pg_handle_remove(&pg_sets, set));
    pg_leave();
    return PAPI_OK;
}

int papigen_destroy_eventset(papigen_set set, papigen_error *error) {
    return papigen_close(set, error);
}

/* As in libpapi, a set keeps the defaults that were in force when it got its component. */
static void take_defaults(pg_plan *plan) {
    if (!plan->count && !plan->has_component) {
        return;
    }
    const pg_component_facts *component = pg_component(pg_plan_component(plan));
    if (component) {
        plan->domain = plan->domain ? plan->domain : component->default_domain;
        plan->granularity = plan->granularity ? plan->granularity : component->default_granularity;
    }
}

static bool is_blank(const pg_plan *plan) {
    return !plan->count && !plan->has_component && !plan->is_domain_chosen && !plan->granularity &&
           !plan->multiplex && !plan->inherit && !plan->attach && !plan->has_cpu && !plan->process;
}

/* The counters that prove the plan are kept, for a start on the same thread. */
static int adopt(pg_set *set, pg_plan *plan, const char *call, papigen_error *error) {
    int64_t *scratch = calloc(plan->count + 1, sizeof *scratch);
    if (!scratch) {
        return pg_fail_memory(error, call);
    }
    take_defaults(plan);
    /* A method may be called while the set runs, when it is too late to change engines. */
    plan->engine = pg_shim_set_method() ? PG_LIBPAPI_IF_SOUND : PG_BEST_ENGINE;
    pg_counters_release(&set->counters);
    int status = is_blank(plan)  ? PAPI_OK
                 : plan->process ? pg_plan_try(plan, call, error)
                                 : pg_counters_build(&set->counters, plan, call, error);
    if (status != PAPI_OK) {
        free(scratch);
        return status;
    }
    if (pg_counters_must_close(&set->counters)) {
        pg_counters_release(&set->counters);
    }
    free(set->scratch);
    set->scratch = scratch;
    set->plan = *plan;
    if (plan->count == 0) {
        pg_text_free(&set->left_out);
    }
    set->has_floats = false;
    for (size_t i = 0; i < plan->count; i++) {
        set->has_floats |= plan->events[i]->is_float;
    }
    return PAPI_OK;
}

int pg_set_edit_held(pg_set *set, const pg_edit *edit, papigen_error *error) {
    if (set->counters.is_running) {
        return pg_fail(error, PAPI_EISRUN, edit->call, "Stop it first.", "the set is running");
    }
    const pg_event *const *old_events = set->plan.events;
    size_t room = set->plan.count + edit->more_events + 1;
    const pg_event **events = room > edit->more_events ? calloc(room, sizeof(pg_event *)) : NULL;
    if (!events) {
        return pg_fail_memory(error, edit->call);
    }
    pg_plan plan = set->plan;
    for (size_t i = 0; i < plan.count; i++) {
        events[i] = old_events[i];
    }
    int status = edit->apply(&plan, events, edit, error);
    plan.events = events;
    if (status == PAPI_OK) {
        status = adopt(set, &plan, edit->call, error);
    }
    free(status == PAPI_OK ? (void *)old_events : (void *)events);
    return status;
}

int pg_set_edit(papigen_set handle, const pg_edit *edit, papigen_error *error) {
    pg_set *set = NULL;
    int status = pg_set_enter(handle, &set, edit->call, error);
    if (status == PAPI_OK) {
        status = pg_set_edit_held(set, edit, error);
        pg_set_leave(handle);
    }
    return status;
}

/* A set that libpapi cannot vouch for gets one all the same, which is never started. */
static int give_own_set(pg_set *set, const char *call, papigen_error *error) {
    pg_counters *counters = &set->counters;
    if (counters->engine && counters->engine->uses_libpapi) {
        return PAPI_OK;
    }
    if (counters->is_running) {
        return pg_fail(error, PAPI_ENOSUPP, call, "Make this call while the set is stopped.",
                       "it needs a set of libpapi's own, and this one runs on the kernel's engine, "
                       "because libpapi cannot count it rightly or was already counting");
    }
    pg_plan plan = set->plan;
    plan.engine = PG_LIBPAPI_AS_IT_IS;
    int status = pg_counters_build(counters, &plan, call, error);
    counters->must_reopen |= status == PAPI_OK && pg_libpapi_check(&plan, call, NULL) != PAPI_OK;
    return status;
}

int pg_set_number(papigen_set set, int *number, const char *call, papigen_error *error) {
    pg_set *held = NULL;
    int status = pg_set_enter(set, &held, call, error);
    if (status == PAPI_OK) {
        status = give_own_set(held, call, error);
        *number = status == PAPI_OK ? pg_libpapi(&held->counters)->number : PAPI_NULL;
        pg_set_leave(set);
    }
    return status;
}
