#define _GNU_SOURCE
#include "events/kinds.h"

#include "events/generic.h"
#include "libpapi/components.h"

#include <fnmatch.h>
#include <stdio.h>

/* The first row that fits decides. `shared` is the kind of the event as a count, which =delta asks
 * for. A component that is not here is taken to count for its node, so it is never added twice. */
static const struct rule {
    const char *component, *pattern;
    pg_kind shared;
    bool is_level;
    const char *unit; /* where libpapi may give none */
} rules[] = {
    {"perf_event", "*", PG_THREADS_COUNT, false, NULL},
    {"appio", "*", PG_THREADS_COUNT, false, NULL},
    {"topdown", "*", PG_THREADS_COUNT, true, "%"},
    {"io", "*@(char|bytes)", PG_PROCESS_COUNT, false, "bytes"},
    {"io", "*", PG_PROCESS_COUNT, false, NULL},
    {"sde", "*", PG_PROCESS_COUNT, false, NULL},
    {"cuda", "*[.=]@(avg|min|max|pct|ratio|per_)*", PG_PROCESS_COUNT, true, NULL},
    {"@(cuda|rocm|rocp_sdk|intel_gpu)", "*", PG_PROCESS_COUNT, false, NULL},
    {"net", "*:bytes", PG_NODE_COUNT, false, "bytes"},
    {"powercap", "*:::ENERGY_UJ*", PG_NODE_COUNT, false, "uJ"},
    {"powercap", "*_UJ*", PG_NODE_COUNT, true, "uJ"},
    {"powercap", "*_UW*", PG_NODE_COUNT, true, "uW"},
    {"powercap", "*TIME_WINDOW*", PG_NODE_COUNT, true, "us"},
    {"@(rapl|nvml|rocm_smi|amd_smi|libmsr|sensors_ppc)", "*@(energy|ecc_errors)*", PG_NODE_COUNT,
     false, NULL},
    {"@(rapl|nvml|rocm_smi|amd_smi|libmsr|sensors_ppc)", "*", PG_NODE_COUNT, true, NULL},
    {"@(powercap*|coretemp*|lmsensors|*micpower|emon|vmware)", "*", PG_NODE_COUNT, true, NULL},
    {"*", "*", PG_NODE_COUNT, false, NULL},
};

static const struct rule *rule_for(const pg_event *event) {
    const pg_component_facts *component = pg_component(event->component);
    const struct rule *rule = rules;
    while (fnmatch(rule->component, component ? component->name : "", FNM_EXTMATCH) != 0 ||
           fnmatch(rule->pattern, event->counted_name, FNM_EXTMATCH | FNM_CASEFOLD) != 0) {
        rule++;
    }
    return rule;
}

void pg_learn_kind(pg_event *event) {
    const struct rule *rule = rule_for(event);
    bool is_level = event->kind == PG_LEVEL || rule->is_level;
    for (size_t i = 0; i < event->term_count; i++) {
        is_level |= event->terms[i]->kind == PG_LEVEL;
    }
    event->kind = is_level                                                ? PG_LEVEL
                  : event->formula && !pg_formula_adds_up(event->formula) ? PG_FORMULA
                  : pg_counts_sockets(event)                              ? PG_NODE_COUNT
                                                                          : rule->shared;
}

const char *pg_take_kind_ending(char *name) {
    char *last = strrchr(name, '=');
    const char *ending = !last || last == name               ? NULL
                         : strcasecmp(last, "=instant") == 0 ? "=instant"
                         : strcasecmp(last, "=delta") == 0   ? "=delta"
                                                             : NULL;
    if (ending) {
        *last = '\0';
    }
    return ending;
}

const pg_event *pg_event_with_ending(const pg_event *event, const char *ending) {
    bool is_level = strcmp(ending, "=instant") == 0;
    bool never_falls = pg_component(event->component)->is_perf_events;
    if (is_level ? event->kind == PG_LEVEL : never_falls) {
        return event;
    }
    char name[PG_NAME_SIZE];
    snprintf(name, sizeof name, "%s%s", event->name, ending);
    pg_event variant = *event;
    variant.name = name;
    variant.variant_of = event;
    variant.may_fall = true;
    variant.kind = is_level                  ? PG_LEVEL
                   : event->kind == PG_LEVEL ? rule_for(event)->shared
                                             : event->kind;
    variant.term_count = event->terms[0] == event ? 0 : event->term_count;
    return pg_event_keep_variant(&variant);
}

void pg_add_unit(pg_text *text, const pg_event *event) {
    const char *known = pg_generic_unit(event);
    known = known ? known : rule_for(event)->unit;
    papigen_event_info *info = known ? NULL : pg_event_info(event);
    pg_text_add(text, known ? known : info && info->units[0] ? info->units : "count");
    papigen_free(info);
}
