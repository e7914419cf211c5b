/* Writes pprof's profile.proto. The few fields need less code than a protobuf library would. */
#include "events/spelling.h"
#include "profile/entries.h"
#include "profile/formats.h"

#include <string.h>

/* The field numbers of each message. */
enum { SAMPLE_TYPE = 1, SAMPLE, MAPPING, LOCATION, FUNCTION, STRING_TABLE };
enum { PERIOD_TYPE = 11, PERIOD, COMMENT, DEFAULT_SAMPLE_TYPE };
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATION = 1, SAMPLE_VALUE };
enum { MAPPING_ID = 1, MAPPING_START, MAPPING_LIMIT, MAPPING_OFFSET, MAPPING_FILE };
enum { MAPPING_BUILD_ID = 6, MAPPING_HAS_FUNCTIONS, MAPPING_HAS_FILES, MAPPING_HAS_LINES };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FILE = 4 };

typedef struct writer {
    pg_text message;
    uint64_t strings, functions, locations;
} writer;

static void put_varint(pg_text *to, uint64_t value) {
    do {
        char byte = (char)((value & 0x7f) | (value > 0x7f ? 0x80 : 0));
        pg_text_bytes(to, &byte, 1);
        value >>= 7;
    } while (value);
}

static void put_number(pg_text *to, unsigned field, uint64_t value) {
    put_varint(to, field << 3);
    put_varint(to, value);
}

/* Frees the part. */
static void put_part(pg_text *to, unsigned field, pg_text *part) {
    put_varint(to, field << 3 | 2);
    put_varint(to, part->size);
    pg_text_bytes(to, pg_text_string(part), part->failed ? 0 : part->size);
    to->failed |= part->failed;
    pg_text_free(part);
}

/* Gives its index. pprof prints these as they are, so they are made safe for a terminal. */
static uint64_t add_string(writer *to, const char *string) {
    if (to->strings > 0 && !string[0]) {
        return 0;
    }
    pg_text printable = {0};
    pg_text_printable(&printable, string);
    put_part(&to->message, STRING_TABLE, &printable);
    return to->strings++;
}

static uint64_t add_type(writer *to, unsigned field, const pg_series *series) {
    pg_text type = {0};
    uint64_t name = add_string(to, series->event);
    put_number(&type, TYPE_NAME, name);
    const char *unit = pg_is_software_clock(series->event) ? "nanoseconds" : "count";
    put_number(&type, TYPE_UNIT, add_string(to, unit));
    put_part(&to->message, field, &type);
    return name;
}

/* The names are final, so pprof is told not to look for better ones. */
static void add_mapping(writer *to, const pg_module *module, uint64_t id) {
    pg_text mapping = {0};
    put_number(&mapping, MAPPING_ID, id);
    put_number(&mapping, MAPPING_START, module->start);
    put_number(&mapping, MAPPING_LIMIT, module->start + module->size);
    put_number(&mapping, MAPPING_OFFSET, module->file_offset);
    put_number(&mapping, MAPPING_FILE, add_string(to, module->path));
    put_number(&mapping, MAPPING_BUILD_ID, add_string(to, module->build_id));
    put_number(&mapping, MAPPING_HAS_FUNCTIONS, true);
    put_number(&mapping, MAPPING_HAS_FILES, true);
    put_number(&mapping, MAPPING_HAS_LINES, true);
    put_part(&to->message, MAPPING, &mapping);
}

static void add_function(writer *to, const char *name, const char *file) {
    pg_text function = {0};
    put_number(&function, FUNCTION_ID, ++to->functions);
    put_number(&function, FUNCTION_NAME, add_string(to, name));
    put_number(&function, FUNCTION_FILE, add_string(to, file));
    put_part(&to->message, FUNCTION, &function);
}

/* The bucket is in the function that was added last. A mapping of 0 is none. */
static void add_sample(writer *to, const pg_profile *profile, const pg_bucket *bucket,
                       uint64_t mapping) {
    pg_text line = {0}, location = {0}, sample = {0};
    put_number(&line, LINE_FUNCTION, to->functions);
    put_number(&line, LINE_NUMBER, (uint64_t)bucket->line);
    put_number(&location, LOCATION_ID, ++to->locations);
    put_number(&location, LOCATION_MAPPING, mapping);
    put_number(&location, LOCATION_ADDRESS, bucket->address);
    put_part(&location, LOCATION_LINE, &line);
    put_part(&to->message, LOCATION, &location);

    put_number(&sample, SAMPLE_LOCATION, to->locations);
    for (size_t i = 0; i < profile->series_count; i++) {
        int64_t count = i == bucket->series ? bucket->samples * profile->series[i].period : 0;
        put_number(&sample, SAMPLE_VALUE, (uint64_t)count);
    }
    put_part(&to->message, SAMPLE, &sample);
}

static bool share_function(const pg_bucket *a, const pg_bucket *b) {
    return a->module == b->module &&
           strcmp(pg_or_empty(a->function), pg_or_empty(b->function)) == 0 &&
           strcmp(pg_or_empty(a->file), pg_or_empty(b->file)) == 0;
}

static void add_samples(writer *to, const pg_profile *profile) {
    for (size_t i = 0; i < profile->bucket_count; i++) {
        const pg_bucket *bucket = &profile->buckets[i];
        if (i == 0 || !share_function(bucket - 1, bucket)) {
            pg_text unknown = {0};
            pg_text_printf(&unknown, "[%s]", pg_module_name(profile->modules[bucket->module].path));
            add_function(to, bucket->function ? bucket->function : pg_text_string(&unknown),
                         pg_or_empty(bucket->file));
            to->message.failed |= unknown.failed;
            pg_text_free(&unknown);
        }
        add_sample(to, profile, bucket, bucket->module + 1);
    }
    add_function(to, PG_UNATTRIBUTED, "");
    for (size_t i = 0; i < profile->series_count; i++) {
        pg_bucket rest = {.series = i, .samples = profile->series[i].unattributed};
        if (rest.samples > 0) {
            add_sample(to, profile, &rest, 0);
        }
    }
}

static void put_little_endian(pg_text *to, uint32_t value, size_t size) {
    for (size_t i = 0; i < size; i++) {
        char byte = (char)(value >> 8 * i);
        pg_text_bytes(to, &byte, 1);
    }
}

static uint32_t crc32_of(const char *bytes, size_t size) {
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < size; i++) {
        crc ^= (unsigned char)bytes[i];
        for (int bit = 0; bit < 8; bit++) {
            crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
        }
    }
    return ~crc;
}

/* The format demands gzip. Blocks that are stored as they are need no zlib. */
static void put_gzip(pg_text *to, const char *bytes, size_t size) {
    static const char header[] = {0x1f, (char)0x8b, 8, 0, 0, 0, 0, 0, 0, 3};
    pg_text_bytes(to, header, sizeof header);
    for (size_t done = 0, block = 0; done < size; done += block) {
        block = size - done < UINT16_MAX ? size - done : UINT16_MAX;
        put_little_endian(to, done + block == size, 1);
        put_little_endian(to, (uint32_t)block, 2);
        put_little_endian(to, ~(uint32_t)block, 2);
        pg_text_bytes(to, bytes + done, block);
    }
    put_little_endian(to, crc32_of(bytes, size), 4);
    put_little_endian(to, (uint32_t)size, 4);
}

void pg_profile_to_pprof(const pg_profile *profile, pg_text *output) {
    writer to = {0};
    add_string(&to, "");
    for (size_t i = 0; i < profile->series_count; i++) {
        add_type(&to, SAMPLE_TYPE, &profile->series[i]);
    }
    if (profile->series_count > 0) {
        uint64_t first = add_type(&to, PERIOD_TYPE, profile->series);
        put_number(&to.message, PERIOD, (uint64_t)profile->series->period);
        put_number(&to.message, DEFAULT_SAMPLE_TYPE, first);
    }
    for (size_t i = 0; i < profile->module_count; i++) {
        add_mapping(&to, &profile->modules[i], i + 1);
    }
    add_samples(&to, profile);
    for (size_t i = 0; i < profile->warning_count; i++) {
        uint64_t warning = add_string(&to, profile->warnings[i]);
        put_number(&to.message, COMMENT, warning);
    }
    output->failed |= to.message.failed;
    if (!output->failed) {
        put_gzip(output, to.message.bytes, to.message.size);
    }
    pg_text_free(&to.message);
}
