/* The saved form: a record on each line, with tabs between fields and %XX for awkward bytes. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "profile/formats.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "papigen-profile"
enum { FORMAT = 1, LONGEST_FIELD = 1 << 16, LONGEST_LINE = 8 * LONGEST_FIELD };

static void put_field(pg_text *output, const char *text) {
    pg_text_add(output, "\t");
    for (size_t i = 0; text && text[i] && i < LONGEST_FIELD; i++) {
        unsigned char byte = (unsigned char)text[i];
        if (byte < ' ' || byte > '~' || byte == '%') {
            pg_text_printf(output, "%%%02X", byte);
        } else {
            pg_text_bytes(output, &text[i], 1);
        }
    }
}

void pg_profile_to_saved(const pg_profile *profile, pg_text *output) {
    pg_text_printf(output, MAGIC "\t%d\n", FORMAT);
    for (size_t i = 0; i < profile->series_count; i++) {
        const pg_series *series = &profile->series[i];
        pg_text_add(output, "event");
        put_field(output, series->event);
        pg_text_printf(output, "\t%" PRId64 "\t%" PRId64 "\n", series->period,
                       series->unattributed);
    }
    for (size_t i = 0; i < profile->module_count; i++) {
        const pg_module *module = &profile->modules[i];
        pg_text_add(output, "module");
        put_field(output, module->path);
        put_field(output, module->build_id);
        pg_text_printf(output, "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\n", module->start,
                       module->size, module->file_offset);
    }
    for (size_t i = 0; i < profile->bucket_count; i++) {
        const pg_bucket *bucket = &profile->buckets[i];
        pg_text_printf(output, "sample\t%zu\t%zu\t%" PRIu64 "\t%" PRId64, bucket->series,
                       bucket->module, bucket->address, bucket->samples);
        put_field(output, bucket->function);
        put_field(output, bucket->file);
        pg_text_printf(output, "\t%d\n", bucket->line);
    }
    for (size_t i = 0; i < profile->warning_count; i++) {
        pg_text_add(output, "warning");
        put_field(output, profile->warnings[i]);
        pg_text_add(output, "\n");
    }
    pg_text_add(output, "end\n");
}

typedef struct reader {
    pg_profile *profile;
    char *rest; /* of the line, or NULL after its last field */
    bool is_damaged, has_ended;
    const char *call;
    papigen_error *error;
} reader;

/* Decodes the next field where it stands. */
static char *take_text(reader *from) {
    static char missing[1];
    char *field = strsep(&from->rest, "\t");
    if (!field) {
        from->is_damaged = true;
        return missing;
    }
    char *end = field;
    for (const char *next = field; *next; next++) {
        char byte = *next;
        if (byte == '%') {
            bool is_escape = isxdigit((unsigned char)next[1]) && isxdigit((unsigned char)next[2]);
            byte = (char)(is_escape ? strtol((char[]){next[1], next[2], '\0'}, NULL, 16) : 0);
            next += is_escape ? 2 : 0;
            from->is_damaged |= byte == '\0';
        }
        *end++ = byte;
    }
    *end = '\0';
    return field;
}

static int64_t take_number(reader *from, int64_t least, int64_t most) {
    const char *field = take_text(from);
    char *end = NULL;
    errno = 0;
    long long number = strtoll(field, &end, 10);
    from->is_damaged |=
        !isdigit((unsigned char)field[0]) || *end || errno || number < least || number > most;
    return number;
}

/* Whether the line had exactly the fields that were taken, all of them sound. */
static bool is_whole(reader *from) {
    from->is_damaged |= from->rest != NULL;
    return !from->is_damaged;
}

static int read_event(reader *from) {
    const char *event = take_text(from);
    int64_t period = take_number(from, 1, INT_MAX);
    int64_t unattributed = take_number(from, 0, INT64_MAX);
    if (!is_whole(from)) {
        return PAPI_OK;
    }
    size_t index = 0, expected = from->profile->series_count;
    int status = pg_profile_series(from->profile, event, period, &index, from->call, from->error);
    from->is_damaged |= index != expected;
    return status ? status
                  : pg_profile_add_unattributed(from->profile, index, unattributed, from->call,
                                                from->error);
}

static int read_module(reader *from) {
    pg_module module = {.path = take_text(from)};
    int length = snprintf(module.build_id, sizeof module.build_id, "%s", take_text(from));
    module.start = (uint64_t)take_number(from, 0, INT64_MAX);
    module.size = (uint64_t)take_number(from, 0, INT64_MAX);
    module.file_offset = (uint64_t)take_number(from, 0, INT64_MAX);
    from->is_damaged |= !module.path[0] || length >= PG_BUILD_ID_SIZE;
    if (!is_whole(from)) {
        return PAPI_OK;
    }
    size_t index = 0, expected = from->profile->module_count;
    int status = pg_profile_module(from->profile, &module, &index, from->call, from->error);
    from->is_damaged |= index != expected;
    return status;
}

static int read_sample(reader *from) {
    pg_bucket bucket = {.is_stored = true};
    bucket.series = (size_t)take_number(from, 0, (int64_t)from->profile->series_count - 1);
    bucket.module = (size_t)take_number(from, 0, (int64_t)from->profile->module_count - 1);
    bucket.address = (uint64_t)take_number(from, 0, INT64_MAX);
    bucket.samples = take_number(from, 1, INT64_MAX);
    bucket.function = take_text(from);
    bucket.file = take_text(from);
    bucket.line = (int)take_number(from, 0, INT_MAX);
    return is_whole(from) ? pg_profile_add(from->profile, &bucket, from->call, from->error)
                          : PAPI_OK;
}

/* A damaged line sets is_damaged. The status is for other failures. */
static int read_record(reader *from) {
    const char *kind = take_text(from);
    if (strcmp(kind, "event") == 0) {
        return read_event(from);
    }
    if (strcmp(kind, "module") == 0) {
        return read_module(from);
    }
    if (strcmp(kind, "sample") == 0) {
        return read_sample(from);
    }
    if (strcmp(kind, "warning") == 0) {
        pg_profile_warn(from->profile, "%s", take_text(from));
    } else {
        from->has_ended = strcmp(kind, "end") == 0;
        from->is_damaged |= !from->has_ended;
    }
    is_whole(from);
    return PAPI_OK;
}

/* Gives false at the end of the file. A line that is cut short or holds a NUL is damaged. */
static bool next_line(reader *from, FILE *file, char *line) {
    if (!fgets(line, LONGEST_LINE, file)) {
        return false;
    }
    char *end = strchr(line, '\n');
    from->is_damaged |= !end || from->has_ended;
    if (end) {
        *end = '\0';
    }
    from->rest = line;
    return true;
}

static int read_file(reader *from, FILE *file, char *line, const char *path) {
    const char *cure = "Give a file that a profiler's save call wrote.";
    bool has_magic = next_line(from, file, line) && strcmp(take_text(from), MAGIC) == 0;
    int64_t format = has_magic ? take_number(from, 1, INT_MAX) : 0;
    if (!has_magic || from->is_damaged) {
        return pg_fail(from->error, PAPI_EINVAL, from->call, cure, "%s is not a saved profile",
                       path);
    }
    if (format > FORMAT) {
        return pg_fail(from->error, PAPI_ENOSUPP, from->call, "Upgrade papigen.",
                       "%s has format %" PRId64 ", and this papigen reads format %d", path, format,
                       FORMAT);
    }
    int status = PAPI_OK;
    size_t number = 1;
    for (; status == PAPI_OK && is_whole(from) && next_line(from, file, line); number++) {
        status = read_record(from);
    }
    if (from->is_damaged) {
        return pg_fail(from->error, PAPI_EINVAL, from->call, cure, "%s is damaged at line %zu",
                       path, number);
    }
    if (status == PAPI_OK && !from->has_ended) {
        return pg_fail(from->error, PAPI_EINVAL, from->call, cure, "%s is cut short", path);
    }
    return status;
}

int pg_profile_load(pg_profile *profile, const char *path, const char *call, papigen_error *error) {
    char *line = malloc(LONGEST_LINE);
    if (!line) {
        return pg_fail_memory(error, call);
    }
    reader from = {.profile = profile, .call = call, .error = error};
    FILE *file = fopen(path, "re");
    int status = file ? read_file(&from, file, line, path) : PAPI_OK;
    if (!file || ferror(file)) {
        status = pg_fail(error, PAPI_ESYS, call, "Check the path and its permissions.",
                         "cannot read %s: %s", path, strerror(errno));
    }
    if (file) {
        fclose(file);
    }
    free(line);
    return status;
}
