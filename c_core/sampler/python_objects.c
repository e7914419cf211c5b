#include "sampler/python_objects.h"

#include <string.h>

static bool read_part(pg_python_object object, size_t offset, void *bytes, size_t size) {
    return pg_glimpse_read(object.process, object.glimpse, offset, bytes, size);
}

uint64_t pg_python_word(pg_python_object object, pg_python_field field) {
    uint64_t word = 0;
    return read_part(object, object.layout->offsets[field], &word, sizeof word) ? word : 0;
}

int pg_python_int(pg_python_object object, pg_python_field field) {
    int32_t number = 0;
    return read_part(object, object.layout->offsets[field], &number, sizeof number) ? number : 0;
}

uint64_t pg_python_identity(pg_python_object code) {
    static const pg_python_field fields[] = {PG_CODE_NAME, PG_CODE_FILE, PG_CODE_LINES};
    uint64_t mixed = (uint64_t)pg_python_int(code, PG_CODE_FIRST_LINE);
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
        mixed = (mixed ^ pg_python_word(code, fields[i])) * UINT64_C(0x9e3779b97f4a7c15);
    }
    return mixed ? mixed : 1;
}

/* Copy 0 is the code's own. The list of copies has its length, and then their addresses. */
uint64_t pg_python_instructions(pg_python_object code, uint64_t copy) {
    uint64_t start = code.glimpse->address + code.layout->offsets[PG_CODE_INSTRUCTIONS];
    if (copy == 0) {
        return start;
    }
    uint64_t entry = pg_python_word(code, PG_CODE_COPIES) + (1 + copy) * sizeof start;
    return pg_memory_read(code.process, entry, &start, sizeof start) ? start : 0;
}

/* A lone surrogate stands for a byte of a path that is not UTF-8. */
static char *put_utf8(char *to, uint32_t point) {
    if (point < 0x80 || (point >= 0xdc80 && point <= 0xdcff)) {
        *to++ = (char)point;
        return to;
    }
    int rest = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    *to++ = (char)(0xff80 >> rest | point >> 6 * rest);
    while (rest-- > 0) {
        *to++ = (char)(0x80 | (point >> 6 * rest & 0x3f));
    }
    return to;
}

bool pg_python_text(pg_python_object string, char text[PG_PYTHON_TEXT_SIZE]) {
    enum { WIDTH = 7, IS_COMPACT = 8, IS_ASCII = 16, LONGEST = PG_PYTHON_TEXT_SIZE / 4 - 1 };
    /* These bits follow two others, or in a free-threaded build a whole byte. */
    unsigned state = (unsigned)pg_python_int(string, PG_STRING_STATE);
    state >>= state >> 2 & WIDTH ? 2 : 8;
    size_t width = state & WIDTH;
    uint64_t length = pg_python_word(string, PG_STRING_LENGTH);
    length = length < LONGEST ? length : LONGEST;
    size_t offset = string.layout->offsets[PG_STRING_ASCII_DATA] +
                    (state & IS_ASCII ? 0 : string.layout->wide_data_gap);
    unsigned char letters[4 * LONGEST];
    if (!(state & IS_COMPACT) || (width != 1 && width != 2 && width != 4) ||
        !read_part(string, offset, letters, length * width)) {
        return false;
    }
    for (size_t i = 0; i < length; i++) {
        uint32_t point = letters[i];
        if (width > 1) {
            point = 0;
            memcpy(&point, letters + i * width, width);
        }
        text = put_utf8(text, point);
    }
    *text = '\0';
    return true;
}

/* Six bits to a byte, the least first, and the sign in the lowest of all. */
static int signed_number(const unsigned char *next, const unsigned char *end) {
    uint32_t number = 0;
    for (int shift = 0; next < end && shift < 24; shift += 6) {
        number |= (uint32_t)(*next & 0x3f) << shift;
        if (!(*next++ & 0x40)) {
            break;
        }
    }
    return number & 1 ? -(int)(number >> 1) : (int)(number >> 1);
}

/* An entry begins with the only one of its bytes that has the top bit. That byte has its form, and
 * how many instructions it covers. */
int pg_python_line(pg_python_object table, int first_line, uint64_t instruction) {
    enum { ONE_LINE = 10, NO_COLUMNS = 13, NO_PLACE = 15, LONGEST = 32768 };
    unsigned char bytes[LONGEST];
    uint64_t size = pg_python_word(table, PG_BYTES_SIZE);
    size = size < LONGEST ? size : LONGEST;
    if (!read_part(table, table.layout->offsets[PG_BYTES_DATA], bytes, size)) {
        return 0;
    }
    int64_t line = first_line;
    uint64_t covered = 0;
    for (const unsigned char *next = bytes; next < bytes + size; next++) {
        if (!(*next & 0x80)) {
            continue;
        }
        int form = *next >> 3 & 15;
        if (form >= ONE_LINE && form != NO_PLACE) {
            line += form < NO_COLUMNS ? form - ONE_LINE : signed_number(next + 1, bytes + size);
        }
        covered += (*next & 7) + 1;
        if (covered > instruction) {
            return form != NO_PLACE && line > 0 && line <= INT32_MAX ? (int)line : 0;
        }
    }
    return 0;
}
