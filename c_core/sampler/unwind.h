/* Finding a sample's callers in its copy of the registers and the stack. */
#ifndef PG_SAMPLER_UNWIND_H
#define PG_SAMPLER_UNWIND_H

#include "profile/elf_file.h"
#include "sampler/sample.h"

/* One frame of a sample. */
typedef struct pg_cursor {
    const pg_sample *sample;
    uint64_t registers[PG_REGISTERS];
    bool is_interrupted;    /* and not in a call */
    bool has_stack_pointer; /* on aarch64, a frame pointer does not tell the caller's */
    /* Where the chain of frame pointers leaves the copy, and the number of its next address. */
    uint64_t chain_edge;
    size_t chain_next;
} pg_cursor;

typedef enum pg_step { PG_HAS_CALLER, PG_OUTERMOST, PG_CALLER_UNKNOWN } pg_step;

void pg_cursor_begin(pg_cursor *cursor, const pg_sample *sample);

/* The instruction that was running. A return address may already be in the next function. */
static inline uint64_t pg_cursor_address(const pg_cursor *cursor) {
    return cursor->registers[PG_PC] - !cursor->is_interrupted;
}

/* These move to the caller: from a file's code, which lies `bias` above the file's addresses, and
 * from code that is known to keep frame pointers. */
pg_step pg_step_in_file(pg_cursor *cursor, pg_elf *file, uint64_t bias);
pg_step pg_step_by_frame_pointer(pg_cursor *cursor);

#endif
