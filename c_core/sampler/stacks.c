#include "sampler/stacks.h"

#include <stdatomic.h>

static const pg_runtime *_Atomic own_runtime;

void pg_set_runtime(const pg_runtime *runtime) {
    atomic_store(&own_runtime, runtime);
}

unsigned pg_runtime_stack_bytes(void) {
    const pg_runtime *runtime = atomic_load(&own_runtime);
    return runtime ? runtime->stack_bytes : 0;
}

typedef struct walk {
    pg_stack *stack;
    const pg_sample *sample;
    const pg_space *space;
    uint64_t frame_pointer;
} walk;

/* Gives whether the chain can be trusted beyond this address. Where code keeps no frame pointer the
 * kernel follows whatever is in that register, and soon meets an address that is not code. */
static bool push_address(const walk *at, uint64_t address, unsigned bucket_bytes) {
    const pg_mapping *mapping = pg_space_find(at->space, address);
    if (!mapping) {
        const pg_runtime *runtime = at->space->is_own ? atomic_load(&own_runtime) : NULL;
        return runtime && runtime->push_frames(at->stack, at->sample, address, at->frame_pointer);
    }
    uint64_t bucket = (address - mapping->bias) & ~(uint64_t)(bucket_bytes - 1);
    uint64_t first = mapping->start - mapping->bias;
    at->stack->profile->has_failed |= mapping->module == PG_NONE;
    pg_stack_push(at->stack, (pg_frame){.module = mapping->module,
                                        .address = bucket > first ? bucket : first});
    return true;
}

static void push_guess(const walk *at) {
    const pg_sample *sample = at->sample;
    uint64_t guess = sample->likely_return;
    bool is_in_chain = sample->depth > 1 && guess == sample->addresses[1];
    if (guess && !is_in_chain && !pg_python_evaluates(&at->space->python, guess) &&
        pg_space_find(at->space, sample->addresses[0])) {
        at->stack->is_guessing = true;
        push_address(at, guess - 1, 1);
        at->stack->is_guessing = false;
    }
}

/* Gives whether all `depth` addresses were code. */
static bool push_native(walk *at, size_t depth, unsigned bucket_bytes) {
    const pg_sample *sample = at->sample;
    size_t before = at->stack->depth;
    bool goes_on = push_address(at, sample->addresses[0], bucket_bytes);
    if (at->stack->depth == before) {
        pg_stack_push_label(at->stack, NULL);
    } else if (bucket_bytes == 1) {
        push_guess(at);
    }
    for (size_t i = 1; goes_on && i < depth; i++) {
        at->frame_pointer = pg_sample_word(sample, at->frame_pointer);
        goes_on = push_address(at, sample->addresses[i] - 1, 1);
    }
    return goes_on;
}

/* How many native frames the innermost Python function has called. The interpreter's loop is that
 * function itself. If the chain does not reach it, the interpreter keeps no frame pointers, and
 * what the chain has from its code on may be from any depth. */
static size_t depth_below_python(const pg_sample *sample, const pg_python *python) {
    size_t trusted = sample->depth;
    for (size_t i = 0; i < sample->depth; i++) {
        uint64_t address = sample->addresses[i];
        if (pg_python_evaluates(python, address)) {
            return i;
        }
        if (i < trusted && address - python->code_start < python->code_size) {
            trusted = i + 1;
        }
    }
    return trusted;
}

void pg_stack_from_sample(pg_stack *stack, const pg_sample *sample, pg_space *space,
                          unsigned bucket_bytes) {
    walk at = {stack, sample, space, sample->frame_pointer};
    pg_python_state python = pg_python_read(&space->python, sample, stack->profile);
    size_t depth =
        python == PG_IN_PYTHON ? depth_below_python(sample, &space->python) : sample->depth;
    stack->depth = 0;
    stack->is_guessing = false;
    if (sample->is_in_kernel) {
        pg_stack_push_label(stack, "[kernel]");
    }
    bool is_all_code = depth > 0 && push_native(&at, depth, bucket_bytes);
    bool is_truncated =
        python == PG_IN_PYTHON ? !pg_python_push(stack) : is_all_code && sample->is_truncated;
    if (is_truncated) {
        pg_stack_push_label(stack, PG_TRUNCATED);
    }
    if (python == PG_PYTHON_MISSED) {
        pg_stack_push_label(stack, "[Python not read in time]");
    }
    if (stack->depth == 0) {
        pg_stack_push_label(stack, NULL);
    }
}
