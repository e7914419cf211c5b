/* Rewrites entries of libpapi's import table. Unlike an exported symbol, that works from any kind
 * of module and in any loading order, and affects no other library. */
#define _GNU_SOURCE
#include "libpapi/imports.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#if __ELF_NATIVE_CLASS == 64
#define SYMBOL_INDEX ELF64_R_SYM
#else
#define SYMBOL_INDEX ELF32_R_SYM
#endif

/* libpapi as it lies in memory. */
typedef struct image {
    const struct link_map *map;
    uintptr_t start, end;
    uintptr_t sealed_start, sealed_end; /* made read-only after relocation */
} image;

static int measure_image(struct dl_phdr_info *info, size_t size, void *data) {
    (void)size;
    image *papi = data;
    if (info->dlpi_addr != papi->map->l_addr || strcmp(info->dlpi_name, papi->map->l_name) != 0) {
        return 0;
    }
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        uintptr_t start = info->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD) {
            papi->start = papi->start ? papi->start : start;
            papi->end = start + segment->p_memsz;
        } else if (segment->p_type == PT_GNU_RELRO) {
            papi->sealed_start = start;
            papi->sealed_end = start + segment->p_memsz;
        }
    }
    return 1;
}

static uintptr_t dynamic_value(const image *papi, long tag) {
    for (const ElfW(Dyn) *entry = papi->map->l_ld; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == tag) {
            return entry->d_un.d_val;
        }
    }
    return 0;
}

/* Some loaders relocate the dynamic section's addresses, and some do not. */
static const char *dynamic_address(const image *papi, long tag) {
    uintptr_t value = dynamic_value(papi, tag);
    return (const char *)(value && value < papi->start ? value + papi->map->l_addr : value);
}

static pg_function *find_in(const image *papi, long table_tag, long size_tag, size_t stride,
                            const char *name) {
    const ElfW(Sym) *symbols = (const void *)dynamic_address(papi, DT_SYMTAB);
    const char *names = dynamic_address(papi, DT_STRTAB);
    const char *table = dynamic_address(papi, table_tag);
    size_t size = table && symbols && names ? dynamic_value(papi, size_tag) : 0;
    for (size_t offset = 0; offset < size; offset += stride) {
        const ElfW(Rel) *relocation = (const void *)(table + offset);
        if (strcmp(names + symbols[SYMBOL_INDEX(relocation->r_info)].st_name, name) == 0) {
            return (pg_function *)(papi->map->l_addr + relocation->r_offset);
        }
    }
    return NULL;
}

static pg_function *find_import(image *papi, const char *name) {
    if (dlinfo(pg_library(), RTLD_DI_LINKMAP, &papi->map) != 0 ||
        !dl_iterate_phdr(measure_image, papi)) {
        return NULL;
    }
    bool has_addends = dynamic_value(papi, DT_RELA) != 0;
    size_t stride = has_addends ? sizeof(ElfW(Rela)) : sizeof(ElfW(Rel));
    pg_function *entry = find_in(papi, DT_JMPREL, DT_PLTRELSZ, stride, name);
    if (entry) {
        return entry;
    }
    return has_addends ? find_in(papi, DT_RELA, DT_RELASZ, stride, name)
                       : find_in(papi, DT_REL, DT_RELSZ, stride, name);
}

bool pg_imports(const char *name) {
    return find_import(&(image){0}, name) != NULL;
}

bool pg_redirect(const char *name, pg_function replacement, pg_function *original) {
    image papi = {0};
    pg_function *entry = find_import(&papi, name);
    if (!entry) {
        return false;
    }
    *original = *entry;
    /* An entry that points into libpapi is not bound yet, and calling it would undo the change. */
    if ((uintptr_t)*entry >= papi.start && (uintptr_t)*entry < papi.end) {
        *original = pg_find_function(RTLD_DEFAULT, name);
        *original = *original ? *original : pg_find_function(pg_library(), name);
    }
    uintptr_t page_size = (uintptr_t)sysconf(_SC_PAGESIZE);
    uintptr_t page = (uintptr_t)entry & ~(page_size - 1);
    bool is_sealed = page + page_size > papi.sealed_start && page + page_size <= papi.sealed_end;
    if (!*original || (is_sealed && mprotect((void *)page, page_size, PROT_READ | PROT_WRITE))) {
        return false;
    }
    __atomic_store_n(entry, replacement, __ATOMIC_RELEASE);
    if (is_sealed) {
        mprotect((void *)page, page_size, PROT_READ);
    }
    return true;
}
