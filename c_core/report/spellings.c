/* Finds the event that a user means among a report's. */
#define _GNU_SOURCE
#include "events/names.h"
#include "libpapi/session.h"
#include "report/report.h"

#include <string.h>

static bool is_short_for(const char *name, const char *text) {
    static const char *const prefixes[] = {"perf::", "PAPI_"};
    bool is_short = false;
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++) {
        is_short |=
            pg_has_prefix(name, prefixes[i]) && strcasecmp(name + strlen(prefixes[i]), text) == 0;
    }
    return is_short;
}

static bool is_alias(const char *name, const pg_event *event) {
    const pg_event *own = NULL;
    return pg_event_find(name, &own, "", NULL) == 0 && pg_events_count_the_same(own, event);
}

size_t pg_events_find_plainly(const pg_texts *events, const char *text) {
    size_t found = pg_texts_find(events, text);
    for (size_t i = 0; i < events->count && found == events->count; i++) {
        found = is_short_for(events->items[i], text) ? i : found;
    }
    return found;
}

/* PAPI is asked last, because a report may be read where there is none. */
size_t pg_events_find(const pg_texts *events, const char *text) {
    size_t found = pg_events_find_plainly(events, text);
    if (found < events->count || events->count == 0 || pg_enter("", NULL) != 0) {
        return found;
    }
    const pg_event *event = NULL;
    if (pg_event_find(text, &event, "", NULL) == 0) {
        found = pg_texts_find(events, event->name);
        for (size_t i = 0; i < events->count && found == events->count; i++) {
            found = is_alias(events->items[i], event) ? i : found;
        }
    }
    pg_leave();
    return found;
}
