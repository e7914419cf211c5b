/* Names come from the language's run time, else from debug information, else from symbols. */
#define _GNU_SOURCE
#include "profile/names.h"

#include "base/lock.h"
#include "profile/modules.h"
#include "profile/origins.h"
#include "profile/places.h"
#include "profile/rewriting.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static _Atomic pg_code_namer code_namer;

void pg_set_code_namer(pg_code_namer namer) {
    atomic_store(&code_namer, namer);
}

bool pg_has_code_namer(void) {
    return atomic_load(&code_namer) != NULL;
}

/* Leaves in the list what the run time does not know. The samples may be another process's, so it
 * is asked only about code that it has. */
static void ask_run_time(const pg_module *module, const pg_modules *own, pg_places *list) {
    pg_code_namer namer = atomic_load(&code_namer);
    for (size_t at = 0; namer && at < own->count; at++) {
        const pg_loaded *loaded = &own->items[at];
        if (!pg_same_code(&loaded->module, module) ||
            (!module->build_id[0] && strcmp(loaded->module.path, module->path) != 0)) {
            continue;
        }
        size_t nameless = 0;
        for (size_t i = 0; i < list->count; i++) {
            namer((uintptr_t)(loaded->bias + list->items[i]->address), list->items[i]);
            list->items[nameless] = list->items[i];
            nameless += list->items[i]->line_count == 0;
        }
        list->count = nameless;
        return;
    }
}

/* The Java binding unpacks its library, loads it and deletes it. */
static bool is_unpacked_by_us(const char *path) {
    return strstr(pg_module_name(path), "papi.Native.so") != NULL;
}

static void name_module(pg_profile *to, const pg_module *module, const pg_origin *origin,
                        pg_places list) {
    bool is_readable = origin->file && pg_elf_load_names(origin->file), is_missed = false;
    FILE *map = origin->process ? pg_origin_open_map(origin) : NULL;
    if (is_readable) {
        pg_symbols_from_elf(list, origin->file);
        pg_lines_from_dwarf(list, origin->file);
    } else if (map) {
        pg_symbols_from_perf_map(list, map);
        if (origin->is_jvm) {
            pg_symbols_as_java_methods(list);
        }
        fclose(map);
        is_readable = true;
    } else if (strcmp(module->path, PG_KERNEL) == 0) {
        pg_symbols_from_kernel(list);
    }
    for (size_t i = 0; i < list.count; i++) {
        is_missed |= !is_readable && list.items[i]->is_innermost;
        if (list.items[i]->line_count == 0 && list.items[i]->symbol) {
            pg_place_add(list.items[i], list.items[i]->symbol, NULL, 0, 0);
        }
    }
    if (origin->file && origin->file->is_32_bit) {
        pg_profile_warn(to, "A 32-bit program has no names or callers, because only 64-bit code "
                            "is unwound and named.");
    } else if (is_missed && origin->is_jvm) {
        pg_profile_warn(to,
                        "Some Java methods have no names, because their JVM wrote no "
                        "/tmp/perf-PID.map. It needs release 16 or later and "
                        "-XX:+DumpPerfMapAtExit, and must exit by itself within the run. For "
                        "one that runs on, use `jcmd PID Compiler.perfmap` just before the end.");
    } else if (is_missed && origin->process) {
        pg_profile_warn(to, "Some " PG_GENERATED " code has no names, because its process wrote no "
                            "/tmp/perf-PID.map that its own user owns.");
    } else if (is_missed && module->path[0] == '/' && !is_unpacked_by_us(module->path)) {
        pg_profile_warn(to,
                        "%s has no names or callers, because its file was gone or unreadable when "
                        "it was sampled, or has been overwritten since.",
                        module->path);
    }
}

static int compare_places(const void *left, const void *right) {
    return PG_COMPARE((*(pg_place *const *)left)->address, (*(pg_place *const *)right)->address);
}

static void name_places(pg_profile *to, const pg_profile *sampled, pg_origins *origins,
                        pg_place *places, pg_place **room) {
    pg_modules own;
    pg_lock(); /* a child that was forked meanwhile would find the loader locked for ever */
    to->has_failed |= !pg_modules_list(&own);
    pg_leave();
    for (pg_id id = 0; id < sampled->module_count; id++) {
        const pg_module *module = &sampled->modules[id];
        pg_places list = {room, 0};
        for (size_t i = 0; module->size > 0 && i < sampled->frame_count; i++) {
            if (sampled->frames[i].module == id) {
                room[list.count++] = &places[i];
            }
        }
        qsort((void *)room, list.count, sizeof(void *), compare_places);
        ask_run_time(module, &own, &list);
        const pg_origin *origin = pg_origin_of(origins, id);
        to->has_failed |= !origin;
        if (origin && list.count > 0) {
            name_module(to, module, origin, list);
        }
    }
    pg_modules_free(&own);
}

static void push_names(const void *places, const pg_profile *from, pg_id id, pg_stack *stack) {
    const pg_place *place = (const pg_place *)places + id;
    pg_frame frame = from->frames[id];
    stack->profile->has_failed |= place->is_out_of_memory;
    /* Where the kernel lies is a secret, and profiles get passed around. */
    if (strcmp(pg_module_path(from, &frame), PG_KERNEL) == 0) {
        frame.address = place->symbol ? frame.address - place->symbol_start : 0;
    }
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

int pg_profile_name(pg_profile *to, const pg_profile *sampled, pg_origins *origins,
                    const char *call, papigen_error *error) {
    pg_place *places = calloc(sampled->frame_count + 1, sizeof *places);
    pg_place **room = (pg_place **)calloc(sampled->frame_count + 1, sizeof(void *));
    if (!places || !room) {
        free(places);
        free((void *)room);
        return pg_fail_memory(error, call);
    }
    for (size_t i = 0; i < sampled->frame_count; i++) {
        places[i].address = sampled->frames[i].address;
    }
    for (size_t i = 0; i < sampled->call_count; i++) {
        places[sampled->calls[i].frame].is_innermost |= sampled->calls[i].samples > 0;
    }
    name_places(to, sampled, origins, places, room);
    int status = pg_profile_rewrite(to, sampled, &(pg_rewriter){push_names, places}, call, error);
    for (pg_place *place = places; place < places + sampled->frame_count; place++) {
        pg_place_clear_lines(place);
        free(place->lines);
        free(place->symbol);
    }
    free(places);
    free((void *)room);
    return status;
}
