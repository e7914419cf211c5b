/* A profile: the samples that have been collected, apart from how they were taken. */
#ifndef PG_PROFILE_PROFILE_H
#define PG_PROFILE_PROFILE_H

#include "base/result.h"

/* Two hexadecimal digits a byte. Linkers write at most 32 bytes unless told otherwise. */
enum { PG_BUILD_ID_SIZE = 129 };

/* One event's samples. */
typedef struct pg_series {
    char *event;
    int64_t period;
    int64_t samples; /* all of them, the unattributed too */
    int64_t unattributed;
} pg_series;

/* One stretch of code of an executable or a library. Addresses are as its file has them, so they
 * are the same in every run. */
typedef struct pg_module {
    char *path;
    char build_id[PG_BUILD_ID_SIZE];
    uint64_t start, size, file_offset;
    uint64_t bias; /* what this process adds to those addresses */
} pg_module;

/* The samples of one event in one bucket. A name that is not known is NULL. */
typedef struct pg_bucket {
    size_t series, module;
    uint64_t address;
    int64_t samples;
    bool is_stored; /* read from a file, so that its names are final */
    char *function, *file;
    int line;
} pg_bucket;

/* Zero is an empty profile. It owns all of its text. */
typedef struct pg_profile {
    pg_series *series;
    pg_module *modules;
    pg_bucket *buckets;
    char **warnings;
    size_t series_count, module_count, bucket_count, warning_count;
} pg_profile;

/* Makes room for one more element in an array that only this function has ever grown. Gives the
 * array, or NULL when out of memory, and the old one is then still good. */
void *pg_profile_grow(void *array, size_t count, size_t size);

/* These copy what they are given. The first two find an entry, or else add it. */
int pg_profile_series(pg_profile *profile, const char *event, int64_t period, size_t *index,
                      const char *call, papigen_error *error);
int pg_profile_module(pg_profile *profile, const pg_module *module, size_t *index, const char *call,
                      papigen_error *error);
int pg_profile_add(pg_profile *profile, const pg_bucket *bucket, const char *call,
                   papigen_error *error);
int pg_profile_add_unattributed(pg_profile *profile, size_t series, int64_t samples,
                                const char *call, papigen_error *error);
/* Adds a warning, unless it is there already or memory has run out. */
void pg_profile_warn(pg_profile *profile, const char *format, ...) PG_PRINTF(2);

/* Adds all of `from`, or changes nothing. The buckets end up sorted by module and address. */
int pg_profile_merge(pg_profile *profile, const pg_profile *from, const char *call,
                     papigen_error *error);
void pg_profile_free(pg_profile *profile);

/* Whether two modules are the same code, wherever each was loaded. */
bool pg_module_equals(const pg_module *a, const pg_module *b);
/* The last part of its path. */
const char *pg_module_name(const char *path);

static inline const char *pg_or_empty(const char *text) {
    return text ? text : "";
}

#define PG_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#endif
