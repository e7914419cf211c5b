/* The frames of a Python thread, by their addresses. A signal handler may read them. */
#ifndef PG_SAMPLER_PYTHON_FRAMES_H
#define PG_SAMPLER_PYTHON_FRAMES_H

#include "sampler/memory.h"
#include "sampler/python_layout.h"

enum { PG_PYTHON_DEEPEST = 256 };

typedef struct pg_python_frame {
    uint64_t code, instruction;
    uint64_t copy;     /* which of a free-threaded Python's copies of the instructions it runs */
    uint64_t identity; /* of its code, or 0 if that was not looked at */
    bool is_entry;     /* native code called it */
} pg_python_frame;

typedef struct pg_python_frames {
    size_t depth;
    bool is_whole;
    pg_python_frame frames[PG_PYTHON_DEEPEST]; /* the innermost first */
} pg_python_frames;

typedef struct pg_python_thread {
    int process, id;
    uint64_t runtime;
    const pg_python_layout *layout;
    uint64_t *state; /* where its state was found last, or 0 */
} pg_python_thread;

/* Gives false if memory could not be read. A thread that is not in Python has no frames. */
bool pg_python_frames_read(pg_python_frames *frames, const pg_python_thread *thread,
                           pg_windows *windows);

#endif
