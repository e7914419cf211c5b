/* Finds the event that a name or a code means, once for each. */
#define _GNU_SOURCE
#include "events/events.h"

#include "counting/diagnosis.h"
#include "events/spelling.h"
#include "libpapi/generic_pmu.h"
#include "libpapi/runtime.h"
#include "libpapi/sde.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Search trees of the events. */
static void *by_name, *by_code;
/* It has 23 KB, which is much for some threads' stacks. */
static PAPI_event_info_t info;

static int compare_names(const void *first, const void *second) {
    return strcmp(((const pg_event *)first)->name, ((const pg_event *)second)->name);
}

static int compare_codes(const void *first, const void *second) {
    int one = ((const pg_event *)first)->code;
    int other = ((const pg_event *)second)->code;
    return (one > other) - (one < other);
}

static const pg_event *recall(const char *name) {
    pg_event *const *found = tfind(&(pg_event){.name = name}, &by_name, compare_names);
    return found ? *found : NULL;
}

static const pg_event *remember(const pg_event *event) {
    size_t name_size = strlen(event->name) + 1;
    size_t counted_size = strlen(event->counted_name) + 1;
    pg_event *copy = malloc(sizeof *copy + name_size + counted_size);
    if (!copy) {
        return NULL;
    }
    char *text = (char *)(copy + 1);
    *copy = *event;
    copy->name = memcpy(text, event->name, name_size);
    copy->counted_name = memcpy(text + name_size, event->counted_name, counted_size);
    if (!tsearch(copy, &by_name, compare_names)) {
        free(copy);
        return NULL;
    }
    tsearch(copy, &by_code, compare_codes);
    return copy;
}

static bool has_prefix(const char *name, const char *prefix) {
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

static bool happens_only_in_kernel(const char *name) {
    static const char *const names[] = {"CS",
                                        "CONTEXT-SWITCHES",
                                        "PERF_COUNT_SW_CONTEXT_SWITCHES",
                                        "MIGRATIONS",
                                        "CPU-MIGRATIONS",
                                        "PERF_COUNT_SW_CPU_MIGRATIONS",
                                        "CGROUP-SWITCHES",
                                        "PERF_COUNT_SW_CGROUP_SWITCHES"};
    const char *event = pg_without_prefix(name);
    size_t length = strcspn(event, ":.");
    for (size_t i = 0; strstr(name, "perf::") && i < sizeof names / sizeof *names; i++) {
        if (strlen(names[i]) == length && strncmp(names[i], event, length) == 0) {
            return true;
        }
    }
    return false;
}

static bool name_to_code(const char *name, int *code) {
    return pg_papi.PAPI_event_name_to_code((char *)name, code) == PAPI_OK;
}

/* Enumerating gives some native events a new code, and libpapi then refuses the old one. */
static int current_code(const pg_event *event, const char *name, int code) {
    int current = 0;
    return IS_NATIVE(code) && !event->is_incomplete && name_to_code(name, &current) ? current
                                                                                    : code;
}

int pg_event_current_code(const pg_event *event) {
    return current_code(event, event->name, event->code);
}

void pg_event_refresh(const pg_event *event) {
    ((pg_event *)event)->counted_code =
        current_code(event, event->counted_name, event->counted_code);
}

/* Chooses what libpapi is to count for the event. `counted` holds that name if it differs. */
static void choose_counted(pg_event *event, char counted[PG_NAME_SIZE]) {
    const char *generic = pg_generic_event(event->code);
    counted[0] = '\0';
    if (generic && pg_papi.PAPI_query_event(event->code) != PAPI_OK) {
        snprintf(counted, PG_NAME_SIZE, "%s", generic);
    } else if (event->is_kernel_only && !strstr(event->name, ":k=")) {
        snprintf(counted, PG_NAME_SIZE, "%s:k=1", event->name);
    }
    if (counted[0] && name_to_code(counted, &event->counted_code)) {
        event->counted_name = counted;
    } else {
        event->counted_code = event->code;
    }
}

/* Tracepoints, such as perf::sched:sched_switch, are known only by their description. */
static void learn_kind(pg_event *event) {
    event->component = pg_papi.PAPI_get_event_component(event->code);
    event->component = event->component < 0 ? 0 : event->component;
    event->is_kernel_only = happens_only_in_kernel(event->name);
    if (has_prefix(event->name, PG_SDE_PREFIX)) {
        event->is_float = pg_sde_is_float(event->name + strlen(PG_SDE_PREFIX));
    }
    if (IS_NATIVE(event->code) && pg_papi.PAPI_get_event_info(event->code, &info) == PAPI_OK) {
        event->is_float |= info.data_type == PAPI_DATATYPE_FP64;
        event->is_kernel_only |= event->component == 0 && has_prefix(info.long_descr, "tracepoint");
    }
}

/* The event with exactly this name, or NULL. `listed_code` is its code if libpapi listed it. */
static const pg_event *look_up_listed(const char *name, int listed_code) {
    const pg_event *recalled = recall(name);
    if (recalled || strlen(name) >= PG_MAX_EVENT_NAME) {
        return recalled;
    }
    pg_event event = {.name = name, .counted_name = name};
    if (!name_to_code(name, &event.code)) {
        /* Having refused to encode a name, libpapi accepts it next time, as a meaningless event. */
        event.is_incomplete = true;
        event.code = listed_code;
        if (!listed_code && !name_to_code(name, &event.code)) {
            return NULL;
        }
    }
    event.is_incomplete |= !strstr(name, ":::") && pg_has_sampling_qualifier(name);
    learn_kind(&event);
    char counted[PG_NAME_SIZE];
    choose_counted(&event, counted);
    return remember(&event);
}

static const pg_event *look_up(const char *name) {
    const pg_event *event = look_up_listed(name, 0);
    return event && event->is_incomplete && strpbrk(pg_without_prefix(name), ":.") ? NULL : event;
}

static const pg_event *look_up_with(const char *prefix, const char *name) {
    char whole[2 * PG_NAME_SIZE];
    snprintf(whole, sizeof whole, "%s%s", prefix, name);
    return look_up(whole);
}

/* The component that a name starts with, as in "rapl:::", or -1. */
static int named_component(const char *name) {
    const char *end = strstr(name, ":::");
    for (int index = 0; end && pg_component(index); index++) {
        const PAPI_component_info_t *component = pg_component(index);
        size_t length = (size_t)(end - name);
        if ((strncasecmp(component->name, name, length) == 0 && !component->name[length]) ||
            (strncasecmp(component->short_name, name, length) == 0 &&
             !component->short_name[length])) {
            return index;
        }
    }
    return -1;
}

static int find_in_component(int index, const char *name, const pg_event **event, const char *call,
                             papigen_error *error) {
    int status = pg_check_component(index, name, call, error);
    if (status != PAPI_OK) {
        return status;
    }
    char prefix[PAPI_MAX_STR_LEN + sizeof ":::"];
    snprintf(prefix, sizeof prefix, "%s:::", pg_component(index)->short_name);
    const char *rest = strstr(name, ":::") + strlen(":::");
    if (strcmp(pg_component(index)->name, "sde") == 0) {
        rest = pg_sde_find(rest);
        *event = rest ? look_up_with(PG_SDE_PREFIX, rest) : NULL;
    } else if (!(*event = look_up_with(prefix, rest))) {
        *event = look_up(name);
    }
    return *event ? PAPI_OK : pg_fail_unknown_event(name, call, error);
}

/* libpapi would offer an unknown name to every component, and wake those that load drivers. */
static bool is_preset_without_prefix(const char *name) {
    size_t count = 0;
    const papigen_constant *constants = papigen_constants(&count);
    for (size_t i = 0; i < count; i++) {
        if (strcmp(constants[i].group, "Event") == 0 &&
            strcmp(constants[i].name + strlen("PAPI_"), name) == 0) {
            return true;
        }
    }
    return false;
}

static const pg_event *look_up_cpu_event(const char *name) {
    if (strstr(name, "::") || has_prefix(name, "PAPI_")) {
        return look_up(name);
    }
    const pg_event *event = look_up_with(is_preset_without_prefix(name) ? "PAPI_" : "perf::", name);
    return event ? event : look_up(name);
}

static int find_cpu_event(const char *typed, const pg_event **event, const char *call,
                          papigen_error *error) {
    char name[PG_NAME_SIZE];
    snprintf(name, sizeof name, "%s", typed);
    int status = pg_respell(name, call, error);
    if (status != PAPI_OK) {
        return status;
    }
    *event = look_up_cpu_event(name);
    if (*event) {
        return PAPI_OK;
    }
    status = pg_check_component(0, typed, call, error);
    if (status != PAPI_OK) {
        return status;
    }
    char *qualifiers = strchr(name + (pg_without_prefix(name) - name), ':');
    if (qualifiers) {
        *qualifiers = '\0';
        if (look_up_cpu_event(name)) {
            return pg_fail_event(
                error, PAPI_ENOEVNT, call, typed, "papi_native_avail lists those of each event.",
                "%s does not take the unit masks or qualifiers :%s", name, qualifiers + 1);
        }
    }
    return pg_fail_unknown_event(typed, call, error);
}

static int find_name(const char *name, const pg_event **event, const char *call,
                     papigen_error *error) {
    int component = named_component(name);
    if (component < 0 && strstr(name, ":::")) {
        return pg_fail_event(error, PAPI_ENOCMP, call, name,
                             "The doctor report lists the components.",
                             "this PAPI was built without that component");
    }
    if (component < 0) {
        return find_cpu_event(name, event, call, error);
    }
    if (has_prefix(pg_component(component)->name, "perf_event")) {
        return find_cpu_event(strstr(name, ":::") + strlen(":::"), event, call, error);
    }
    return find_in_component(component, name, event, call, error);
}

int pg_event_find_code(int code, const pg_event **event, const char *call, papigen_error *error) {
    pg_event *const *known = tfind(&(pg_event){.code = code}, &by_code, compare_codes);
    if (known) {
        *event = *known;
        return PAPI_OK;
    }
    bool is_plausible =
        (code & (PAPI_PRESET_MASK | PAPI_NATIVE_MASK)) &&
        (IS_NATIVE(code) ? pg_papi.PAPI_get_event_component(code) >= 0
                         : (code & ~(PAPI_PRESET_MASK | PAPI_NATIVE_MASK)) < 1 << 16);
    if (!is_plausible || pg_papi.PAPI_get_event_info(code, &info) != PAPI_OK || !info.symbol[0]) {
        return pg_fail_event(error, PAPI_ENOEVNT, call, PAPIGEN_CODE(code),
                             "Give its name: a native event's code holds in one process only.",
                             "no event has that code in PAPI %d.%d here",
                             PAPI_VERSION_MAJOR(PAPI_VERSION), PAPI_VERSION_MINOR(PAPI_VERSION));
    }
    char name[PG_NAME_SIZE];
    /* libpapi leaves out the name of the PMU that it takes for the CPU's. */
    bool lacks_prefix = pg_generic_pmu_is_on() && IS_NATIVE(code) && !strstr(info.symbol, "::");
    snprintf(name, sizeof name, "%s%.*s", lacks_prefix ? "perf::" : "", PG_MAX_EVENT_NAME - 1,
             info.symbol);
    *event = look_up_listed(name, code);
    return *event ? PAPI_OK : pg_fail_memory(error, call);
}

int pg_event_find(const char *text, const pg_event **event, const char *call,
                  papigen_error *error) {
    char name[PG_NAME_SIZE];
    int code = 0;
    int status = pg_trim_name(text, name, call, error);
    if (status != PAPI_OK) {
        return status;
    }
    if (!pg_parse_code(name, &code)) {
        return find_name(name, event, call, error);
    }
    if (code == 0) {
        return pg_fail_event(error, PAPI_ENOEVNT, call, name, "Give its name, or its 32-bit code.",
                             "no event has that code");
    }
    return pg_event_find_code(code, event, call, error);
}

int pg_event_code(const char *event, int *code, const char *call, papigen_error *error) {
    const pg_event *found = NULL;
    int status = pg_event_find(event, &found, call, error);
    if (found && status == PAPI_OK) {
        *code = found->code;
    }
    return status;
}

const PAPI_event_info_t *pg_event_info(const pg_event *event) {
    memset(&info, 0, sizeof info);
    if (pg_papi.PAPI_get_event_info(pg_event_current_code(event), &info) != PAPI_OK) {
        return NULL;
    }
    info.event_code = (unsigned)event->code;
    snprintf(info.symbol, sizeof info.symbol, "%s", event->name);
    if (event->is_float) {
        info.data_type = PAPI_DATATYPE_FP64;
    }
    if (IS_PRESET(event->code) && event->counted_code != event->code) {
        info.count = 1;
        info.code[0] = (unsigned)event->counted_code;
        snprintf(info.name[0], sizeof info.name[0], "%s", event->counted_name);
    }
    return &info;
}
