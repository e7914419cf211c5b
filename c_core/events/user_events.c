#define _GNU_SOURCE
#include "events/user_events.h"

#include "events/composite.h"
#include "events/terms.h"
#include "libpapi/catalogue.h"
#include "libpapi/components.h"
#include "libpapi/event_files.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_EVENTS = 1000, MOST_SHOWN = 20 };

typedef struct entry {
    const pg_definition *definition;
    const pg_event *event; /* or NULL, and then there is a defect */
    char *defect;
} entry;

static entry entries[MOST_EVENTS];
/* A definition sees only those before it, so none can contain itself. */
static size_t made_count;
static bool has_too_many;

/* 0 if the definition is not for this machine. One for this very CPU comes before a general one. */
static int fitness(const pg_definition *definition) {
    const char *const *cpus = pg_user_events_table()->cpus + definition->first_cpu;
    int best = definition->cpu_count == 0;
    for (size_t i = 0; i < definition->cpu_count; i++) {
        bool is_general = strncasecmp(cpus[i], "perf", 4) == 0 || strcasestr(cpus[i], "x86arch");
        int its = !pg_component_has_pmu(0, cpus[i]) ? 0 : is_general ? 2 : 3;
        best = its > best ? its : best;
    }
    return best;
}

static size_t place_of(const char *name, size_t count) {
    size_t place = 0;
    while (place < count && strcasecmp(entries[place].definition->name, name) != 0) {
        place++;
    }
    return place;
}

static size_t choose_definitions(void) {
    const pg_event_table *table = pg_user_events_table();
    size_t count = 0;
    for (size_t i = 0; i < table->count && !has_too_many; i++) {
        const pg_definition *each = &table->definitions[i];
        int fit = each->name[0] ? fitness(each) : 0;
        size_t place = fit ? place_of(each->name, count) : 0;
        has_too_many = place == MOST_EVENTS;
        if (fit && !has_too_many && (place == count || fit >= fitness(entries[place].definition))) {
            entries[place].definition = each;
            count += place == count;
        }
    }
    return count;
}

/* The event's value if each term had a count that depends only on its name. */
static double sample_value(const pg_event *event) {
    double counts[PG_MAX_TERMS] = {0};
    for (size_t i = 0; i < event->term_count; i++) {
        uint32_t hash = 0;
        for (const char *next = pg_without_prefix(event->terms[i]->name); *next; next++) {
            hash = hash * 31 + (uint32_t)(*next | 0x20);
        }
        counts[i] = 1 + hash % 1000003;
    }
    return event->formula ? pg_formula_value(event->formula, counts) : counts[0];
}

/* libpapi may have read it differently: it takes a - b - c for a - (b - c). */
static void adopt_libpapis_code(pg_event *event, const char *name) {
    pg_event theirs = {.name = name};
    if (strpbrk(name, "\"\\") || !pg_catalogue_find_user_event(name, &theirs.code)) {
        return;
    }
    pg_find_terms(&theirs, pg_event_named);
    if (theirs.term_count > 0 && sample_value(&theirs) == sample_value(event)) {
        event->counted_code = theirs.code;
        event->counted_name = event->name;
    }
    free((void *)theirs.formula);
}

static int find_parts(const pg_definition *definition, pg_event_finder find, const pg_event **parts,
                      papigen_error *why) {
    for (size_t i = 0; i < definition->term_count; i++) {
        const char *term = definition->terms[i];
        int status = find(term, &parts[i], "", why);
        if (status != PAPI_OK) {
            return status;
        }
        if (parts[i]->is_incomplete || !pg_component(parts[i]->component)->is_cpu) {
            return pg_fail_event(why, PAPI_EINVAL, "", term, "", "%s",
                                 parts[i]->is_incomplete ? "it needs a unit mask"
                                                         : "only CPU events can be terms");
        }
    }
    return PAPI_OK;
}

static const char *judge_name(const char *name) {
    int code = 0;
    bool is_taken =
        strstr(name, "::") || pg_parse_code(name, &code) || pg_catalogue_is_preset(name);
    return is_taken ? "its name is a preset's or a number, or has ::" : NULL;
}

static void make(entry *made, pg_event_finder find) {
    const pg_definition *definition = made->definition;
    const char *defect = definition->defect ? definition->defect : judge_name(definition->name);
    const pg_event *parts[PG_MAX_DEFINED_TERMS];
    papigen_error why;
    if (defect || find_parts(definition, find, parts, &why) != PAPI_OK) {
        pg_text text = {0};
        pg_text_add(&text, defect ? defect : why.event);
        if (!defect) {
            pg_text_printf(&text, ": %s", why.cause);
        }
        made->defect = text.bytes;
        return;
    }
    char name[PG_NAME_SIZE];
    snprintf(name, sizeof name, "%s", definition->name);
    pg_upper_case(name);
    pg_event event = {.name = name,
                      .code = PAPI_PRESET_MASK | PAPI_NATIVE_MASK | (int)(made - entries),
                      .short_description = definition->short_description,
                      .long_description = definition->long_description[0]
                                              ? definition->long_description
                                              : definition->short_description,
                      .note = definition->note};
    pg_formula *formula =
        pg_formula_of(definition->how, definition->postfix, definition->term_count);
    if (formula && pg_compose(&event, parts, formula)) {
        adopt_libpapis_code(&event, definition->name);
        /* By name it is found here, so that it cannot take a native's place within a preset. */
        made->event = pg_event_keep(&event, false);
    } else {
        made->defect = strdup("it must come to 1 to 12 native events, and at most 128 steps");
    }
    free(formula);
}

void pg_user_events_prepare(pg_event_finder find) {
    static bool has_begun;
    if (has_begun) {
        return;
    }
    has_begun = true;
    for (size_t count = choose_definitions(); made_count < count; made_count++) {
        make(&entries[made_count], find);
    }
}

static int fail_at(const char *name, const pg_definition *definition, const char *defect,
                   const char *call, papigen_error *error) {
    return pg_fail_event(error, PAPI_ENOEVNT, call, name, "Mend that line.",
                         "line %zu of %.200s (PAPI_USER_EVENTS_FILE) is faulty: %s",
                         definition->line, pg_user_events_path(), defect);
}

static const char *defect_of(const entry *each) {
    return each->defect ? each->defect : "there was no memory for it";
}

int pg_user_event_named(const char *name, const pg_event **event, const char *call,
                        papigen_error *error) {
    size_t place = place_of(name, made_count);
    *event = place < made_count ? entries[place].event : NULL;
    /* A preset or a native event stays what it is. */
    if (*event || place == made_count || judge_name(name)) {
        return PAPI_OK;
    }
    return fail_at(name, entries[place].definition, defect_of(&entries[place]), call, error);
}

static const char *defect_of_file(void) {
    return has_too_many ? "it defines more than the limit of 1,000 events for this CPU"
                        : pg_user_events_table()->defect;
}

int pg_user_events_explain(const char *name, const char *call, papigen_error *error) {
    const pg_event_table *table = pg_user_events_table();
    const pg_definition *unread = NULL;
    if (defect_of_file()) {
        return pg_fail_event(error, PAPI_ENOEVNT, call, name, "Mend that, or the event's name.",
                             "no event has that name, and PAPI_USER_EVENTS_FILE is %.300s, but %s",
                             pg_user_events_path(), defect_of_file());
    }
    for (const pg_definition *each = table->definitions; each != table->definitions + table->count;
         each++) {
        if (strcasecmp(each->name, name) == 0 && !fitness(each)) {
            return pg_fail_event(
                error, PAPI_ENOEVNT, call, name,
                "Add a CPU line for one of the PMU tables in the doctor report.",
                "line %zu of %.300s (PAPI_USER_EVENTS_FILE) defines it only for other CPUs",
                each->line, pg_user_events_path());
        }
        unread = unread || each->name[0] ? unread : each;
    }
    return unread && !strstr(name, "::")
               ? pg_fail_event(error, PAPI_ENOEVNT, call, name, "Mend that, or the event's name.",
                               "no event has that name, and line %zu of %.200s "
                               "(PAPI_USER_EVENTS_FILE) is faulty: %s",
                               unread->line, pg_user_events_path(), unread->defect)
               : PAPI_OK;
}

const pg_event *pg_next_user_event(size_t *place) {
    const pg_event *event = NULL;
    while (!event && *place < made_count) {
        event = entries[(*place)++].event;
    }
    return event;
}

static void report_line(pg_text *out, size_t *shown, size_t line, const char *defect) {
    if ((*shown)++ < MOST_SHOWN) {
        pg_text_printf(out, "  line %zu is faulty: ", line);
        pg_text_printable(out, defect);
        pg_text_add(out, "\n");
    }
}

void pg_user_events_report(pg_text *out) {
    const pg_event_table *table = pg_user_events_table();
    if (!pg_user_events_path()) {
        return;
    }
    size_t sound = 0, shown = 0;
    for (size_t place = 0; pg_next_user_event(&place);) {
        sound++;
    }
    pg_text_add(out, "\nUser-defined events\n  PAPI_USER_EVENTS_FILE is ");
    pg_text_printable(out, pg_user_events_path());
    if (defect_of_file()) {
        pg_text_printf(out, ", but %s\n", defect_of_file());
    } else {
        pg_text_printf(out, ", which defines %zu for this CPU\n", sound);
    }
    for (size_t i = 0; i < table->count; i++) {
        if (!table->definitions[i].name[0]) {
            report_line(out, &shown, table->definitions[i].line, table->definitions[i].defect);
        }
    }
    for (size_t i = 0; i < made_count; i++) {
        if (!entries[i].event) {
            report_line(out, &shown, entries[i].definition->line, defect_of(&entries[i]));
        }
    }
}
