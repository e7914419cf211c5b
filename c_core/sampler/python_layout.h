/* Where each release of CPython keeps what a stack is made of. */
#ifndef PG_SAMPLER_PYTHON_LAYOUT_H
#define PG_SAMPLER_PYTHON_LAYOUT_H

#include <stdbool.h>
#include <stdint.h>

typedef enum pg_python_field {
    PG_RUNTIME_INTERPRETERS,
    PG_INTERPRETER_NEXT,
    PG_INTERPRETER_THREADS,
    PG_THREAD_NEXT,
    PG_THREAD_ID,
    PG_THREAD_FRAME,
    PG_FRAME_CALLER,
    PG_FRAME_CODE,
    PG_FRAME_INSTRUCTION,
    PG_FRAME_OWNER,
    PG_FRAME_COPY, /* this and PG_CODE_COPIES are 0 unless threads copy the instructions */
    PG_OBJECT_TYPE,
    PG_CODE_FILE,
    PG_CODE_NAME,
    PG_CODE_LINES,
    PG_CODE_FIRST_LINE,
    PG_CODE_INSTRUCTIONS,
    PG_CODE_COPIES,
    PG_BYTES_SIZE,
    PG_BYTES_DATA,
    PG_STRING_STATE,
    PG_STRING_LENGTH,
    PG_STRING_ASCII_DATA,
    PG_PYTHON_FIELDS
} pg_python_field;

typedef struct pg_python_layout {
    int minor_version;
    uint16_t offsets[PG_PYTHON_FIELDS];
    uint16_t wide_data_gap; /* how much later the data of a string that is not ASCII begin */
    /* Until 3.12 a thread points to a record on the C stack, which has the frame at this offset. */
    int frame_in_record; /* or -1 */
} pg_python_layout;

/* A frame with this owner, or a later one, stands for C code. */
enum { PG_FIRST_OWNER_IN_C = 3 };

enum { PG_OLDEST_PYTHON = 11, PG_NEWEST_PYTHON = 15 };

/* Finds the layout of a process's Python 3. Gives false if it is not known, or cannot be read. */
bool pg_python_layout_of(pg_python_layout *layout, int minor_version, int process,
                         uint64_t runtime);

#endif
