/* A set's options. Each change rebuilds the set, so their order does not matter. */
#define _GNU_SOURCE
#include "sets/set.h"

#include <limits.h>
#include <unistd.h>

typedef enum option {
    COMPONENT,
    MULTIPLEX,
    ATTACH,
    PROCESS,
    COMMAND,
    DETACH,
    CPU,
    INHERIT,
    DOMAIN,
    GRANULARITY
} option;

typedef struct change {
    pg_edit edit;
    option option;
    int64_t value;
} change;

static int check_value(const change *wanted, const pg_plan *plan, papigen_error *error) {
    const char *call = wanted->edit.call;
    long long value = wanted->value;
    if (wanted->option == ATTACH && (value <= 0 || value > INT_MAX)) {
        return pg_fail(error, PAPI_EINVAL, call, "Pass what gettid or getpid gives.",
                       "%lld is not a kernel thread ID", value);
    }
    if ((wanted->option == PROCESS || wanted->option == COMMAND) &&
        (value <= 0 || value > INT_MAX)) {
        return pg_fail(error, PAPI_EINVAL, call, "Pass a process's ID, or 0 for this process.",
                       "%lld is not a process ID", value);
    }
    if (wanted->option == DETACH && !plan->attach && !plan->process) {
        return pg_fail(error, PAPI_EINVAL, call, "Detach only after attaching.",
                       "the set is not attached to a thread or a process");
    }
    if (wanted->option == CPU && (value < 0 || value >= sysconf(_SC_NPROCESSORS_CONF))) {
        return pg_fail(error, PAPI_EINVAL, call, "Choose one of this machine's CPUs.",
                       "there is no CPU %lld: there are %ld, numbered from 0", value,
                       sysconf(_SC_NPROCESSORS_CONF));
    }
    if (wanted->option == DOMAIN) {
        return pg_check_domain((int)value, pg_plan_component(plan), call, error);
    }
    return wanted->option == GRANULARITY ? pg_check_granularity((int)value, call, error) : PAPI_OK;
}

static int apply(pg_plan *plan, const pg_event **events, const pg_edit *edit,
                 papigen_error *error) {
    (void)events;
    const change *wanted = (const change *)edit;
    int status = check_value(wanted, plan, error);
    switch (wanted->option) {
    case COMPONENT:
        plan->has_component = true;
        plan->component = (int)wanted->value;
        break;
    case MULTIPLEX:
        plan->multiplex = true;
        break;
    case ATTACH:
    case PROCESS:
    case COMMAND:
    case DETACH:
        plan->attach = wanted->option == ATTACH ? wanted->value : 0;
        plan->process = wanted->option == ATTACH ? 0 : (int)wanted->value;
        plan->from_exec = wanted->option == COMMAND;
        break;
    case CPU:
        plan->has_cpu = true;
        plan->cpu = (int)wanted->value;
        break;
    case INHERIT:
        plan->inherit = wanted->value;
        break;
    case DOMAIN:
        plan->is_domain_chosen = true;
        plan->domain = (int)wanted->value;
        break;
    case GRANULARITY:
        plan->granularity = (int)wanted->value;
        break;
    }
    return status;
}

static int set_option(papigen_set set, option which, int64_t value, const char *call,
                      papigen_error *error) {
    change wanted = {{.apply = apply, .call = call}, which, value};
    return pg_set_edit(set, &wanted.edit, error);
}

int papigen_assign_eventset_component(papigen_set set, int component, papigen_error *error) {
    return set_option(set, COMPONENT, component, "assign_eventset_component", error);
}

int papigen_set_multiplex(papigen_set set, papigen_error *error) {
    return set_option(set, MULTIPLEX, true, "set_multiplex", error);
}

int papigen_attach(papigen_set set, int64_t thread, papigen_error *error) {
    return set_option(set, ATTACH, thread, "attach", error);
}

int papigen_attach_process(papigen_set set, int64_t pid, papigen_error *error) {
    return set_option(set, PROCESS, pid ? pid : getpid(), "attach_process", error);
}

int papigen_attach_command(papigen_set set, int64_t pid, papigen_error *error) {
    return set_option(set, COMMAND, pid, "attach_process", error);
}

int papigen_detach(papigen_set set, papigen_error *error) {
    return set_option(set, DETACH, 0, "detach", error);
}

int papigen_attach_cpu(papigen_set set, int cpu, papigen_error *error) {
    return set_option(set, CPU, cpu, "attach_cpu", error);
}

int papigen_set_inherit(papigen_set set, bool inherit, papigen_error *error) {
    return set_option(set, INHERIT, inherit, "set_inherit", error);
}

int papigen_eventset_set_domain(papigen_set set, int domain, papigen_error *error) {
    return set_option(set, DOMAIN, domain, "set_domain", error);
}

int papigen_eventset_set_granularity(papigen_set set, int granularity, papigen_error *error) {
    return set_option(set, GRANULARITY, granularity, "set_granularity", error);
}

/* The set's options with the defaults filled in, and its state. */
typedef struct view {
    pg_plan plan;
    int state;
} view;

static int look(papigen_set handle, view *seen, const char *call, papigen_error *error) {
    pg_set *set = NULL;
    int status = pg_set_enter(handle, &set, call, error);
    if (status != PAPI_OK) {
        return status;
    }
    pg_plan plan = set->plan;
    plan.domain = pg_plan_domain(&plan);
    plan.granularity = pg_plan_granularity(&plan);
    seen->plan = plan;
    seen->state = (set->counters.is_running ? PAPI_RUNNING : PAPI_STOPPED) |
                  (plan.multiplex ? PAPI_MULTIPLEXING : 0) |
                  (plan.attach || plan.process ? PAPI_ATTACHED : 0) |
                  (plan.has_cpu ? PAPI_CPU_ATTACHED : 0);
    pg_set_leave(handle);
    return PAPI_OK;
}

/* The body of a getter, which stores an expression of `seen`. */
#define GIVE(name, result, value)                                                                  \
    const char *call = name;                                                                       \
    PG_REQUIRE(result);                                                                            \
    view seen = {0};                                                                               \
    int status = look(set, &seen, call, error);                                                    \
    if (status == PAPI_OK) {                                                                       \
        *(result) = (value);                                                                       \
    }                                                                                              \
    return status

int papigen_state(papigen_set set, int *state, papigen_error *error) {
    GIVE("state", state, seen.state);
}

int papigen_get_multiplex(papigen_set set, bool *multiplexed, papigen_error *error) {
    GIVE("get_multiplex", multiplexed, seen.plan.multiplex);
}

int papigen_get_attach(papigen_set set, int64_t *thread, papigen_error *error) {
    GIVE("get_attach", thread, seen.plan.attach);
}

int papigen_get_cpu(papigen_set set, int *cpu, papigen_error *error) {
    GIVE("get_cpu", cpu, seen.plan.has_cpu ? seen.plan.cpu : -1);
}

int papigen_get_inherit(papigen_set set, bool *inherit, papigen_error *error) {
    GIVE("get_inherit", inherit, seen.plan.inherit);
}

int papigen_eventset_get_domain(papigen_set set, int *domain, papigen_error *error) {
    GIVE("get_domain", domain, seen.plan.domain);
}

int papigen_eventset_get_granularity(papigen_set set, int *granularity, papigen_error *error) {
    GIVE("get_granularity", granularity, seen.plan.granularity);
}

/* These two take no lock, because Go and Java ask before each start. */

int papigen_get_process(papigen_set set, int64_t *pid, papigen_error *error) {
    const char *call = "get_process";
    PG_REQUIRE(pid);
    pg_slot *slot = pg_handle_hold(&pg_sets, set);
    if (!slot) {
        return pg_fail_stale_set(set, call, error);
    }
    *pid = ((const pg_set *)pg_slot_object(slot))->plan.process;
    pg_handle_let_go(slot, set);
    return PAPI_OK;
}

int papigen_get_eventset_component(papigen_set set, int *component, papigen_error *error) {
    const char *call = "get_eventset_component";
    PG_REQUIRE(component);
    pg_slot *slot = pg_handle_hold(&pg_sets, set);
    if (!slot) {
        return pg_fail_stale_set(set, call, error);
    }
    const pg_plan *plan = &((const pg_set *)pg_slot_object(slot))->plan;
    int found = plan->has_component || plan->count > 0 ? pg_plan_component(plan) : -1;
    pg_handle_let_go(slot, set);
    if (found < 0) {
        return pg_fail(error, PAPI_ENOCMP, call, "Add an event, or assign a component.",
                       "the set has no component yet");
    }
    *component = found;
    return PAPI_OK;
}
