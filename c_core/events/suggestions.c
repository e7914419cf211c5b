#define _GNU_SOURCE
#include "events/suggestions.h"

#include "events/enumeration.h"
#include "events/spelling.h"
#include "events/user_events.h"
#include "libpapi/catalogue.h"
#include "libpapi/components.h"
#include "libpapi/sde.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SHOWN = 3, COMPARED = 96, FAR = 1000 };

typedef struct suggestion {
    char name[COMPARED];
    size_t distance;
} suggestion;

/* Prefixes, qualifiers, case and the choice between - and _ do not count as differences. */
static size_t essence(const char *name, char letters[COMPARED]) {
    name = pg_without_prefix(name);
    if (strncasecmp(name, "PAPI_", strlen("PAPI_")) == 0) {
        name += strlen("PAPI_");
    }
    size_t length = 0;
    for (; length < COMPARED - 1 && name[length] && name[length] != ':'; length++) {
        letters[length] = (char)(name[length] == '-' ? '_' : name[length]) | 0x20;
    }
    letters[length] = '\0';
    return length;
}

static size_t least(size_t first, size_t second) {
    return first < second ? first : second;
}

/* The edit distance, with a swap of neighbours as one edit. */
static size_t distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    size_t rows[3][COMPARED] = {{0}};
    for (size_t i = 0; i <= a_length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                row[j] = i + j;
                continue;
            }
            row[j] = least(least(above[j], row[j - 1]) + 1, above[j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
                row[j] = least(row[j], rows[(i + 1) % 3][j - 2] + 1);
            }
        }
    }
    return rows[a_length % 3][b_length];
}

static void consider(suggestion nearest[SHOWN], const char *typed, const char *real) {
    char wanted[COMPARED];
    char offered[COMPARED];
    size_t wanted_length = essence(typed, wanted);
    size_t apart = distance(wanted, wanted_length, offered, essence(real, offered));
    size_t furthest = 1 + wanted_length / 3;
    if (apart > furthest && !(wanted_length >= 4 && strstr(offered, wanted))) {
        return;
    }
    for (size_t i = 0; i < SHOWN; i++) {
        if (apart < nearest[i].distance) {
            memmove(&nearest[i + 1], &nearest[i], (SHOWN - 1 - i) * sizeof *nearest);
            snprintf(nearest[i].name, sizeof nearest[i].name, "%s", real);
            nearest[i].distance = apart;
            return;
        }
    }
}

/* Listing a sleeping component's events would have it load its drivers. */
static void consider_all(suggestion nearest[SHOWN], const char *name) {
    size_t count = 0;
    const pg_preset *presets = pg_catalogue_presets(&count);
    for (size_t i = 0; i < count; i++) {
        consider(nearest, name, presets[i].name);
    }
    pg_event_list others = {0};
    pg_list_user_events(&others);
    for (int index = 0; pg_component(index); index++) {
        if (pg_component(index)->is_on && !pg_component(index)->is_asleep) {
            pg_list_natives(&others, index);
        }
    }
    for (size_t i = 0; i < others.count; i++) {
        consider(nearest, name, others.events[i]->name);
    }
    free(others.events);
}

int pg_fail_unknown_event(const char *name, const char *call, papigen_error *error) {
    if (!error || pg_user_events_explain(name, call, error) != PAPI_OK) {
        return PAPI_ENOEVNT;
    }
    suggestion nearest[SHOWN] = {{"", FAR}, {"", FAR}, {"", FAR}};
    consider_all(nearest, name);
    char cure[sizeof error->cure] = "The events listing shows what counts here.";
    if (pg_has_prefix(name, PG_SDE_PREFIX) && !pg_has_prefix(nearest[0].name, PG_SDE_PREFIX)) {
        snprintf(cure, sizeof cure, "Publish it first, in the process that counts it.");
    } else if (nearest[0].name[0]) {
        snprintf(cure, sizeof cure, "Did you mean %s%s%s%s%s?", nearest[0].name,
                 nearest[1].name[0] ? " or " : "", nearest[1].name,
                 nearest[2].name[0] ? " or " : "", nearest[2].name);
    }
    return pg_fail_event(error, PAPI_ENOEVNT, call, name, cure, "no event has that name");
}
