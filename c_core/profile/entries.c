/* Groups by text, so that two builds of one library add up under the same names. */
#include "profile/entries.h"

#include <stdlib.h>
#include <string.h>

static int compare_places(const void *left, const void *right) {
    const papigen_profile_entry *a = left, *b = right;
    int order = strcmp(a->module, b->module);
    order = order ? order : strcmp(a->function, b->function);
    order = order ? order : strcmp(a->file, b->file);
    return order ? order : PG_COMPARE(a->line, b->line);
}

static int compare_samples(const void *left, const void *right) {
    const papigen_profile_entry *a = left, *b = right;
    return a->samples != b->samples ? PG_COMPARE(b->samples, a->samples) : compare_places(a, b);
}

/* Gives the number of entries, whose text still belongs to the profile. */
static size_t list_buckets(const pg_profile *profile, size_t series, pg_detail detail,
                           papigen_profile_entry *entries) {
    size_t count = 0;
    for (size_t i = 0; i < profile->bucket_count; i++) {
        const pg_bucket *bucket = &profile->buckets[i];
        if (bucket->series == series) {
            entries[count++] = (papigen_profile_entry){
                .module = profile->modules[bucket->module].path,
                .function = detail >= PG_BY_FUNCTION ? pg_or_empty(bucket->function) : "",
                .file = detail >= PG_BY_LINE ? pg_or_empty(bucket->file) : "",
                .line = detail >= PG_BY_LINE ? bucket->line : 0,
                .samples = bucket->samples,
            };
        }
    }
    int64_t unattributed = profile->series[series].unattributed;
    if (unattributed > 0) {
        entries[count++] = (papigen_profile_entry){
            .module = "", .function = "", .file = "", .samples = unattributed};
    }
    return count;
}

static size_t add_up(papigen_profile_entry *entries, size_t count) {
    qsort(entries, count, sizeof *entries, compare_places);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (kept > 0 && compare_places(&entries[kept - 1], &entries[i]) == 0) {
            entries[kept - 1].samples += entries[i].samples;
        } else {
            entries[kept++] = entries[i];
        }
    }
    qsort(entries, kept, sizeof *entries, compare_samples);
    return kept;
}

int pg_profile_entries(const pg_profile *profile, pg_detail detail, papigen_profile_entry **entries,
                       size_t *count, const char *call, papigen_error *error) {
    papigen_profile_entry *all =
        pg_result_new(profile->bucket_count + profile->series_count, sizeof *all);
    if (!all) {
        return pg_fail_memory(error, call);
    }
    papigen_profile_entry *entry = all;
    for (size_t i = 0; i < profile->series_count; i++) {
        const pg_series *series = &profile->series[i];
        const char *event = pg_result_text(all, series->event, SIZE_MAX);
        size_t added = add_up(entry, list_buckets(profile, i, detail, entry));
        for (; added > 0; added--, entry++) {
            entry->event = event;
            entry->period = series->period;
            entry->share = (double)entry->samples / (double)series->samples;
            entry->module = pg_result_text(all, entry->module, SIZE_MAX);
            entry->function = pg_result_text(all, entry->function, SIZE_MAX);
            entry->file = pg_result_text(all, entry->file, SIZE_MAX);
        }
    }
    size_t total = (size_t)(entry - all);
    int status = pg_result_check(all, call, error);
    if (status == PAPI_OK) {
        *entries = all;
        *count = total;
    }
    return status;
}
