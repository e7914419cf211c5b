#define _GNU_SOURCE
#include "events/events.h"

#include "base/result.h"
#include "events/kinds.h"
#include "events/qualified_presets.h"
#include "events/terms.h"
#include "events/tracepoints.h"
#include "libpapi/catalogue.h"
#include "libpapi/components.h"
#include "libpapi/generic_pmu.h"
#include "libpapi/net.h"
#include "libpapi/sde.h"

#include <fnmatch.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Search trees of the events. */
static void *by_name, *by_code;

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

const pg_event *pg_event_keep(const pg_event *event, bool is_found_by_name) {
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
    if (!copy->variant_of) {
        pg_learn_kind(copy);
    }
    if (copy->term_count == 0) {
        copy->terms[copy->term_count++] = copy;
    }
    if (is_found_by_name && !tsearch(copy, &by_name, compare_names)) {
        free(copy);
        return NULL;
    }
    tsearch(copy, &by_code, compare_codes);
    return copy;
}

const pg_event *pg_event_keep_variant(const pg_event *event) {
    const pg_event *known = recall(event->name);
    return known ? known : pg_event_keep(event, true);
}

/* In a table of events, a name may lack its prefix. */
static bool happens_only_in_kernel(const char *name, bool is_software) {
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
    for (size_t i = 0; is_software && i < sizeof names / sizeof *names; i++) {
        if (strlen(names[i]) == length && strncmp(names[i], event, length) == 0) {
            return true;
        }
    }
    return false;
}

/* Enumerating gives some native events a new code, and libpapi then refuses the old one. */
static int current_code(const pg_event *event, const char *name, int code) {
    int current = 0;
    bool may_change = IS_NATIVE(code) && !event->is_incomplete && !event->is_ours;
    return may_change && pg_catalogue_find(name, &current) ? current : code;
}

int pg_event_current_code(const pg_event *event) {
    event = event->variant_of ? event->variant_of : event;
    return current_code(event, event->name, event->code);
}

void pg_event_refresh(const pg_event *event) {
    ((pg_event *)event)->counted_code =
        current_code(event, event->counted_name, event->counted_code);
    if (event->is_untyped || !pg_has_prefix(event->name, PG_SDE_PREFIX)) {
        return;
    }
    /* A library that registers a name again gets a new record, and with it a new zero. Running sets
     * read sde.zero meanwhile, so it is written only if it has moved. */
    const char *name = event->counted_name + strlen(PG_SDE_PREFIX);
    pg_sde_type now = {0};
    bool is_same = !pg_sde_is_placeholder(name) && pg_sde_learn_type(name, &now) &&
                   now.is_float == event->sde.is_float && now.is_level == event->sde.is_level;
    ((pg_event *)event)->is_withdrawn = !is_same;
    if (is_same && now.zero != event->sde.zero) {
        ((pg_event *)event)->sde.zero = now.zero;
    }
}

/* For TOPDOWN's unit masks such as BAD_SPEC_SLOTS, libpfm leaves out the event's number. What
 * remains is a fixed counter's event, such as all slots. Masks from 0x80 up rightly have no number.
 */
static bool correct_topdown(const char *name, struct perf_event_attr *request) {
    enum { TOPDOWN = 0xa4, NUMBER_AND_HIGH_MASKS = 0x80ff };
    bool is_wrong = fnmatch("TOPDOWN[:.]*_SLOTS*", pg_without_prefix(name), FNM_CASEFOLD) == 0 &&
                    !(request->config & NUMBER_AND_HIGH_MASKS);
    request->config |= is_wrong ? TOPDOWN : 0;
    return is_wrong;
}

static void encode(pg_event *event) {
    event->is_encoded = !event->is_incomplete && pg_component(event->component)->is_perf_events &&
                        pg_encode(event->counted_name, &event->encoding);
    if (event->is_encoded) {
        event->is_corrected = correct_topdown(event->counted_name, &event->encoding.request);
        pg_aim_if_of_one_kind(&event->encoding.request);
    }
    event->is_lacking = event->is_encoded && pg_pmu_lacks(&event->encoding.request);
    event->only_kind = event->is_encoded ? pg_only_kind(&event->encoding.request) : NULL;
}

/* Whether counted_name must have the kernel added, which this puts in `counted`. */
static bool adds_kernel(const pg_event *event, char counted[PG_NAME_SIZE]) {
    snprintf(counted, PG_NAME_SIZE, "%s:k=1", event->name);
    return event->is_kernel_only && !strstr(event->name, ":k=");
}

/* Whether a raw event must be counted in its place, which this puts in `counted`. */
static bool has_exact_event(const pg_event *event, char counted[PG_NAME_SIZE]) {
    unsigned number = event->is_encoded ? pg_exact_branch_event(&event->encoding.request) : 0;
    const char *qualifiers = strchr(pg_without_prefix(event->name), ':');
    snprintf(counted, PG_NAME_SIZE, "perf_raw::r%x%s", number, qualifiers ? qualifiers : "");
    return number != 0;
}

static void learn_native(pg_event *event, char counted[PG_NAME_SIZE]) {
    encode(event);
    /* Once it has listed such a name, libpapi accepts it as a meaningless event. */
    event->is_incomplete |=
        !event->is_encoded && pg_component(event->component)->is_perf_events && pg_can_encode();
    bool is_software = strstr(event->name, "perf::") ||
                       (event->is_encoded && event->encoding.request.type == PERF_TYPE_SOFTWARE);
    event->is_kernel_only = happens_only_in_kernel(event->name, is_software);
    if (pg_has_prefix(event->name, PG_SDE_PREFIX)) {
        event->is_untyped = !pg_sde_learn_type(event->name + strlen(PG_SDE_PREFIX), &event->sde);
        event->is_float = event->sde.is_float;
        event->kind = event->sde.is_level ? PG_LEVEL : event->kind;
    }
    papigen_event_info *info = pg_catalogue_describe(event->code);
    if (info) {
        event->is_float |= info->data_type == PAPI_DATATYPE_FP64;
        event->kind = info->timescope == PAPI_TIMESCOPE_POINT ? PG_LEVEL : event->kind;
        event->is_kernel_only |=
            event->component == 0 && pg_has_prefix(info->long_descr, "tracepoint");
    }
    papigen_free(info);
    int code = 0;
    if ((adds_kernel(event, counted) || has_exact_event(event, counted)) &&
        pg_catalogue_find(counted, &code)) {
        event->counted_name = counted;
        event->counted_code = code;
        encode(event);
    }
}

static const pg_event *remember_ours(pg_event *event) {
    static int last_code = PG_FIRST_OWN_CODE;
    event->is_encoded = !event->simulated;
    event->code = event->counted_code = ++last_code;
    return pg_event_keep(event, true);
}

/* The event with exactly this name, or NULL. `listed_code` is its code if libpapi listed it. */
static const pg_event *look_up_listed(const char *name, int listed_code) {
    char whole[PG_NAME_SIZE];
    if (*pg_net_lost_letter(name)) {
        snprintf(whole, sizeof whole, "%s%s", name, pg_net_lost_letter(name));
        name = whole;
    }
    const pg_event *recalled = recall(name);
    if (recalled || strlen(name) >= PG_MAX_EVENT_NAME) {
        return recalled;
    }
    pg_event event = {.name = name, .counted_name = name, .simulated = pg_find_simulated(name)};
    if (event.simulated && pg_has_prefix(name, "perf::")) {
        event.is_ours = true;
        return remember_ours(&event);
    }
    if (!pg_catalogue_find(name, &event.code)) {
        /* Having refused to encode a name, libpapi accepts it next time, as a meaningless event. */
        event.is_incomplete = true;
        event.code = listed_code;
        if (!listed_code && !pg_catalogue_find(name, &event.code)) {
            return NULL;
        }
    }
    event.is_incomplete |= !strstr(name, ":::") && pg_has_sampling_qualifier(name);
    event.counted_code = event.code;
    event.component = pg_catalogue_component(event.code);
    event.component = event.component < 0 ? 0 : event.component;
    char counted[PG_NAME_SIZE];
    if (IS_NATIVE(event.code)) {
        learn_native(&event, counted);
    } else if (!event.simulated) {
        pg_find_terms(&event, pg_event_named);
        event.is_lacking |= pg_is_simulated() && IS_PRESET(event.code);
    }
    return pg_event_keep(&event, true);
}

int pg_event_in_sysfs(const char *name, const pg_event **event, const char *call,
                      papigen_error *error) {
    if ((*event = recall(name))) {
        return PAPI_OK;
    }
    pg_event made = {.name = name, .counted_name = name, .is_ours = true};
    int status = pg_sysfs_encode(name, &made.encoding, &made.boxes, call, error);
    if (status != PAPI_OK) {
        return status;
    }
    uint32_t type = made.encoding.request.type;
    if (!made.boxes && (type == PERF_TYPE_SOFTWARE || type == PERF_TYPE_TRACEPOINT)) {
        return pg_fail_event(error, PAPI_ENOSUPP, call, name, "Give its name.",
                             "a number does not tell whether it happens only in the kernel");
    }
    made.is_lacking = pg_pmu_lacks(&made.encoding.request);
    made.only_kind = pg_only_kind(&made.encoding.request);
    return (*event = remember_ours(&made)) ? PAPI_OK : pg_fail_memory(error, call);
}

const pg_event *pg_event_in_tracefs(const char *name, int *why) {
    pg_event event = {.name = name, .is_kernel_only = true, .is_ours = true};
    char counted[PG_NAME_SIZE];
    event.counted_name = adds_kernel(&event, counted) ? counted : name;
    *why = pg_tracepoint_encode(event.counted_name, &event.encoding);
    return *why == 0 ? remember_ours(&event) : NULL;
}

/* Only the presets of other components than the CPU's take qualifiers. */
static const pg_event *look_up_qualified_preset(const char *name) {
    char base[PG_NAME_SIZE];
    snprintf(base, sizeof base, "%.*s", (int)strcspn(name, ":"), name);
    const pg_event *preset = look_up_listed(base, 0);
    return preset && preset->component > 0 ? pg_qualify_preset(preset, name) : NULL;
}

const pg_event *pg_event_named(const char *name) {
    const pg_event *event = look_up_listed(name, 0);
    if (!event && pg_has_prefix(name, "PAPI_") && strchr(name, ':')) {
        return look_up_qualified_preset(name);
    }
    return event && event->is_incomplete && strpbrk(pg_without_prefix(name), ":.") ? NULL : event;
}

int pg_event_find_code(int code, const pg_event **event, const char *call, papigen_error *error) {
    pg_event *const *known = tfind(&(pg_event){.code = code}, &by_code, compare_codes);
    if (known) {
        *event = *known;
        return PAPI_OK;
    }
    bool is_plausible =
        (code & (PAPI_PRESET_MASK | PAPI_NATIVE_MASK)) &&
        (IS_NATIVE(code) ? code < PG_FIRST_OWN_CODE && pg_catalogue_component(code) >= 0
                         : IS_PRESET(code) && (code & ~PAPI_PRESET_MASK) < 1 << 16);
    papigen_event_info *info = is_plausible ? pg_catalogue_describe(code) : NULL;
    if (!info || !info->symbol[0]) {
        papigen_free(info);
        return pg_fail_event(error, PAPI_ENOEVNT, call, PAPIGEN_CODE(code),
                             "Give its name: a native event's code holds in one process only.",
                             "no event has that code in PAPI %d.%d here",
                             PAPI_VERSION_MAJOR(pg_loaded_version()),
                             PAPI_VERSION_MINOR(pg_loaded_version()));
    }
    char name[PG_NAME_SIZE];
    /* libpapi leaves out the name of the PMU that it takes for the CPU's. */
    bool lacks_prefix = pg_generic_pmu_is_on() && IS_NATIVE(code) && !strstr(info->symbol, "::");
    snprintf(name, sizeof name, "%s%.*s", lacks_prefix ? "perf::" : "", PG_MAX_EVENT_NAME - 1,
             info->symbol);
    papigen_free(info);
    *event = look_up_listed(name, code);
    return *event ? PAPI_OK : pg_fail_memory(error, call);
}

int pg_give_names(const pg_event *const *events, size_t count, const char ***names,
                  size_t *names_count, const char *call, papigen_error *error) {
    PG_REQUIRE(names);
    PG_REQUIRE(names_count);
    const char **list = pg_result_new(count, sizeof *list);
    for (size_t i = 0; list && i < count; i++) {
        list[i] = events[i]->name;
    }
    return pg_give_list((void *)list, count, (void *)names, names_count, call, error);
}

bool pg_counts_sockets(const pg_event *event) {
    bool counts = event->boxes != NULL;
    for (size_t i = 0; i < event->term_count; i++) {
        counts |= event->terms[i]->boxes != NULL;
    }
    return counts;
}

bool pg_events_are_aliases(const pg_event *one, const pg_event *other) {
    if (one->simulated) {
        return one->simulated == other->simulated && one->is_ours && other->is_ours;
    }
    const struct perf_event_attr *its = &one->encoding.request, *others = &other->encoding.request;
    return one->is_encoded && other->is_encoded && IS_NATIVE(one->code) && IS_NATIVE(other->code) &&
           one->boxes == other->boxes && its->type == others->type &&
           its->config == others->config && its->config1 == others->config1 &&
           its->config2 == others->config2;
}

bool pg_events_count_the_same(const pg_event *one, const pg_event *other) {
    return one == other || (pg_events_are_aliases(one, other) && pg_events_are_alike(one, other) &&
                            strcmp(strchrnul(pg_without_prefix(one->name), ':'),
                                   strchrnul(pg_without_prefix(other->name), ':')) == 0);
}
