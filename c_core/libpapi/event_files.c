#define _GNU_SOURCE
#include "libpapi/event_files.h"

#include "libpapi/environment.h"
#include "libpapi/generated/shim.h"

#include <stdlib.h>
#include <string.h>

static char *user_path;
static pg_event_table user_table;

/* At most how many native events a term may stand for, as far as it matters below. */
static size_t weigh(const char *term, const size_t *weights, size_t earlier) {
    while (earlier-- > 0) {
        if (strcasecmp(user_table.definitions[earlier].name, term) == 0) {
            return weights[earlier];
        }
    }
    if (strncasecmp(term, "PAPI_", strlen("PAPI_")) != 0) {
        return 1;
    }
    return strcasestr(term, "P_") || strcasestr(term, "_VEC_") || strcasestr(term, "_F") ? 6 : 3;
}

/* libpapi checks none of its arrays as it puts one definition into another. */
static bool can_libpapi_read_user_table(int version) {
    enum { MOST_DEFINITIONS = 1000, LONGEST_FORMULA = 200 };
    if (version >= PAPI_VERSION_NUMBER(7, 2, 0, 0) || user_table.defect ||
        user_table.count > MOST_DEFINITIONS) {
        return false;
    }
    size_t weights[MOST_DEFINITIONS] = {0};
    for (size_t i = 0; i < user_table.count; i++) {
        const pg_definition *each = &user_table.definitions[i];
        for (size_t term = 0; term < each->term_count; term++) {
            weights[i] += weigh(each->terms[term], weights, i);
        }
        size_t length = each->postfix ? strlen(each->postfix) : 0;
        if (each->defect || weights[i] > PG_MAX_DEFINED_TERMS || length > LONGEST_FORMULA) {
            return false;
        }
    }
    return true;
}

/* Presets are libpapi's to define, so there is no doing without its reading this one. */
static int check_presets(const char *path, const char *call, papigen_error *error) {
    static const char cure[] = "Mend the file, or unset PAPI_CSV_EVENT_FILE.";
    pg_event_table table;
    pg_event_table_read(path, &table);
    int status = table.defect ? pg_fail(error, PAPI_EINVAL, call, cure,
                                        "PAPI_CSV_EVENT_FILE is %.300s, and %s", path, table.defect)
                              : PAPI_OK;
    for (size_t i = 0; i < table.count && status == PAPI_OK; i++) {
        const pg_definition *each = &table.definitions[i];
        /* libpapi takes no harm from these two, and PAPI's own table has the second. */
        if (each->defect && each->name[0] && !each->has_more_terms) {
            status = pg_fail(error, PAPI_EINVAL, call, cure,
                             "line %zu of %.300s (PAPI_CSV_EVENT_FILE) is faulty: %s", each->line,
                             path, each->defect);
        }
    }
    pg_event_table_free(&table);
    return status;
}

int pg_event_files_prepare(int version, const char *call, papigen_error *error) {
    bool is_too_late = pg_papi.PAPI_is_initialized() != PAPI_NOT_INITED;
    const char *presets = getenv("PAPI_CSV_EVENT_FILE");
    int status = presets && presets[0] && !is_too_late ? check_presets(presets, call, error) : 0;
    const char *path = getenv("PAPI_USER_EVENTS_FILE");
    pg_event_table_free(&user_table);
    free(user_path);
    user_path = NULL;
    if (status != PAPI_OK || !path) {
        return status;
    }
    if (path[0]) {
        if (!(user_path = strdup(path))) {
            return pg_fail_memory(error, call);
        }
        pg_event_table_read(path, &user_table);
    }
    /* Its own regions, and a host program's own calls, know only what libpapi has read. */
    bool is_shown = is_too_late || (user_path && can_libpapi_read_user_table(version));
    return pg_environment_override(PG_PAPI_USER_EVENTS_FILE, is_shown ? path : NULL, call, error);
}

const char *pg_user_events_path(void) {
    return user_path;
}

const pg_event_table *pg_user_events_table(void) {
    return &user_table;
}
