#include "events/terms.h"

#include "libpapi/catalogue.h"
#include "libpapi/components.h"

#include <stdio.h>
#include <stdlib.h>

/* The kernel's generic event that can stand in for this preset, or NULL. */
static const char *generic_event(int preset) {
    switch (preset) {
    case PAPI_TOT_CYC:
        return "perf::CYCLES";
    case PAPI_TOT_INS:
        return "perf::INSTRUCTIONS";
    case PAPI_BR_INS:
        return "perf::BRANCHES";
    case PAPI_BR_MSP:
        return "perf::BRANCH-MISSES";
    default:
        return NULL;
    }
}

pg_formula *pg_formula_of(const char *how, const char *postfix, size_t term_count) {
    char chain[8 * PG_MAX_TERMS] = "N0|";
    if (strcmp(how, "DERIVED_ADD") == 0 || strcmp(how, "DERIVED_SUB") == 0) {
        for (size_t i = 1; i < term_count; i++) {
            snprintf(chain + strlen(chain), sizeof chain - strlen(chain), "N%zu|%c|", i,
                     strcmp(how, "DERIVED_ADD") == 0 ? '+' : '-');
        }
        postfix = chain;
    } else if (strcmp(how, "DERIVED_PS") == 0) {
        postfix = "N1|#|*|N0|/|";
    } else if (strcmp(how, "DERIVED_ADD_PS") == 0) {
        postfix = "N1|N2|+|#|*|N0|/|";
    } else if (strcmp(how, "DERIVED_CMPD") == 0 || strcmp(how, "NOT_DERIVED") == 0) {
        postfix = chain;
    }
    return pg_formula_from_postfix(postfix, term_count, pg_catalogue_hertz());
}

static void take_from_table(pg_event *event, const papigen_event_info *info,
                            const pg_event *(*find)(const char *name)) {
    size_t count = info->name_count;
    if (count == 0 || count > PG_MAX_TERMS) {
        return;
    }
    for (size_t i = 0; i < count; i++) {
        const pg_event *term = event->terms[i] = find(info->name[i]);
        if (!term || !IS_NATIVE(term->code) || term->component != event->component) {
            return;
        }
    }
    bool is_derived = info->derived[0] && strcmp(info->derived, "NOT_DERIVED") != 0;
    event->formula = is_derived ? pg_formula_of(info->derived, info->postfix, count) : NULL;
    event->term_count = !is_derived ? 1 : event->formula ? count : 0;
}

/* On a hybrid CPU, the table's event is that of one kind of core. */
static bool is_generic_better(const pg_event *event) {
    const pg_event *first = event->term_count ? event->terms[0] : NULL;
    return event->is_missing || event->is_lacking ||
           (first && pg_cpu_is_hybrid() && pg_is_core_event(&first->encoding.request));
}

void pg_find_terms(pg_event *event, const pg_event *(*find)(const char *name)) {
    papigen_event_info *info =
        pg_component(event->component)->is_cpu ? pg_catalogue_describe(event->code) : NULL;
    if (!info) {
        return;
    }
    event->is_missing = info->name_count == 0;
    take_from_table(event, info, find);
    papigen_free(info);
    for (size_t i = 0; i < event->term_count; i++) {
        event->is_kernel_only |= event->terms[i]->is_kernel_only;
        event->is_lacking |= event->terms[i]->is_lacking;
        event->only_kind = event->only_kind ? event->only_kind : event->terms[i]->only_kind;
    }
    const char *name = generic_event(event->code);
    const pg_event *generic = name && is_generic_better(event) ? find(name) : NULL;
    if (generic) {
        free((void *)event->formula);
        event->formula = NULL;
        event->terms[0] = generic;
        event->term_count = 1;
        event->counted_name = generic->counted_name;
        event->counted_code = generic->counted_code;
        event->is_missing = false;
        event->only_kind = NULL;
        event->is_lacking = generic->is_lacking;
    }
}
