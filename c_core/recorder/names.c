/* The names of regions: their limits, and the errors that quote them. */
#define _GNU_SOURCE
#include "recorder/recorder.h"

/* A name as an error shows it. */
typedef struct shown_name {
    char text[200];
} shown_name;

static shown_name show(const char *name) {
    pg_text printable = {0};
    pg_text_printable(&printable, name);
    const char *whole = pg_text_string(&printable);
    shown_name shown = {{0}};
    size_t length = strnlen(whole, sizeof shown.text - 1);
    while (length > 0 && (whole[length] & 0xc0) == 0x80) {
        length--; /* to the start of a character */
    }
    memcpy(shown.text, whole, length);
    pg_text_free(&printable);
    return shown;
}

int pg_track_region(pg_track *track, pg_region *parent, const char *name, pg_tally **tally,
                    const char *call, papigen_error *error) {
    bool is_repeat = parent->depth > 0 && strcmp(parent->name, name) == 0;
    if ((*tally = (pg_tally *)(is_repeat ? parent : pg_tree_find(&track->regions, parent, name)))) {
        return 0;
    }
    size_t length = strnlen(name, PG_MAX_REGION_NAME);
    if (length == 0 || length == PG_MAX_REGION_NAME) {
        return pg_fail(error, PAPI_EINVAL, call, "Choose another name.",
                       "a region's name must have 1 to %d bytes", PG_MAX_REGION_NAME - 1);
    }
    if (parent->depth == PG_MAX_REGION_DEPTH) {
        return pg_fail(error, PAPI_ECOUNT, call, "Check that every begin has its end.",
                       "\"%s\" would nest regions more than %d deep", show(name).text,
                       PG_MAX_REGION_DEPTH);
    }
    if (track->regions.count == PG_MAX_REGIONS) {
        return pg_fail(error, PAPI_ECOUNT, call, "Keep counters and other data out of the names.",
                       "\"%s\" would give this thread more than %d distinct regions",
                       show(name).text, PG_MAX_REGIONS);
    }
    size_t figures = pg_tally_figures(track->recorder);
    size_t size = sizeof(pg_tally) + figures * sizeof(pg_figure);
    *tally = (pg_tally *)pg_tree_add(&track->regions, parent, name, size);
    return *tally ? 0 : pg_fail_memory(error, call);
}

int pg_fail_mismatch(const char *name, const char *innermost, const char *call,
                     papigen_error *error) {
    if (!innermost) {
        return pg_fail(error, PAPI_ENOTRUN, call, "End a region once, on the thread that began it.",
                       "\"%s\" cannot end, because no region is open on this thread",
                       show(name).text);
    }
    return pg_fail(error, PAPI_EINVAL, call, "End regions from the innermost outwards.",
                   "\"%s\" cannot end, because the innermost open region is \"%s\"",
                   show(name).text, show(innermost).text);
}
