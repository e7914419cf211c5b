/* A growing text, and the ways in which users' text enters each kind of output. */
#ifndef PG_BASE_TEXT_H
#define PG_BASE_TEXT_H

#include "base/result.h"

#include <string.h>

/* Zero is an empty text. It remembers running out of memory, so only its last user checks. */
typedef struct pg_text {
    char *bytes; /* NULL, or ended by a NUL */
    size_t size;
    size_t capacity;
    bool failed;
} pg_text;

void pg_text_bytes(pg_text *text, const char *bytes, size_t size);
void pg_text_add(pg_text *text, const char *string);
void pg_text_printf(pg_text *text, const char *format, ...) PG_PRINTF(2);
/* A finite number to that many significant digits, with a full stop whatever the locale. */
void pg_text_number(pg_text *text, double number, int digits);

/* Each of these four gives valid UTF-8, spelling any other byte as \xNN. */
void pg_text_utf8(pg_text *text, const char *string);
/* Also spells out the characters that a terminal would obey. */
void pg_text_printable(pg_text *text, const char *string);
/* A JSON string, with its quotes. */
void pg_text_json(pg_text *text, const char *string);
/* A quoted CSV field that no spreadsheet takes for a formula. */
void pg_text_csv(pg_text *text, const char *string);

/* The start of a text, as an error quotes it. */
typedef struct pg_shown {
    char text[200];
} pg_shown;
pg_shown pg_show(const char *string);

/* An error's cause and cure together, as the reason for leaving something out. */
typedef struct pg_reason {
    char text[sizeof(papigen_error){0}.cause + sizeof(papigen_error){0}.cure + 2];
} pg_reason;
pg_reason pg_reason_of(const papigen_error *why);

static inline bool pg_has_prefix(const char *string, const char *prefix) {
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

/* Cuts white space off both ends, in place. */
char *pg_trim(char *string);

/* Gives "" for a text that is empty or has failed. */
const char *pg_text_string(const pg_text *text);
void pg_text_free(pg_text *text);
/* Frees the text, and gives a copy for papigen_free. */
int pg_text_result(pg_text *text, char **result, const char *call, papigen_error *error);

/* A growing list that owns its texts. Zero is an empty one. */
typedef struct pg_texts {
    char **items;
    size_t count;
} pg_texts;

/* Adds a copy in valid UTF-8, so that it is the same in every language. Gives false when out of
 * memory. */
bool pg_texts_add(pg_texts *texts, const char *text);
/* The text's place in the list, whatever its case, or else the list's count. */
size_t pg_texts_find(const pg_texts *texts, const char *text);
void pg_texts_free(pg_texts *texts);
/* Gives a copy for papigen_free. */
int pg_texts_result(const pg_texts *texts, const char ***result, size_t *count, const char *call,
                    papigen_error *error);

#endif
