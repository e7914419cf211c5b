#define _GNU_SOURCE
#include "sampler/python.h"

#include "base/clocks.h"
#include "base/lock.h"
#include "sampler/python_objects.h"

#include <errno.h>
#include <string.h>

enum { DEEPEST = 256, MOST_THREADS = 20000, LATEST_NS = 10000000, ATTEMPTS = 3 };
enum { NAME, FILE_NAME, LINES, PARTS };

/* The stack that was read last. */
static struct {
    int process;
    const pg_python_layout *layout;
    size_t depth;
    bool is_whole;
    uint64_t instructions[DEEPEST];
    pg_glimpse codes[DEEPEST];
    /* These go from the outermost frame in, and serve again while it has the same ones. */
    pg_glimpse parts[DEEPEST * PARTS];
    size_t part_count;
    int64_t parts_time;
} latest;
static pg_windows windows;

static uint64_t address_of(const pg_elf *elf, const pg_loaded *loaded, const char *name) {
    uint64_t start = pg_elf_export(elf, name).start;
    return start ? loaded->bias + start : 0;
}

void pg_python_notice(pg_python *python, const pg_loaded *loaded, const pg_elf *elf,
                      pg_profile *profile) {
    const pg_module *module = &loaded->module;
    const char *name = pg_module_name(module->path);
    name += strncmp(name, "lib", strlen("lib")) == 0 ? strlen("lib") : 0;
    if (python->runtime || strncmp(name, "python", strlen("python")) != 0) {
        return;
    }
    if (!elf) {
        pg_profile_warn(profile, "Python functions have no names, because %s is gone or changed.",
                        module->path);
    } else {
        pg_elf_function loop = pg_elf_export(elf, "_PyEval_EvalFrameDefault");
        if (loop.start) {
            *python = (pg_python){.runtime = address_of(elf, loaded, "_PyRuntime"),
                                  .version = address_of(elf, loaded, "Py_Version"),
                                  .code_type = address_of(elf, loaded, "PyCode_Type"),
                                  .code_start = loaded->bias + module->start,
                                  .code_size = module->size,
                                  .loop_start = loaded->bias + loop.start,
                                  .loop_size = loop.size};
        }
    }
}

/* A failure may be for now: the interpreter is still being loaded, or its process has ended. */
static bool learn_layout(pg_python *python, int process, pg_profile *profile) {
    uint64_t version = 0;
    if (python->version && !pg_memory_read(process, python->version, &version, sizeof version)) {
        if (errno != ESRCH && errno != EFAULT) {
            pg_profile_warn(profile, "Python functions have no names, because this user may not "
                                     "read that process's memory. Let the profiler start the "
                                     "command, or set kernel.yama.ptrace_scope to 0.");
            *python = (pg_python){0};
        }
        return false;
    }
    int minor = (int)(version >> 16 & 0xff);
    bool is_three = version >> 24 == 3;
    if (!python->version || (is_three && minor > PG_NEWEST_PYTHON)) {
        pg_profile_warn(profile, "Python functions are named only in Python 3.%d to 3.%d.",
                        PG_OLDEST_PYTHON, PG_NEWEST_PYTHON);
        *python = (pg_python){0};
        return false;
    }
    return is_three && pg_python_layout_of(&python->layout, minor, process, python->runtime);
}

static uint64_t field_of(uint64_t object, pg_python_field field) {
    return pg_windows_word(&windows, object + latest.layout->offsets[field]);
}

/* The innermost frame of a thread's state, or 0 if it has none or is another thread's. */
static uint64_t frame_of(uint64_t state, int thread) {
    if (field_of(state, PG_THREAD_ID) != (uint64_t)thread) {
        return 0;
    }
    uint64_t frame = field_of(state, PG_THREAD_FRAME);
    int offset = latest.layout->frame_in_record;
    return frame && offset >= 0 ? pg_windows_word(&windows, frame + (uint64_t)offset) : frame;
}

static uint64_t find_frame(pg_python *python, int thread) {
    uint64_t *remembered = &python->thread_states[thread % PG_REMEMBERED_THREADS];
    uint64_t frame = *remembered ? frame_of(*remembered, thread) : 0;
    if (frame) {
        return frame;
    }
    pg_windows_reset(&windows, latest.process);
    size_t steps = 0; /* a list that changes meanwhile may lead in a circle */
    for (uint64_t interpreter = field_of(python->runtime, PG_RUNTIME_INTERPRETERS);
         interpreter && steps++ < MOST_THREADS;
         interpreter = field_of(interpreter, PG_INTERPRETER_NEXT)) {
        for (uint64_t state = field_of(interpreter, PG_INTERPRETER_THREADS);
             state && steps++ < MOST_THREADS; state = field_of(state, PG_THREAD_NEXT)) {
            if ((frame = frame_of(state, thread))) {
                *remembered = state;
                return frame;
            }
        }
    }
    return 0;
}

/* This is the part that must be quick, so the names are left for later. */
static void follow_frames(uint64_t frame) {
    enum { FIRST_OWNER_IN_C = 3, TAG_BITS = 3 };
    latest.depth = 0;
    for (size_t steps = 0; frame && latest.depth < DEEPEST && steps < 2 * DEEPEST; steps++) {
        uint64_t owner = frame + latest.layout->offsets[PG_FRAME_OWNER];
        if (pg_windows_byte(&windows, owner) < FIRST_OWNER_IN_C) {
            latest.instructions[latest.depth] = field_of(frame, PG_FRAME_INSTRUCTION);
            latest.codes[latest.depth++].address =
                field_of(frame, PG_FRAME_CODE) & ~(uint64_t)TAG_BITS;
        }
        frame = field_of(frame, PG_FRAME_CALLER);
    }
    latest.is_whole = !frame;
}

static pg_python_object object_of(const pg_glimpse *glimpse) {
    return (pg_python_object){latest.process, latest.layout, glimpse};
}

static pg_glimpse *parts_of(size_t frame) {
    return &latest.parts[(latest.depth - 1 - frame) * PARTS];
}

/* Gives false if a frame has no code, as when it ended while it was being read. */
static bool read_codes(const pg_python *python, int64_t time) {
    static const pg_python_field fields[PARTS] = {PG_CODE_NAME, PG_CODE_FILE, PG_CODE_LINES};
    size_t known = time - latest.parts_time < LATEST_NS ? latest.part_count : 0, count = 0;
    latest.part_count = 0;
    pg_glimpses_take(latest.process, latest.codes, latest.depth);
    for (size_t i = latest.depth; i > 0; i--) {
        pg_python_object code = object_of(&latest.codes[i - 1]);
        if (pg_python_word(code, PG_OBJECT_TYPE) != python->code_type) {
            return false;
        }
        for (size_t part = 0; part < PARTS; part++, count++) {
            uint64_t address = pg_python_word(code, fields[part]);
            known = count < known && latest.parts[count].address != address ? count - part : known;
            latest.parts[count].address = address;
        }
    }
    if (known < count) {
        pg_glimpses_take(latest.process, latest.parts + known, count - known);
    }
    latest.parts_time = known ? latest.parts_time : time;
    latest.part_count = count;
    return true;
}

/* A thread that reads its own samples has moved on to stopping the profiler. */
static bool is_late(const pg_sample *sample) {
    return pg_clock_ns(CLOCK_MONOTONIC) - sample->time > LATEST_NS ||
           sample->thread == pg_thread_tid();
}

pg_python_state pg_python_read(pg_python *python, const pg_sample *sample, pg_profile *profile) {
    if (!python->runtime ||
        (!python->layout.minor_version && !learn_layout(python, sample->process, profile))) {
        return PG_NOT_IN_PYTHON;
    }
    latest.part_count = latest.process == sample->process ? latest.part_count : 0;
    latest.process = sample->process;
    latest.layout = &python->layout;
    /* Catching up with a backlog matters more than telling which threads are Python's. */
    for (int attempt = 0; attempt < ATTEMPTS && !is_late(sample); attempt++) {
        pg_windows_reset(&windows, sample->process);
        follow_frames(find_frame(python, sample->inner_thread));
        if (!windows.has_failed && latest.depth == 0) {
            return PG_NOT_IN_PYTHON;
        }
        if (!windows.has_failed && read_codes(python, sample->time)) {
            return PG_IN_PYTHON;
        }
    }
    return PG_PYTHON_MISSED;
}

bool pg_python_push(pg_stack *stack) {
    for (size_t i = 0; i < latest.depth; i++) {
        const pg_glimpse *parts = parts_of(i);
        char name[PG_PYTHON_TEXT_SIZE], file[PG_PYTHON_TEXT_SIZE];
        bool has_name = pg_python_text(object_of(&parts[NAME]), name);
        bool has_file = pg_python_text(object_of(&parts[FILE_NAME]), file) && file[0];
        int first_line = pg_python_int(object_of(&latest.codes[i]), PG_CODE_FIRST_LINE);
        first_line = first_line > 0 ? first_line : 0;
        uint64_t start = latest.codes[i].address + latest.layout->offsets[PG_CODE_INSTRUCTIONS];
        uint64_t instruction = (latest.instructions[i] - start) / sizeof(uint16_t);
        pg_module script = {.path = has_file ? file : "[python]"};
        pg_stack_push(stack, (pg_frame){.module = pg_profile_module(stack->profile, &script),
                                        .function = has_name ? name : NULL,
                                        .file = has_file ? file : NULL,
                                        .line = pg_python_line(object_of(&parts[LINES]), first_line,
                                                               instruction),
                                        .first_line = first_line});
    }
    return latest.is_whole;
}
