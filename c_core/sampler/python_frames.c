#include "sampler/python_frames.h"

enum { MOST_THREADS = 20000 };

typedef struct reader {
    const pg_python_thread *thread;
    pg_windows *windows;
} reader;

static uint64_t field_of(reader at, uint64_t object, pg_python_field field) {
    return pg_windows_word(at.windows, object + at.thread->layout->offsets[field]);
}

/* The innermost frame of a thread's state, or 0 if it has none or is another thread's. */
static uint64_t frame_of(reader at, uint64_t state) {
    if (field_of(at, state, PG_THREAD_ID) != (uint64_t)at.thread->id) {
        return 0;
    }
    uint64_t frame = field_of(at, state, PG_THREAD_FRAME);
    int offset = at.thread->layout->frame_in_record;
    return frame && offset >= 0 ? pg_windows_word(at.windows, frame + (uint64_t)offset) : frame;
}

static uint64_t find_frame(reader at) {
    const pg_python_thread *thread = at.thread;
    pg_windows_reset(at.windows, thread->process);
    uint64_t frame = *thread->state ? frame_of(at, *thread->state) : 0;
    if (frame) {
        return frame;
    }
    pg_windows_reset(at.windows, thread->process);
    size_t steps = 0; /* a list that changes meanwhile may lead in a circle */
    for (uint64_t interpreter = field_of(at, thread->runtime, PG_RUNTIME_INTERPRETERS);
         interpreter && steps++ < MOST_THREADS;
         interpreter = field_of(at, interpreter, PG_INTERPRETER_NEXT)) {
        for (uint64_t state = field_of(at, interpreter, PG_INTERPRETER_THREADS);
             state && steps++ < MOST_THREADS; state = field_of(at, state, PG_THREAD_NEXT)) {
            if ((frame = frame_of(at, state))) {
                *thread->state = state;
                return frame;
            }
        }
    }
    return 0;
}

static uint32_t copy_of(reader at, uint64_t frame) {
    uint16_t offset = at.thread->layout->offsets[PG_FRAME_COPY];
    return offset ? pg_windows_int(at.windows, frame + offset) : 0;
}

bool pg_python_frames_read(pg_python_frames *frames, const pg_python_thread *thread,
                           pg_windows *windows) {
    enum { TAG_BITS = 3, MOST_STEPS = 2 * PG_PYTHON_DEEPEST + 2 };
    reader at = {thread, windows};
    uint64_t frame = find_frame(at);
    frames->depth = 0;
    for (size_t steps = 0; frame && steps < MOST_STEPS; steps++) {
        uint64_t owner = frame + thread->layout->offsets[PG_FRAME_OWNER];
        if (pg_windows_byte(windows, owner) < PG_FIRST_OWNER_IN_C) {
            if (frames->depth == PG_PYTHON_DEEPEST) {
                break;
            }
            frames->frames[frames->depth++] =
                (pg_python_frame){.code = field_of(at, frame, PG_FRAME_CODE) & ~(uint64_t)TAG_BITS,
                                  .instruction = field_of(at, frame, PG_FRAME_INSTRUCTION),
                                  .copy = copy_of(at, frame),
                                  /* 3.11 has a flag before the owner, and no frames for C. */
                                  .is_entry = thread->layout->minor_version == 11 &&
                                              pg_windows_byte(windows, owner - 1)};
        } else if (frames->depth > 0) {
            frames->frames[frames->depth - 1].is_entry = true;
        }
        frame = field_of(at, frame, PG_FRAME_CALLER);
    }
    frames->is_whole = !frame;
    return !windows->has_failed;
}
