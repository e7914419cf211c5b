#define _GNU_SOURCE
#include "sampler/spaces.h"

#include "profile/elf_file.h"
#include "profile/modules.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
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

/* The kernel's records come in order with the samples, and the loader's news before them all. */
static void put(pg_spaces *spaces, pg_space *space, const pg_loaded *loaded, bool is_from_kernel) {
    const pg_module *module = &loaded->module;
    pg_mapping mapping = {.start = loaded->bias + module->start, .bias = loaded->bias};
    mapping.end = mapping.start + module->size;
    size_t at = first_after(space, mapping.start);
    pg_mapping *old = at < space->count ? &space->mappings[at] : NULL;
    if (old && old->bias == mapping.bias && old->module != PG_NONE &&
        is_known_as(&spaces->profile->modules[old->module], module, is_from_kernel)) {
        old->is_doubtful &= !is_from_kernel;
        old->is_gone &= is_from_kernel;
        return;
    }
    mapping.is_doubtful = clear(space, mapping.start, mapping.end) && !is_from_kernel;
    spaces->profile->has_failed = false;
    mapping.module = pg_profile_module(spaces->profile, module);
    insert(space, mapping);
    pg_python_notice(&space->python, loaded, spaces->profile);
}

/* A process in a container has files of its own under the same paths. */
static bool open_mapped(pg_elf *elf, int process, const pg_mapped *mapped) {
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "/proc/%d/root%s", process, mapped->path);
    if (!pg_elf_open(elf, path)) {
        pg_elf_close(elf);
        if (!pg_elf_open(elf, mapped->path)) {
            return false;
        }
    }
    /* It was replaced since it was mapped. Layered file systems give differing inodes anyway. */
    return elf->inode == mapped->inode || elf->changed_at < time(NULL) - 1;
}

static bool is_file(const char *path) {
    return path[0] == '/' && path[1] != '/' && strncmp(path, "/memfd:", strlen("/memfd:")) != 0 &&
           strncmp(path, "/dev/zero", strlen("/dev/zero")) != 0 &&
           strncmp(path, "/anon_hugepage", strlen("/anon_hugepage")) != 0;
}

static void map(pg_spaces *spaces, pg_space *space, const pg_mapped *mapped) {
    if (!is_file(mapped->path) && strcmp(mapped->path, "[vdso]") != 0) {
        clear(space, mapped->start, mapped->start + mapped->size);
        return;
    }
    pg_loaded loaded = {{mapped->path, "", mapped->file_offset, mapped->size, mapped->file_offset},
                        0};
    pg_module *module = &loaded.module;
    pg_elf elf = {0};
    if (is_file(mapped->path) &&
        !(open_mapped(&elf, space->process, mapped) &&
          pg_elf_module(&elf, mapped->file_offset, mapped->size, module))) {
        /* No file has this one, so none will lend it wrong names. */
        snprintf(module->build_id, sizeof module->build_id, "unknown");
    }
    pg_elf_close(&elf);
    loaded.bias = mapped->start - mapped->file_offset + module->file_offset - module->start;
    put(spaces, space, &loaded, true);
}

/* A line is START-END PERMISSIONS OFFSET DEVICE INODE PATH. */
static void read_maps(pg_spaces *spaces, pg_space *space) {
    char path[64], *line = NULL;
    size_t capacity = 0;
    snprintf(path, sizeof path, "/proc/%d/maps", space->process);
    FILE *file = fopen(path, "re");
    while (file && getline(&line, &capacity, file) > 0) {
        char *next = line;
        line[strcspn(line, "\n")] = '\0';
        pg_mapped mapped = {.start = strtoull(next, &next, 16)};
        mapped.size = strtoull(next + 1, &next, 16) - mapped.start;
        if (strlen(next) > strlen(" r-xp ") && next[3] == 'x') {
            mapped.file_offset = strtoull(next + strlen(" r-xp "), &next, 16);
            next += strspn(next, " ");
            mapped.inode = strtoull(next + strcspn(next, " "), &next, 10);
            mapped.path = next + strspn(next, " ");
            map(spaces, space, &mapped);
        }
    }
    free(line);
    if (file) {
        fclose(file);
    }
}

static void list_own(pg_spaces *spaces, pg_space *space) {
    pg_modules modules;
    spaces->loader_changes = pg_modules_changes();
    spaces->is_unsettled = true;
    bool is_whole = pg_modules_list(&modules);
    for (size_t i = 0; i < space->count; i++) {
        space->mappings[i].is_gone = is_whole;
    }
    for (size_t i = 0; i < modules.count; i++) {
        put(spaces, space, &modules.items[i], false);
    }
    pg_modules_free(&modules);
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
        *link_to(spaces, process) = space;
    }
    return space;
}

pg_space *pg_space_of(pg_spaces *spaces, int process) {
    pg_space *space = *link_to(spaces, process);
    if (!space && (space = pg_space_new(spaces, process))) {
        (space->is_own ? list_own : read_maps)(spaces, space);
    }
    return space;
}

void pg_spaces_map(pg_spaces *spaces, int process, const pg_mapped *mapped) {
    pg_space *space = pg_space_of(spaces, process);
    if (space) {
        map(spaces, space, mapped);
    }
}

void pg_spaces_fork(pg_spaces *spaces, int parent, int child) {
    const pg_space *from = pg_space_of(spaces, parent);
    pg_space *to = pg_space_new(spaces, child);
    if (from && to) {
        to->python = from->python;
        for (size_t i = 0; i < from->count; i++) {
            insert(to, from->mappings[i]);
        }
    }
}

void pg_spaces_look_again(pg_spaces *spaces) {
    for (pg_space *space = spaces->first; space; space = space->next) {
        if (!space->is_own) {
            read_maps(spaces, space);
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

void pg_spaces_ask_loader(pg_spaces *spaces) {
    pg_space *own = own_space(spaces);
    if (own && pg_modules_changes() != spaces->loader_changes) {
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
