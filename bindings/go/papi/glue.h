/* What the generated wrappers need to take text from Go and to hand errors back. */
#ifndef GO_GLUE_H
#define GO_GLUE_H

#include <stdlib.h>
#include <string.h>

#include "papigen.h"

/* Stands in for an error that could not be allocated. It is never freed. */
extern papigen_error go_out_of_memory;

/* Copies an error to the heap, so that only a call that fails pays for the record. */
papigen_error *go_keep_error(const papigen_error *error);

/* A Go string with a NUL after it. `chars` is NULL when out of memory, which the core refuses. */
typedef struct {
    char *chars;
    char room[1024];
} go_text;

static inline void go_text_fill(go_text *text, const char *chars, size_t length) {
    text->chars = length < sizeof text->room ? text->room : malloc(length + 1);
    if (text->chars != NULL) {
        if (length > 0) {
            memcpy(text->chars, chars, length);
        }
        text->chars[length] = '\0';
    }
}

static inline void go_text_release(go_text *text) {
    if (text->chars != text->room) {
        free(text->chars);
    }
}

/* Declares a copy of a Go string that lasts until the end of the block. */
#define GO_TEXT(name, string)                                                                      \
    go_text name __attribute__((cleanup(go_text_release)));                                        \
    go_text_fill(&(name), _GoStringPtr(string), _GoStringLen(string))

#endif
