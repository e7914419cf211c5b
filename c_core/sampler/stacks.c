#include "sampler/stacks.h"

#include "sampler/unwind.h"

#include <stdatomic.h>

static const pg_runtime *_Atomic own_runtime;

void pg_set_runtime(const pg_runtime *runtime) {
    atomic_store(&own_runtime, runtime);
}

enum { DEEPEST_NATIVE = 512 };

typedef struct walk {
    pg_stack *stack;
    pg_spaces *spaces;
    pg_space *space;
    pg_cursor cursor;
    bool may_have_skipped; /* a caller, by following a frame pointer that was an outer frame's */
} walk;

static void push_address(pg_stack *stack, pg_id module, uint64_t address) {
    stack->profile->has_failed |= module == PG_NONE;
    pg_stack_push(stack, (pg_frame){.module = module, .address = address});
}

static void push_kernel(pg_stack *stack, const pg_sample *sample) {
    pg_id kernel = pg_profile_module(stack->profile, &(pg_module){.path = PG_KERNEL, .size = 1});
    for (size_t i = 0; i < sample->kernel_depth; i++) {
        push_address(stack, kernel, sample->kernel_addresses[i] - (i > 0));
    }
    if (sample->kernel_depth == 0) {
        pg_stack_push(stack, (pg_frame){.module = kernel, .function = PG_KERNEL});
    }
}

/* Gives whether frame pointers can be trusted beyond this address, which lies in no file. */
static bool push_generated(walk *at, uint64_t address) {
    const pg_runtime *runtime = at->space->is_own ? atomic_load(&own_runtime) : NULL;
    if (runtime) {
        return runtime->push_frames(at->stack, at->cursor.sample, address,
                                    at->cursor.registers[PG_FP]);
    }
    if (!pg_space_has_generated(at->space, address)) {
        return false;
    }
    push_address(at->stack, pg_spaces_generated(at->spaces, at->space), address);
    if (at->space->omits_frame_pointers) {
        pg_profile_warn(at->stack->profile, PG_JAVA_LACKS_CALLERS);
    }
    at->may_have_skipped |= !at->space->keeps_frame_pointers;
    return !at->space->omits_frame_pointers;
}

static pg_step step_in_file(walk *at) {
    const pg_mapping *mapping = pg_space_find(at->space, pg_cursor_address(&at->cursor));
    const pg_origin *origin = mapping ? pg_origin_of(&at->spaces->origins, mapping->module) : NULL;
    return origin && origin->file ? pg_step_in_file(&at->cursor, origin->file, mapping->bias)
                                  : PG_CALLER_UNKNOWN;
}

/* Pushes the cursor's frame, and moves on to its caller. */
static pg_step push_frame(walk *at, uint64_t address, unsigned bucket_bytes) {
    const pg_mapping *mapping = pg_space_find(at->space, address);
    if (!mapping) {
        return push_generated(at, address) ? pg_step_by_frame_pointer(&at->cursor)
                                           : PG_CALLER_UNKNOWN;
    }
    uint64_t bucket = (address - mapping->bias) & ~(uint64_t)(bucket_bytes - 1);
    uint64_t first = mapping->start - mapping->bias;
    push_address(at->stack, mapping->module, bucket > first ? bucket : first);
    /* A precise sample may lie in another file than the interrupt that followed it. */
    return step_in_file(at);
}

/* Gives whether it reached the outermost frame, or in Python the interpreter's loop, which is the
 * innermost Python function itself. */
static bool push_native(walk *at, bool is_in_python, unsigned bucket_bytes) {
    const pg_python *python = &at->space->python;
    uint64_t address = at->cursor.sample->addresses[0];
    size_t in_interpreter = 0, before = at->stack->depth;
    pg_step step = PG_HAS_CALLER;
    for (size_t i = 0; step == PG_HAS_CALLER && i < DEEPEST_NATIVE; i++) {
        if (is_in_python && pg_python_evaluates(python, address)) {
            return !at->may_have_skipped;
        }
        step = push_frame(at, address, i == 0 ? bucket_bytes : 1);
        if (!in_interpreter && address - python->code_start < python->code_size) {
            in_interpreter = at->stack->depth;
        }
        address = pg_cursor_address(&at->cursor);
    }
    if (at->stack->depth == 0) {
        pg_stack_push_label(at->stack, NULL);
    }
    /* The loop's cold parts lie elsewhere, and what called them is outside the Python functions. */
    if (is_in_python && step == PG_OUTERMOST && in_interpreter > before) {
        at->stack->depth = in_interpreter;
    }
    return step == PG_OUTERMOST && !at->may_have_skipped;
}

/* From one run of the interpreter's loop to the next one out, pushes the functions of other
 * modules, which have called back into Python. Gives whether it found that next run. */
static bool push_callers_of_python(walk *at) {
    const pg_python *python = &at->space->python;
    size_t before = at->stack->depth;
    pg_step step = step_in_file(at);
    for (size_t i = 0; step == PG_HAS_CALLER && i < DEEPEST_NATIVE; i++) {
        uint64_t address = pg_cursor_address(&at->cursor);
        if (pg_python_evaluates(python, address)) {
            return true;
        }
        step = address - python->code_start < python->code_size ? step_in_file(at)
                                                                : push_frame(at, address, 1);
    }
    /* These called all of Python, so the thread has entered more functions since its sample. */
    if (step == PG_OUTERMOST) {
        at->stack->depth = before;
    }
    return false;
}

static void push_python(walk *at) {
    bool is_in_loop = pg_python_evaluates(&at->space->python, pg_cursor_address(&at->cursor));
    for (size_t next = 0; pg_python_push(at->stack, &next);) {
        is_in_loop = is_in_loop && push_callers_of_python(at);
    }
    if (!pg_python_is_whole()) {
        pg_stack_push_label(at->stack, PG_TRUNCATED);
    }
}

void pg_stack_from_sample(pg_stack *stack, const pg_sample *sample, pg_spaces *spaces,
                          pg_space *space, unsigned bucket_bytes) {
    pg_python_state python = pg_python_read(&space->python, sample, stack->profile);
    walk at = {.stack = stack, .spaces = spaces, .space = space};
    pg_cursor_begin(&at.cursor, sample);
    stack->depth = 0;
    if (sample->is_in_kernel) {
        push_kernel(stack, sample);
    }
    /* A process has no code of its own in the middle of an exec, or at its end. */
    bool has_code = sample->depth > 0 && (!sample->is_in_kernel || sample->stack_words > 0 ||
                                          pg_space_find(space, sample->addresses[0]));
    if (has_code ? !push_native(&at, python == PG_IN_PYTHON, bucket_bytes) : sample->is_truncated) {
        pg_stack_push_label(stack, PG_TRUNCATED);
    }
    if (python == PG_IN_PYTHON) {
        push_python(&at);
    }
    if (python == PG_PYTHON_MISSED) {
        pg_stack_push_label(stack, PG_PYTHON_UNREAD);
    }
    if (stack->depth == 0) {
        pg_stack_push_label(stack, NULL);
    }
}
