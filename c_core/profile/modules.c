/* Asks the loader, because libpapi omits the executable and cuts paths at a space. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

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

static int add_object(struct dl_phdr_info *object, size_t size, void *data) {
    (void)size;
    pg_modules *modules = data;
    const ElfW(Phdr) *first = object->dlpi_phdr, *end = first + object->dlpi_phnum;
    pg_module module = {.bias = object->dlpi_addr};
    for (const ElfW(Phdr) *segment = first; segment < end; segment++) {
        if (segment->p_type == PT_NOTE) {
            pg_elf_build_id((const void *)(object->dlpi_addr + segment->p_vaddr), segment->p_filesz,
                            segment->p_align, module.build_id);
        }
    }
    for (const ElfW(Phdr) *segment = first; segment < end; segment++) {
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X) || segment->p_memsz == 0) {
            continue;
        }
        pg_module *grown = pg_profile_grow(modules->items, modules->count, sizeof *grown);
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
        grown[modules->count++] = module;
    }
    return 0;
}

int pg_modules_list(pg_modules *modules, const char *call, papigen_error *error) {
    *modules = (pg_modules){0};
    return dl_iterate_phdr(add_object, modules) == 0 ? PAPI_OK : pg_fail_memory(error, call);
}

void pg_modules_free(pg_modules *modules) {
    for (size_t i = 0; i < modules->count; i++) {
        free(modules->items[i].path);
    }
    free(modules->items);
    *modules = (pg_modules){0};
}

/* Paths are left out, because a file can be renamed or deleted while it stays loaded. */
bool pg_modules_have(const pg_modules *modules, const pg_module *module) {
    for (size_t i = 0; i < modules->count; i++) {
        const pg_module *other = &modules->items[i];
        if (other->bias == module->bias && other->start == module->start &&
            other->size == module->size && strcmp(other->build_id, module->build_id) == 0) {
            return true;
        }
    }
    return false;
}
