/* From the addresses of a sample to a stack of frames. */
#ifndef PG_SAMPLER_STACKS_H
#define PG_SAMPLER_STACKS_H

#include "sampler/spaces.h"

/* Under the collector's lock. It gives at least one frame. */
void pg_stack_from_sample(pg_stack *stack, const pg_sample *sample, pg_space *space,
                          unsigned bucket_bytes);

/* A run time in this process that generates code, which no file describes. */
typedef struct pg_runtime {
    /* How much of the top of the stack it wants in each sample. */
    unsigned stack_bytes;
    /* Pushes the frames at an address that is the run time's, and nothing for any other. Gives
     * whether the kernel's chain can be trusted beyond. `frame_pointer` is that frame's, or 0. It
     * runs under the collector's lock, on any thread. */
    bool (*push_frames)(pg_stack *stack, const pg_sample *sample, uint64_t address,
                        uint64_t frame_pointer);
} pg_runtime;

/* The run time must be static. */
void pg_set_runtime(const pg_runtime *runtime);
unsigned pg_runtime_stack_bytes(void);

/* Stands for the outer frames of a stack that is too deep. */
#define PG_TRUNCATED "[truncated]"

#endif
