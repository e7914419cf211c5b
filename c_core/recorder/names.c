/* The names of regions: their limits, and the errors that quote them. */
#define _GNU_SOURCE
#include "recorder/recorder.h"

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
                       "\"%s\" would nest regions more than %d deep", pg_show(name).text,
                       PG_MAX_REGION_DEPTH);
    }
    if (track->regions.count == PG_MAX_REGIONS) {
        return pg_fail(error, PAPI_ECOUNT, call, "Keep counters and other data out of the names.",
                       "\"%s\" would give this thread more than %d distinct regions",
                       pg_show(name).text, PG_MAX_REGIONS);
    }
    size_t figures = pg_tally_figures(track->recorder);
    size_t size = sizeof(pg_tally) + figures * sizeof(pg_figure);
    *tally = (pg_tally *)pg_tree_add(&track->regions, parent, name, size);
    return *tally ? 0 : pg_fail_memory(error, call);
}

int pg_track_place(pg_track *track, pg_region *open, const pg_place *place, pg_tally **tally,
                   const char *call, papigen_error *error) {
    for (size_t i = 0; i <= place->depth; i++) {
        if (!(i == place->depth ? place->name : place->under ? place->under[i] : NULL)) {
            return pg_fail_null(error, call, i == place->depth ? "name" : "parent");
        }
    }
    size_t depth = open->depth == 0 ? place->depth : 0;
    for (size_t i = 0; i < depth; i++) {
        int status = pg_track_region(track, open, place->under[i], tally, call, error);
        if (!*tally) {
            return status;
        }
        open = &(*tally)->region;
    }
    return pg_track_region(track, open, place->name, tally, call, error);
}

int pg_fail_mismatch(const char *name, const char *innermost, const char *call,
                     papigen_error *error) {
    if (!innermost) {
        return pg_fail(error, PAPI_ENOTRUN, call, "End a region once, on the thread that began it.",
                       "\"%s\" cannot end, because no region is open on this thread",
                       pg_show(name).text);
    }
    return pg_fail(error, PAPI_EINVAL, call, "End regions from the innermost outwards.",
                   "\"%s\" cannot end, because the innermost open region is \"%s\"",
                   pg_show(name).text, pg_show(innermost).text);
}
