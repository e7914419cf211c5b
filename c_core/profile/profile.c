/* Building and merging profiles. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "profile/profile.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The capacity is the next power of two, so it need not be kept. */
void *pg_profile_grow(void *array, size_t count, size_t size) {
    bool is_full = (count & (count - 1)) == 0;
    return is_full ? realloc(array, (count ? 2 * count : 1) * size) : array;
}

int pg_profile_series(pg_profile *profile, const char *event, int64_t period, size_t *index,
                      const char *call, papigen_error *error) {
    for (*index = 0; *index < profile->series_count; ++*index) {
        const pg_series *series = &profile->series[*index];
        if (strcmp(series->event, event) != 0) {
            continue;
        }
        if (series->period == period) {
            return PAPI_OK;
        }
        return pg_fail(error, PAPI_ECNFLCT, call, "Use the same period in every run.",
                       "samples of %s at the periods %" PRId64 " and %" PRId64 " cannot be added",
                       event, series->period, period);
    }
    pg_series *grown = pg_profile_grow(profile->series, profile->series_count, sizeof *grown);
    profile->series = grown ? grown : profile->series;
    char *name = grown ? strdup(event) : NULL;
    if (!name) {
        pg_fail_memory(error, call);
        return PAPI_ENOMEM;
    }
    grown[profile->series_count++] = (pg_series){.event = name, .period = period};
    return PAPI_OK;
}

bool pg_module_equals(const pg_module *a, const pg_module *b) {
    return a->start == b->start && a->size == b->size && strcmp(a->build_id, b->build_id) == 0 &&
           strcmp(a->path, b->path) == 0;
}

const char *pg_module_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

int pg_profile_module(pg_profile *profile, const pg_module *module, size_t *index, const char *call,
                      papigen_error *error) {
    for (*index = 0; *index < profile->module_count; ++*index) {
        pg_module *known = &profile->modules[*index];
        if (pg_module_equals(known, module)) {
            known->bias = module->bias ? module->bias : known->bias; /* a stored one has none */
            return PAPI_OK;
        }
    }
    pg_module *grown = pg_profile_grow(profile->modules, profile->module_count, sizeof *grown);
    if (!grown) {
        return pg_fail_memory(error, call);
    }
    profile->modules = grown;
    grown[*index] = *module;
    grown[*index].path = strdup(module->path);
    if (!grown[*index].path) {
        return pg_fail_memory(error, call);
    }
    profile->module_count++;
    return PAPI_OK;
}

/* Keeps samples times period within int64, so that no sum of a part of them can overflow. */
static int count_samples(pg_series *series, int64_t samples, const char *call,
                         papigen_error *error) {
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): every bucket has a series */
    if (samples > INT64_MAX / series->period - series->samples) {
        return pg_fail(error, PAPI_EINVAL, call, "Merge fewer profiles.",
                       "the count of %s would exceed 63 bits", series->event);
    }
    series->samples += samples;
    return PAPI_OK;
}

int pg_profile_add_unattributed(pg_profile *profile, size_t series, int64_t samples,
                                const char *call, papigen_error *error) {
    int status = count_samples(&profile->series[series], samples, call, error);
    if (status == PAPI_OK) {
        profile->series[series].unattributed += samples;
    }
    return status;
}

static bool copy_name(char **name) {
    bool is_known = *name && **name;
    *name = is_known ? strdup(*name) : NULL;
    return !is_known || *name;
}

static void free_names(pg_bucket *bucket) {
    free(bucket->function);
    free(bucket->file);
}

int pg_profile_add(pg_profile *profile, const pg_bucket *bucket, const char *call,
                   papigen_error *error) {
    pg_bucket *grown = pg_profile_grow(profile->buckets, profile->bucket_count, sizeof *grown);
    if (!grown) {
        return pg_fail_memory(error, call);
    }
    profile->buckets = grown;
    pg_bucket *copy = &grown[profile->bucket_count];
    *copy = *bucket;
    bool has_function = copy_name(&copy->function);
    bool has_file = copy_name(&copy->file);
    int status = has_function && has_file
                     ? count_samples(&profile->series[copy->series], copy->samples, call, error)
                     : pg_fail_memory(error, call);
    if (status != PAPI_OK) {
        free_names(copy);
        return status;
    }
    profile->bucket_count++;
    return PAPI_OK;
}

void pg_profile_warn(pg_profile *profile, const char *format, ...) {
    char *warning = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&warning, format, arguments);
    va_end(arguments);
    if (length < 0) {
        return;
    }
    for (size_t i = 0; i < profile->warning_count; i++) {
        if (strcmp(profile->warnings[i], warning) == 0) {
            free(warning);
            return;
        }
    }
    char **grown = pg_profile_grow(profile->warnings, profile->warning_count, sizeof *grown);
    if (!grown) {
        free(warning);
        return;
    }
    profile->warnings = grown;
    grown[profile->warning_count++] = warning;
}

static int compare_buckets(const void *left, const void *right) {
    const pg_bucket *a = left, *b = right;
    int order = PG_COMPARE(a->module, b->module);
    order = order ? order : PG_COMPARE(a->is_stored, b->is_stored);
    order = order ? order : PG_COMPARE(a->address, b->address);
    order = order ? order : PG_COMPARE(a->series, b->series);
    order = order ? order : PG_COMPARE(a->line, b->line);
    order = order ? order : strcmp(pg_or_empty(a->function), pg_or_empty(b->function));
    return order ? order : strcmp(pg_or_empty(a->file), pg_or_empty(b->file));
}

/* Joins equal buckets, so that memory grows with the code that ran, and not with time. */
static void compact(pg_profile *profile) {
    if (profile->bucket_count == 0) {
        return;
    }
    pg_bucket *buckets = profile->buckets;
    qsort(buckets, profile->bucket_count, sizeof *buckets, compare_buckets);
    size_t last = 0;
    for (size_t i = 1; i < profile->bucket_count; i++) {
        if (compare_buckets(&buckets[last], &buckets[i]) == 0) {
            buckets[last].samples += buckets[i].samples;
            free_names(&buckets[i]);
        } else {
            buckets[++last] = buckets[i];
        }
    }
    profile->bucket_count = last + 1;
}

static int append(pg_profile *profile, const pg_profile *from, const char *call,
                  papigen_error *error) {
    size_t *series = calloc(from->series_count + from->module_count + 1, sizeof *series);
    if (!series) {
        return pg_fail_memory(error, call);
    }
    size_t *modules = series + from->series_count;
    int status = PAPI_OK;
    for (size_t i = 0; status == PAPI_OK && i < from->series_count; i++) {
        const pg_series *old = &from->series[i];
        status = pg_profile_series(profile, old->event, old->period, &series[i], call, error);
        if (status == PAPI_OK) {
            status =
                pg_profile_add_unattributed(profile, series[i], old->unattributed, call, error);
        }
    }
    for (size_t i = 0; status == PAPI_OK && i < from->module_count; i++) {
        status = pg_profile_module(profile, &from->modules[i], &modules[i], call, error);
    }
    for (size_t i = 0; status == PAPI_OK && i < from->bucket_count; i++) {
        pg_bucket bucket = from->buckets[i];
        bucket.series = series[bucket.series];
        bucket.module = modules[bucket.module];
        status = pg_profile_add(profile, &bucket, call, error);
    }
    for (size_t i = 0; i < from->warning_count; i++) {
        pg_profile_warn(profile, "%s", from->warnings[i]);
    }
    free(series);
    return status;
}

int pg_profile_merge(pg_profile *profile, const pg_profile *from, const char *call,
                     papigen_error *error) {
    pg_profile sum = {0};
    int status = append(&sum, profile, call, error);
    if (status == PAPI_OK) {
        status = append(&sum, from, call, error);
    }
    if (status != PAPI_OK) {
        pg_profile_free(&sum);
        return status;
    }
    compact(&sum);
    pg_profile_free(profile);
    *profile = sum;
    return PAPI_OK;
}

void pg_profile_free(pg_profile *profile) {
    for (size_t i = 0; i < profile->series_count; i++) {
        free(profile->series[i].event);
    }
    for (size_t i = 0; i < profile->module_count; i++) {
        free(profile->modules[i].path);
    }
    for (size_t i = 0; i < profile->bucket_count; i++) {
        free_names(&profile->buckets[i]);
    }
    for (size_t i = 0; i < profile->warning_count; i++) {
        free(profile->warnings[i]);
    }
    free(profile->series);
    free(profile->modules);
    free(profile->buckets);
    free(profile->warnings);
    *profile = (pg_profile){0};
}
