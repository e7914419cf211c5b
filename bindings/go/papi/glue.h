/* What the generated wrappers need to take text from Go and to hand errors back. */
#ifndef GO_GLUE_H
#define GO_GLUE_H

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/generated/internal.h"

/* The error to return when malloc fails. It is never freed. */
extern papigen_error go_out_of_memory;

/* Copies an error to the heap, so that a call that succeeds allocates nothing. */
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

/* The top of the goroutine's stack, from the Go runtime. It changes when the stack moves. */
extern char *_cgo_topofstack(void);

/* Whether a set of any component but the CPU's has been started. Only those call into Go. */
extern atomic_bool go_may_call_back;
/* Tells whether a start must pin the goroutine. It need not if the set counts a process. */
bool go_before_papigen_start(papigen_set set);
/* The same for a profiler. */
bool go_before_papigen_profiler_start(papigen_profiler profiler);

/* Caches the size of the set that this thread last started. A running set keeps its size. */
typedef struct {
    papigen_set set;
    int events;
} go_sized_set;
extern _Thread_local go_sized_set go_last_started;

/* The caller's buffer of counts, which may be on the goroutine's stack. A software-defined event's
 * callback that is written in Go can move that stack during the call, so the core then gets a copy.
 */
typedef struct {
    int64_t *buffer;
    size_t length;
    const char *stack; /* NULL if the core may use the buffer itself */
} go_counts;

/* Counts that are kept on the heap because the stack moved. Go copies and frees them. */
typedef struct {
    int64_t *values;
    size_t length;
} go_saved_counts;

/* How many counts to copy. Another goroutine may be using the rest of a longer buffer. */
static inline size_t go_counts_length(papigen_set set, size_t capacity) {
    int events = go_last_started.events;
    if (go_last_started.set != set && papigen_num_events(set, &events, NULL) != 0) {
        return capacity > 0;
    }
    return (size_t)events < capacity ? (size_t)events : capacity;
}

/* The volatile keeps this from becoming a call of memcpy, which costs more for a few counts. */
static inline void go_counts_copy(volatile int64_t *to, const int64_t *from, size_t length) {
    for (size_t i = 0; i < length; i++) {
        to[i] = from[i];
    }
}

static inline go_counts go_counts_of(papigen_set set, int64_t *buffer, size_t capacity) {
    if (!atomic_load_explicit(&go_may_call_back, memory_order_relaxed)) {
        return (go_counts){buffer, capacity, NULL};
    }
    return (go_counts){buffer, go_counts_length(set, capacity), _cgo_topofstack()};
}

/* Declares `name`, and `name`_copy for the core to use. */
#define GO_COUNTS(name, set, values, capacity)                                                     \
    const go_counts name = go_counts_of(set, values, capacity);                                    \
    int64_t name##_room[(name).stack ? (name).length + 1 : 1];                                     \
    int64_t *name##_copy = (name).stack ? name##_room : (name).buffer;                             \
    go_counts_copy(name##_room, (name).buffer, (name).stack ? (name).length : 0)

go_saved_counts go_save_counts(const int64_t *copy, size_t length, papigen_error **error);

static inline go_saved_counts go_counts_return(const go_counts *counts, const int64_t *copy,
                                               papigen_error **error) {
    if (counts->stack == NULL) {
        return (go_saved_counts){0};
    }
    if (_cgo_topofstack() != counts->stack) {
        return go_save_counts(copy, counts->length, error);
    }
    go_counts_copy(counts->buffer, copy, counts->length);
    return (go_saved_counts){0};
}

#endif
