#define _GNU_SOURCE
#include "sampler/python.h"

#include "base/clocks.h"
#include "base/lock.h"
#include "base/text.h"
#include "sampler/python_objects.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { LATEST_NS = 10000000, ATTEMPTS = 3 };
enum { NAME, FILE_NAME, LINES, PARTS };

/* The stack that was read last. */
static struct {
    int process;
    const pg_python_layout *layout;
    pg_python_frames stack;
    pg_glimpse codes[PG_PYTHON_DEEPEST];
    /* These go from the outermost frame in, and serve again while it has the same ones. */
    pg_glimpse parts[PG_PYTHON_DEEPEST * PARTS];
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
    name += pg_has_prefix(name, "lib") ? strlen("lib") : 0;
    if (python->runtime || !pg_has_prefix(name, "python")) {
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

static bool has_layout(pg_python *python, int process, pg_profile *profile) {
    return python->runtime &&
           (python->layout.minor_version || learn_layout(python, process, profile));
}

pg_python_signal *pg_python_listen(pg_python *python, pg_profile *profile) {
    return has_layout(python, getpid(), profile)
               ? pg_python_signal_new(python->runtime, &python->layout)
               : NULL;
}

static pg_python_object object_of(const pg_glimpse *glimpse) {
    return (pg_python_object){latest.process, latest.layout, glimpse};
}

static pg_glimpse *parts_of(size_t frame) {
    return &latest.parts[(latest.stack.depth - 1 - frame) * PARTS];
}

/* Gives false if a frame's code is gone, as when it ended while it was being read. */
static bool read_codes(const pg_python *python, int64_t time) {
    static const pg_python_field fields[PARTS] = {PG_CODE_NAME, PG_CODE_FILE, PG_CODE_LINES};
    size_t known = time - latest.parts_time < LATEST_NS ? latest.part_count : 0, count = 0;
    latest.part_count = 0;
    for (size_t i = 0; i < latest.stack.depth; i++) {
        latest.codes[i].address = latest.stack.frames[i].code;
    }
    pg_glimpses_take(latest.process, latest.codes, latest.stack.depth);
    for (size_t i = latest.stack.depth; i > 0; i--) {
        pg_python_object code = object_of(&latest.codes[i - 1]);
        uint64_t identity = latest.stack.frames[i - 1].identity;
        if (pg_python_word(code, PG_OBJECT_TYPE) != python->code_type ||
            (identity && identity != pg_python_identity(code))) {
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

static pg_python_state read_afterwards(pg_python *python, const pg_sample *sample) {
    const pg_python_thread thread = {
        sample->process, sample->inner_thread, python->runtime, &python->layout,
        &python->thread_states[sample->thread % PG_REMEMBERED_THREADS]};
    /* Catching up with a backlog matters more than telling which threads are Python's. */
    for (int attempt = 0; attempt < ATTEMPTS && !is_late(sample); attempt++) {
        if (!pg_python_frames_read(&latest.stack, &thread, &windows)) {
            continue;
        }
        if (latest.stack.depth == 0) {
            return PG_NOT_IN_PYTHON;
        }
        if (read_codes(python, sample->time)) {
            return PG_IN_PYTHON;
        }
    }
    return PG_PYTHON_MISSED;
}

static pg_python_state read_noted(const pg_python *python, const pg_sample *sample,
                                  pg_profile *profile) {
    const pg_python_frames *noted = pg_python_signal_frames(sample->python_signal, sample, profile);
    if (!noted || noted->depth == 0) {
        return noted ? PG_NOT_IN_PYTHON : PG_PYTHON_MISSED;
    }
    latest.stack.depth = noted->depth;
    latest.stack.is_whole = noted->is_whole;
    memcpy(latest.stack.frames, noted->frames, noted->depth * sizeof *noted->frames);
    return read_codes(python, sample->time) ? PG_IN_PYTHON : PG_PYTHON_MISSED;
}

pg_python_state pg_python_read(pg_python *python, const pg_sample *sample, pg_profile *profile) {
    if (!has_layout(python, sample->process, profile)) {
        return PG_NOT_IN_PYTHON;
    }
    latest.part_count = latest.process == sample->process ? latest.part_count : 0;
    latest.process = sample->process;
    latest.layout = &python->layout;
    if (sample->python_signal) {
        return read_noted(python, sample, profile);
    }
    pg_python_state state = read_afterwards(python, sample);
    if (sample->is_of_time || state == PG_NOT_IN_PYTHON) {
        return state;
    }
    pg_profile_warn(profile,
                    "Only a clock's samples have their Python functions here. To name them for "
                    "other events, sample the program's own code from inside it, with `with "
                    "papi.Profiler(event):` on each thread, and leave SIGURG to the profiler.");
    return PG_PYTHON_MISSED;
}

static void push_frame(pg_stack *stack, size_t frame) {
    const pg_python_frame *found = &latest.stack.frames[frame];
    const pg_glimpse *parts = parts_of(frame);
    char name[PG_PYTHON_TEXT_SIZE], file[PG_PYTHON_TEXT_SIZE];
    bool has_name = pg_python_text(object_of(&parts[NAME]), name);
    bool has_file = pg_python_text(object_of(&parts[FILE_NAME]), file) && file[0];
    int first_line = pg_python_int(object_of(&latest.codes[frame]), PG_CODE_FIRST_LINE);
    first_line = first_line > 0 ? first_line : 0;
    uint64_t start = pg_python_instructions(object_of(&latest.codes[frame]), found->copy);
    uint64_t instruction = (found->instruction - start) / sizeof(uint16_t);
    pg_module script = {.path = has_file ? file : "[python]"};
    pg_stack_push(
        stack, (pg_frame){.module = pg_profile_module(stack->profile, &script),
                          .function = has_name ? name : NULL,
                          .file = has_file ? file : NULL,
                          .line = pg_python_line(object_of(&parts[LINES]), first_line, instruction),
                          .first_line = first_line});
}

bool pg_python_push(pg_stack *stack, size_t *next) {
    for (bool is_entry = false; !is_entry && *next < latest.stack.depth; ++*next) {
        push_frame(stack, *next);
        is_entry = latest.stack.frames[*next].is_entry;
    }
    return *next < latest.stack.depth;
}

bool pg_python_is_whole(void) {
    return latest.stack.is_whole;
}
