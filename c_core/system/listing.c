/* The events listing of the commands, as a table or as JSON. */
#define _GNU_SOURCE
#include "system/listing.h"

#include "counting/counters.h"
#include "events/enumeration.h"
#include "events/generic.h"
#include "events/kinds.h"
#include "libpapi/session.h"

#include <fnmatch.h>
#include <stdlib.h>

/* One long name should not push every description across the screen. */
enum { WIDEST_COLUMN = 48 };

typedef struct entry {
    const pg_event *event;
    struct entry *next_alias;
    bool is_alias, is_wanted;
    char *reason; /* why it does not count, or NULL */
} entry;

bool pg_name_matches(const char *name, const char *pattern) {
    return strpbrk(pattern, "*?") ? fnmatch(pattern, name, FNM_CASEFOLD) == 0
                                  : strcasestr(name, pattern) != NULL;
}

/* Puts NAME:MASK for each mask in the place of an event that needs one. */
static void list_with_masks(pg_event_list *list) {
    pg_event_list plain = {0};
    pg_list_all_events(&plain);
    for (size_t i = 0; i < plain.count; i++) {
        size_t first = list->count, kept = first;
        if (plain.events[i]->is_incomplete) {
            pg_list_variants(list, plain.events[i], PAPI_NTV_ENUM_UMASKS);
        }
        for (size_t variant = first; variant < list->count; variant++) {
            if (!strchr(list->events[variant]->name, '=')) { /* which marks a qualifier */
                list->events[kept++] = list->events[variant];
            }
        }
        list->count = kept;
        if (kept == first) {
            pg_list_append(list, plain.events[i]);
        }
    }
    list->is_incomplete |= plain.is_incomplete;
    free(plain.events);
}

/* Of the kernel's names, the fullest that perf uses: PAGE-FAULTS before FAULTS. */
static size_t merit(const pg_event *event) {
    bool is_perfs = pg_has_prefix(event->name, "perf::") && !strstr(event->name, "PERF_COUNT_");
    return is_perfs ? strlen(event->name) : 0;
}

static void join_alias(entry *entries, entry *added, const char *pattern) {
    entry *first = entries;
    while (first < added &&
           (first->is_alias || !pg_events_are_aliases(first->event, added->event))) {
        first++;
    }
    first->is_wanted |= pg_name_matches(added->event->name, pattern) ||
                        pg_name_matches(pg_without_prefix(added->event->name), pattern);
    if (first == added) {
        return;
    }
    added->is_alias = true;
    if (merit(added->event) > merit(first->event)) {
        const pg_event *better = added->event;
        added->event = first->event;
        first->event = better;
    }
    while (first->next_alias) {
        first = first->next_alias;
    }
    first->next_alias = added;
}

/* Gives false when out of memory. */
static bool try_all(entry *entries, size_t count, bool all, const char *call) {
    bool tracepoints_count = false;
    for (entry *each = entries; each < entries + count; each++) {
        const pg_event *event = each->event;
        /* Closing one takes the kernel tens of milliseconds, and there are thousands. */
        bool is_tracepoint =
            event->is_encoded && event->encoding.request.type == PERF_TYPE_TRACEPOINT;
        papigen_error why;
        if (!each->is_wanted || (is_tracepoint && tracepoints_count)) {
            continue;
        }
        if (pg_event_try(event, call, all ? &why : NULL) == PAPI_OK) {
            tracepoints_count |= is_tracepoint;
        } else if ((each->is_wanted = all) && !(each->reason = strdup(why.cause))) {
            return false;
        }
    }
    return true;
}

static void describe(const pg_event *event, pg_text *description, pg_text *unit) {
    papigen_event_info *info = pg_event_info(event);
    pg_add_unit(unit, event);
    const char *rest = pg_describe_generic(event, description) || !info ? "" : info->long_descr;
    for (size_t length; *(rest += strspn(rest, " \t\r\n")); rest += length) {
        length = strcspn(rest, " \t\r\n");
        pg_text_printf(description, "%s%.*s", description->size ? " " : "", (int)length, rest);
    }
    if (event->simulated && info) {
        pg_text_printf(description, ", %s", info->note);
    }
    if (event->only_kind) {
        pg_text_printf(description, " (only on the %s cores)", event->only_kind->name);
    }
    papigen_free(info);
}

static void add_member(pg_text *out, const char *before, const char *text) {
    pg_text_add(out, before);
    pg_text_json(out, text);
}

static void add_object(pg_text *out, const entry *row, const char *description, const char *unit) {
    add_member(out, out->size ? ",\n  {\"name\": " : "[\n  {\"name\": ", row->event->name);
    pg_text_add(out, ", \"aliases\": [");
    for (const entry *alias = row->next_alias; alias; alias = alias->next_alias) {
        add_member(out, alias == row->next_alias ? "" : ", ", alias->event->name);
    }
    add_member(out, "], \"unit\": ", unit);
    add_member(out, ", \"kind\": ", pg_kind_name(row->event->kind));
    add_member(out, ", \"description\": ", description);
    add_member(out, ", \"component\": ", pg_component(row->event->component)->name);
    pg_text_printf(out, ", \"is_preset\": %s, \"counts_here\": %s",
                   IS_PRESET(row->event->code) ? "true" : "false", row->reason ? "false" : "true");
    add_member(out, ", \"reason\": ", row->reason ? row->reason : "");
    pg_text_add(out, "}");
}

static void add_column(pg_text *out, const char *text, size_t width) {
    pg_text_printable(out, text);
    pg_text_printf(out, "%*s  ", strlen(text) < width ? (int)(width - strlen(text)) : 0, "");
}

static void add_line(pg_text *out, const entry *row, const char *description, const char *unit,
                     size_t width) {
    add_column(out, row->event->name, width);
    add_column(out, unit, strlen("cycles"));
    pg_text_printable(out, description);
    for (const entry *alias = row->next_alias; alias; alias = alias->next_alias) {
        pg_text_add(out, alias == row->next_alias ? " (also " : ", ");
        pg_text_printable(out, alias->event->name);
    }
    pg_text_add(out, row->next_alias ? ")" : "");
    if (row->reason) {
        pg_text_add(out, " [does not count here: ");
        pg_text_printable(out, row->reason);
        pg_text_add(out, "]");
    }
    pg_text_add(out, "\n");
}

static void add_rows(pg_text *out, const entry *entries, size_t count, bool as_json) {
    size_t width = 0;
    for (const entry *row = entries; row < entries + count; row++) {
        size_t length = row->is_wanted ? strnlen(row->event->name, WIDEST_COLUMN) : 0;
        width = length > width ? length : width;
    }
    for (const entry *row = entries; row < entries + count; row++) {
        if (!row->is_wanted) {
            continue;
        }
        pg_text description = {0}, unit = {0};
        describe(row->event, &description, &unit);
        if (as_json) {
            add_object(out, row, pg_text_string(&description), pg_text_string(&unit));
        } else {
            add_line(out, row, pg_text_string(&description), pg_text_string(&unit), width);
        }
        out->failed |= description.failed || unit.failed;
        pg_text_free(&description);
        pg_text_free(&unit);
    }
    pg_text_add(out, !as_json ? "" : out->size ? "\n]\n" : "[]\n");
}

static void explain_nothing(pg_text *remark, const char *pattern, bool all) {
    pg_text_add(remark, all ? "PAPI knows no event" : "No event");
    if (*pattern) {
        pg_text_add(remark, " that matches '");
        pg_text_printable(remark, pattern);
        pg_text_add(remark, "'");
    }
    pg_text_add(remark,
                all ? ".\n" : " counts here. Add --all to see why, or run the doctor command.\n");
}

static int list(const char *pattern, bool all, bool as_json, char **text, char **remark,
                const char *call, papigen_error *error) {
    pg_event_list events = {0};
    list_with_masks(&events);
    entry *entries = events.is_incomplete ? NULL : calloc(events.count + 1, sizeof *entries);
    size_t count = entries ? events.count : 0;
    for (size_t i = 0; i < count; i++) {
        entries[i].event = events.events[i];
        join_alias(entries, &entries[i], pattern);
    }
    pg_text rows = {.failed = !entries || !try_all(entries, count, all, call)}, why = {0};
    add_rows(&rows, entries, count, as_json);
    if (rows.size == 0) {
        explain_nothing(&why, pattern, all);
    }
    for (size_t i = 0; i < count; i++) {
        free(entries[i].reason);
    }
    free(entries);
    free(events.events);
    int status = pg_text_result(&rows, text, call, error);
    if (status == PAPI_OK && (status = pg_text_result(&why, remark, call, error)) != PAPI_OK) {
        papigen_free(*text);
    }
    pg_text_free(&why);
    return status;
}

int papigen_events_listing(const char *pattern, bool all, bool as_json, char **text, char **remark,
                           papigen_error *error) {
    const char *call = "events";
    PG_REQUIRE(pattern);
    PG_REQUIRE(text);
    PG_REQUIRE(remark);
    PG_RETURN_ENTERED(list(pattern, all, as_json, text, remark, call, error));
}
