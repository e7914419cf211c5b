/* From the addresses of a sample to a stack of frames. */
#ifndef PG_SAMPLER_STACKS_H
#define PG_SAMPLER_STACKS_H

#include "sampler/spaces.h"

/* Under the collector's lock. It gives at least one frame. */
void pg_stack_from_sample(pg_stack *stack, const pg_sample *sample, pg_spaces *spaces,
                          pg_space *space, unsigned bucket_bytes);

/* A run time in this process that generates code, which no file describes. */
typedef struct pg_runtime {
    /* Pushes the frames at an address that is the run time's, and nothing for any other. Gives
     * whether frame pointers can be trusted beyond. `frame_pointer` is that frame's. It
     * runs under the collector's lock, on any thread. */
    bool (*push_frames)(pg_stack *stack, const pg_sample *sample, uint64_t address,
                        uint64_t frame_pointer);
} pg_runtime;

/* The run time must be static. */
void pg_set_runtime(const pg_runtime *runtime);

#define PG_JAVA_LACKS_CALLERS                                                                      \
    "Compiled Java methods lack their callers. Run java with -XX:+PreserveFramePointer to get "    \
    "whole stacks."

#endif
