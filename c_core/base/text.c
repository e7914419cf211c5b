#define _GNU_SOURCE
#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool make_room(pg_text *text, size_t size) {
    if (!text->failed && size >= text->capacity - text->size) {
        size_t capacity = 2 * (text->size + size) + 64;
        char *bytes = realloc(text->bytes, capacity);
        text->failed = !bytes;
        if (bytes) {
            text->bytes = bytes;
            text->capacity = capacity;
        }
    }
    return !text->failed && text->bytes;
}

void pg_text_bytes(pg_text *text, const char *bytes, size_t size) {
    if (make_room(text, size)) {
        memcpy(text->bytes + text->size, bytes, size);
        text->size += size;
        text->bytes[text->size] = '\0';
    }
}

void pg_text_add(pg_text *text, const char *string) {
    pg_text_bytes(text, string, strlen(string));
}

void pg_text_printf(pg_text *text, const char *format, ...) {
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    int size = vsnprintf(NULL, 0, format, arguments);
    if (size >= 0 && make_room(text, (size_t)size)) {
        text->size += (size_t)vsnprintf(text->bytes + text->size, (size_t)size + 1, format, again);
    }
    va_end(again);
    va_end(arguments);
}

void pg_text_number(pg_text *text, double number, int digits) {
    static const char numeral[] = "0123456789e+-";
    char local[64];
    snprintf(local, sizeof local, "%.*g", digits, number);
    /* The JVM, for one, adopts the user's locale, whose decimal point may be any few bytes. */
    size_t whole = strspn(local, numeral);
    pg_text_bytes(text, local, whole);
    if (local[whole]) {
        pg_text_add(text, ".");
        pg_text_add(text, local + whole + strcspn(local + whole, numeral));
    }
}

/* Gives the length of the character that starts the string, or 0 if that is not UTF-8. */
static size_t decode(const char *string, uint32_t *point) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)string;
    *point = bytes[0];
    if (bytes[0] < 0x80) {
        return 1;
    }
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8) {
        return 0;
    }
    size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    *point &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80) {
            return 0;
        }
        *point = *point << 6 | (bytes[i] & 0x3fU);
    }
    bool is_surrogate = *point >= 0xd800 && *point <= 0xdfff;
    return *point < least[length] || *point > 0x10ffff || is_surrogate ? 0 : length;
}

/* Besides C0 and C1, these are the line separators and the marks that reorder a line. */
static bool is_control(uint32_t point) {
    return point < 0x20 || (point >= 0x7f && point < 0xa0) || point == 0x61c || point == 0x200e ||
           point == 0x200f || (point >= 0x2028 && point <= 0x202e) ||
           (point >= 0x2066 && point <= 0x2069);
}

typedef enum style { AS_IS, TERMINAL, JSON, CSV } style;

static bool is_spelled_out(uint32_t point, style style) {
    bool is_white = point == '\t' || point == '\n' || point == '\r';
    return style != AS_IS && is_control(point) && !(style == CSV && is_white);
}

static void add_styled(pg_text *text, const char *string, style style) {
    while (*string) {
        uint32_t point;
        size_t length = decode(string, &point);
        if (length == 0) {
            pg_text_printf(text, style == JSON ? "\\\\x%02x" : "\\x%02x", (unsigned char)*string);
            length = 1;
        } else if (is_spelled_out(point, style)) {
            pg_text_printf(text, style == JSON || point >= 0x80 ? "\\u%04x" : "\\x%02x", point);
        } else {
            if (style == JSON && (point == '"' || point == '\\')) {
                pg_text_add(text, "\\");
            } else if (style == CSV && point == '"') {
                pg_text_add(text, "\"");
            }
            pg_text_bytes(text, string, length);
        }
        string += length;
    }
}

void pg_text_utf8(pg_text *text, const char *string) {
    add_styled(text, string, AS_IS);
}

void pg_text_printable(pg_text *text, const char *string) {
    add_styled(text, string, TERMINAL);
}

void pg_text_json(pg_text *text, const char *string) {
    pg_text_add(text, "\"");
    add_styled(text, string, JSON);
    pg_text_add(text, "\"");
}

void pg_text_csv(pg_text *text, const char *string) {
    /* Some spreadsheets trim a field before they look for a formula. */
    char first = string[strspn(string, " ")];
    pg_text_add(text, first && strchr("=+-@\t\r\n", first) ? "\"'" : "\"");
    add_styled(text, string, CSV);
    pg_text_add(text, "\"");
}

pg_shown pg_show(const char *string) {
    pg_text printable = {0};
    pg_text_printable(&printable, string);
    const char *whole = pg_text_string(&printable);
    pg_shown shown = {{0}};
    size_t length = strnlen(whole, sizeof shown.text - 1);
    while (length > 0 && (whole[length] & 0xc0) == 0x80) {
        length--; /* to the start of a character */
    }
    memcpy(shown.text, whole, length);
    pg_text_free(&printable);
    return shown;
}

char *pg_trim(char *string) {
    static const char spaces[] = " \t\r\n\v\f";
    string += strspn(string, spaces);
    for (size_t end = strlen(string); end > 0 && strchr(spaces, string[end - 1]); end--) {
        string[end - 1] = '\0';
    }
    return string;
}

const char *pg_text_string(const pg_text *text) {
    return text->bytes && !text->failed ? text->bytes : "";
}

void pg_text_free(pg_text *text) {
    free(text->bytes);
    *text = (pg_text){0};
}

int pg_text_result(pg_text *text, char **result, const char *call, papigen_error *error) {
    int status = text->failed ? pg_fail_memory(error, call)
                              : pg_give_text(pg_text_string(text), result, call, error);
    pg_text_free(text);
    return status;
}

pg_reason pg_reason_of(const papigen_error *why) {
    pg_reason reason;
    snprintf(reason.text, sizeof reason.text, "%s.%s%s", why->cause, *why->cure ? " " : "",
             why->cure);
    return reason;
}

bool pg_texts_add(pg_texts *texts, const char *text) {
    pg_text copy = {0};
    pg_text_add(&copy, "");
    pg_text_utf8(&copy, text);
    char **items = copy.failed ? NULL : realloc(texts->items, (texts->count + 1) * sizeof *items);
    if (!items) {
        pg_text_free(&copy);
        return false;
    }
    texts->items = items;
    items[texts->count++] = copy.bytes;
    return true;
}

size_t pg_texts_find(const pg_texts *texts, const char *text) {
    size_t index = 0;
    while (index < texts->count && strcasecmp(texts->items[index], text) != 0) {
        index++;
    }
    return index;
}

void pg_texts_free(pg_texts *texts) {
    for (size_t i = 0; i < texts->count; i++) {
        free(texts->items[i]);
    }
    free(texts->items);
    *texts = (pg_texts){0};
}

int pg_texts_result(const pg_texts *texts, const char ***result, size_t *count, const char *call,
                    papigen_error *error) {
    const char **copies = pg_result_new(texts->count, sizeof *copies);
    for (size_t i = 0; copies && i < texts->count; i++) {
        copies[i] = pg_result_text(copies, texts->items[i], SIZE_MAX);
    }
    return pg_give_list((void *)copies, texts->count, (void *)result, count, call, error);
}
