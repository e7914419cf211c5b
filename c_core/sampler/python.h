/* The Python functions that a thread is in, which the kernel cannot record.
 *
 * For a clock they are read from the interpreter's memory just after each sample, while the thread
 * runs on. That needs no GIL and nothing of ours in its process, and what one function loses by the
 * delay it gains from the one before. Other events are not spread evenly over time, so they get
 * only the frames that their thread noted at a signal. All of it needs the collector's lock. */
#ifndef PG_SAMPLER_PYTHON_H
#define PG_SAMPLER_PYTHON_H

#include "profile/elf_file.h"
#include "profile/modules.h"
#include "sampler/python_signal.h"

enum { PG_REMEMBERED_THREADS = 16 };

/* A process's interpreter, by its addresses there. Zero is none. */
typedef struct pg_python {
    uint64_t runtime, version, code_type;
    uint64_t code_start, code_size; /* of its module */
    uint64_t loop_start, loop_size; /* of the function that runs bytecode */
    pg_python_layout layout;        /* once it has been read */
    uint64_t thread_states[PG_REMEMBERED_THREADS];
} pg_python;

/* Is shown each module that the process loads, with its file or NULL. The profile gets any warning.
 */
void pg_python_notice(pg_python *python, const pg_loaded *loaded, const pg_elf *elf,
                      pg_profile *profile);

static inline bool pg_python_evaluates(const pg_python *python, uint64_t address) {
    return address - python->loop_start < python->loop_size;
}

/* For this process's interpreter, as pg_python_signal_new. Gives NULL if it cannot be read. */
pg_python_signal *pg_python_listen(pg_python *python, pg_profile *profile);

typedef enum pg_python_state { PG_NOT_IN_PYTHON, PG_IN_PYTHON, PG_PYTHON_MISSED } pg_python_state;

/* Reads the stack of the sample's thread, unless that may no longer be the sample's. */
pg_python_state pg_python_read(pg_python *python, const pg_sample *sample, pg_profile *profile);
/* After PG_IN_PYTHON: pushes the frames from `*next`, which starts at 0, out to one that native
 * code called. Gives whether more frames follow. */
bool pg_python_push(pg_stack *stack, size_t *next);
/* Whether the outermost frame was among those that were read. */
bool pg_python_is_whole(void);

#endif
