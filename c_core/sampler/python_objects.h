/* CPython's codes, strings and tables of lines, read from outside the interpreter. */
#ifndef PG_SAMPLER_PYTHON_OBJECTS_H
#define PG_SAMPLER_PYTHON_OBJECTS_H

#include "sampler/memory.h"
#include "sampler/python_layout.h"

typedef struct pg_python_object {
    int process;
    const pg_python_layout *layout;
    const pg_glimpse *glimpse;
} pg_python_object;

/* Each gives 0 if the field cannot be read. */
uint64_t pg_python_word(pg_python_object object, pg_python_field field);
int pg_python_int(pg_python_object object, pg_python_field field);

/* Tells a code from another that has taken its address. It is never 0. */
uint64_t pg_python_identity(pg_python_object code);
/* Where the instructions of a code begin, in the copy of them with that number, or 0. */
uint64_t pg_python_instructions(pg_python_object code, uint64_t copy);

/* Gives a str in UTF-8, cut to the room. Gives false if it is not one. */
enum { PG_PYTHON_TEXT_SIZE = 2048 };
bool pg_python_text(pg_python_object string, char text[PG_PYTHON_TEXT_SIZE]);

/* The line of the instruction with this number, from a code's co_linetable, or 0. */
int pg_python_line(pg_python_object table, int first_line, uint64_t instruction);

#endif
