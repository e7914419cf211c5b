/* Names come from the language's run time, else from addr2line, else from the symbol table. */
#define _GNU_SOURCE
#include "profile/names.h"

#include "base/lock.h"
#include "profile/addr2line.h"
#include "profile/leaves.h"
#include "profile/modules.h"
#include "profile/rewriting.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

typedef struct source_line {
    char *function, *file;
    int line, first_line;
} source_line;

struct pg_place {
    const pg_frame *frame;
    source_line *lines; /* the innermost first */
    size_t line_count;
    uint64_t entry;     /* where its function begins, or 0 */
    const char *symbol; /* that function's, while the module's file is open */
    bool is_innermost;  /* in some sample */
    bool may_lack_frame, ends_call, is_out_of_memory;
};

/* The places of one module that are still to be named. */
typedef struct place_list {
    pg_place **places;
    size_t count;
} place_list;

static _Atomic pg_code_namer code_namer;

void pg_set_code_namer(pg_code_namer namer) {
    atomic_store(&code_namer, namer);
}

void pg_place_add(pg_place *place, const char *function, const char *file, int line,
                  int first_line) {
    source_line *grown = pg_grow(place->lines, place->line_count, sizeof *grown);
    place->is_out_of_memory |= !grown;
    if (grown) {
        place->lines = grown;
        grown[place->line_count++] = (source_line){function ? strdup(function) : NULL,
                                                   file ? strdup(file) : NULL, line, first_line};
    }
}

/* The questions are each place's address, and after them each one's entry, for its first line.
 *
 * Without debug information addr2line gives the nearest symbol, however far away, and in a stripped
 * library that is another function's. So its name needs a line, or a symbol that holds the address.
 */
static void take_answer(void *context, size_t number, const char *function, const char *file,
                        int line) {
    const place_list *list = context;
    pg_place *place = list->places[number % list->count];
    bool is_demangled = place->symbol && strncmp(place->symbol, "_Z", 2) == 0;
    if (number < list->count) {
        bool is_trusted = function && (file || is_demangled || place->line_count > 0);
        pg_place_add(place, is_trusted ? function : place->symbol, file, line, 0);
    } else if (place->entry && place->line_count > 0) {
        place->lines[place->line_count - 1].first_line = line;
    }
}

static void ask_addr2line(pg_profile *to, const char *path, place_list *list) {
    uint64_t *addresses = calloc(2 * list->count, sizeof *addresses);
    for (size_t i = 0; addresses && i < list->count; i++) {
        addresses[i] = list->places[i]->frame->address;
        addresses[list->count + i] = list->places[i]->entry;
    }
    int problem =
        addresses ? pg_addr2line(path, addresses, 2 * list->count, take_answer, list) : ENOMEM;
    free(addresses);
    if (problem == ENOENT) {
        pg_profile_warn(to, "Native code has no source lines, because addr2line is not on the "
                            "PATH. Install binutils.");
    } else if (problem) {
        pg_profile_warn(to, "%s has no source lines, because addr2line failed on it.", path);
    }
}

/* Leaves in the list those that have no name yet. */
static void examine_code(const pg_elf *elf, place_list *list) {
    size_t nameless = 0;
    for (size_t i = 0; i < list->count; i++) {
        pg_place *place = list->places[i];
        uint64_t address = place->frame->address;
        const pg_elf_function *function = pg_elf_function_at(elf, address);
        if (function && !place->entry) {
            place->entry = function->start;
            place->symbol = function->name;
        }
        /* The cold part of a function has a symbol of its own, and the frame of the rest. */
        bool is_part = function && strstr(function->name, ".cold");
        place->may_lack_frame =
            place->entry && !is_part && pg_may_lack_frame(elf, place->entry, address);
        place->ends_call = pg_ends_call(elf, address);
        if (place->line_count == 0) {
            list->places[nameless++] = place;
        }
    }
    list->count = nameless;
}

static void name_from_file(pg_profile *to, const pg_module *module, place_list *list) {
    pg_elf elf;
    bool is_readable = pg_elf_open(&elf, module->path) &&
                       strcmp(elf.build_id, module->build_id) == 0 && pg_elf_read_functions(&elf);
    if (is_readable) {
        examine_code(&elf, list);
    }
    if (is_readable && list->count > 0) {
        ask_addr2line(to, module->path, list);
    }
    bool is_missed = false;
    for (size_t i = 0; i < list->count; i++) {
        pg_place *place = list->places[i];
        if (place->line_count == 0) {
            pg_place_add(place, place->symbol, NULL, 0, 0);
            is_missed |= !is_readable && place->is_innermost;
        }
    }
    if (is_missed) {
        pg_profile_warn(to,
                        "%s has no names, because its file is gone, unreadable or has changed "
                        "since it was loaded. Keep it until the results are taken.",
                        module->path);
    }
    pg_elf_close(&elf);
}

/* The samples may be another process's, so the run time is asked only about code that it has. */
static void ask_run_time(const pg_module *module, const pg_modules *own, const place_list *list) {
    pg_code_namer namer = atomic_load(&code_namer);
    for (size_t at = 0; namer && at < own->count; at++) {
        const pg_loaded *loaded = &own->items[at];
        if (!pg_same_code(&loaded->module, module) ||
            (!module->build_id[0] && strcmp(loaded->module.path, module->path) != 0)) {
            continue;
        }
        for (size_t i = 0; i < list->count; i++) {
            pg_place *place = list->places[i];
            uintptr_t entry = namer((uintptr_t)(loaded->bias + place->frame->address), place);
            place->entry = entry ? entry - loaded->bias : 0;
        }
        return;
    }
}

static void name_places(pg_profile *to, const pg_profile *sampled, pg_place *places,
                        pg_place **room) {
    pg_modules own;
    pg_lock();
    to->has_failed |= !pg_modules_list(&own);
    pg_leave();
    for (pg_id id = 0; id < sampled->module_count; id++) {
        const pg_module *module = &sampled->modules[id];
        place_list list = {room, 0};
        for (size_t i = 0; module->size > 0 && i < sampled->frame_count; i++) {
            if (sampled->frames[i].module == id) {
                room[list.count++] = &places[i];
            }
        }
        ask_run_time(module, &own, &list);
        bool has_file = module->path[0] == '/'; /* the vDSO has none */
        if (list.count > 0 && has_file) {
            name_from_file(to, module, &list);
        }
    }
    pg_modules_free(&own);
}

static void push_names(const void *places, const pg_profile *from, pg_id id, pg_stack *stack) {
    const pg_place *place = (const pg_place *)places + id;
    pg_frame frame = from->frames[id];
    stack->profile->has_failed |= place->is_out_of_memory;
    if (place->line_count == 0) {
        pg_stack_push_from(stack, from, frame);
    }
    for (size_t i = 0; i < place->line_count; i++) {
        frame.function = place->lines[i].function;
        frame.file = place->lines[i].file;
        frame.line = place->lines[i].line;
        frame.first_line = place->lines[i].first_line;
        frame.is_inlined = i + 1 < place->line_count;
        pg_stack_push_from(stack, from, frame);
    }
}

static bool is_caller(const void *places, pg_id innermost, pg_id guess) {
    const pg_place *callee = (const pg_place *)places + innermost;
    const pg_place *caller = (const pg_place *)places + guess;
    bool is_generated = caller->frame->function != NULL;
    bool is_itself =
        caller->frame->module == callee->frame->module && caller->entry == callee->entry;
    return callee->may_lack_frame && (is_generated || caller->ends_call) && !is_itself;
}

int pg_profile_name(pg_profile *to, const pg_profile *sampled, const char *call,
                    papigen_error *error) {
    pg_place *places = calloc(sampled->frame_count + 1, sizeof *places);
    pg_place **room = (pg_place **)calloc(sampled->frame_count + 1, sizeof(void *));
    if (!places || !room) {
        free(places);
        free((void *)room);
        return pg_fail_memory(error, call);
    }
    for (size_t i = 0; i < sampled->frame_count; i++) {
        places[i].frame = &sampled->frames[i];
    }
    for (size_t i = 0; i < sampled->call_count; i++) {
        places[sampled->calls[i].frame].is_innermost |= sampled->calls[i].samples > 0;
    }
    name_places(to, sampled, places, room);
    pg_rewriter rewriter = {push_names, is_caller, places};
    int status = pg_profile_rewrite(to, sampled, &rewriter, call, error);
    for (pg_place *place = places; place < places + sampled->frame_count; place++) {
        for (size_t i = 0; i < place->line_count; i++) {
            free(place->lines[i].function);
            free(place->lines[i].file);
        }
        free(place->lines);
    }
    free(places);
    free((void *)room);
    return status;
}
