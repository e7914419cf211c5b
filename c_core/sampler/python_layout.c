#include "sampler/python_layout.h"

#include "sampler/memory.h"

#include <string.h>

/* From this release on, the run time begins with a table of offsets for debuggers. */
enum { FIRST_WITH_TABLE = 13, TABLE_WORDS = 128 };
enum { RELEASES = PG_NEWEST_PYTHON - PG_OLDEST_PYTHON + 1 };

/* For 64-bit builds of 3.11 to 3.15: the field's offset, or where in that table its offset is. */
static const uint16_t places[PG_PYTHON_FIELDS][RELEASES] = {
    [PG_RUNTIME_INTERPRETERS] = {40, 40, 40, 40, 40},
    [PG_INTERPRETER_NEXT] = {0, 0, 64, 64, 64},
    [PG_INTERPRETER_THREADS] = {16, 72, 72, 72, 72},
    [PG_THREAD_NEXT] = {8, 8, 168, 192, 192},
    [PG_THREAD_ID] = {160, 144, 200, 224, 248},
    [PG_THREAD_FRAME] = {56, 56, 184, 208, 208},
    [PG_FRAME_CALLER] = {48, 8, 232, 256, 320},
    [PG_FRAME_CODE] = {32, 0, 240, 264, 328},
    [PG_FRAME_INSTRUCTION] = {56, 56, 248, 272, 336},
    [PG_FRAME_OWNER] = {69, 70, 264, 288, 352},
    [PG_FRAME_COPY] = {0, 0, 0, 304, 368},
    [PG_OBJECT_TYPE] = {8, 8, 360, 408, 472},
    [PG_CODE_FILE] = {112, 112, 280, 320, 384},
    [PG_CODE_NAME] = {128, 128, 296, 336, 400},
    [PG_CODE_LINES] = {136, 136, 304, 344, 408},
    [PG_CODE_FIRST_LINE] = {72, 68, 312, 352, 416},
    [PG_CODE_INSTRUCTIONS] = {184, 192, 344, 384, 448},
    [PG_CODE_COPIES] = {0, 0, 0, 392, 456},
    [PG_BYTES_SIZE] = {16, 16, 520, 600, 696},
    [PG_BYTES_DATA] = {32, 32, 528, 608, 704},
    [PG_STRING_STATE] = {32, 32, 544, 624, 720},
    [PG_STRING_LENGTH] = {16, 16, 552, 632, 728},
    [PG_STRING_ASCII_DATA] = {48, 40, 560, 640, 736},
};

bool pg_python_layout_of(pg_python_layout *layout, int minor_version, int process,
                         uint64_t runtime) {
    uint64_t table[TABLE_WORDS] = {0};
    bool has_table = minor_version >= FIRST_WITH_TABLE;
    if (sizeof(void *) != sizeof(uint64_t) || minor_version < PG_OLDEST_PYTHON ||
        minor_version > PG_NEWEST_PYTHON ||
        (has_table && (!pg_memory_read(process, runtime, table, sizeof table) ||
                       memcmp(table, "xdebugpy", sizeof *table) != 0))) {
        return false;
    }
    for (size_t field = 0; field < PG_PYTHON_FIELDS; field++) {
        uint16_t place = places[field][minor_version - PG_OLDEST_PYTHON];
        layout->offsets[field] =
            has_table && place ? (uint16_t)table[place / sizeof *table] : place;
    }
    layout->minor_version = minor_version;
    layout->wide_data_gap = minor_version == 11 ? 24 : 16;
    layout->frame_in_record = has_table ? -1 : minor_version == 11 ? 8 : 0;
    return true;
}
