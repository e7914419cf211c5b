/* The saved form: a record on each line, with tabs between fields and %XX for awkward bytes. */
#define _GNU_SOURCE
#include "profile/formats.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "papigen-profile"
enum { FLAT_FORMAT = 1, FORMAT = 3, LONGEST_FIELD = 1 << 16, LONGEST_LINE = 8 * LONGEST_FIELD };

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

/* An empty field is none. */
static void put_id(pg_text *output, pg_id id) {
    pg_text_add(output, "\t");
    if (id != PG_NONE) {
        pg_text_printf(output, "%" PRIu32, id);
    }
}

static void put_calls(pg_text *output, const pg_profile *profile) {
    for (size_t i = 0; i < profile->frame_count; i++) {
        const pg_frame *frame = &profile->frames[i];
        pg_text_add(output, "frame");
        put_id(output, frame->module);
        pg_text_printf(output, "\t%" PRIu64, frame->address);
        put_field(output, frame->function);
        put_field(output, frame->file);
        pg_text_printf(output, "\t%d\t%d\t%d\n", frame->line, frame->first_line, frame->is_inlined);
    }
    for (size_t i = 0; i < profile->call_count; i++) {
        const pg_call *call = &profile->calls[i];
        pg_text_add(output, "call");
        put_id(output, call->series);
        put_id(output, call->caller);
        put_id(output, call->frame);
        pg_text_printf(output, "\t%" PRId64 "\n", call->samples);
    }
}

void pg_profile_to_saved(const pg_profile *profile, pg_text *output) {
    pg_text_printf(output, MAGIC "\t%d\n", FORMAT);
    for (size_t i = 0; i < profile->recordings.count; i += PG_RECORDING_FIELDS) {
        pg_text_add(output, "recording");
        for (size_t field = 0; field < PG_RECORDING_FIELDS; field++) {
            put_field(output, profile->recordings.items[i + field]);
        }
        pg_text_add(output, "\n");
    }
    for (pg_id i = 0; i < profile->series_count; i++) {
        pg_text_add(output, "event");
        put_field(output, profile->series[i].event);
        /* The last field is 0 because unattributed samples have a call of their own. */
        pg_text_printf(output, "\t%" PRId64 "\t0\n", profile->series[i].period);
    }
    for (size_t i = 0; i < profile->module_count; i++) {
        const pg_module *module = &profile->modules[i];
        pg_text_add(output, "module");
        put_field(output, module->path);
        put_field(output, module->build_id);
        pg_text_printf(output, "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\n", module->start,
                       module->size, module->file_offset);
    }
    put_calls(output, profile);
    for (size_t i = 0; i < profile->gap_count; i++) {
        const pg_gap *gap = &profile->gaps[i];
        pg_text_add(output, "gap");
        put_id(output, gap->series);
        put_field(output, gap->cause);
        pg_text_printf(output, "\t%" PRId64 "\t%" PRId64 "\n", gap->missing_ns, gap->whole_ns);
    }
    for (size_t i = 0; i < profile->warnings.count; i++) {
        pg_text_add(output, "warning");
        put_field(output, profile->warnings.items[i]);
        pg_text_add(output, "\n");
    }
    pg_text_add(output, "end\n");
}

/* The profile's IDs of the records of one kind, in the file's order. */
typedef struct id_list {
    pg_id *ids;
    size_t count;
} id_list;

typedef struct reader {
    pg_profile *profile;
    int64_t format;
    id_list frames, calls;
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

/* The number of one of `count` earlier records. */
static pg_id take_id(reader *from, size_t count) {
    return (pg_id)take_number(from, 0, (int64_t)count - 1);
}

static pg_id take_id_or_none(reader *from, size_t count) {
    if (from->rest && from->rest[0] == '\t') {
        from->rest++;
        return PG_NONE;
    }
    return take_id(from, count);
}

static void take_names(reader *from, pg_frame *frame) {
    frame->function = take_text(from);
    frame->file = take_text(from);
    frame->line = (int)take_number(from, 0, INT_MAX);
}

static void remember(reader *from, id_list *list, pg_id id) {
    pg_id *grown = pg_grow(list->ids, list->count, sizeof *grown);
    from->profile->has_failed |= !grown;
    if (grown) {
        list->ids = grown;
        grown[list->count++] = id;
    }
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
    pg_id series = 0, expected = (pg_id)from->profile->series_count;
    int status = pg_profile_series(from->profile, event, period, &series, from->call, from->error);
    from->is_damaged |= series != expected;
    if (status == PAPI_OK) {
        pg_profile_add_label(from->profile, series, NULL, unattributed);
    }
    return status;
}

static void read_module(reader *from) {
    pg_module module = {.path = take_text(from)};
    int length = snprintf(module.build_id, sizeof module.build_id, "%s", take_text(from));
    module.start = (uint64_t)take_number(from, 0, INT64_MAX);
    module.size = (uint64_t)take_number(from, 0, INT64_MAX);
    module.file_offset = (uint64_t)take_number(from, 0, INT64_MAX);
    from->is_damaged |= !module.path[0] || length >= PG_BUILD_ID_SIZE;
    if (is_whole(from)) {
        size_t expected = from->profile->module_count;
        from->is_damaged |= pg_profile_module(from->profile, &module) < expected;
    }
}

static void read_sample(reader *from) {
    pg_profile *profile = from->profile;
    pg_id series = take_id(from, profile->series_count);
    pg_frame frame = {.module = take_id(from, profile->module_count)};
    frame.address = (uint64_t)take_number(from, 0, INT64_MAX);
    int64_t samples = take_number(from, 1, INT64_MAX);
    take_names(from, &frame);
    if (is_whole(from)) {
        pg_id call = pg_profile_call(profile, series, PG_NONE, pg_profile_frame(profile, frame));
        pg_profile_count(profile, call, samples);
    }
}

static void read_frame(reader *from) {
    pg_frame frame = {.module = take_id_or_none(from, from->profile->module_count)};
    frame.address = (uint64_t)take_number(from, 0, INT64_MAX);
    take_names(from, &frame);
    frame.first_line = (int)take_number(from, 0, INT_MAX);
    frame.is_inlined = take_number(from, 0, 1);
    if (is_whole(from)) {
        remember(from, &from->frames, pg_profile_frame(from->profile, frame));
    }
}

static void read_call(reader *from) {
    pg_profile *profile = from->profile;
    pg_id series = take_id(from, profile->series_count);
    pg_id caller = take_id_or_none(from, from->calls.count);
    pg_id frame = take_id(from, from->frames.count);
    int64_t samples = take_number(from, 0, INT64_MAX);
    if (is_whole(from) && caller != PG_NONE) {
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): take_id has checked the number */
        caller = from->calls.ids[caller];
        from->is_damaged |=
            profile->calls[caller].series != series || profile->calls[caller].depth == PG_DEEPEST;
    }
    if (is_whole(from)) {
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): likewise */
        pg_id call = pg_profile_call(profile, series, caller, from->frames.ids[frame]);
        pg_profile_count(profile, call, samples);
        remember(from, &from->calls, call);
    }
}

static void read_gap(reader *from) {
    pg_gap gap = {.series = take_id(from, from->profile->series_count)};
    gap.cause = take_text(from);
    gap.missing_ns = take_number(from, 0, INT64_MAX);
    gap.whole_ns = take_number(from, gap.missing_ns, INT64_MAX);
    if (is_whole(from)) {
        pg_profile_add_gap(from->profile, gap);
    }
}

/* A damaged line sets is_damaged. The status is for other failures. */
static int read_record(reader *from) {
    const char *kind = take_text(from);
    int status = PAPI_OK;
    if (from->has_ended) {
        from->is_damaged |= kind[0] != '\0'; /* editors add blank lines */
    } else if (strcmp(kind, "event") == 0) {
        status = read_event(from);
    } else if (strcmp(kind, "module") == 0) {
        read_module(from);
    } else if (strcmp(kind, "sample") == 0) {
        read_sample(from);
    } else if (strcmp(kind, "frame") == 0 && from->format > FLAT_FORMAT) {
        read_frame(from);
    } else if (strcmp(kind, "call") == 0 && from->format > FLAT_FORMAT) {
        read_call(from);
    } else if (strcmp(kind, "gap") == 0) {
        read_gap(from);
    } else if (strcmp(kind, "recording") == 0) {
        for (size_t i = 0; i < PG_RECORDING_FIELDS; i++) {
            from->profile->has_failed |= !pg_texts_add(&from->profile->recordings, take_text(from));
        }
    } else if (strcmp(kind, "warning") == 0) {
        pg_profile_warn(from->profile, "%s", take_text(from));
    } else {
        from->has_ended = strcmp(kind, "end") == 0;
        from->is_damaged |= !from->has_ended && kind[0] != '\0';
    }
    return status ? status : pg_profile_check(from->profile, from->call, from->error);
}

/* Gives false at the end of the file. A line that is cut short or holds a NUL is damaged. */
static bool next_line(reader *from, FILE *file, char *line) {
    if (!fgets(line, LONGEST_LINE, file)) {
        return false;
    }
    char *end = strchr(line, '\n');
    if (end) {
        end[end > line && end[-1] == '\r' ? -1 : 0] = '\0';
    } else {
        from->is_damaged |= !feof(file) || strcmp(line, "end") != 0;
    }
    bool has_byte_order_mark = !from->format && strncmp(line, "\xef\xbb\xbf", 3) == 0;
    from->rest = has_byte_order_mark ? line + 3 : line;
    return true;
}

static int read_file(reader *from, FILE *file, char *line, const char *path) {
    const char *cure = "Give a file that a profiler's save call wrote.";
    bool has_magic = next_line(from, file, line) && strcmp(take_text(from), MAGIC) == 0;
    from->format = has_magic ? take_number(from, 1, INT_MAX) : 0;
    if (!has_magic || from->is_damaged) {
        return pg_fail(from->error, PAPI_EINVAL, from->call, cure, "%s is not a saved profile",
                       path);
    }
    if (from->format > FORMAT) {
        return pg_fail(from->error, PAPI_ENOSUPP, from->call, "Upgrade papigen.",
                       "%s has format %" PRId64 ", and this papigen reads up to format %d", path,
                       from->format, FORMAT);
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
    free(from.frames.ids);
    free(from.calls.ids);
    return status;
}
