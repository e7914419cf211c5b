/* Asks the loader, because libpapi omits the executable and cuts paths at a space. */
#define _GNU_SOURCE
#include "profile/modules.h"

#include "profile/elf_file.h"

#include <link.h>
#include <stdlib.h>
#include <string.h>

/* The executable has no name, a library's may be relative, and the vDSO's is not a path. */
static char *path_of(const char *name) {
    name = name[0] ? name : "/proc/self/exe";
    bool is_final = !strchr(name, '/') || (name[0] == '/' && strncmp(name, "/proc/", 6) != 0);
    char *path = is_final ? NULL : realpath(name, NULL);
    return path ? path : strdup(name);
}

/* The headers lie in the mapping of a file, which may have been cut short since it was loaded. */
static int add_object(struct dl_phdr_info *object, size_t size, void *data) {
    (void)size;
    enum { MOST_SEGMENTS = 64 };
    pg_modules *modules = data;
    ElfW(Phdr) first[MOST_SEGMENTS];
    size_t count = object->dlpi_phnum < MOST_SEGMENTS ? object->dlpi_phnum : MOST_SEGMENTS;
    const ElfW(Phdr) *end =
        pg_read_mapped(first, object->dlpi_phdr, count * sizeof *first) ? first + count : first;
    pg_module module = {0};
    for (const ElfW(Phdr) *segment = first; segment < end; segment++) {
        unsigned char notes[4096];
        size_t length = segment->p_filesz < sizeof notes ? segment->p_filesz : sizeof notes;
        if (segment->p_type == PT_NOTE &&
            pg_read_mapped(notes, (const void *)(object->dlpi_addr + segment->p_vaddr), length)) {
            pg_elf_build_id(notes, length, segment->p_align, module.build_id);
        }
    }
    for (const ElfW(Phdr) *segment = first; segment < end; segment++) {
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X) || segment->p_memsz == 0) {
            continue;
        }
        pg_loaded *grown = pg_grow(modules->items, modules->count, sizeof *grown);
        if (!grown) {
            return 1;
        }
        modules->items = grown;
        module.path = path_of(pg_or_empty(object->dlpi_name));
        if (!module.path) {
            return 1;
        }
        module.start = segment->p_vaddr;
        module.size = segment->p_memsz;
        module.file_offset = segment->p_offset;
        grown[modules->count++] = (pg_loaded){module, object->dlpi_addr};
    }
    return 0;
}

bool pg_modules_list(pg_modules *modules) {
    *modules = (pg_modules){0};
    return dl_iterate_phdr(add_object, modules) == 0;
}

static int read_changes(struct dl_phdr_info *object, size_t size, void *changes) {
    (void)size;
    *(uint64_t *)changes = object->dlpi_adds + object->dlpi_subs;
    return 1;
}

uint64_t pg_modules_changes(void) {
    uint64_t changes = 0;
    dl_iterate_phdr(read_changes, &changes);
    return changes;
}

void pg_modules_free(pg_modules *modules) {
    for (size_t i = 0; i < modules->count; i++) {
        free((void *)modules->items[i].module.path);
    }
    free(modules->items);
    *modules = (pg_modules){0};
}
