#define _GNU_SOURCE
#include "sampler/spaces.h"

#include "base/family.h"
#include "profile/modules.h"
#include "sampler/jvm_options.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The number of the first mapping that ends after the address. They are in order, and apart. */
static size_t first_after(const pg_space *space, uint64_t address) {
    size_t low = 0;
    for (size_t span = space->count; span > 0;) {
        size_t half = span / 2;
        bool is_before = space->mappings[low + half].end <= address;
        low += is_before ? half + 1 : 0;
        span = is_before ? span - half - 1 : half;
    }
    return low;
}

const pg_mapping *pg_space_find(const pg_space *space, uint64_t address) {
    size_t at = first_after(space, address);
    const pg_mapping *found = at < space->count ? &space->mappings[at] : NULL;
    return found && found->start <= address && !found->is_doubtful ? found : NULL;
}

int pg_space_inner_thread(pg_space *space, int thread) {
    size_t at = (size_t)thread % PG_KNOWN_THREAD_IDS;
    if (space->thread_ids[at].outer != thread) {
        space->thread_ids[at].outer = thread;
        space->thread_ids[at].inner =
            space->is_own ? thread : (int)pg_status_number(thread, "NSpid:", thread);
    }
    return space->thread_ids[at].inner;
}

/* Gives whether anything was there. */
static bool clear(pg_space *space, uint64_t start, uint64_t end) {
    size_t first = first_after(space, start), last = first;
    while (last < space->count && space->mappings[last].start < end) {
        last++;
    }
    if (last > first) {
        memmove(space->mappings + first, space->mappings + last,
                (space->count - last) * sizeof *space->mappings);
        space->count -= last - first;
    }
    return last > first;
}

static void insert(pg_space *space, pg_mapping mapping) {
    size_t at = first_after(space, mapping.start);
    pg_mapping *grown = realloc(space->mappings, (space->count + 1) * sizeof *grown);
    if (grown) {
        memmove(grown + at + 1, grown + at, (space->count++ - at) * sizeof *grown);
        grown[at] = mapping;
        space->mappings = grown;
    }
}

/* The kernel and the loader may spell a path in two ways, and the loader's may have gone stale. */
static bool is_known_as(const pg_module *known, const pg_module *module, bool is_from_kernel) {
    struct stat one, other;
    if (!pg_same_code(known, module)) {
        return false;
    }
    return strcmp(known->path, module->path) == 0 || (module->build_id[0] && !is_from_kernel) ||
           (stat(known->path, &one) == 0 && stat(module->path, &other) == 0 &&
            one.st_dev == other.st_dev && one.st_ino == other.st_ino);
}

static pg_elf *file_of(pg_spaces *spaces, pg_id module) {
    const pg_origin *origin = pg_origin_of(&spaces->origins, module);
    return origin ? origin->file : NULL;
}

/* Takes the file over, unless the module has one that is still good. */
static void keep_file(pg_spaces *spaces, pg_id module, pg_elf *file) {
    pg_origin *origin = file ? pg_origin_of(&spaces->origins, module) : NULL;
    if (origin && (!origin->file || !pg_copy_is_intact(&origin->file->copy))) {
        pg_elf *old = origin->file;
        origin->file = file;
        pg_copy_set_path(&file->copy, spaces->profile->modules[module].path);
        file = old;
    }
    pg_elf_close(file);
}

/* Gives the module. The kernel's records come in order with the samples, and the loader's news
 * before them all. */
static pg_id put(pg_spaces *spaces, pg_space *space, const pg_loaded *loaded, bool is_from_kernel) {
    const pg_module *module = &loaded->module;
    pg_mapping mapping = {.start = loaded->bias + module->start, .bias = loaded->bias};
    mapping.end = mapping.start + module->size;
    size_t at = first_after(space, mapping.start);
    pg_mapping *old = at < space->count ? &space->mappings[at] : NULL;
    if (at < space->count && old->bias == mapping.bias && old->module != PG_NONE &&
        is_known_as(&spaces->profile->modules[old->module], module, is_from_kernel)) {
        old->is_doubtful &= !is_from_kernel;
        old->is_gone &= is_from_kernel;
        return old->module;
    }
    mapping.is_doubtful = clear(space, mapping.start, mapping.end) && !is_from_kernel;
    spaces->profile->has_failed = false;
    mapping.module = pg_profile_module(spaces->profile, module);
    insert(space, mapping);
    return mapping.module;
}

/* Files with no build ID may have the same path and size, and yet be different. */
static void tell_apart(pg_spaces *spaces, pg_module *module, const pg_elf *file) {
    const pg_elf *known = file_of(spaces, pg_profile_module(spaces->profile, module));
    const struct stat *facts = &file->copy.facts;
    if (known && (known->copy.facts.st_ino != facts->st_ino ||
                  known->copy.facts.st_dev != facts->st_dev || !pg_copy_is_intact(&known->copy))) {
        snprintf(module->build_id, sizeof module->build_id, "%jx%jx%lx", (uintmax_t)facts->st_dev,
                 (uintmax_t)facts->st_ino, facts->st_mtim.tv_nsec);
    }
}

void pg_spaces_map(pg_spaces *spaces, int process, const pg_mapped *mapped) {
    pg_space *space = pg_space_of(spaces, process);
    uint64_t end = mapped->start + mapped->size;
    if (!space) {
        return;
    }
    if (!pg_mapped_is_module(mapped)) {
        clear(space, mapped->start, end);
        space->generated_start =
            mapped->start < space->generated_start ? mapped->start : space->generated_start;
        space->generated_end = end > space->generated_end ? end : space->generated_end;
        return;
    }
    pg_loaded loaded = {
        {mapped->path, "unknown", mapped->file_offset, mapped->size, mapped->file_offset}, 0};
    pg_module *module = &loaded.module;
    pg_elf *file = pg_mapped_open(process, mapped);
    if (file && !file->is_32_bit &&
        !pg_elf_module(file, mapped->file_offset, mapped->size, module)) {
        pg_elf_close(file);
        file = NULL;
    }
    if (file && !module->build_id[0]) {
        tell_apart(spaces, module, file);
    }
    loaded.bias = mapped->start - mapped->file_offset + module->file_offset - module->start;
    pg_id id = put(spaces, space, &loaded, true);
    keep_file(spaces, id, file);
    pg_python_notice(&space->python, &loaded, file_of(spaces, id), spaces->profile);
    if (strcmp(pg_module_name(mapped->path), "libjvm.so") == 0) {
        pg_jvm_options options = pg_jvm_options_of(process, mapped->path);
        space->keeps_frame_pointers = options.keeps_frame_pointers;
        space->omits_frame_pointers = !options.keeps_frame_pointers;
        pg_origin *origin = pg_origin_of(&spaces->origins, pg_spaces_generated(spaces, space));
        if (origin) {
            origin->is_jvm = true;
            origin->is_map_ours = options.is_map_ours;
        }
    }
}

static void visit_to_map(void *spaces, int process, const pg_mapped *mapped) {
    pg_spaces_map(spaces, process, mapped);
}

/* The loader tells no inode, and its path may lead to another file by now. */
static void visit_to_open(void *context, int process, const pg_mapped *mapped) {
    pg_spaces *spaces = context;
    const pg_space *space = pg_space_of(spaces, process);
    size_t at = first_after(space, mapped->start);
    bool is_known = at < space->count && space->mappings[at].start < mapped->start + mapped->size;
    pg_id id = is_known ? space->mappings[at].module : PG_NONE;
    pg_elf *file = id != PG_NONE && !file_of(spaces, id) && pg_mapped_is_module(mapped)
                       ? pg_mapped_open(process, mapped)
                       : NULL;
    if (file && strcmp(file->build_id, spaces->profile->modules[id].build_id) == 0) {
        keep_file(spaces, id, file);
    } else {
        pg_elf_close(file);
    }
}

static void list_own(pg_spaces *spaces, pg_space *space) {
    pg_modules modules;
    spaces->loader_changes = pg_modules_changes();
    spaces->is_unsettled = true;
    bool is_whole = pg_modules_list(&modules);
    size_t known = spaces->profile->module_count;
    for (size_t i = 0; i < space->count; i++) {
        space->mappings[i].is_gone = is_whole;
    }
    for (size_t i = 0; i < modules.count; i++) {
        put(spaces, space, &modules.items[i], false);
    }
    pg_modules_free(&modules);
    if (spaces->profile->module_count > known) {
        pg_mapped_each(space->process, visit_to_open, spaces);
    }
    for (const pg_mapping *each = space->mappings; each < space->mappings + space->count; each++) {
        if (each->module != PG_NONE) {
            pg_python_notice(&space->python,
                             &(pg_loaded){spaces->profile->modules[each->module], each->bias},
                             file_of(spaces, each->module), spaces->profile);
        }
    }
}

/* A thread's records do not tell what the others map. */
bool pg_space_has_generated(const pg_space *space, uint64_t address) {
    size_t at = first_after(space, address);
    bool is_in_file = at < space->count && space->mappings[at].start <= address;
    return space->is_own ? !is_in_file && address <= INT64_MAX
                         : address >= space->generated_start && address < space->generated_end;
}

pg_id pg_spaces_generated(pg_spaces *spaces, pg_space *space) {
    if (space->generated == PG_NONE) {
        pg_module module = {.path = PG_GENERATED, .start = (uint64_t)space->process, .size = 1};
        space->generated = pg_profile_module(spaces->profile, &module);
        pg_origin *origin = pg_origin_of(&spaces->origins, space->generated);
        if (origin && !origin->process) {
            pg_origin_note_process(origin, space->process);
        }
    }
    return space->generated;
}

/* jcmd, and every other tool that can have a JVM write its map, makes it start this thread. */
void pg_spaces_name_thread(pg_spaces *spaces, int process, const char *name) {
    pg_space *space = strcmp(name, "Attach Listener") == 0 ? pg_space_of(spaces, process) : NULL;
    pg_origin *origin = space ? pg_origin_of(&spaces->origins, space->generated) : NULL;
    if (origin) {
        origin->was_attached_to = true;
    }
}

static pg_space **link_to(pg_spaces *spaces, int process) {
    pg_space **link = &spaces->first;
    while (*link && (*link)->process != process) {
        link = &(*link)->next;
    }
    return link;
}

void pg_spaces_exit(pg_spaces *spaces, int process) {
    pg_space **link = link_to(spaces, process), *old = *link;
    if (old) {
        *link = old->next;
        free(old->mappings);
        free(old);
    }
}

pg_space *pg_space_new(pg_spaces *spaces, int process) {
    pg_spaces_exit(spaces, process);
    pg_space *space = calloc(1, sizeof *space);
    if (space) {
        space->process = process;
        space->is_own = process == getpid();
        space->generated = PG_NONE;
        space->generated_start = UINT64_MAX;
        *link_to(spaces, process) = space;
    }
    return space;
}

pg_space *pg_space_of(pg_spaces *spaces, int process) {
    pg_space *space = *link_to(spaces, process);
    if (!space && (space = pg_space_new(spaces, process))) {
        if (space->is_own) {
            list_own(spaces, space);
        } else {
            pg_mapped_each(process, visit_to_map, spaces);
        }
    }
    return space;
}

void pg_spaces_fork(pg_spaces *spaces, int parent, int child) {
    pg_space *to = pg_space_new(spaces, child);
    const pg_space *from = pg_space_of(spaces, parent);
    if (from && to) {
        to->python = from->python;
        to->generated_start = from->generated_start;
        to->generated_end = from->generated_end;
        to->keeps_frame_pointers = from->keeps_frame_pointers;
        to->omits_frame_pointers = from->omits_frame_pointers;
        for (size_t i = 0; i < from->count; i++) {
            insert(to, from->mappings[i]);
        }
    }
}

void pg_spaces_look_again(pg_spaces *spaces) {
    for (pg_space *space = spaces->first; space; space = space->next) {
        if (!space->is_own) {
            pg_mapped_each(space->process, visit_to_map, spaces);
        }
    }
}

static pg_space *own_space(const pg_spaces *spaces) {
    pg_space *space = spaces->first;
    while (space && !space->is_own) {
        space = space->next;
    }
    return space;
}

bool pg_spaces_know_loader(const pg_spaces *spaces) {
    return pg_modules_changes() == spaces->loader_changes;
}

void pg_spaces_ask_loader(pg_spaces *spaces) {
    pg_space *own = own_space(spaces);
    if (own && !pg_spaces_know_loader(spaces)) {
        list_own(spaces, own);
    }
}

void pg_spaces_settle(pg_spaces *spaces) {
    pg_space *own = spaces->is_unsettled ? own_space(spaces) : NULL;
    spaces->is_unsettled = false;
    if (own) {
        size_t kept = 0;
        for (size_t i = 0; i < own->count; i++) {
            own->mappings[i].is_doubtful = false;
            own->mappings[kept] = own->mappings[i];
            kept += !own->mappings[kept].is_gone;
        }
        own->count = kept;
    }
}

void pg_spaces_forget(pg_spaces *spaces) {
    while (spaces->first) {
        pg_spaces_exit(spaces, spaces->first->process);
    }
}
