/* Writes pprof's profile.proto. The few fields need less code than a protobuf library would. */
#include "events/spelling.h"
#include "profile/entries.h"
#include "profile/formats.h"

#include <stdlib.h>

/* The field numbers of each message. */
enum { SAMPLE_TYPE = 1, SAMPLE, MAPPING, LOCATION, FUNCTION, STRING_TABLE };
enum { PERIOD_TYPE = 11, PERIOD, COMMENT, DEFAULT_SAMPLE_TYPE };
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATION = 1, SAMPLE_VALUE };
enum { MAPPING_ID = 1, MAPPING_START, MAPPING_LIMIT, MAPPING_OFFSET, MAPPING_FILE };
enum { MAPPING_BUILD_ID = 6, MAPPING_HAS_FUNCTIONS, MAPPING_HAS_FILES, MAPPING_HAS_LINES };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FILE = 4, FUNCTION_FIRST_LINE };

typedef struct writer {
    pg_text message;
    uint64_t strings;
    const pg_profile *profile;
    /* These serve only to number what is written once. Each frame is a function, and each call a
     * location, whose callers are the frames that its own is inlined into. */
    pg_profile functions, locations;
    pg_id *function_of, *location_of; /* by the profile's frames, and by its calls */
    pg_id clock;                      /* the first series that is one */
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

static uint64_t add_type(writer *to, unsigned field, const char *name, bool is_time) {
    pg_text type = {0};
    uint64_t string = add_string(to, name);
    put_number(&type, TYPE_NAME, string);
    put_number(&type, TYPE_UNIT, add_string(to, is_time ? "nanoseconds" : "count"));
    put_part(&to->message, field, &type);
    return string;
}

static void add_types(writer *to) {
    const pg_series *series = to->profile->series;
    for (pg_id i = 0; i < to->profile->series_count; i++) {
        bool is_clock = pg_is_software_clock(series[i].event);
        add_type(to, SAMPLE_TYPE, series[i].event, is_clock);
        to->clock = is_clock && to->clock == PG_NONE ? i : to->clock;
    }
    /* `go build -pgo` knows a clock only by this name. */
    if (to->clock != PG_NONE) {
        add_type(to, SAMPLE_TYPE, "cpu", true);
    }
    if (to->profile->series_count > 0) {
        uint64_t first = add_type(to, PERIOD_TYPE, series->event, to->clock == 0);
        put_number(&to->message, PERIOD, (uint64_t)series->period);
        put_number(&to->message, DEFAULT_SAMPLE_TYPE, first);
    }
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

static pg_id add_function(writer *to, const pg_frame *frame) {
    pg_text name = {0}, function = {0};
    pg_add_frame_name(&name, to->profile, frame);
    size_t known = to->functions.frame_count;
    pg_id id = pg_profile_frame(&to->functions, (pg_frame){.function = pg_text_string(&name),
                                                           .file = frame->file,
                                                           .first_line = frame->first_line});
    if (id == known) {
        put_number(&function, FUNCTION_ID, id + 1);
        put_number(&function, FUNCTION_NAME, add_string(to, pg_text_string(&name)));
        put_number(&function, FUNCTION_FILE, add_string(to, pg_or_empty(frame->file)));
        put_number(&function, FUNCTION_FIRST_LINE, (uint64_t)frame->first_line);
        put_part(&to->message, FUNCTION, &function);
    }
    to->message.failed |= name.failed || id == PG_NONE;
    pg_text_free(&name);
    return id;
}

/* A mapping of 0 is none. */
static pg_id add_location(writer *to, const pg_call *call) {
    const pg_frame *frames = to->profile->frames, *frame = &frames[call->frame];
    bool is_inlined = frame->is_inlined && call->caller != PG_NONE;
    size_t known = to->locations.call_count;
    pg_id id = pg_profile_call(&to->locations, 0,
                               is_inlined ? to->location_of[call->caller] : PG_NONE, call->frame);
    to->message.failed |= id == PG_NONE;
    if (id != known) {
        return id;
    }
    pg_text location = {0};
    put_number(&location, LOCATION_ID, id + 1);
    put_number(&location, LOCATION_MAPPING, frame->module == PG_NONE ? 0 : frame->module + 1);
    put_number(&location, LOCATION_ADDRESS, frame->address);
    for (pg_id part = id; part != PG_NONE; part = to->locations.calls[part].caller) {
        pg_id inner = to->locations.calls[part].frame;
        pg_text line = {0};
        put_number(&line, LINE_FUNCTION, to->function_of[inner] + 1);
        put_number(&line, LINE_NUMBER, (uint64_t)frames[inner].line);
        put_part(&location, LOCATION_LINE, &line);
    }
    put_part(&to->message, LOCATION, &location);
    return id;
}

static void add_sample(writer *to, pg_id innermost) {
    const pg_profile *profile = to->profile;
    pg_text sample = {0}, locations = {0};
    bool is_covered = false;
    for (pg_id id = innermost; id != PG_NONE; id = profile->calls[id].caller) {
        if (!is_covered) {
            put_varint(&locations, to->location_of[id] + 1);
        }
        is_covered = profile->frames[profile->calls[id].frame].is_inlined;
    }
    put_part(&sample, SAMPLE_LOCATION, &locations);
    const pg_call *call = &profile->calls[innermost];
    uint64_t count = (uint64_t)(call->samples * profile->series[call->series].period);
    for (pg_id i = 0; i < profile->series_count; i++) {
        put_number(&sample, SAMPLE_VALUE, i == call->series ? count : 0);
    }
    if (to->clock != PG_NONE) {
        put_number(&sample, SAMPLE_VALUE, to->clock == call->series ? count : 0);
    }
    put_part(&to->message, SAMPLE, &sample);
}

static void add_samples(writer *to) {
    const pg_profile *profile = to->profile;
    pg_id *ids = calloc(profile->frame_count + profile->call_count + 1, sizeof *ids);
    if (!ids) {
        to->message.failed = true;
        return;
    }
    to->function_of = ids;
    to->location_of = ids + profile->frame_count;
    for (size_t i = 0; i < profile->frame_count; i++) {
        to->function_of[i] = add_function(to, &profile->frames[i]);
    }
    for (pg_id i = 0; !to->message.failed && i < profile->call_count; i++) {
        to->location_of[i] = add_location(to, &profile->calls[i]);
        if (profile->calls[i].samples > 0) {
            add_sample(to, i);
        }
    }
    free(ids);
    pg_profile_free(&to->functions);
    pg_profile_free(&to->locations);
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
    writer to = {.profile = profile, .clock = PG_NONE};
    add_string(&to, "");
    add_types(&to);
    for (size_t i = 0; i < profile->module_count; i++) {
        add_mapping(&to, &profile->modules[i], i + 1);
    }
    add_samples(&to);
    for (size_t i = 0; i < profile->warnings.count; i++) {
        uint64_t warning = add_string(&to, profile->warnings.items[i]);
        put_number(&to.message, COMMENT, warning);
    }
    output->failed |= to.message.failed;
    if (!output->failed) {
        put_gzip(output, to.message.bytes, to.message.size);
    }
    pg_text_free(&to.message);
}
